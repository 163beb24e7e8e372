"""How many vehicles were inside, over time."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal, NamedTuple, Unpack

from pipeline.query.intervals import check_rows, interval_edges
from pipeline.query.observed import footage_period, observed_shares
from pipeline.query.scope import Filters
from pipeline.query.survey.clocks import read_survey_scope
from pipeline.query.survey.gates import all_watched, read_gates
from pipeline.query.survey.pairing import Pairing, pair_events, read_max_stay
from pipeline.store.engine import Store
from pipeline.values.defaults import DEFAULT_MAX_STAY
from pipeline.values.times import utc


@dataclass(frozen=True)
class Occupancy:
    """One interval of an enclosed place. Its counts are None if the gates were never all watched, and none was used."""

    start: datetime
    end: datetime
    vehicle_class: str | None
    """None for all classes together. Without `by_class`, the classes that were asked for."""
    entered: int | None
    left: int | None
    written_off: int | None
    """Vehicles that stopped counting as inside with no exit: they became overdue, or came in again."""
    inside: int | None
    """At the interval's end, taking each exit that matched no entry to be one of the vehicles then inside."""
    inside_at_most: int | None
    """The same, taking those exits to be vehicles that were never seen to come in."""
    peak: int | None
    """The highest that `inside` was during the interval."""
    observed: float
    """The share of the interval in which every entry and exit was watched."""


class _Change(NamedTuple):
    time: float
    cause: Literal["entered", "left", "written_off"] | None
    inside: int
    inside_at_most: int


def measure_occupancy(
    store: Store,
    entry: str | Iterable[str],
    exit: str | Iterable[str],
    *,
    interval: str | timedelta | None = None,
    by_class: bool = False,
    max_stay: str | timedelta = DEFAULT_MAX_STAY,
    **filters: Unpack[Filters],
) -> list[Occupancy]:
    """Entries, exits and vehicles inside, by interval. `entry`, `exit` and `max_stay` are as in `find_stays`."""
    longest = read_max_stay(max_stay)
    with store.reading() as connection:
        scope, gates = read_survey_scope(connection, filters), read_gates(connection, entry, exit)
        edges, footage = interval_edges(connection, scope, interval), footage_period(connection, scope.ahead)
        if not edges or not footage:
            return []
        by_kind = defaultdict(list)
        for pairing in pair_events(connection, scope, gates, longest):
            if not scope.cameras or pairing.seen_by(scope.cameras):
                by_kind[pairing.vehicle_class if by_class else scope.class_label].append(pairing)
        shares = observed_shares(all_watched(connection, scope, gates, edges[0], edges[-1]), edges)
    kinds = sorted(by_kind, key=str) or [scope.class_label]
    check_rows(edges, len(kinds))
    now = footage[1].timestamp()
    series = [_by_interval(_changes(by_kind[kind], longest, now), kind, edges, shares) for kind in kinds]
    return [row for rows in zip(*series, strict=True) for row in rows]


def _changes(pairings: Iterable[Pairing], longest: float, now: float) -> list[_Change]:
    """In order of time, up to the end of the footage.

    An exit that matched no entry takes out the latest of the entries that matched no exit. Taking the earliest would
    pass a missed exit on from one vehicle to the next, so that it was never written off.
    """
    changes, unpaired = [], []
    for number, pairing in enumerate(pairings):
        if pairing.entry and pairing.exit:
            changes += [_Change(pairing.entry.time, "entered", 1, 1), _Change(pairing.exit.time, "left", -1, -1)]
        elif pairing.exit:
            unpaired.append((pairing.exit.time, "left", number))
        else:
            unpaired.append((pairing.began, "entered", number))
            if (ended := pairing.ended(longest)) <= now:
                unpaired.append((ended, "written_off", number))
    waiting: dict[int, None] = {}  # an ordered set
    for time, cause, number in sorted(unpaired):
        if cause == "entered":
            waiting[number] = None
            changes.append(_Change(time, "entered", 1, 1))
        elif cause == "left":
            changes.append(_Change(time, "left", -1 if waiting else 0, 0))
            if waiting:
                waiting.popitem()
        elif number in waiting:
            del waiting[number]
            changes.append(_Change(time, "written_off", -1, -1))
        else:
            changes.append(_Change(time, None, 0, -1))
    return sorted(changes, key=lambda change: (change.time, change.inside))


def _by_interval(
    changes: Sequence[_Change], kind: str | None, edges: Sequence[float], shares: Sequence[float]
) -> Iterator[Occupancy]:
    within = defaultdict(list)
    for change in changes:
        within[bisect_right(edges, change.time) - 1].append(change)
    inside, at_most = sum(change.inside for change in within[-1]), sum(change.inside_at_most for change in within[-1])
    for index, (start, end) in enumerate(pairwise(map(utc, edges))):
        peak, causes = inside, Counter(change.cause for change in within[index])
        for change in within[index]:
            inside, at_most = inside + change.inside, at_most + change.inside_at_most
            peak = max(peak, inside)
        if shares[index] or causes["entered"] or causes["left"]:
            flow = causes["entered"], causes["left"], causes["written_off"]
            yield Occupancy(start, end, kind, *flow, inside, at_most, peak, shares[index])
        else:
            yield Occupancy(start, end, kind, None, None, causes["written_off"] or None, None, None, None, 0.0)
