"""Solving stored tracklets again, with hindsight and no video."""

import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from pipeline.identity.reembedding import embed_again, embedder_settings, load_embedder, stale_tracklets
from pipeline.matching.hindsight import match_with_hindsight
from pipeline.matching.matcher import HISTORY, Matcher, hindsight_pace
from pipeline.matching.priors import Priors
from pipeline.matching.values import TrackletFeatures
from pipeline.store import schema as s
from pipeline.store.decisions import save_decisions
from pipeline.store.engine import Store
from pipeline.store.events import add_events
from pipeline.store.features import list_tracklets, load_features, load_history
from pipeline.store.lock import RunLock
from pipeline.store.overlaps import load_overlaps, save_overlaps
from pipeline.store.periods import read_period, site_zone
from pipeline.store.rows import chunks
from pipeline.store.runs import last_run, start_run
from pipeline.store.site import load_layout
from pipeline.values.times import utc
from reid.errors import InputError

_OWN_COLUMNS = ("id", "started_at", "finished_at", "version", "report", "spool")


@dataclass(frozen=True)
class Rematch:
    """What a rematch did."""

    tracklets: int
    changed: int
    """Tracklets that now belong to another vehicle."""
    embedded: int = 0


def match_again(
    store: Store,
    since: str | datetime | None = None,
    until: str | datetime | None = None,
    *,
    min_probability: float | None = None,
    reid: str | None = None,
    device: str = "auto",
) -> Rematch:
    """Decide again the tracklets that entered in a period. Settings not given are those of the last run.

    With another `reid` model, or if some vectors are from an older one, the stored crops are embedded again first.
    """
    if min_probability is not None and not 0 < min_probability <= 1:
        raise InputError(f"the lowest probability to accept must be above 0 and at most 1, not {min_probability:g}")
    with store.reading() as connection:
        run = last_run(connection)
        period = read_period(connection, since, until, site_zone(connection))
    if run is None:
        return Rematch(0, 0)
    settings = {key: value for key, value in run._asdict().items() if key not in _OWN_COLUMNS}
    embedded = 0
    if reid or stale_tracklets(store, run.reid_fingerprint):
        embedder = load_embedder(run, reid, device)
        settings |= embedder_settings(embedder, reid or run.reid_source)
        # A run that is going would carry on writing vectors of the old model.
        with RunLock(store) if embedder.fingerprint != run.reid_fingerprint else nullcontext():
            embedded = embed_again(store, embedder)
    settings["min_probability"] = min_probability or run.min_probability
    if any(value != getattr(run, key) for key, value in settings.items()):
        with store.writing() as connection:  # so that later commands carry on with these
            start_run(connection, finished_at=datetime.now(UTC), **settings)
    first, last = (bound.timestamp() if bound else None for bound in period)
    outcome = solve_period(store, settings["reid_fingerprint"], settings["min_probability"], first, last)
    return Rematch(outcome.tracklets, outcome.changed, embedded)


def periods_around(store: Store, spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """The periods to solve for tracklets that entered and were reported at these Unix times.

    Each reaches a journey further both ways, since a tracklet changes what suits its neighbours. Two are solved as one,
    and learn from each other, unless more is stored between them than the second would read as its history.
    """
    entered, periods = s.tracklets.c.entered_at, list[tuple[float, float]]()
    with store.reading() as connection:
        layout = load_layout(connection)
        horizon, few = Priors(layout).horizon, HISTORY * len(layout.locations)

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
    abandon: threading.Event | None = None,
) -> Rematch:
    """Replace the decisions on tracklets that entered between two Unix times, in view of those before and after."""
    with store.reading() as connection:
        layout = load_layout(connection)
        bounds = [] if since is None else [s.tracklets.c.entered_at >= utc(since)]
        bounds += [] if until is None else [s.tracklets.c.entered_at <= utc(until + Priors(layout).horizon)]
        listed = sorted((entered, id) for _, entered, id in list_tracklets(connection, model, *bounds))
        history = [] if since is None else load_history(connection, model, layout.locations, since, HISTORY)
        overlaps = load_overlaps(connection)
        owners = sa.select(s.tracklets.c.id, s.tracklets.c.vehicle_id).where(*bounds)
        before = {row.id: row.vehicle_id for row in connection.execute(owners)}
        c = s.candidates.c
        odds = sa.select(c.tracklet_id, c.predecessor_id, c.probability).where(
            c.tracklet_id == s.tracklets.c.id, *bounds
        )
        odds_before = set(connection.execute(odds))
    inside = {id for entered, id in listed if entered <= (until or math.inf)}

    def batches() -> Iterator[list[TrackletFeatures]]:
        for some in chunks(listed):
            with store.reading() as connection:
                tracklets = load_features(connection, model, [id for _, id in some])
            yield tracklets

    matcher = Matcher(layout, min_probability, hindsight_pace(len(layout.locations)), overlaps=overlaps.values())
    for decisions in match_with_hindsight(matcher, batches, history):
        for some in chunks([decision for decision in decisions if decision.tracklet in inside]):
            if abandon and abandon.is_set():
                return Rematch(0, 0)
            with store.writing() as connection:  # briefly, since a run may be waiting to write
                save_decisions(connection, some)
    with store.writing() as connection:
        save_overlaps(connection, overlaps, matcher.overlaps, matcher.now)
    with store.reading() as connection:
        changed = sum(before.get(id, owner) != owner for id, owner in connection.execute(owners))
        weighed_anew = set(connection.execute(odds)) != odds_before
    if weighed_anew:  # which makes or settles doubts, even if no match changes
        with store.writing() as connection:
            add_events(connection, "rematch", [(None, None, None)])
    return Rematch(len(inside), changed)
