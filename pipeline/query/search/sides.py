"""What a stored tracklet offers to a search: its own vector, and those that overlapping cameras took at the time."""

from collections import defaultdict
from dataclasses import dataclass

import sqlalchemy as sa

from pipeline.query.search.index import to_vectors
from pipeline.store import schema as s
from pipeline.store.rows import rows_with
from reid.errors import InputError
from reid.runtime import Floats


@dataclass(frozen=True)
class Sides:
    """One vehicle's vectors, (sides, dimension), and the fingerprint of the model that made them."""

    vectors: Floats
    model: str
    vehicle: int = 0
    """Its id, if it is a stored one."""


def passage_sides(connection: sa.Connection, tracklet: int) -> Sides:
    """The tracklet's vector, and the best of its passage from each other camera.

    The rest of its journey is left out: that was matched by appearance, and may be a look-alike.
    """
    t, e = s.tracklets.c, s.embeddings.c
    query = sa.select(t.id, t.vehicle_id, t.camera_id, t.quality, e.model, e.vector).join(s.embeddings)
    own = connection.execute(query.where(t.id == tracklet)).first() if 0 < tracklet < 2**63 else None
    if own is None:
        raise InputError(f"there is no tracklet {tracklet}. A vehicle's trajectory lists the ids of its tracklets")
    passage = sorted(_passage(connection, tracklet, own.vehicle_id))
    others = rows_with(connection, query.where(e.model == own.model), t.id, passage)
    best = {row.camera_id: row.vector for row in [*sorted(others, key=lambda row: (row.quality, row.id)), own]}
    return Sides(to_vectors(list(best.values())), own.model, own.vehicle_id)


def _passage(connection: sa.Connection, tracklet: int, vehicle: int) -> set[int]:
    """Those fused with the tracklet, or with each other, unless a person has since parted them from its vehicle."""
    f, members = s.fusions.c, sa.select(s.tracklets.c.id).where(s.tracklets.c.vehicle_id == vehicle)
    fused = sa.select(f.tracklet_id, f.other_id).where(f.accepted, f.tracklet_id.in_(members), f.other_id.in_(members))
    partners = defaultdict(set)
    for one, other in connection.execute(fused):
        partners[one].add(other)
        partners[other].add(one)
    passage, newest = set[int](), {tracklet}
    while newest:
        passage |= newest
        newest = {partner for id in newest for partner in partners[id]} - passage
    return passage
