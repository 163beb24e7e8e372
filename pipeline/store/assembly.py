"""Keeping `matches` and `vehicles` in step with the matcher's proposals and people's corrections."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from pipeline.matching.chains import Constraints, build_chains, weakest_links
from pipeline.matching.spans import TrackletSpan
from pipeline.store import schema as s
from pipeline.store.events import add_events
from pipeline.store.rows import Row, delete_with, insert_all, rows_with, update_all
from pipeline.store.vehicles import camera_mask

_MEMBERS = sa.select(
    *s.tracklets.c["id", "vehicle_id", "camera_id", "entered_at", "left_at", "vehicle_class", "colour", "quality"],
    s.class_corrections.c.vehicle_class.label("ruled_class"),
    s.class_corrections.c.made_at.label("ruled_at"),
).outerjoin(s.class_corrections)


@dataclass
class _Neighbourhood:
    """Tracklets that a vehicle, an accepted proposal or a correction joins; and those joins, by their two ids."""

    members: dict[int, Row] = field(default_factory=dict)
    successions: dict[tuple[int, int], Row] = field(default_factory=dict)
    fusions: dict[tuple[int, int], Row] = field(default_factory=dict)
    rulings: dict[tuple[int, int], Row] = field(default_factory=dict)


def assemble_vehicles(connection: sa.Connection, changed: Iterable[int], new: Set[int] = frozenset()) -> dict[int, int]:
    """Work out again the vehicles of these tracklets and of all that they touch. Returns each tracklet's vehicle.

    Those of them that are `new` have only just been inserted, so nothing is joined to them.
    """
    near = _neighbourhood(connection, set(changed), new)
    spans = {id: span_of(row) for id, row in near.members.items()}
    same = tuple(pair for pair, ruling in near.rulings.items() if ruling.same)
    different = tuple(pair for pair, ruling in near.rulings.items() if not ruling.same)
    successions, fusions = (
        {pair: row.probability for pair, row in rows.items()} for rows in (near.successions, near.fusions)
    )
    chains = build_chains(spans, successions, fusions, Constraints(same, different))
    owners = {id: min(chain) for chain in chains for id in chain}

    strengths: dict[int, dict[tuple[int, int], float]] = defaultdict(dict)  # of each vehicle's pairs
    ruled_same = {pair: 1.0 for both in same for pair in (both, both[::-1])}
    for pair, probability in (successions | fusions | ruled_same).items():
        strengths[owners[pair[0]]][pair] = probability
    proposals, matches = near.successions | near.fusions, []
    for chain in chains:
        strength = strengths[owners[chain[0]]]
        for (before, after), link in weakest_links(chain, strength).items():
            matches.append(
                {
                    "tracklet_id": after,
                    "predecessor_id": before,
                    "travel_seconds": round(spans[after].start - spans[before].end, 3),
                    "probability": strength[link],
                    "evidence": proposals[link].evidence if link in proposals else {},
                    "corrected": (min(before, after), max(before, after)) in same,
                }
            )
    _save_matches(connection, matches, owners)
    _save_vehicles(connection, [[near.members[id] for id in chain] for chain in chains], owners)
    return owners


def span_of(tracklet: Row) -> TrackletSpan:
    """Where and when a row of `tracklets` was."""
    return TrackletSpan(tracklet.entered_at.timestamp(), tracklet.left_at.timestamp(), tracklet.camera_id, tracklet.id)


def _save_matches(connection: sa.Connection, matches: list[dict[str, Any]], owners: dict[int, int]) -> None:
    stored = rows_with(connection, sa.select(s.matches), s.matches.c.tracklet_id, owners)
    old = {row.tracklet_id: row.predecessor_id for row in stored}
    new = {row["tracklet_id"]: row["predecessor_id"] for row in matches}
    delete_with(connection, s.matches.c.tracklet_id, old)
    insert_all(connection, s.matches, matches)
    add_events(connection, "match", [(owners[id], id, new.get(id)) for id in owners if old.get(id) != new.get(id)])


def _save_vehicles(connection: sa.Connection, chains: list[list[Row]], owners: dict[int, int]) -> None:
    summaries = {owners[chain[0].id]: _summary(chain) for chain in chains}
    members = [row for chain in chains for row in chain]
    heirs = {row.vehicle_id: owners[row.id] for row in sorted(members, key=lambda row: -row.id) if row.vehicle_id}
    insert_all(connection, s.vehicles, [row | {"id": id} for id, row in summaries.items() if id not in heirs])
    update_all(connection, s.vehicles, {id: row for id, row in summaries.items() if id in heirs})
    moved = {row.id: {"vehicle_id": owners[row.id]} for row in members if owners[row.id] != row.vehicle_id}
    update_all(connection, s.tracklets, moved)
    retired = sorted(heirs.keys() - summaries.keys())
    delete_with(connection, s.vehicles.c.id, retired)
    add_events(connection, "merge", [(heirs[id], None, id) for id in retired])


def _neighbourhood(connection: sa.Connection, frontier: set[int], new: Set[int]) -> _Neighbourhood:
    near = _Neighbourhood()
    joins = (
        (near.successions, s.overruled.c["predecessor_id", "tracklet_id"], s.overruled.c.accepted),
        (near.successions, s.candidates.c["predecessor_id", "tracklet_id"], s.candidates.c.accepted),
        (near.fusions, s.fusions.c["other_id", "tracklet_id"], s.fusions.c.accepted),
        (near.rulings, s.corrections.c["tracklet_id", "other_id"], sa.true()),
    )
    while frontier:
        rows = rows_with(connection, _MEMBERS, s.tracklets.c.id, frontier)
        rows += rows_with(connection, _MEMBERS, s.tracklets.c.vehicle_id, {row.vehicle_id for row in rows} - {None})
        found = {row.id: row for row in rows if row.id not in near.members}
        near.members |= found
        reached: set[int] = set()
        older = found.keys() - new
        for pairs, (first, second), counts in joins if older else ():
            query = sa.select(first.table).where(counts)
            for row in rows_with(connection, query, first, older) + rows_with(connection, query, second, older):
                pair = row._mapping[first], row._mapping[second]
                pairs[pair] = row
                reached.update(pair)
        frontier = reached - near.members.keys()
    return near


def _summary(chain: Sequence[Row]) -> dict[str, Any]:
    def vote(column: str) -> str | None:
        weights: dict[str, float] = defaultdict(float)
        for row in chain:
            if value := getattr(row, column):
                weights[value] += row.quality
        return max(weights, key=weights.__getitem__, default=None)

    rulings = [(row.ruled_at, row.ruled_class) for row in chain if row.ruled_class]
    return {
        "vehicle_class": max(rulings)[1] if rulings else vote("vehicle_class"),
        "colour": vote("colour"),
        "first_seen": chain[0].entered_at,
        "last_seen": max(row.left_at for row in chain),
        "first_camera": chain[0].camera_id,
        "last_camera": max(chain, key=lambda row: row.left_at).camera_id,
        "tracklets": len(chain),
        "cameras": len({row.camera_id for row in chain}),
        "camera_mask": camera_mask(row.camera_id for row in chain),
    }
