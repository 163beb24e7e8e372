"""Keeping `matches` and `vehicles` in step with the matcher's candidates and people's corrections.

A vehicle's id is the lowest id among its tracklets. So it changes only when the vehicle does, and an id that was
retired leads to its successor by way of the tracklet that has it.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import sqlalchemy as sa

from pipeline.matching.chains import Constraints, TrackletSpan, build_chains
from pipeline.store import schema as s
from pipeline.store.events import add_events
from pipeline.store.rows import delete_with, insert_all, rows_with, update_all
from reid.errors import InputError

if TYPE_CHECKING:  # queries come through here, and start sooner without NumPy
    from pipeline.matching.values import Decision

Row: TypeAlias = sa.Row[*tuple[Any, ...]]

_MEMBERS = sa.select(
    *s.tracklets.c["id", "vehicle_id", "camera_id", "entered_at", "left_at", "vehicle_class", "colour", "quality"]
)


def save_decisions(connection: sa.Connection, decisions: Sequence["Decision"]) -> None:
    """Record the matcher's latest word on each tracklet. Those erased in the meantime are passed over."""
    latest = {decision.tracklet: decision for decision in decisions}
    named = latest.keys() | {decision.predecessor for decision in latest.values() if decision.predecessor}
    present = {row.id for row in rows_with(connection, sa.select(s.tracklets.c.id), s.tracklets.c.id, named)}
    rows = [
        dict(zip(s.candidates.c.keys(), (id, d.predecessor, d.probability, d.accepted, d.evidence), strict=True))
        for id, d in latest.items()
        if id in present and d.predecessor in present
    ]
    accepted = sa.select(s.candidates.c.tracklet_id).where(s.candidates.c.accepted)
    touched = {row.tracklet_id for row in rows_with(connection, accepted, s.candidates.c.tracklet_id, latest)}
    delete_with(connection, s.candidates.c.tracklet_id, latest)
    insert_all(connection, s.candidates, rows)
    update_all(connection, s.tracklets, {id: {"settled": True} for id, d in latest.items() if d.settled})
    assemble_vehicles(connection, touched | {id for id, decision in latest.items() if decision.accepted})


def assemble_vehicles(connection: sa.Connection, changed: Iterable[int]) -> dict[int, int]:
    """Work out again the vehicles of these tracklets and of all that they touch. Returns each tracklet's vehicle."""
    members, proposals, rulings = _neighbourhood(connection, set(changed))
    spans = {id: span_of(row) for id, row in members.items()}
    constraints = Constraints(
        same=tuple(pair for pair, same in rulings.items() if same),
        different=tuple(pair for pair, same in rulings.items() if not same),
    )
    chains = build_chains(spans, {pair: row.probability for pair, row in proposals.items()}, constraints)
    owners = {id: min(chain) for chain in chains for id in chain}

    matches = []
    for before, after in (pair for chain in chains for pair in pairwise(chain)):
        proposal = proposals.get((before, after))
        corrected = proposal is None or rulings.get((min(before, after), max(before, after)), False)
        matches.append(
            {
                "tracklet_id": after,
                "predecessor_id": before,
                "travel_seconds": round(spans[after].start - spans[before].end, 3),
                "probability": proposal.probability if proposal and not corrected else 1.0,
                "evidence": proposal.evidence if proposal else {},
                "corrected": corrected,
            }
        )
    _save_matches(connection, matches, owners)
    _save_vehicles(connection, [[members[id] for id in chain] for chain in chains], owners)
    return owners


def current_vehicle(connection: sa.Connection, id: int) -> int:
    """The vehicle with this id, or the one that it has since become part of."""
    if 0 < id < 2**63:
        for key, owner in ((s.vehicles.c.id, s.vehicles.c.id), (s.tracklets.c.id, s.tracklets.c.vehicle_id)):
            if found := connection.scalar(sa.select(owner).where(key == id)):
                return int(found)
        # Its first tracklet may have been pruned, and its id with it.
        merged = sa.select(s.events.c.vehicle_id).where(s.events.c.kind == "merge", s.events.c.other_id == id)
        if (heir := connection.scalar(merged.order_by(s.events.c.id.desc()).limit(1))) and heir > id:
            return current_vehicle(connection, heir)
    raise InputError(f"there is no vehicle {id}. List them with: python -m pipeline.query vehicles")


def camera_mask(cameras: Iterable[str]) -> int:
    """One of 63 bits for each camera. Two may share a bit, so it can only rule a camera out. It is stored as it is."""
    return sum({1 << zlib.crc32(camera.encode()) % 63 for camera in cameras})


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


def _neighbourhood(
    connection: sa.Connection, frontier: set[int]
) -> tuple[dict[int, Row], dict[tuple[int, int], Row], dict[tuple[int, int], bool]]:
    """The tracklets joined to `frontier` by a vehicle, an accepted candidate or a correction; and those joins."""
    members: dict[int, Row] = {}
    proposals: dict[tuple[int, int], Row] = {}
    rulings: dict[tuple[int, int], bool] = {}
    accepted = sa.select(s.candidates).where(s.candidates.c.accepted)
    while frontier:
        rows = rows_with(connection, _MEMBERS, s.tracklets.c.id, frontier)
        rows += rows_with(connection, _MEMBERS, s.tracklets.c.vehicle_id, {row.vehicle_id for row in rows} - {None})
        found = {row.id: row for row in rows if row.id not in members}
        members |= found
        frontier = set()
        for column in (s.candidates.c.tracklet_id, s.candidates.c.predecessor_id):
            for row in rows_with(connection, accepted, column, found):
                proposals[row.predecessor_id, row.tracklet_id] = row
                frontier |= {row.predecessor_id, row.tracklet_id}
        for column in (s.corrections.c.tracklet_id, s.corrections.c.other_id):
            for row in rows_with(connection, sa.select(s.corrections), column, found):
                rulings[row.tracklet_id, row.other_id] = row.same
                frontier |= {row.tracklet_id, row.other_id}
        frontier = {id for id in frontier if id not in members}
    return members, proposals, rulings


def _summary(chain: Sequence[Row]) -> dict[str, Any]:
    def vote(column: str) -> str | None:
        weights: dict[str, float] = defaultdict(float)
        for row in chain:
            if value := getattr(row, column):
                weights[value] += row.quality
        return max(weights, key=weights.__getitem__, default=None)

    return {
        "vehicle_class": vote("vehicle_class"),
        "colour": vote("colour"),
        "first_seen": chain[0].entered_at,
        "last_seen": max(row.left_at for row in chain),
        "first_camera": chain[0].camera_id,
        "last_camera": chain[-1].camera_id,
        "tracklets": len(chain),
        "cameras": len({row.camera_id for row in chain}),
        "camera_mask": camera_mask(row.camera_id for row in chain),
    }
