"""Pairing each vehicle's entries with its exits."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import sqlalchemy as sa

from pipeline.query.scope import Scope
from pipeline.query.survey.gates import Gate, GateEvent, gate_events
from pipeline.values.times import parse_duration, utc
from reid.errors import InputError

LONGEST_MAX_STAY = timedelta(days=366)


@dataclass(frozen=True, slots=True)
class Pairing:
    """A vehicle's entry and exit, of which one may not have been seen."""

    vehicle: int
    vehicle_class: str
    entry: GateEvent | None
    exit: GateEvent | None
    came_again: float = math.inf
    """When it next came in, if it did so with no exit between."""

    @property
    def began(self) -> float:
        """When it came in or, if that was not seen, when it left."""
        return min(event.time for event in (self.entry, self.exit) if event)

    def ended(self, max_stay: float) -> float:
        """When it left or, if that was not seen, when it stops counting as inside."""
        return self.exit.time if self.exit else min(self.came_again, self.began + max_stay)

    def seen_by(self, cameras: Collection[str]) -> bool:
        return any(event.gate.cameras.intersection(cameras) for event in (self.entry, self.exit) if event)


def read_max_stay(given: str | timedelta) -> float:
    """In seconds."""
    if not timedelta(seconds=1) <= (length := parse_duration(given)) <= LONGEST_MAX_STAY:
        raise InputError(f"the longest stay must be from a second to a year, not {given}")
    return length.total_seconds()


def pair_events(connection: sa.Connection, scope: Scope, gates: Sequence[Gate], max_stay: float) -> list[Pairing]:
    """Those of the period, and of `max_stay` seconds on either side, since an open stay reaches that far."""
    wider = replace(
        scope,
        since=scope.since and utc(max(scope.since.timestamp() - max_stay, 0)),
        until=scope.until and utc(scope.until.timestamp() + max_stay),
    )
    events = gate_events(connection, wider, gates)
    return [pairing for (vehicle, kind), own in events.items() for pairing in _pair(vehicle, kind, own)]


def _pair(vehicle: int, kind: str, events: Sequence[GateEvent]) -> Iterator[Pairing]:
    entry = None
    for event in events:
        if not event.inward:
            yield Pairing(vehicle, kind, entry, event)
        elif entry:
            yield Pairing(vehicle, kind, entry, None, came_again=event.time)
        entry = event if event.inward else None
    if entry:
        yield Pairing(vehicle, kind, entry, None)
