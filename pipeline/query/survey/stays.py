"""How long vehicles stayed between an entry and an exit, and which have not come out."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, TypeAlias, Unpack

import sqlalchemy as sa

from pipeline.query.intervals import interval_edges
from pipeline.query.observed import Spans, footage_period, observed_shares
from pipeline.query.scope import Filters, Scope
from pipeline.query.survey.clocks import read_survey_scope, tracklet_times
from pipeline.query.survey.gates import GateEvent, all_watched, read_gates
from pipeline.query.survey.pairing import Pairing, pair_events, read_max_stay
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.rows import rows_with
from pipeline.values.defaults import DEFAULT_MAX_STAY
from pipeline.values.times import utc

State: TypeAlias = Literal["left", "inside", "overdue", "exit missed", "entry missed"]
_Tracklet: TypeAlias = sa.Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Stay:
    """One vehicle's time between an entry and an exit."""

    vehicle_id: int
    vehicle_class: str
    state: State
    """As the footage ends. `overdue` is inside for longer than `max_stay`; with `exit missed`, it came in again."""
    entry: str | None
    entered_at: datetime | None
    exit: str | None
    left_at: datetime | None
    seconds: float | None
    """Its length; while it is `inside` or `overdue`, its length so far."""
    probability: float | None
    """That the vehicle that left is the one that came in: the product of the matches between the two."""
    unmatched_exits: int | None
    """If no exit was seen: the vehicles that left since it came in, matched to no entry. Any may be this one."""
    observed: float | None
    """If no exit was seen: the share of the time since it came in for which every exit was watched."""


def find_stays(
    store: Store,
    entry: str | Iterable[str],
    exit: str | Iterable[str],
    *,
    max_stay: str | timedelta = DEFAULT_MAX_STAY,
    open_only: bool = False,
    **filters: Unpack[Filters],
) -> list[Stay]:
    """The stays that touch the period, in the order in which they began.

    `entry` and `exit` are lines or cameras, each with an optional direction, as in "gate:down". `open_only` keeps
    those that are `inside` or `overdue`, and `cameras` those whose entry or exit is in one of them.
    """
    longest = read_max_stay(max_stay)
    with store.reading() as connection:
        scope, gates = read_survey_scope(connection, filters), read_gates(connection, entry, exit)
        edges, footage = interval_edges(connection, scope, None), footage_period(connection, scope.ahead)
        if not edges or not footage:
            return []
        first, now = footage[0].timestamp(), footage[1].timestamp()
        pairings = pair_events(connection, scope, gates, longest)
        unmatched = sorted(pairing.exit.time for pairing in pairings if pairing.exit and not pairing.entry)
        exits_watched = all_watched(connection, scope, (gate for gate in gates if not gate.inward), first, now)
        since, until = edges[0] if scope.since else -math.inf, edges[-1] if scope.until else math.inf
        kept = [
            pairing
            for pairing in pairings
            if pairing.began < until and pairing.ended(longest) >= since
            if not scope.cameras or pairing.seen_by(scope.cameras)
            if not open_only or (not pairing.exit and pairing.came_again == math.inf)
        ]
        journeys = _journeys(connection, scope, {pairing.vehicle for pairing in kept if pairing.entry and pairing.exit})
    kept.sort(key=lambda pairing: (pairing.began, pairing.vehicle))
    return [_describe(pairing, journeys, unmatched, exits_watched, now, longest) for pairing in kept]


def _describe(
    pairing: Pairing,
    journeys: Mapping[int, Mapping[int, _Tracklet]],
    unmatched: Sequence[float],
    exits_watched: Spans,
    now: float,
    longest: float,
) -> Stay:
    entry, exit, began = pairing.entry, pairing.exit, pairing.began
    state: State
    seconds = probability = others = observed = None
    if entry and exit:
        state, seconds = "left", exit.time - entry.time
        probability = _same_vehicle(journeys[pairing.vehicle], entry, exit)
    elif exit:
        state = "entry missed"
    else:
        if pairing.came_again < math.inf:
            state = "exit missed"
        else:
            seconds = max(now - began, 0)
            state = "overdue" if seconds > longest else "inside"
        until = min(pairing.ended(longest), now)
        others = bisect_right(unmatched, until) - bisect_right(unmatched, began)
        observed = observed_shares(exits_watched, [began, until])[0] if until > began else 1.0
    return Stay(
        pairing.vehicle,
        pairing.vehicle_class,
        state,
        entry.gate.name if entry else None,
        utc(round(entry.time, 3)) if entry else None,
        exit.gate.name if exit else None,
        utc(round(exit.time, 3)) if exit else None,
        None if seconds is None else round(seconds, 3),
        probability,
        others,
        observed,
    )


def _journeys(connection: sa.Connection, scope: Scope, vehicles: set[int]) -> dict[int, dict[int, _Tracklet]]:
    """Each vehicle's tracklets by id, with the match that joins each to its predecessor."""
    t, m = s.tracklets.c, s.matches.c
    start, end = tracklet_times(scope)
    times = start.label("start"), end.label("end")
    query = sa.select(t.vehicle_id, t.id, t.camera_id, *times, m.predecessor_id, m.probability)
    journeys: defaultdict[int, dict[int, _Tracklet]] = defaultdict(dict)
    for row in rows_with(connection, query.outerjoin(s.matches, m.tracklet_id == t.id), t.vehicle_id, vehicles):
        journeys[row[0]][row[1]] = row
    return journeys


def _same_vehicle(tracklets: Mapping[int, _Tracklet], entry: GateEvent, exit: GateEvent) -> float | None:
    """The matches between two tracklets are those that lead back from one of them and not from the other."""
    first, last = _tracklet_at(tracklets, entry), _tracklet_at(tracklets, exit)
    if first is None or last is None:  # it was the vehicle's double that crossed there
        return None
    between = _matches_behind(tracklets, first) ^ _matches_behind(tracklets, last)
    return round(math.prod((tracklets[id].probability for id in sorted(between)), start=1.0), 4)


def _tracklet_at(tracklets: Mapping[int, _Tracklet], event: GateEvent) -> int | None:
    if event.gate.is_line:
        return next((id for id in event.tracklets if id in tracklets), None)
    in_camera = (row for row in tracklets.values() if row.camera_id == event.gate.name)
    return next((row.id for row in in_camera if event.time in (row.start, row.end)), None)


def _matches_behind(tracklets: Mapping[int, _Tracklet], id: int) -> set[int]:
    behind = set()
    while predecessor := tracklets[id].predecessor_id:
        behind.add(id)
        id = predecessor
    return behind
