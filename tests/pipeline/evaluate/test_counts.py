"""Our counts against someone's own."""

import json

import pytest
from typer.testing import CliRunner

from pipeline import Store, compare_counts
from pipeline.evaluate.__main__ import app
from pipeline.query.__main__ import app as query
from reid.errors import InputError
from tests.pipeline.junction import Junction

HEADINGS = "start,end,origin,destination,class,vehicles\n"
CLEAN = f"""{HEADINGS}\
2026-03-02 09:00,2026-03-02 09:15,north-in,south-out,car,8
2026-03-02 09:00,2026-03-02 09:15,north-in,south-out,truck,2
2026-03-02 09:15,2026-03-02 09:30,north-in,south-out,car,2
2026-03-02 09:00,2026-03-02 09:15,west-in,east-out,car,1
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("counts") / "site.db", create=True) as store:
        junction = Junction(store, timezone="Europe/Paris")
        junction.turn(10, "north", "south", 6)
        junction.turn(100, "north", "south", 2, "truck")
        junction.turn(910, "north", "south", 3)
        junction.turn(1000, "north", "south", 1, "truck")
        junction.turn(1900, "north", "south", 4)  # in an interval that nobody counted
        yield store


@pytest.fixture
def compare(store, tmp_path):
    def compare(text, **options):
        (tmp_path / "counts.csv").write_text(text, encoding="utf-8")
        return compare_counts(store, tmp_path / "counts.csv", **options)

    return compare


def test_the_error_is_given_by_movement_and_class_with_geh_of_hourly_flows(compare):
    rows = [
        (e.origin, e.vehicle_class, e.counted, e.found, e.error_percent, e.absolute_error, e.geh)
        for e in compare(CLEAN)
    ]
    assert rows == [
        ("north-in", "car", 10, 9, -10, 3, 0.46),  # 18 an hour against 20: sqrt(2 * 4 / 38)
        ("north-in", "truck", 2, 3, 50, 1, 0.89),
        ("north-in", None, 12, 12, 0, 4, 0),
        ("west-in", "car", 1, 0, -100, 1, 2.83),
        ("west-in", "truck", 0, 0, None, 0, 0),
        ("west-in", None, 1, 0, -100, 1, 2.83),
        (None, "car", 11, 9, -18.2, 4, 1.31),
        (None, "truck", 2, 3, 50, 1, 0.89),
        (None, None, 13, 12, -7.7, 5, 0.78),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffSite 4\r\n\r\n" + CLEAN.replace(",", " ; ").replace("\n", ";\r\n").upper() + ";;;;;\r\nTotal;;;;;13",
        CLEAN.replace(" 09:", "T08:")
        .replace(",2026", "Z,2026")
        .replace("5,n", "5Z,n")
        .replace("0,n", "0Z,n")
        .replace("5,w", "5Z,w"),
        CLEAN.replace("2026-03-02", "02/03/2026"),
        CLEAN.replace("2026-03-02", "3/2/26"),
        "Date\tTime\tFrom\tTo\tCars\tHGV\tNotes\n2 March 2026\t9:00-9:15\tnorth-in\tsouth-out\t8.0\t2\train\n"
        "2026-03-02\t09:15 - 09:30\tnorth-in\tsouth-out\t2\t0\n\t9:00 am to 9:15 am\twest-in\teast-out\t1\t0",
    ],
)
def test_a_file_as_people_save_it_gives_the_same(compare, text):
    assert compare(text) == compare(CLEAN)


def test_counts_at_one_line_and_in_another_zone(compare):
    errors = compare(
        "start,end,line,direction,count\n08:00,08:15,north-in,down,10\n08:00,08:30,south-out,,12", timezone="UTC"
    )
    assert [(e.origin, e.direction, e.found) for e in errors] == [
        ("north-in", "down", 8),
        ("south-out", None, 12),
        (None, None, 20),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("09:00,09:15,north,south-out,car,1", "2: there is no line 'north'. Did you mean 'north-in'"),
        ("09:00,09:15,north-in,south-out,tram,1", "2: the detector has no class 'tram'"),
        ("09:00,09:15,north-in,south-out,car,", "2: a count is empty. Write 0"),
        ("09:00,09:15,north-in,south-out,car,1.5", "2: '1.5' is not a whole number"),
        ("09:00,09:15,north-in,south-out,car,1.000", "2: 1.000 can be read two ways"),
        ("09:00,09:15,north-in,south-out,car,1,200", "2: the row has more cells"),
        ("04/05/2026 09:00,09:15,north-in,south-out,car,1", "2: the date in .* can be read two ways"),
        ("09:15,09:00,north-in,south-out,car,1", "2: the interval must end after it starts"),
        (
            "08:00,08:15,north-in,south-out,car,1",
            "2: its lines were not observed .* from 2026-03-02 09:00 .* Europe/Paris",
        ),
        ("09:00,09:15,north-in,south-out,car,1\n09:10,09:30,north-in,south-out,car,1", "3: line 2 counts the same"),
    ],
)
def test_a_doubtful_row_is_refused_by_its_line(compare, rows, message):
    with pytest.raises(InputError, match=rf"counts\.csv:{message}"):
        compare(HEADINGS + rows)


def test_the_command_finds_no_error_in_our_own_movements(store, tmp_path):
    db, file = ["--db", str(store.path)], tmp_path / "ours.csv"
    file.write_text(
        CliRunner()
        .invoke(query, ["movements", *db, "--interval=15m", "--by-class", "--line=north-in", "--format=csv"])
        .stdout
    )
    table, data = (CliRunner().invoke(app, [*db, f"--counts={file}", *more]).stdout for more in ([], ["--format=json"]))
    assert table.splitlines()[-1].split() == ["all", "-", "all", "16", "16", "+0.0%", "0", "0.00", "100%"]
    assert {row["absolute_error"] for row in json.loads(data)} == {0}
