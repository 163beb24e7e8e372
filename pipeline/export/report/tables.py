"""The report's sheets of figures."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

from pipeline.export.report.findings import Findings, add_up, by_series
from pipeline.export.report.peaks import WELL_OBSERVED
from pipeline.export.report.sheet import NOT_OBSERVED, Book, Kind, Row, Sheet
from pipeline.query.survey.accuracy import GOOD_GEH
from pipeline.query.survey.crossings import LineCount
from pipeline.query.survey.movements import Movement

MAX_MATRIX = 200  # destinations side by side; with more, they are listed
_SMALL_TO_LARGE = "motorcycle", "car", "van", "bus", "truck"
_ENDS: list[tuple[str, Kind]] = [("From", "text"), ("To", "text")]
_WAY: list[tuple[str, Kind]] = [("Line", "text"), ("Direction", "text")]
SHADED = f"A shaded row was observed for under {WELL_OBSERVED:.0%} of its time. Counts are never scaled up."


def class_columns(findings: Findings) -> dict[str, tuple[str, Kind]]:
    """A column for each class that was seen."""
    rows: list[Movement | LineCount] = [*findings.traffic.quarters_by_class, *findings.traffic.crossings]
    seen = {row.vehicle_class for row in rows if row.vehicle_class and row.vehicles}
    ordered = [name for name in _SMALL_TO_LARGE if name in seen] + sorted(seen.difference(_SMALL_TO_LARGE))
    return {name: (name.capitalize(), "count") for name in ordered}


def write_totals(sheet: Sheet, findings: Findings, since: datetime, until: datetime) -> None:
    """A table by class of the quarter hours that touch a period, added up."""
    traffic, classes = findings.traffic, class_columns(findings)
    sums = add_up(traffic, since, until)
    overall = sum(sums.values(), Counter[str]())
    rows: list[Any] = [[*ends, *(own[name] for name in classes), own.total()] for ends, own in sums.items()]
    label = f"All {traffic.noun.lower()}"
    rows.append(Row([label, None, *(overall[name] for name in classes), overall.total()], total=True))
    sheet.table([*(_WAY if traffic.is_link_count else _ENDS), *classes.values(), ("Total", "count")], rows)


def write_movements(book: Book, findings: Findings) -> None:
    sheet = book.sheet("Movements", "Movements by 15 minutes and class")
    sheet.note(f"A vehicle belongs to the interval in which it set out. {SHADED}")
    _by_quarter(sheet, findings, _ENDS, by_series(findings.traffic.quarters_by_class))


def write_crossings(book: Book, findings: Findings) -> None:
    """A way that nobody went is left out, unless nobody went the other way either."""
    sheet = book.sheet("Line counts", "Vehicles over each line, by 15 minutes and class")
    sheet.note(f"Every vehicle counts, whether or not it was followed on. Directions are as in the picture. {SHADED}")
    series = by_series(findings.traffic.crossings)
    used = {key for key, rows in series.items() if any(row.vehicles for row in rows)}
    crossed = {line for line, _ in used}
    _by_quarter(sheet, findings, _WAY, {key: series[key] for key in series if key in used or key[0] not in crossed})


def _by_quarter(
    sheet: Sheet,
    findings: Findings,
    names: Sequence[tuple[str, Kind]],
    series: Mapping[tuple[str, str], Sequence[Movement | LineCount]],
) -> None:
    classes = class_columns(findings)
    columns: list[tuple[str, Kind]] = [*names, ("Start", "minute"), ("End", "minute"), *classes.values()]
    columns += [("Total", "count"), ("Observed", "share")]
    rows = (row for key, own in series.items() for row in _quarter_rows(key, own, list(classes)))
    sheet.table(columns, rows, is_main=True)


def _quarter_rows(key: tuple[str, str], counts: Sequence[Movement | LineCount], classes: list[str]) -> Iterator[Row]:
    """Quarter hours in a row that were not observed at all share one row, so that a night or a week off is one line."""
    quarters = [list(own) for _, own in groupby(counts, key=lambda count: count.start)]
    for unobserved, group in groupby(quarters, key=lambda own: all(count.vehicles is None for count in own)):
        run = list(group)
        if unobserved:
            yield Row([*key, run[0][0].start, run[-1][0].end, *[None] * len(classes), NOT_OBSERVED, 0], doubtful=True)
            continue
        for own in run:
            first, vehicles = own[0], Counter({count.vehicle_class: count.vehicles or 0 for count in own})
            numbers = [*(vehicles[name] for name in classes), vehicles.total()]
            yield Row([*key, first.start, first.end, *numbers, first.observed], doubtful=first.observed < WELL_OBSERVED)


def write_origins(book: Book, findings: Findings) -> None:
    traffic = findings.traffic
    place = "line" if traffic.has_lines else "camera"
    sheet = book.sheet("Origin-destination", "Origin-destination matrix")
    sheet.note(f"Vehicles from the first {place} that they passed (rows) to the last (columns), over the whole period.")
    trips = traffic.trips
    origins, destinations = (sorted({trip[end] for trip in trips}) for end in (0, 1))
    if len(destinations) > MAX_MATRIX:
        sheet.table([*_ENDS, ("Vehicles", "count")], ([*trip, trips[trip]] for trip in sorted(trips)))
    else:
        cells = [[trips[origin, to] for to in destinations] for origin in origins]
        rows: list[Any] = [[origin, *own, sum(own)] for origin, own in zip(origins, cells, strict=True)]
        rows.append(Row(["Total", *map(sum, zip(*cells, strict=True)), trips.total()], total=True))
        columns: list[tuple[str, Kind]] = [(name, "count") for name in (*destinations, "Total")]
        sheet.table([("From \\ To", "text"), *columns], rows)
    if traffic.has_lines:
        never_out, never_in = unaccounted(findings)
        sheet.heading("Unaccounted for")
        sheet.note(
            "These crossed one line and no other, and are in no movement. They were between the lines as the footage "
            "began or ended, stopped there, or were lost on the way. One that was lost is in both columns."
        )
        rows = [[line, never_out[line], never_in[line]] for line in sorted(never_out + never_in)]
        rows.append(Row(["Total", never_out.total(), never_in.total()], total=True))
        sheet.table([("Line", "text"), ("In, never out", "count"), ("Out, never in", "count")], rows)


def unaccounted(findings: Findings) -> tuple[Counter[str], Counter[str]]:
    """By line, the vehicles that came in and never out, and those that went out and never in."""
    totals = findings.traffic.totals
    return (
        Counter({row.origin: row.never_out for row in totals if row.never_out}),
        Counter({row.destination: row.never_in for row in totals if row.destination and row.never_in}),
    )


def write_travel_times(book: Book, findings: Findings) -> None:
    traffic = findings.traffic
    sheet = book.sheet("Travel times", "Travel times, in seconds")
    sheet.page.set_landscape()
    sheet.note("From one line to the next." if traffic.has_lines else "From leaving one view to entering the next.")
    columns: list[tuple[str, Kind]] = [*_ENDS, ("Start", "minute"), ("End", "minute"), ("Vehicles", "count")]
    columns += [(name, "seconds") for name in ("15th percentile", "Median", "85th percentile", "95th percentile")]
    for heading, movements in (("The whole period", traffic.totals), ("By 15 minutes", traffic.quarters)):
        sheet.heading(heading)
        made = sorted((row for row in movements if row.vehicles), key=lambda row: (row.origin, row.destination))
        sheet.table(columns, map(_travel_row, made))


def _travel_row(row: Movement) -> list[Any]:
    seconds = row.p15_seconds, row.median_seconds, row.p85_seconds, row.p95_seconds
    return [row.origin, row.destination, row.start, row.end, row.vehicles, *seconds]


def write_coverage(book: Book, findings: Findings) -> None:
    sheet = book.sheet("Coverage", "Coverage")
    sheet.note("Vehicles that passed during a gap were not counted, unless another camera has the same line.")
    sheet.table(
        [("Camera", "text"), ("Observed", "share"), ("Gaps", "count"), ("Time missed", "length"), ("Lines", "text")],
        (
            Row(
                [
                    each.camera,
                    each.observed,
                    len(each.gaps),
                    _days(findings.start, findings.end) * (1 - each.observed),
                    ", ".join(each.lines),
                ],
                doubtful=each.observed < WELL_OBSERVED,
            )
            for each in findings.coverage
        ),
    )
    sheet.heading("Gaps")
    gaps = [(each.camera, gap) for each in findings.coverage for gap in each.gaps]
    if not gaps:
        sheet.note("There were none of a second or more.")
        return
    sheet.table(
        [("Camera", "text"), ("Start", "second"), ("End", "second"), ("Length", "length"), ("Cause", "text")],
        ([camera, gap.start, gap.end, _days(gap.start, gap.end), gap.cause] for camera, gap in gaps),
    )


def _days(start: datetime, end: datetime) -> float:
    """A spreadsheet's unit of time."""
    return (end - start).total_seconds() / 86_400


def write_accuracy(book: Book, findings: Findings) -> None:
    sheet = book.sheet("Accuracy", "Accuracy against a check count")
    sheet.note(
        f"Over the intervals that were checked. GEH compares the two as hourly flows, and under {GOOD_GEH:g} is the "
        "usual test. The absolute error adds up each interval's, so that errors do not cancel. A shaded row fails "
        f"the test, or was observed for under {WELL_OBSERVED:.0%} of its time."
    )
    columns: list[tuple[str, Kind]] = [*_ENDS, ("Class", "text"), ("Check count", "count"), ("This survey", "count")]
    columns += [("Error", "change"), ("Absolute error", "count"), ("GEH", "ratio"), ("Observed", "share")]
    rows = []
    for error in findings.errors:
        names = error.origin or "All", error.destination or error.direction, (error.vehicle_class or "all").capitalize()
        share = None if error.error_percent is None else error.error_percent / 100
        cells = [*names, error.counted, error.found, share, error.absolute_error, error.geh, error.observed]
        rows.append(
            Row(cells, total=not error.origin, doubtful=error.geh >= GOOD_GEH or error.observed < WELL_OBSERVED)
        )
    sheet.table(columns, rows, is_main=True)
