"""The vehicles that look most like a photograph or a tracklet."""

import logging
import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np
import sqlalchemy as sa

from pipeline.query.scope import Filters, Scope, read_scope
from pipeline.query.search.index import open_index, to_vectors
from pipeline.query.search.photograph import Sought, embed_photograph
from pipeline.query.search.sides import Sides, passage_sides
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.features import embedded_otherwise
from pipeline.store.rows import rows_with, unindexed
from reid.errors import InputError
from reid.runtime import Floats

if TYPE_CHECKING:
    from pipeline.query.search.sketches import Sketches

log = logging.getLogger(__name__)

MAX_RESULTS = 500
SHORTLIST = 400  # tracklets compared exactly, or three times the root of those searched, for a recall@10 over 0.95
_PER_RESULT = 10  # shortlisted tracklets for each vehicle wanted, since one vehicle has several


@dataclass(frozen=True)
class Lookalike:
    """A vehicle, with the one of its tracklets that is most like what was sought."""

    vehicle_id: int
    similarity: float
    """The cosine between its vector and that of the nearest side sought. It ranks; it is no probability."""
    vehicle_class: str
    colour: str | None
    tracklet_id: int
    camera: str
    entered_at: datetime


def find_similar(
    store: Store, like: int | str | Path | Sought, *, limit: int = 10, **filters: Unpack[Filters]
) -> list[Lookalike]:
    """Most alike first. `like` is an image file, the result of `embed_photograph`, or a tracklet's id.

    A tracklet is sought from every side that overlapping cameras saw, and its own vehicle is left out. The nearest are
    always returned, even if none is the same vehicle.
    """
    if not 1 <= limit <= MAX_RESULTS:
        raise InputError(f"the limit must be from 1 to {MAX_RESULTS}, not {limit}")
    with store.reading() as connection:
        scope = read_scope(connection, filters)
    sides = _sides_of(store, like)
    with open_index(store, sides.model) as sketches, store.reading() as connection:
        if not sketches:
            return []
        _warn_of_other_models(connection, sides.model)
        wanted = max(SHORTLIST, _PER_RESULT * limit)
        while True:
            shortlists = [_shortlist(connection, sketches, vector, scope, wanted) for vector in sides.vectors]
            found = _rank(connection, sides, sorted(set().union(*shortlists)), scope, limit)
            if len(found) == limit or all(len(shortlist) < wanted for shortlist in shortlists):
                return found
            wanted *= 4  # a few vehicles with many tracklets filled the shortlist


def _sides_of(store: Store, like: int | str | Path | Sought) -> Sides:
    if isinstance(like, int):
        with store.reading() as connection:
            return passage_sides(connection, like)
    sought = like if isinstance(like, Sought) else embed_photograph(store, like)
    return Sides(sought.vector[None], sought.model)


def _shortlist(connection: sa.Connection, sketches: "Sketches", vector: Floats, scope: Scope, wanted: int) -> list[int]:
    """The nearest tracklets, of which about `wanted` or more pass the filters."""

    def enough(searched: float) -> int:
        return max(wanted, round(3 * math.sqrt(searched)))

    nearest = sketches.nearest(vector, enough(len(sketches)))
    source, conditions = _filtered(scope)
    if not conditions or len(nearest) < wanted:
        return nearest
    passing = sa.select(sa.func.count()).select_from(source).where(_among(nearest), unindexed(*conditions))
    share = connection.execute(passing).scalar_one() / len(nearest)
    # Whichever reads fewer rows: looking further until enough pass, or listing all that pass.
    if share and (further := round(enough(share * len(sketches)) / share)) <= share * len(sketches):
        return sketches.nearest(vector, further)
    allowed = connection.scalars(sa.select(s.tracklets.c.id).select_from(source).where(*conditions)).all()
    return sketches.nearest(vector, enough(len(allowed)), among=allowed)


def _filtered(scope: Scope) -> tuple[sa.FromClause, list[sa.ColumnElement[bool]]]:
    conditions = scope.tracklet_conditions(s.tracklets, scope.cameras)
    if scope.classes or scope.colours:
        return s.tracklets.join(s.vehicles), conditions + scope.vehicle_conditions()
    return s.tracklets, conditions


def _among(ids: list[int]) -> sa.ColumnElement[bool]:
    """Written out, since binding thousands of parameters would take as long as the search."""
    return s.tracklets.c.id.op("IN", is_comparison=True)(sa.literal_column(f"({','.join(map(str, ids)) or 'NULL'})"))


def _rank(connection: sa.Connection, sides: Sides, shortlist: list[int], scope: Scope, limit: int) -> list[Lookalike]:
    v, t, e = s.vehicles.c, s.tracklets.c, s.embeddings.c
    source, conditions = _filtered(scope)
    query = sa.select(t.id, t.vehicle_id, e.vector).select_from(source.join(s.embeddings)).where(_among(shortlist))
    query = query.where(unindexed(e.model == sides.model, t.vehicle_id != sides.vehicle, *conditions))
    if not (rows := connection.execute(query).all()):
        return []
    # Not `@`, which wakes a thread on every core for a millisecond's work, and on a busy machine waits for them.
    similarities = np.einsum("ij,kj->ik", to_vectors([row[2] for row in rows]), sides.vectors).max(axis=1).clip(-1, 1)
    best: dict[int, tuple[int, float]] = {}
    for index in np.argsort(-similarities, kind="stable").tolist():
        best.setdefault(rows[index][1], (rows[index][0], round(float(similarities[index]), 4)))
        if len(best) == limit:
            break
    query = sa.select(v.vehicle_class, v.colour, t.id, t.camera_id, t.entered_at).join(s.tracklets)
    details = {row.id: row for row in rows_with(connection, query, t.id, [id for id, _ in best.values()])}
    return [Lookalike(vehicle, similarity, *details[id]) for vehicle, (id, similarity) in best.items()]


def _warn_of_other_models(connection: sa.Connection, model: str) -> None:
    if connection.scalar(embedded_otherwise(model).limit(1)):
        log.warning("tracklets that another Re-ID model embedded were not searched. pipeline.rematch embeds them again")
