"""Saving what the matcher decided."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from pipeline.matching.values import Decision, Fusion
from pipeline.store import schema as s
from pipeline.store.assembly import assemble_vehicles
from pipeline.store.rows import delete_with, insert_all, rows_with, update_all


def save_decisions(connection: sa.Connection, decisions: Sequence[Decision]) -> None:
    """Record the matcher's latest word on each tracklet. Those erased in the meantime are passed over."""
    latest = {decision.tracklet: decision for decision in decisions}
    proposals: dict[sa.Table, list[tuple[int, int, Decision | Fusion]]] = {
        s.candidates: [(id, decision.predecessor, decision) for id, decision in latest.items() if decision.predecessor],
        s.fusions: [(id, fusion.other, fusion) for id, decision in latest.items() for fusion in decision.fusions],
    }
    named = {id for pairs in proposals.values() for pair in pairs for id in pair[:2]}
    present = {row.id for row in rows_with(connection, sa.select(s.tracklets.c.id), s.tracklets.c.id, named)}
    touched = _keep_overruled(connection, list(latest))
    for table, pairs in proposals.items():
        accepted = sa.select(table.c.tracklet_id).where(table.c.accepted)
        touched |= {row.tracklet_id for row in rows_with(connection, accepted, table.c.tracklet_id, latest)}
        touched |= {id for id, _, verdict in pairs if verdict.accepted}
        delete_with(connection, table.c.tracklet_id, latest)
        insert_all(connection, table, [_row(table, *pair) for pair in pairs if present.issuperset(pair[:2])])
    update_all(connection, s.tracklets, {id: {"settled": True} for id, d in latest.items() if d.settled})
    assemble_vehicles(connection, touched)


def _row(table: sa.Table, id: int, other: int, verdict: Decision | Fusion) -> dict[str, Any]:
    return dict(zip(table.c.keys(), (id, other, verdict.probability, verdict.accepted, verdict.evidence), strict=True))


def _keep_overruled(connection: sa.Connection, ids: list[int]) -> set[int]:
    """The matcher passes over pairs that were ruled different, so its word on those is set aside in case of an undo.

    Returns the tracklets that had any.
    """
    ruling = s.corrections.c
    kept: dict[tuple[int, ...], dict[str, Any]] = {}
    for table in (s.overruled, s.candidates):
        ends = table.c.tracklet_id, table.c.predecessor_id
        either_way = (
            sa.exists().where(ruling.tracklet_id == a, ruling.other_id == b, ~ruling.same)
            for a, b in (ends, ends[::-1])
        )
        query = sa.select(table).where(table.c.accepted, sa.or_(*either_way))
        kept |= {tuple(row[:2]): row._asdict() for row in rows_with(connection, query, table.c.tracklet_id, ids)}
    had = {row.tracklet_id for row in rows_with(connection, sa.select(s.overruled), s.overruled.c.tracklet_id, ids)}
    delete_with(connection, s.overruled.c.tracklet_id, had)
    insert_all(connection, s.overruled, list(kept.values()))
    return had
