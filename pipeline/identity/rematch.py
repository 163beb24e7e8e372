"""Solving stored tracklets again, with hindsight and no video."""

from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime

from pipeline.identity.hindsight import solve_period
from pipeline.identity.reembedding import embed_again, embedder_settings, load_embedder, stale_tracklets
from pipeline.store.engine import Store
from pipeline.store.lock import RunLock
from pipeline.store.periods import read_period, site_zone
from pipeline.store.runs import last_run, start_run
from reid.errors import InputError
from reid.runtime.environment import libraries_uncollected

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
    model, least = settings["reid_fingerprint"], settings["min_probability"]
    with libraries_uncollected():
        tracklets, changed = solve_period(store, model, least, first, last)
    return Rematch(tracklets, changed, embedded)
