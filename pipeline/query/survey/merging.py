"""One vehicle's sightings as its crossings: each once, however many cameras or pieces of track showed it."""

from collections.abc import Iterable
from operator import attrgetter

from pipeline.query.survey.sightings import (
    DIRECTION,
    ENTERED,
    LEFT,
    LINE,
    SECONDS,
    TRACKLET,
    Crossing,
    Sighting,
)
from pipeline.query.survey.ways import TOGETHER_SECONDS, SharedLines
from pipeline.values.defaults import REJOIN_SECONDS

_ORDER = attrgetter("time", "line")


def merge_sightings(sightings: Iterable[Sighting], shared: SharedLines) -> list[Crossing]:
    """In order of time. Sightings of lines that were not asked about are passed over."""
    seen = [
        Crossing(sighting[ENTERED] + sighting[SECONDS], *way, (sighting,))
        for sighting in sightings
        if (way := shared.ways.get((sighting[LINE], sighting[DIRECTION])))
    ]
    if len(seen) < 2:
        return seen
    crossings: list[Crossing] = []
    latest: dict[str, Crossing] = {}
    for crossing in sorted(seen, key=_ORDER):
        known = latest.get(crossing.line)
        if known and _repeats(known, crossing, nothing_between=known is crossings[-1]):
            known.sightings += crossing.sightings
        else:
            latest[crossing.line] = crossing
            crossings.append(crossing)
    return crossings


def _repeats(known: Crossing, later: Crossing, nothing_between: bool) -> bool:
    """Whether `later` is another tracklet's sight of the crossing that is `known`."""
    tracklet, entered = later.sightings[0][TRACKLET], later.sightings[0][ENTERED]
    if later.direction != known.direction or tracklet in known.tracklets:
        return False
    if later.time - known.time <= TOGETHER_SECONDS:
        return True
    # One that waits on the line can be past it for one camera minutes before it is for the other.
    followed_until = max(sighting[LEFT] for sighting in known.sightings)
    return nothing_between and entered <= followed_until + REJOIN_SECONDS
