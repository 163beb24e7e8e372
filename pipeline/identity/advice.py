"""What to tell someone whose cameras are not being matched as well as they could be."""

from collections.abc import Collection
from statistics import median

import sqlalchemy as sa

from pipeline.matching.clocks import HOUR, IN_STEP_SECONDS, ClockError, blame, overlap_discords
from pipeline.matching.priors import HORIZON_SECONDS
from pipeline.store import schema as s
from pipeline.store.clocks import load_clock_errors, load_clock_offsets
from pipeline.store.engine import Store
from pipeline.store.overlaps import load_overlaps
from pipeline.values.wording import count

LATEST = 2000  # moving tracklets that are judged
LITTLE = 0.15  # of them, with another camera in their journey
FEW_VEHICLES = 10  # through a camera: about what it takes to find an overlap, or a link that appearance shows
SMALL_QUALITY = 20.0  # pixels

_BASES = {
    "overlap": "as the road that it shares with {witnesses} shows",
    "hours": "going by the vehicles that it shares with {witnesses}. If they really take that long, declare a link",
    "link": "or else its link with {witnesses} is wrong: the vehicles that they share do not keep to it",
    "impossible trips": "since it sees vehicles at the same time as {witnesses}, whose view is elsewhere",
}


def matching_advice(store: Store, cameras: Collection[str]) -> list[str]:
    """Sentences about these cameras: one for each wrong clock, and one on the likely cause if little is matched."""
    with store.reading() as connection:
        advice = [text for error, text in clock_advice(connection) if error.camera in cameras]
        if not advice and len(cameras) > 1 and (cause := _why_little(connection, cameras)):
            advice.append(f"Little was matched between cameras. {cause}")
    return advice


def clock_advice(connection: sa.Connection) -> list[tuple[ClockError, str]]:
    """Each wrong clock, with a sentence that names the setting that mends it."""
    errors = {error.camera: error for error in load_clock_errors(connection) if abs(error.seconds) >= IN_STEP_SECONDS}
    errors |= {error.camera: error for error in blame(*overlap_discords(load_overlaps(connection).values()))}
    offsets = load_clock_offsets(connection)
    return [(error, _sentence(error, offsets[camera])) for camera, error in sorted(errors.items())]


def _sentence(error: ClockError, clock_offset: float) -> str:
    size = abs(error.seconds)
    amount = count(round(size / HOUR), "hour") if size % HOUR == 0 else f"{size:g} s"
    qualifier = {"impossible trips": "at least ", "link": "about "}.get(error.basis, "")
    basis = _BASES[error.basis].format(witnesses=", ".join(error.witnesses))
    needed = round(clock_offset - error.seconds, 1)
    doubt = f" Or else {error.witnesses[0]} is out the other way." if len(error.witnesses) == 1 else ""
    return (
        f"The clock of camera {error.camera} is {qualifier}{amount} {'ahead' if error.seconds > 0 else 'behind'}, "
        f"{basis}. To mend it, give {error.camera} `clock_offset: {needed:.10g}`.{doubt}"
    )


def _why_little(connection: sa.Connection, cameras: Collection[str]) -> str | None:
    t = s.tracklets.c
    query = sa.select(t.camera_id, t.entered_at, t.quality, s.vehicles.c.cameras).join(s.vehicles)
    rows = connection.execute(query.where(t.direction.is_not(None)).order_by(t.entered_at.desc()).limit(LATEST)).all()
    rows = [row for row in rows if row.camera_id in cameras]
    if not rows or sum(row.cameras > 1 for row in rows) >= LITTLE * len(rows):
        return None
    entries = {camera: [row.entered_at for row in rows if row.camera_id == camera] for camera in sorted(cameras)}
    busy = {camera: times for camera, times in entries.items() if len(times) >= FEW_VEHICLES}
    if len(busy) < 2:
        return "Too few vehicles have passed to learn the roads from. More footage would help, or declaring `links:`."
    spans = sorted((times[-1], times[0]) for times in busy.values())
    gaps = [
        (start - max(end for _, end in spans[:index])).total_seconds()
        for index, (start, _) in enumerate(spans)
        if index
    ]
    if min(gaps) > HORIZON_SECONDS:
        return "No two saw traffic within half an hour. Check each `start:`, or declare a link as long as the trip."
    if median(row.quality for row in rows) < SMALL_QUALITY:
        return "The vehicles are too small or blurred to tell apart. Closer views would help, or declaring `links:`."
    return (
        "Either they share no traffic, or they see it from different sides, which takes time to tell by. "
        "Longer footage would help, or views that overlap, or `links:` with narrow travel times."
    )
