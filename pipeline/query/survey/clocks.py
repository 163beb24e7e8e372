"""One clock for each place. Between overlapping cameras, a few seconds' difference would turn movements round."""

from collections.abc import Iterable
from dataclasses import replace

import sqlalchemy as sa

from pipeline.query.epoch import Epoch
from pipeline.query.scope import Filters, Scope, read_scope
from pipeline.store import schema as s

IN_STEP_SECONDS = 0.25  # about one examined frame: a smaller difference is within the error of measuring it


def read_survey_scope(connection: sa.Connection, filters: Filters) -> Scope:
    """As `read_scope`, with the cameras whose clocks are off."""
    return replace(read_scope(connection, filters), ahead=clocks_ahead(connection))


def clocks_ahead(connection: sa.Connection) -> dict[str, float]:
    """By how many seconds each camera is ahead of its place, for those that are not in step with it.

    A place goes by the clock that is nearest to all of its others, and not by one that is known to be wrong.
    """
    o = s.overlaps.c
    query = sa.select(o.camera_id, o.other_camera_id, o.offset_seconds)
    overlaps = connection.execute(query.order_by(o.vehicles.desc(), o.camera_id, o.other_camera_id)).all()
    wrong = set(connection.scalars(sa.select(s.clock_errors.c.camera_id))) if overlaps else set()
    ahead: dict[str, float] = {}
    for place in _places(overlaps):
        spreads = {camera: round(sum(abs(other - own) for other in place.values()), 3) for camera, own in place.items()}
        trusted = min(place, key=lambda camera: (camera in wrong, spreads[camera], camera))
        ahead |= {camera: round(own - place[trusted], 3) for camera, own in place.items()}
    return {camera: seconds for camera, seconds in ahead.items() if abs(seconds) >= IN_STEP_SECONDS}


def _places(overlaps: Iterable[tuple[str, str, float]]) -> list[dict[str, float]]:
    """What the clocks of each place's cameras show at one moment. Where overlaps disagree, the earlier is believed."""
    places: dict[str, dict[str, float]] = {}
    for first, second, offset in overlaps:
        here, there = (places.setdefault(camera, {camera: 0.0}) for camera in (first, second))
        if here is not there:
            shift = here[first] + offset - there[second]
            here |= {camera: seconds + shift for camera, seconds in there.items()}
            places |= dict.fromkeys(there, here)
    return [place for camera, place in places.items() if camera == min(place)]


def tracklet_times(scope: Scope) -> tuple[sa.ColumnElement[float], sa.ColumnElement[float]]:
    """When a tracklet entered and left, in Unix seconds by the clock of its place."""
    t = s.tracklets.c
    if not scope.ahead:
        return Epoch(t.entered_at), Epoch(t.left_at)
    ahead = sa.case(dict(scope.ahead), value=t.camera_id, else_=0.0)
    return Epoch(t.entered_at) - ahead, Epoch(t.left_at) - ahead
