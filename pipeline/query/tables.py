"""Answers as tables for people to read."""

from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from typing import Any

from rich.cells import cell_len

from pipeline.query.trajectory import Trajectory
from pipeline.values.wording import count

_NONE = "-"
_UNOBSERVED = "not observed"


def format_table(answer: Sequence[Any] | Trajectory, zone: tzinfo) -> str:
    """Aligned columns that are never wrapped or cut short, so they can be piped. There must be a row."""

    def clock(moment: datetime) -> str:
        return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}"

    records = answer.visits if isinstance(answer, Trajectory) else answer
    layout = _LAYOUTS[type(records[0]).__name__]
    rows = [layout(record, clock) for record in records]
    columns = []
    for key in rows[0]:
        cells = [row[key] for row in rows]
        if any(cell is not None for cell in cells):
            title = key.lstrip(">").format(zone=zone)
            texts = [title, *(_NONE if cell is None else _printable(str(cell)) for cell in cells)]
            width = max(map(cell_len, texts))
            gaps = [" " * (width - cell_len(text)) for text in texts]
            columns.append([g + text if key[0] == ">" else text + g for text, g in zip(texts, gaps, strict=True)])
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    return "\n".join([_headline(answer), "", *lines] if isinstance(answer, Trajectory) else lines)


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


def _headline(journey: Trajectory) -> str:
    seconds = (journey.last_seen - journey.first_seen).total_seconds()
    kind = " ".join(filter(None, (journey.colour, journey.vehicle_class)))
    speed = f", {journey.distance_metres:,.0f} m at {journey.speed_kmh:.0f} km/h" if journey.speed_kmh else ""
    return f"Vehicle {journey.id}: {kind}, {count(len(set(journey.route)), 'camera')} in {_duration(seconds)}{speed}"


def _duration(seconds: float | None) -> str | None:
    if seconds is None or abs(seconds) < 100:
        return None if seconds is None else f"{seconds:.1f} s"
    sign, (minutes, rest) = "-" * (seconds < 0), divmod(round(abs(seconds)), 60)
    return f"{sign}{minutes} min {rest:02} s" if minutes < 60 else f"{sign}{minutes // 60} h {minutes % 60:02} min"


def _percent(share: float | None) -> str | None:
    if share is None:
        return None
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _counted(vehicles: int | None) -> int | str:
    return _UNOBSERVED if vehicles is None else vehicles


def _interval(row: Any, clock: Callable[[datetime], str]) -> dict[str, object]:
    return {"Start ({zone})": clock(row.start), "End": clock(row.end)}


def _between(row: Any, clock: Callable[[datetime], str]) -> dict[str, object]:
    ends = {"From": row.origin, "To": row.destination or _NONE}
    return {**_interval(row, clock), **ends, "Class": row.vehicle_class, ">Vehicles": _counted(row.vehicles)}


# Column titles and cells. A title that starts with ">" is aligned right, and a column with only None is left out.
_LAYOUTS: dict[str, Callable[[Any, Callable[[datetime], str]], dict[str, object]]] = {
    "Vehicle": lambda vehicle, clock: {
        ">Vehicle": vehicle.id,
        "Class": vehicle.vehicle_class,
        "Colour": vehicle.colour,
        "First seen ({zone})": clock(vehicle.first_seen),
        ">Duration": _duration((vehicle.last_seen - vehicle.first_seen).total_seconds()),
        "Route": " > ".join(vehicle.route) + " (in view)" * vehicle.in_view,
    },
    "TrajectoryTracklet": lambda tracklet, clock: {
        "Camera": tracklet.camera + " (in view)" * tracklet.in_view,
        "Entered ({zone})": clock(tracklet.entered_at),
        ">Dwell": _duration(tracklet.dwell_seconds),
        "Direction": tracklet.direction or "still",
        ">Travel": _duration(tracklet.travel_seconds),
        ">Probability": "confirmed" if tracklet.corrected else _percent(tracklet.probability),
        ">Speed": None if tracklet.speed_kmh is None else f"{tracklet.speed_kmh:.0f} km/h",
        ">Tracklet": tracklet.tracklet_id,
    },
    "Lookalike": lambda found, clock: {
        ">Similarity": f"{found.similarity:.3f}",
        ">Vehicle": found.vehicle_id,
        "Class": found.vehicle_class,
        "Colour": found.colour,
        "Camera": found.camera,
        "Entered ({zone})": clock(found.entered_at),
        ">Tracklet": found.tracklet_id,
    },
    "Flow": lambda flow, clock: {
        **_between(flow, clock),
        ">p15": _duration(flow.p15_seconds),
        ">Median": _duration(flow.median_seconds),
        ">p85": _duration(flow.p85_seconds),
        ">p95": _duration(flow.p95_seconds),
        ">Unmatched": None if flow.unmatched_share is None else f"{flow.unmatched} ({_percent(flow.unmatched_share)})",
        ">Observed": _percent(flow.observed),
    },
    "Count": lambda counted, clock: {
        **_interval(counted, clock),
        "Camera": counted.camera,
        "Direction": counted.direction,
        "Class": counted.vehicle_class,
        ">Vehicles": _counted(counted.vehicles),
        ">Observed": _percent(counted.observed),
    },
    "Trip": lambda trip, clock: {
        ">Vehicle": trip.id,
        "Class": trip.vehicle_class,
        "Colour": trip.colour,
        "Departed ({zone})": clock(trip.departed_at),
        ">Travel": _duration(trip.travel_seconds),
        "Route": " > ".join(trip.route),
    },
    "LineCount": lambda counted, clock: {
        **_interval(counted, clock),
        "Line": counted.line,
        "Direction": counted.direction,
        "Class": counted.vehicle_class,
        ">Vehicles": _counted(counted.vehicles),
        ">Observed": _percent(counted.observed),
    },
    "Movement": lambda movement, clock: {
        **_between(movement, clock),
        ">Median": _duration(movement.median_seconds),
        ">p85": _duration(movement.p85_seconds),
        ">Never out": movement.never_out,
        ">Never in": movement.never_in,
        ">Observed": _percent(movement.observed),
    },
    "CountError": lambda error, _: {
        "From": error.origin or "all",
        "To": error.destination,
        "Direction": error.direction,
        "Class": error.vehicle_class or "all",
        ">Counted": error.counted,
        ">Found": error.found,
        ">Error": None if error.error_percent is None else f"{error.error_percent:+.1f}%",
        ">Absolute": error.absolute_error,
        ">GEH": f"{error.geh:.2f}",
        ">Observed": _percent(error.observed),
    },
    "Stay": lambda stay, clock: {
        ">Vehicle": stay.vehicle_id,
        "Class": stay.vehicle_class,
        "State": stay.state,
        "Entry": stay.entry,
        "Entered ({zone})": stay.entered_at and clock(stay.entered_at),
        "Exit": stay.exit,
        "Left ({zone})": stay.left_at and clock(stay.left_at),
        ">Length": _duration(stay.seconds),
        ">Probability": _percent(stay.probability),
        ">Unmatched exits since": stay.unmatched_exits,
        ">Exits observed": _percent(stay.observed),
    },
    "Occupancy": lambda occupancy, clock: {
        **_interval(occupancy, clock),
        "Class": occupancy.vehicle_class,
        ">Entered": occupancy.entered,
        ">Left": occupancy.left,
        ">Written off": occupancy.written_off,
        ">Inside": _counted(occupancy.inside),
        ">At most": occupancy.inside_at_most,
        ">Peak": occupancy.peak,
        ">Observed": _percent(occupancy.observed),
    },
}
