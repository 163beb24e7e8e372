"""The workbook, read back with another library."""

import math
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest
from typer.testing import CliRunner

from pipeline import Store, export_results
from pipeline.export.__main__ import app
from pipeline.export.report.diagram import junction_of
from pipeline.export.report.peaks import QUARTER, Quarter, peak_hours
from pipeline.values.updates import Outage, Update
from reid.errors import InputError
from tests.pipeline.junction import LINES, Junction
from tests.pipeline.lined_traffic import LinedTraffic, upright
from tests.pipeline.traffic import EIGHT, Traffic, at

FORMULA = '=HYPERLINK("http://x.invalid") $a$ 北'


def nine(minutes, seconds=0):
    """In Paris, as a cell holds it."""
    return (at(3600 + 60 * minutes + seconds)).replace(tzinfo=None)


def rows_of(sheet):
    return [[cell for cell in row if cell is not None] for row in sheet.iter_rows(values_only=True)]


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with Store(folder / "site.db", create=True) as store:
        lines = {FORMULA if name == "west-out" else name: ends for name, ends in LINES.items()}
        junction = Junction(store, lines, watched={"mast": [(0, 4500), (7200, 8100)]}, timezone="Europe/Paris")
        for quarter, cars in enumerate([1, 2, 6, 3, 4]):
            junction.turn(900 * quarter + 10, "north", "south", cars)
        junction.turn(2000, "south", "west", 2, "truck")
        junction.turn(2100, "east", None)
        junction.turn(7210, "north", "south", 20)  # busier, but in no whole hour
        junction.save([Update("mast", 0, outage=Outage(EIGHT + 7800, EIGHT + 8100, "down", "rtsp://10.0.0.9 refused"))])
    (folder / "own.csv").write_text("start,end,from,to,vehicles\n09:30,09:45,north-in,south-out,8")
    options = {"db": folder / "site.db", "out": folder / "survey.xlsx", "counts": folder / "own.csv", "title": FORMULA}
    result = CliRunner().invoke(
        app, ["--format=report", *(f"--{k}={v}" for k, v in options.items())], catch_exceptions=False
    )
    assert "Wrote 9 sheets" in result.stderr
    return openpyxl.load_workbook(folder / "survey.xlsx")


@pytest.mark.parametrize(
    ("sheet", "row"),
    [
        ("Summary", ["Movements counted", 38]),
        ("Summary", ["In, never out", 1]),
        ("Summary", ["Peak hour begins", nine(15)]),
        ("Summary", ["All movements", 36, 2, 38]),
        ("Turning diagram", ["B", "north", 36, 0]),
        ("Movements", ["From", "To", "Start", "End", "Car", "Truck", "Total", "Observed"]),
        ("Movements", ["south-in", FORMULA, nine(30), nine(45), 0, 2, 2, 1]),
        ("Movements", ["north-in", "south-out", nine(75), nine(120), "not observed", 0]),
        ("Line counts", ["east-in", "left", nine(30), nine(45), 1, 0, 1, 1]),
        ("Peak hour", [nine(15), nine(75), 17, 8, 17 / 32]),
        ("Peak hour", ["north-in", "south-out", 15, 0, 15]),
        ("Origin-destination", ["From \\ To", FORMULA, "south-out", "Total"]),
        ("Origin-destination", ["Total", 2, 36, 38]),
        ("Origin-destination", ["east-in", 1, 0]),
        ("Travel times", ["north-in", "south-out", nine(0), nine(135), 36, 1.5, 1.5, 1.5, 1.5]),
        ("Coverage", ["mast", nine(75), nine(120), timedelta(minutes=45), "No footage"]),
        ("Coverage", ["mast", nine(130), nine(135), timedelta(minutes=5), "The camera could not be reached"]),
        ("Accuracy", ["north-in", "south-out", "All", 8, 6, -0.25, 2, 1.51, 1]),
    ],
)
def test_each_sheet_has_the_right_figures_with_real_local_dates(book, sheet, row):
    assert row in rows_of(book[sheet])


def test_text_stays_text_and_the_pictures_are_there(book):
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert book["Summary"]["A1"].value == FORMULA
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink or "10.0.0.9" in str(cell.value)]
    assert (len(book["Turning diagram"]._images), len(book["Peak hour"]._charts)) == (2, 1)


def test_a_site_with_no_lines_is_reported_between_its_cameras(db_url, tmp_path):
    with Store(db_url, create=True) as store:
        Traffic(store).drive(("west", 0, 4), ("mid", 18, 26), ("east", 50, 54))
        assert export_results(store, "report", tmp_path / "survey.xlsx") == 7
        for out, options, message in (
            ("survey.csv", {}, r"must end in \.xlsx"),
            ("survey.xlsx", {"since": "2026-03-03 08:00", "until": "09:00"}, "no footage"),
            ("survey.xlsx", {"vehicle": 1}, "a report is of all vehicles"),
        ):
            with pytest.raises(InputError, match=message):
                export_results(store, "report", tmp_path / out, **options)
    book = openpyxl.load_workbook(tmp_path / "survey.xlsx")
    assert ["mid", "east", 1, 1] in rows_of(book["Summary"])
    assert ["west", 1, 1] in rows_of(book["Origin-destination"])


def test_each_morning_and_afternoon_has_its_peak_among_the_hours_that_were_well_observed():
    start = datetime(2026, 3, 2, 10, tzinfo=UTC)
    counts = [90, 10, 20, 30, 40, 5, 0, 0, 0, 0, 0, 7, 7, 7, 7]
    quarters = [
        Quarter(start + n * QUARTER, start + (n + 1) * QUARTER, v, 1 if n else 0.5) for n, v in enumerate(counts)
    ]
    peaks = [(f"{peak.start:%H:%M}", peak.vehicles, peak.factor) for peak in peak_hours(quarters, UTC)]
    assert peaks == [("10:15", 100, 0.625), ("12:45", 28, 1)]


def test_lines_are_grouped_into_arms_that_lie_where_their_names_say():
    junction = junction_of({("in NE", "Mill Road south out"): 3, ("w_entry", "NE-exit"): 2, ("NE-exit", "in NE"): 1})
    assert {arm: round(math.degrees(angle)) for arm, angle in junction.bearings.items()} == {
        "NE": 45,
        "Mill Road south": 180,
        "w": 270,
    }
    assert junction.turns == {("NE", "Mill Road south"): 3, ("w", "NE"): 2}
    assert not junction_of({("gate", "north"): 1}).by_compass


def test_a_road_with_one_line_has_its_totals_and_peak_hour_from_the_crossings(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        Junction(store, {"road": ((0, 0.3), (1, 0.3))}).turn(10, "north", "south", 3)
        export_results(store, "report", tmp_path / "survey.xlsx")
    book = openpyxl.load_workbook(tmp_path / "survey.xlsx")
    assert book.sheetnames == ["Summary", "Line counts", "Peak hour", "Coverage"]
    for row in (["Crossings counted", 3], ["Peak-hour factor", 0.25], ["road", "down", 3, 3]):
        assert row in rows_of(book["Summary"])


def test_one_slow_movement_does_not_cost_the_survey_its_peak_hour(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        junction = Junction(store)
        junction.turn(10, "north", "south", 20)
        junction.journey(("mast", (100, 0.5, 0.5), (101, 0.6, 0.9)), ("mast", (700, 0.4, 0.9), (701, 0.5, 0.5)))
        export_results(store, "report", tmp_path / "survey.xlsx")
    assert ["In the peak hour", 21] in rows_of(openpyxl.load_workbook(tmp_path / "survey.xlsx")["Summary"])


def test_the_summary_says_when_the_clocks_went_back_and_which_camera_s_was_wrong(tmp_path):
    midnight = datetime(2026, 10, 25, tzinfo=UTC).timestamp()
    with Store(tmp_path / "site.db", create=True) as store:
        gate, watched = {"gate": upright(0.5)}, {"a": [(0, 7200)], "b": [(8, 7208)]}
        traffic = LinedTraffic(
            store, {"a": gate, "b": gate}, origin=midnight, watched=watched, timezone="Europe/London"
        )
        traffic.overlap("a", "b", 8)
        for start in (100, 3700):
            traffic.follow("a", (start, 0.1), (start + 8, 0.9))
        export_results(store, "report", tmp_path / "survey.xlsx", title="<r>Mill & Road</r>")
    book = openpyxl.load_workbook(tmp_path / "survey.xlsx")
    for row in (
        ["<r>Mill & Road</r>"],
        ["The clocks changed", "From 02:00 to 01:00 on 2026-10-25"],
        ["Clock put right", "b was 8.0 s fast"],
        ["Least observed by a camera", 1],
    ):
        assert row in rows_of(book["Summary"])
    assert [row[4] for row in rows_of(book["Line counts"]) if row[:2] == ["gate", "right"]] == [1, 0, 0, 0] * 2
