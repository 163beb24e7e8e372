"""Crossings that happened while a vehicle was hidden, between two pieces of its track in one camera."""

from collections.abc import Mapping
from itertools import pairwise

import sqlalchemy as sa

from pipeline.query.survey.sightings import Select, Sighting, sighting_of
from pipeline.store import schema as s
from pipeline.store.lines import MOVED
from pipeline.store.rows import unindexed
from pipeline.values.defaults import REJOIN_SECONDS
from pipeline.values.lines import Line


def hidden_sightings(connection: sa.Connection, tracklets: Select, lines: Mapping[Line, int]) -> list[Sighting]:
    """They depend on which tracklets are one vehicle, which a rematch or a correction changes, so none is stored."""
    v, t = s.vehicles.c, s.tracklets.c
    cameras = {line.camera for line in lines}
    query = tracklets.add_columns(t.camera_id, t.poses, MOVED)
    query = query.where(v.tracklets > v.cameras, unindexed(t.camera_id.in_(cameras)))
    rows = sorted(connection.execute(query), key=lambda row: (row[0], row[5], row[3]))  # vehicle, camera, entry
    breaks = [
        (before, after)
        for before, after in pairwise(rows)
        if (before[0], before[5]) == (after[0], after[5]) and 0 < after[3] - before[4] <= REJOIN_SECONDS
    ]
    if not breaks:
        return []

    import numpy as np

    from pipeline.counting.breaks import Breaks, cross_unseen
    from pipeline.store.paths import read_poses

    found: list[Sighting] = []
    for camera in sorted(cameras):
        own = [pair for pair in breaks if pair[0].camera_id == camera]
        pieces = [row for pair in own for row in pair]
        batch = Breaks(
            read_poses([row.poses for row in pieces]).reshape(-1, 2, 2, 6),
            np.array([row[7] for row in pieces], bool).reshape(-1, 2),
            np.array([after[3] - before[4] for before, after in own]),
        )
        for line in (line for line in lines if line.camera == camera):
            for crossing in cross_unseen(batch, line):
                before = own[crossing.tracklet][0]
                since_entry = before[4] - before[3] + crossing.seconds
                found.append(sighting_of(before, crossing._replace(seconds=since_entry), lines[line]))
    return found
