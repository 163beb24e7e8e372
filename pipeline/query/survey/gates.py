"""The entries and exits of an enclosed place, and the vehicles that went through them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import sqlalchemy as sa

from pipeline.query.observed import Spans, observed_spans, overlap, union
from pipeline.query.passages import Passage
from pipeline.query.scope import Scope, read_names
from pipeline.query.survey.sightings import Crossing
from pipeline.query.survey.traffic import crossing_vehicles
from pipeline.query.survey.ways import SAMPLE
from pipeline.query.traffic import moving_vehicles
from pipeline.store import schema as s
from pipeline.store.lines import load_lines
from pipeline.store.vehicles import camera_mask
from pipeline.values.lines import Way
from reid.errors import InputError

ONE_WAY = 0.75  # of a line's crossings: where vehicles come and go by one line, each way has about half


@dataclass(frozen=True)
class Gate:
    """A line or a camera at which vehicles come in, or one at which they go out."""

    name: str
    inward: bool
    direction: str | None
    """If only those going this way count."""
    is_line: bool
    cameras: frozenset[str]
    usual_way: str | None
    """If it is a line with no `direction`, which most vehicles cross one way."""


class GateEvent(NamedTuple):
    """A vehicle coming in or going out."""

    time: float
    inward: bool
    gate: Gate
    tracklets: Sequence[int] = ()
    """Those that showed it, if it was at a line."""


def read_gates(connection: sa.Connection, entries: str | Iterable[str], exits: str | Iterable[str]) -> list[Gate]:
    """Each is the name of a line, or else of a camera. `gate:down` takes only the vehicles going down the picture."""
    lines = load_lines(connection)
    cameras = set(connection.scalars(sa.select(s.cameras.c.id)))
    places = {line.name for line in lines} | cameras
    known = places | {f"{name}:{way}" for name in places for way in get_args(Way)}
    gates = []
    for inward, typed in ((True, entries), (False, exits)):
        if not (names := read_names(typed, known, "there is no line or camera", suggest=places)):
            raise InputError(f"name the {'entry' if inward else 'exit'}: a line or a camera")
        for text in dict.fromkeys(names):
            name, direction = (text, None) if text in places else text.rsplit(":", 1)
            drawn = [line for line in lines if line.name == name]
            if drawn and direction and direction not in drawn[0].ways:
                raise InputError(f"the line {name!r} is crossed going {' or '.join(drawn[0].ways)}, not {direction}")
            seen_by = frozenset({line.camera for line in drawn} or {name})
            usual_way = _usual_way(connection, lines[drawn[0]]) if drawn and not direction else None
            gates.append(Gate(name, inward, direction, bool(drawn), seen_by, usual_way))
    for entry, exit in ((a, b) for a in gates for b in gates if a.inward and not b.inward and a.name == b.name):
        if not (entry.direction and exit.direction) or entry.direction == exit.direction:
            first, second = next((line.ways for line in lines if line.name == entry.name), ("down", "up"))
            raise InputError(
                f"{entry.name!r} is both the entry and the exit, so say which way is which, "
                f"as in {entry.name}:{first} and {entry.name}:{second}"
            )
    return gates


def _usual_way(connection: sa.Connection, line_id: int) -> str | None:
    c = s.crossings.c
    latest = sa.select(c.direction).where(c.line_id == line_id).order_by(c.tracklet_id.desc()).limit(SAMPLE)
    ways = Counter(connection.scalars(latest))
    return next((way for way, number in ways.items() if number >= ONE_WAY * ways.total()), None)


def gate_events(
    connection: sa.Connection, scope: Scope, gates: Collection[Gate]
) -> dict[tuple[int, str], list[GateEvent]]:
    """By vehicle and class, in order of time."""
    events: defaultdict[tuple[int, str], list[GateEvent]] = defaultdict(list)
    if at_lines := [gate for gate in gates if gate.is_line]:
        names = {gate.name for gate in at_lines}
        lines = {line: id for line, id in load_lines(connection).items() if line.name in names}
        for vehicle, kind, crossings in crossing_vehicles(connection, scope, lines):
            events[vehicle, kind] += _over_lines(crossings, at_lines)
    if at_cameras := [gate for gate in gates if not gate.is_line]:
        passed = s.vehicles.c.camera_mask.bitwise_and(camera_mask(gate.name for gate in at_cameras)) != 0
        for vehicle, kind, passages in moving_vehicles(connection, passed, *scope.vehicle_conditions()):
            events[vehicle, kind] += _past_cameras(passages, at_cameras, scope.ahead)
    return {vehicle: sorted(own, key=lambda event: event.time) for vehicle, own in events.items()}


def _over_lines(crossings: Iterable[Crossing], gates: Collection[Gate]) -> list[GateEvent]:
    """One that goes against the traffic, or else back over the line that it last crossed, leaves by the entry, say."""
    events: list[GateEvent] = []
    last = None
    for crossing in crossings:
        if gate := _gate_at(gates, crossing.line, crossing.direction):
            inward = gate.inward
            if gate.usual_way:
                inward = gate.inward == (crossing.direction == gate.usual_way)
            elif not gate.direction and last and last.line == crossing.line:
                turned_back = last.direction != crossing.direction
                inward = not events[-1].inward if turned_back else events[-1].inward
            events.append(GateEvent(crossing.time, inward, gate, crossing.tracklets))
            last = crossing
    return events


def _past_cameras(
    passages: Iterable[Passage], gates: Collection[Gate], ahead: Mapping[str, float]
) -> Iterator[GateEvent]:
    """A vehicle is inside for as long as either camera sees it, since it may park in view of one."""
    for passage in passages:
        if gate := _gate_at(gates, passage.camera, passage.direction or ""):
            time = passage.start if gate.inward else passage.end
            yield GateEvent(time - ahead.get(passage.camera, 0), gate.inward, gate)


def _gate_at(gates: Iterable[Gate], name: str, direction: str) -> Gate | None:
    """A passage that goes "down-left" goes both down and left."""
    for gate in gates:
        if gate.name == name and gate.direction in (None, *direction.split("-")):
            return gate
    return None


def all_watched(connection: sa.Connection, scope: Scope, gates: Iterable[Gate], start: float, end: float) -> Spans:
    """When no vehicle could have gone through any of `gates` unseen."""
    spans, together = observed_spans(connection, start, end, scope.ahead), [(start, end)]
    for gate in gates:
        together = overlap(together, union(span for camera in gate.cameras for span in spans[camera]))
    return together
