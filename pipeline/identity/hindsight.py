"""Solving a period of stored tracklets with hindsight, and storing the answer."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import sqlalchemy as sa

from pipeline.identity.clock_survey import survey_clocks
from pipeline.identity.recall import History, overlaps_in_step, recall
from pipeline.matching.clocks import ClockError
from pipeline.matching.hindsight import match_with_hindsight
from pipeline.matching.matcher import Matcher, hindsight_pace
from pipeline.matching.memory import HISTORY
from pipeline.matching.priors import Priors
from pipeline.matching.values import CameraPair, Decision, Layout, TrackletFeatures
from pipeline.store import schema as s
from pipeline.store.clocks import save_clock_errors
from pipeline.store.decisions import save_decisions
from pipeline.store.engine import Store
from pipeline.store.events import add_events
from pipeline.store.features import Listed, list_tracklets, load_features
from pipeline.store.overlaps import load_overlaps, save_overlaps
from pipeline.store.rows import Row, chunks
from pipeline.store.site import load_layout
from pipeline.values.times import utc

TRACKLETS_AT_ONCE = 500  # about a second's work, after which a stop is noticed


def periods_around(store: Store, spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """The periods to solve for tracklets that entered and were reported at these Unix times.

    Each reaches a journey further both ways, since a tracklet changes what suits its neighbours. Two are solved as one,
    and learn from each other, unless more is stored between them than the second would read as its history.
    """
    entered, periods = s.tracklets.c.entered_at, list[tuple[float, float]]()
    with store.reading() as connection:
        layout = load_layout(connection)
        horizon, few = _horizon(layout), HISTORY * len(layout.locations)

        def far_apart(end: float, start: float) -> bool:
            between = sa.select(entered).where(entered.between(utc(end), utc(start)))
            return connection.execute(between.offset(few).limit(1)).first() is not None

        for first, last in sorted(spans):
            since, until = first - horizon, last + horizon
            if periods and not (periods[-1][1] < since and far_apart(periods[-1][1], since)):
                since, until = periods[-1][0], max(periods.pop()[1], until)
            periods.append((since, until))
    return periods


def solve_period(
    store: Store,
    model: str,
    min_probability: float,
    since: float | None,
    until: float | None,
    stopped: Callable[[], bool] = lambda: False,
    unsettled: Collection[int] | None = None,
) -> tuple[int, int]:
    """Replace the decisions on tracklets that entered between two Unix times, in view of those before and after.

    If `unsettled` is given, other tracklets that are not settled are left to the live matcher.
    Returns how many tracklets were decided, and how many of them changed vehicle.
    """
    with store.reading() as connection:
        layout, stored = load_layout(connection), load_overlaps(connection)
        bounds = [] if since is None else [s.tracklets.c.entered_at >= utc(since)]
        bounds += [] if until is None else [s.tracklets.c.entered_at <= utc(until + _horizon(layout))]
        listed = list_tracklets(connection, model, *bounds)
        last_entered = max((row.entered for row in listed), default=-math.inf)
        clocks = survey_clocks(connection, model, layout, stored, (since, last_entered), stopped)
        history: History = [] if since is None else recall(connection, model, layout, since)
        before = _Outcome.read(connection, bounds)

    # The matcher sees every camera as if its clock were right, and what it learns is stored as the clocks are.
    ahead = {error.camera: error.seconds for error in clocks.errors}
    mending = {camera: -seconds for camera, seconds in ahead.items()}
    known = overlaps_in_step(stored) | {overlap.cameras: overlap.shifted(mending) for overlap in clocks.overlaps}
    matcher = Matcher(layout, min_probability, hindsight_pace(len(layout.locations)), known.values())
    history = [(tracklet.shifted(mending.get(tracklet.camera, 0)), decision) for tracklet, decision in history]

    own = {row.id: row for row in listed if until is None or row.entered <= until}
    if unsettled is not None:
        own = {id: row for id, row in own.items() if row.settled or id in unsettled}
    cameras = {row.id: row.camera for row in listed} | {tracklet.id: tracklet.camera for tracklet, _ in history}
    withheld = _withheld_routes(clocks.errors, layout)
    for decisions in match_with_hindsight(matcher, lambda: _batches(store, model, listed, mending), history):
        if stopped():
            return 0, 0
        _save(store, model, [_checked(one, cameras, withheld) for one in decisions if one.tracklet in own], own)

    with store.writing() as connection:
        learned = {pair: overlap.shifted(ahead) for pair, overlap in matcher.overlaps.items()}
        save_overlaps(connection, overlaps_in_step(stored), learned, matcher.now + max([0, *ahead.values()]))
        save_clock_errors(connection, {row.camera for row in listed}, clocks.errors)
    with store.reading() as connection:
        after = _Outcome.read(connection, bounds)
    if after.candidates != before.candidates:  # which makes or settles doubts, even if no match changes
        with store.writing() as connection:
            add_events(connection, "rematch", [(None, None, None)])
    return len(own), sum(before.vehicles.get(id, vehicle) != vehicle for id, vehicle in after.vehicles.items())


@dataclass(frozen=True)
class _Outcome:
    """What is stored about a period's tracklets."""

    vehicles: dict[int, int]
    candidates: set[Row]

    @classmethod
    def read(cls, connection: sa.Connection, bounds: Sequence[sa.ColumnElement[bool]]) -> Self:
        t, c = s.tracklets.c, s.candidates.c
        vehicles = sa.select(t.id, t.vehicle_id).where(*bounds)
        candidates = sa.select(c.tracklet_id, c.predecessor_id, c.probability).where(c.tracklet_id == t.id, *bounds)
        return cls(dict(connection.execute(vehicles).all()), set(connection.execute(candidates)))


def _batches(
    store: Store, model: str, listed: Sequence[Listed], mending: Mapping[str, float]
) -> Iterator[list[TrackletFeatures]]:
    """The tracklets in order of start, once `mending` has been added to their cameras' times."""
    in_order = [row.id for row in sorted(listed, key=lambda row: row.entered + mending.get(row.camera, 0))]
    for ids in chunks(in_order, TRACKLETS_AT_ONCE):
        with store.reading() as connection:
            tracklets = load_features(connection, model, ids)
        yield sorted((one.shifted(mending.get(one.camera, 0)) for one in tracklets), key=lambda one: one.start)


def _save(store: Store, model: str, decisions: Sequence[Decision], listed: Mapping[int, Listed]) -> None:
    """A tracklet that was reported again after it was listed is left to the run that has the newer report."""
    for some in chunks(decisions):
        with store.writing() as connection:  # briefly, since a run may be waiting to write
            now = list_tracklets(connection, model, s.tracklets.c.id.in_([one.tracklet for one in some]))
            as_listed = {row.id for row in now if row.reported == listed[row.id].reported}
            save_decisions(connection, [decision for decision in some if decision.tracklet in as_listed])


def _horizon(layout: Layout) -> float:
    return float(Priors(layout).horizons.max(initial=0))


def _withheld_routes(errors: Iterable[ClockError], layout: Layout) -> set[CameraPair]:
    """Origins and destinations between which the stored times could turn a journey round."""
    return {
        route
        for error in errors
        for other in layout.locations.keys() - {error.camera}
        for route, shortens in (((other, error.camera), error.seconds < 0), ((error.camera, other), error.seconds > 0))
        if shortens or error.basis == "impossible trips"
    }


def _checked(decision: Decision, cameras: Mapping[int, str], withheld: Collection[CameraPair]) -> Decision:
    """A withheld match was still weighed, so that no look-alike could take its place."""
    if decision.predecessor and (cameras[decision.predecessor], cameras[decision.tracklet]) in withheld:
        return replace(decision, accepted=False)
    return decision
