"""Crossings that happened while a vehicle was hidden, between two pieces of its track in one camera."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, Final, TypeAlias

import sqlalchemy as sa

from pipeline.query.survey.sightings import ENTERED, LEFT, VEHICLE, Select, Sighting, sighting_of
from pipeline.store import schema as s
from pipeline.store.lines import MOVED
from pipeline.store.rows import unindexed
from pipeline.values.defaults import REJOIN_SECONDS
from pipeline.values.lines import Line

BREAKS_AT_ONCE = 500  # of one camera

_Piece: TypeAlias = Sequence[Any]
"""The columns of `select_tracklets`, and then these."""
_CAMERA: Final = 5
_POSES: Final = 6
_MOVED: Final = 7


def hidden_sightings(connection: sa.Connection, tracklets: Select, lines: Mapping[Line, int]) -> list[Sighting]:
    """They depend on which tracklets are one vehicle, which a rematch or a correction changes, so none is stored."""
    found: list[Sighting] = []
    by_camera = defaultdict(list)
    for before, after in _breaks(connection, tracklets, {line.camera for line in lines}):
        by_camera[camera := before[_CAMERA]].append((before, after))
        if len(by_camera[camera]) == BREAKS_AT_ONCE:
            found += _cross(by_camera.pop(camera), lines)
    return found + [sighting for breaks in by_camera.values() for sighting in _cross(breaks, lines)]


def _breaks(connection: sa.Connection, tracklets: Select, cameras: set[str]) -> Iterator[tuple[_Piece, _Piece]]:
    v, t = s.vehicles.c, s.tracklets.c
    query = tracklets.add_columns(t.camera_id, t.poses, MOVED).order_by(v.first_seen, v.id)
    query = query.where(v.tracklets > v.cameras, unindexed(t.camera_id.in_(cameras)))
    for _, pieces in groupby(connection.execute(query, execution_options={"yield_per": 500}), itemgetter(VEHICLE)):
        for before, after in pairwise(sorted(pieces, key=itemgetter(_CAMERA, ENTERED))):
            if before[_CAMERA] == after[_CAMERA] and 0 < after[ENTERED] - before[LEFT] <= REJOIN_SECONDS:
                yield before, after


def _cross(breaks: Sequence[tuple[_Piece, _Piece]], lines: Mapping[Line, int]) -> Iterator[Sighting]:
    """`breaks` are of one camera. Each sighting is given to the piece before the break."""
    import numpy as np

    from pipeline.counting.breaks import Breaks, cross_unseen
    from pipeline.store.paths import read_poses

    pieces = [piece for pair in breaks for piece in pair]
    batch = Breaks(
        read_poses([piece[_POSES] for piece in pieces]).reshape(-1, 2, 2, 6),
        np.array([piece[_MOVED] for piece in pieces], bool).reshape(-1, 2),
        np.array([after[ENTERED] - before[LEFT] for before, after in breaks]),
    )
    for line in (line for line in lines if line.camera == pieces[0][_CAMERA]):
        for crossing in cross_unseen(batch, line):
            before = breaks[crossing.tracklet][0]
            since_entry = before[LEFT] - before[ENTERED] + crossing.seconds
            yield sighting_of(before, crossing._replace(seconds=since_entry), lines[line])
