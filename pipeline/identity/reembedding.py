"""Embedding stored crops again, when the Re-ID model changes."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from pipeline.crops.embedding import embed_tracklets
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.features import embedded_otherwise
from pipeline.store.rows import chunks, rows_with, update_all
from pipeline.store.updates import save_embeddings
from pipeline.values.wording import count
from reid.embedder import Embedder
from reid.preprocessing import Preprocessing

log = logging.getLogger(__name__)

TRACKLETS_AT_ONCE = 200


def load_embedder(run: sa.Row[*tuple[Any, ...]], reid: str | None, device: str) -> Embedder:
    """The model called `reid`, or else the one that `run` used."""
    same = reid is None or _source(reid) == run.reid_source
    return Embedder.load(reid or run.reid_source, device, run_preprocessing(run) if same else None)


def run_preprocessing(run: sa.Row[*tuple[Any, ...]]) -> Preprocessing | None:
    """How a run prepared crops, if its model does not say so itself."""
    return Preprocessing.model_validate(run.reid_preprocessing) if run.reid_preprocessing else None


def embedder_settings(embedder: Embedder, source: str) -> dict[str, Any]:
    """The columns of `runs` that describe a model."""
    return {
        "reid": embedder.name,
        "reid_fingerprint": embedder.fingerprint,
        "reid_precision": embedder.runner.precision,
        "reid_source": _source(source),
        "reid_preprocessing": None if embedder.architecture else embedder.preprocessing.model_dump(mode="json"),
    }


def stale_tracklets(store: Store, model: str) -> list[int]:
    """Those whose vectors another model made."""
    with store.reading() as connection:
        return list(connection.scalars(embedded_otherwise(model)))


def embed_again(store: Store, embedder: Embedder) -> int:
    """Give every tracklet a vector of this model, leaving it unsettled. It can be interrupted and resumed."""
    stale = stale_tracklets(store, embedder.fingerprint)
    if stale:
        log.info("embedding the crops of %s with %s", count(len(stale), "tracklet"), embedder.name)
    stored = sa.select(*s.crops.c["tracklet_id", "jpeg", "quality"]).order_by(s.crops.c.position)
    for some in chunks(stale, TRACKLETS_AT_ONCE):
        crops = defaultdict(list)
        with store.reading() as connection:
            for id, jpeg, quality in rows_with(connection, stored, s.crops.c.tracklet_id, some):
                crops[id].append((jpeg, quality))
        vectors = dict(zip(crops, embed_tracklets(embedder, list(crops.values())), strict=True))
        with store.writing() as connection:
            present = [row.id for row in rows_with(connection, sa.select(s.tracklets.c.id), s.tracklets.c.id, some)]
            save_embeddings(connection, {id: vectors[id] for id in present}, embedder.fingerprint)
            update_all(connection, s.tracklets, {id: {"settled": False} for id in present})
    return len(stale)


def _source(reid: str) -> str:
    return str(Path(reid).absolute()) if Path(reid).is_file() else reid
