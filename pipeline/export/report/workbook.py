"""The report from cover to cover."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from importlib.metadata import version
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from pipeline.export.report import tables
from pipeline.export.report.diagram import INCHES, MAX_ARMS, draw_junction, junction_of
from pipeline.export.report.findings import Findings, add_up, gather_findings
from pipeline.export.report.peaks import WELL_OBSERVED
from pipeline.export.report.sheet import INK, NOT_OBSERVED, ROW_POINTS, Book, Kind, Row, Sheet
from pipeline.query.scope import Filters
from pipeline.query.survey.accuracy import GOOD_GEH
from reid.runtime.files import replacing, require_suffix

TITLE = "Traffic survey"
_NO_PEAK = f"A peak hour needs four quarter hours in a row with traffic, each at least {WELL_OBSERVED:.0%} observed."


def write_report(
    connection: sa.Connection, out: Path, filters: Filters, counts: Path | None = None, title: str | None = None
) -> int:
    """Returns the number of sheets. `counts` is a CSV of someone's own, to measure the survey against."""
    require_suffix(out, ".xlsx")
    findings = gather_findings(connection, filters, counts)
    book = Book(title or TITLE, findings.zone)
    _write_summary(book, findings)
    has_movements = not findings.traffic.is_link_count
    if has_movements:
        _write_diagrams(book, findings)
        tables.write_movements(book, findings)
    if findings.traffic.has_lines:
        tables.write_crossings(book, findings)
    _write_peaks(book, findings)
    if has_movements:
        tables.write_origins(book, findings)
        tables.write_travel_times(book, findings)
    tables.write_coverage(book, findings)
    if findings.errors:
        tables.write_accuracy(book, findings)
    with replacing(out) as scratch:
        scratch.write_bytes(book.finish())
    return len(book.sheets)


def _write_summary(book: Book, findings: Findings) -> None:
    sheet, traffic, scope = book.sheet("Summary", book.title), findings.traffic, findings.scope
    worst = min(findings.coverage, key=lambda camera: camera.observed)
    facts: list[tuple[str, Any, Kind]] = [
        ("Start", findings.start, "second"),
        ("End", findings.end, "second"),
        ("Time zone", findings.zone.key, "text"),
        *_clock_facts(findings),
        ("Cameras", len(findings.coverage), "count"),
        ("Least observed by a camera", worst.observed, "share"),
    ]
    for name, chosen in (("cameras", scope.cameras), ("classes", scope.classes), ("colours", scope.colours)):
        facts += [(f"Only the {name}", ", ".join(chosen), "text")] if chosen else []
    facts.append((f"{traffic.noun} counted", sum(row.vehicles or 0 for row in traffic.counted), "count"))
    if traffic.has_lines and not traffic.is_link_count:
        never_out, never_in = tables.unaccounted(findings)
        facts += [("In, never out", never_out.total(), "count"), ("Out, never in", never_in.total(), "count")]
    if peak := findings.busiest:
        facts += [("Peak hour begins", peak.start, "minute"), ("In the peak hour", peak.vehicles, "count")]
        facts.append(("Peak-hour factor", peak.factor, "ratio"))
    else:
        facts.append(("Peak hour", "No whole hour of traffic was observed", "text"))
    facts.append(("Accuracy", _verdict(findings), "text"))
    sheet.facts(facts)
    sheet.heading(f"{traffic.noun} over the whole period")
    tables.write_totals(sheet, findings, findings.start, findings.end)
    if traffic.is_link_count:
        meaning = "No vehicle crossed two lines, so there are no movements."
    else:
        meaning = f"A movement is one vehicle going from one {'line' if traffic.has_lines else 'camera'} to the next."
    sheet.note(f"Counted from video by crosscam {version('crosscam')}. {meaning}")


def _clock_facts(findings: Findings) -> Iterator[tuple[str, str, Kind]]:
    """A cell has no zone, so the hour in which the clocks change is missing from the tables, or is in them twice."""
    for quarter in findings.profile:
        before, after = (moment.astimezone(findings.zone) for moment in (quarter.start, quarter.end))
        if before.utcoffset() != after.utcoffset():
            old = quarter.end.astimezone(timezone(before.utcoffset() or timedelta()))
            yield "The clocks changed", f"From {old:%H:%M} to {after:%H:%M} on {after:%Y-%m-%d}", "text"
    for camera, seconds in sorted(findings.scope.ahead.items()):
        yield "Clock put right", f"{camera} was {abs(seconds):,.1f} s {'fast' if seconds > 0 else 'slow'}", "text"


def _verdict(findings: Findings) -> str:
    if not findings.errors:
        return "Not checked against another count"
    overall = findings.errors[-1]
    each = [error for error in findings.errors if error.origin and not error.vehicle_class]
    good = sum(error.geh < GOOD_GEH for error in each)
    totals = f"{overall.found:,} against a check count of {overall.counted:,}"
    return f"{totals}; GEH under {GOOD_GEH:g} in {good} of {len(each)}"


def _write_diagrams(book: Book, findings: Findings) -> None:
    sheet = book.sheet("Turning diagram", "Turning diagram")
    periods = [("The whole period", findings.start, findings.end)]
    if peak := findings.busiest:
        periods.append(("The peak hour", peak.start, peak.end))
    breaks = []
    for heading, since, until in periods:
        breaks.append(sheet.row)
        sheet.heading(f"{heading}: {_period(findings, since, until)}")
        sums = add_up(findings.traffic, since, until)
        _write_diagram(sheet, {ends: vehicles.total() for ends, vehicles in sums.items()})
    sheet.page.set_h_pagebreaks(breaks[1:])


def _period(findings: Findings, since: datetime, until: datetime) -> str:
    first, last = since.astimezone(findings.zone), until.astimezone(findings.zone)
    clock = "%H:%M:%S" if (until - since).total_seconds() < 600 else "%H:%M"
    return f"{first:%Y-%m-%d {clock}} to {last:{clock if first.date() == last.date() else f'%Y-%m-%d {clock}'}}"


def _write_diagram(sheet: Sheet, movements: dict[tuple[str, str], int]) -> None:
    junction = junction_of(movements)
    if not junction.turns:
        sheet.note("No vehicle was followed from one arm to another.")
        return
    if len(junction.bearings) > MAX_ARMS:
        sheet.note(
            f"A diagram shows up to {MAX_ARMS} arms, and this site has {len(junction.bearings)}. See the matrix."
        )
        return
    note = "Not to scale." if junction.by_compass else "The arms are in alphabetical order, and not as on the ground."
    if others := sum(movements.values()) - junction.turns.total():
        note += f" Movements that are no turn, such as from an exit to an entry, are left out: {others:,}."
    sheet.note(note)
    picture = draw_junction(junction)
    sheet.page.insert_image(sheet.row, 0, "junction.png", {"image_data": picture, "description": "Turning diagram"})
    sheet.row += round(INCHES * 72 / ROW_POINTS) + 1
    entering, leaving = Counter[str](), Counter[str]()
    for (origin, destination), vehicles in junction.turns.items():
        entering[origin] += vehicles
        leaving[destination] += vehicles
    rows = [[letter, arm, entering[arm], leaving[arm]] for arm, letter in junction.letters.items()]
    sheet.table([("Arm", "text"), ("Name", "text"), ("Entering", "count"), ("Leaving", "count")], rows)


def _write_peaks(book: Book, findings: Findings) -> None:
    sheet = book.sheet("Peak hour", "Peak hour")
    if busiest := findings.busiest:
        sheet.note(
            "The busiest hour that begins before noon, and the busiest after, on each day. The peak-hour factor is the "
            f"hour's vehicles over four times those of its busiest 15 minutes. {_NO_PEAK}"
        )
        columns: list[tuple[str, Kind]] = [("Start", "minute"), ("End", "minute"), ("Vehicles", "count")]
        columns += [("Busiest 15 minutes", "count"), ("Peak-hour factor", "ratio")]
        peaks = findings.peaks
        sheet.table(
            columns, (Row([p.start, p.end, p.vehicles, p.busiest_quarter, p.factor], p is busiest) for p in peaks)
        )
        sheet.heading("The busiest of these")
        tables.write_totals(sheet, findings, busiest.start, busiest.end)
    else:
        sheet.note(f"There is none. {_NO_PEAK}")
    _write_profile(sheet, findings)


def _write_profile(sheet: Sheet, findings: Findings) -> None:
    sheet.page.set_h_pagebreaks([sheet.row] if findings.peaks else [])  # or the chart could be cut in two
    sheet.heading(f"All {findings.traffic.noun.lower()} by 15 minutes")
    chart_row, has_chart = sheet.row, len(findings.profile) > 1
    sheet.row += 16 * has_chart
    rows = (
        Row(
            [q.start, q.end, NOT_OBSERVED if q.vehicles is None else q.vehicles, q.observed],
            doubtful=q.observed < WELL_OBSERVED,
        )
        for q in findings.profile
    )
    filled = sheet.table([("Start", "minute"), ("End", "minute"), ("Vehicles", "count"), ("Observed", "share")], rows)
    if has_chart:
        times, counts = ([sheet.page.name, filled[0], column, filled[-1], column] for column in (0, 2))
        chart = sheet.book.workbook.add_chart({"type": "column"})
        chart.add_series({"categories": times, "values": counts, "fill": {"color": INK}, "gap": 20})
        chart.set_x_axis({"text_axis": True, "num_format": "hh:mm" if len(filled) <= 96 else "ddd hh:mm"})
        chart.set_y_axis({"min": 0, "major_gridlines": {"visible": True, "line": {"color": "#DDDDDD"}}})
        chart.set_legend({"none": True})
        chart.set_size({"width": 640, "height": 300})
        sheet.page.insert_chart(chart_row, 0, chart, {"description": "Vehicles by 15 minutes"})
