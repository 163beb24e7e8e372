"""The search index of one Re-ID model: kept in a file, and brought up to date from the database at each use.

It lies beside a SQLite file, and in the user's cache for PostgreSQL. Deleting it loses nothing.
"""

import hashlib
import logging
import os
import threading
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import filelock
import numpy as np
import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.sqlite_file import beside
from reid.errors import InputError
from reid.runtime import Floats, cache_dir

if TYPE_CHECKING:  # pruning calls `forget_erased`, which should not pay for importing FAISS when there is no index
    from pipeline.query.search.sketches import Sketches

log = logging.getLogger(__name__)

SAVE_AFTER = 1000  # new vectors: fewer are read from the database again sooner than a large file is written
CENTRE_SAMPLE = 2000  # vectors; an index that was centred on far fewer is rebuilt as it grows
_BATCH = 5000


@dataclass
class _Index:
    sketches: "Sketches"
    sampled: int
    """How many vectors the centre came from."""
    embedding: int = 0
    """The last row of `embeddings` that it has seen."""
    event: int = 0
    event_time: float = 0.0
    """The last event that it has seen. A database that was replaced or restored does not have the same one."""
    unsaved: int = 0


@dataclass
class _Memory:
    indexes: dict[str, _Index] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


_memories: WeakKeyDictionary[Store, _Memory] = WeakKeyDictionary()


@contextmanager
def open_index(store: Store, model: str) -> Iterator["Sketches | None"]:
    """Sole use of the index of all vectors now stored for a model's fingerprint; None if there are none."""
    memory, path = _memories.setdefault(store, _Memory()), index_folder(store) / f"{_digest(model)}.npz"
    with memory.lock:
        index = _catch_up(store, model, memory.indexes.pop(model, None) or _load(path))
        if index and (index.unsaved >= min(SAVE_AFTER, len(index.sketches) / 10) or not path.exists()):
            try:
                with _locked(path.parent):
                    # An erasure either shows up in this second look, or its `forget_erased` is waiting for the lock.
                    if index := _catch_up(store, model, index):
                        _save(index, path)
            except OSError as error:
                log.warning("cannot save the search index in %s, so it is built at each start: %s", path.parent, error)
        if index:
            memory.indexes[model] = index
        yield index.sketches if index else None


def rebuild_index(store: Store) -> int:
    """Throw the index away, and build it for the model in use. Returns how many tracklets it holds."""
    discard_index(store)
    with store.reading() as connection:
        model = current_model(connection)
    with open_index(store, model or "") as sketches:
        return len(sketches or ())


def discard_index(store: Store) -> None:
    """Delete the files of all models. The next search builds what it needs."""
    _memories.pop(store, None)
    with _files(store) as paths:
        for path in paths:
            path.unlink()


def forget_erased(store: Store) -> None:
    """Remove all erased tracklets from the files of all models, also those whose erasure was killed half-way."""
    with _files(store) as paths:
        for path in paths:
            index = _load(path) if path.suffix == ".npz" else None
            with store.reading() as connection:
                fits = index and index.event and _still_fits(connection, index)
                erased = _erased_since(connection, index) if index and fits else None
            if index is None or erased is None:  # left by a crash, damaged, or older than the events that are kept
                path.unlink()
            elif index.sketches.remove(erased):
                try:
                    _save(index, path)
                except OSError:  # on a full disk
                    path.with_suffix(".partial").unlink(missing_ok=True)
                    path.unlink()


def index_folder(store: Store) -> Path:
    """Where the files are."""
    if store.path:
        return beside(store.path, ".search")
    with store.reading() as connection:  # not by URL, or pruning under another user or host name would miss it
        born = connection.scalar(sa.select(sa.func.min(s.runs.c.started_at)))
    return cache_dir("search") / _digest(f"{store.engine.url.database} {born}")


def current_model(connection: sa.Connection) -> str | None:
    """The fingerprint of the model that embedded the latest tracklet."""
    model: str | None = connection.scalar(sa.select(s.embeddings.c.model).order_by(s.embeddings.c.id.desc()).limit(1))
    return model


def to_vectors(blobs: Sequence[bytes]) -> Floats:
    """One or more values of `embeddings.vector`, as rows."""
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)


def _catch_up(store: Store, model: str, index: _Index | None) -> _Index | None:
    e, events = s.embeddings.c, s.events.c
    with store.reading() as connection:
        if index and not _still_fits(connection, index):
            index = None
        if index is None and (index := _start(connection, model)) is None:
            return None
        if len(index.sketches) and index.sketches.remove(_erased_since(connection, index)):
            index.unsaved += SAVE_AFTER  # at once, since pruning on another machine cannot reach this file
        fresh = sa.select(e.tracklet_id, e.vector).where(e.id > index.embedding, e.model == model).order_by(e.id)
        for rows in connection.execute(fresh, execution_options={"yield_per": _BATCH}).partitions():
            index.sketches.put([row[0] for row in rows], to_vectors([row[1] for row in rows]))
            index.unsaved += len(rows)
        index.embedding = connection.scalar(sa.select(sa.func.max(e.id))) or 0
        last = connection.execute(sa.select(events.id, events.at).order_by(events.id.desc()).limit(1)).first()
        index.event, index.event_time = (last.id, last.at.timestamp()) if last else (0, 0.0)
    return index if _well_centred(index) else _catch_up(store, model, None)


def _start(connection: sa.Connection, model: str) -> _Index | None:
    from pipeline.query.search.sketches import Sketches

    latest = sa.select(s.embeddings.c.vector).where(s.embeddings.c.model == model).order_by(s.embeddings.c.id.desc())
    sample = connection.scalars(latest.limit(CENTRE_SAMPLE)).all()
    if len(sample) == CENTRE_SAMPLE:
        log.info("building the search index, which later searches will reuse")
    return _Index(Sketches.around(to_vectors(sample)), len(sample)) if sample else None


def _erased_since(connection: sa.Connection, index: _Index) -> Sequence[int]:
    events = s.events.c
    erasures = sa.select(events.tracklet_id).where(events.id > index.event, events.kind == "erasure")
    return connection.scalars(erasures).all()


def _still_fits(connection: sa.Connection, index: _Index) -> bool:
    at = connection.scalar(
        sa.select(s.events.c.at).where(s.events.c.id >= index.event).order_by(s.events.c.id).limit(1)
    )
    return (at.timestamp() if at else 0.0) == index.event_time


def _well_centred(index: _Index) -> bool:
    return min(len(index.sketches), CENTRE_SAMPLE) <= 2 * index.sampled


@contextmanager
def _files(store: Store) -> Iterator[list[Path]]:
    """The folder's files, with its lock held."""
    folder = index_folder(store)
    try:
        with _locked(folder) if folder.is_dir() else nullcontext():
            yield [*folder.glob("*.partial"), *folder.glob("*.npz")]
    except OSError as error:
        raise InputError(f"cannot change the search index in {folder}: {error.strerror}") from None


def _locked(folder: Path) -> AbstractContextManager[object]:
    folder.mkdir(mode=0o700, exist_ok=True)
    return filelock.FileLock(folder / "lock", mode=0o600)


def _load(path: Path) -> _Index | None:
    from pipeline.query.search.sketches import Sketches

    try:
        with path.open("rb") as file, np.load(file) as arrays:
            *counts, event_time = arrays["progress"].tolist()
            sampled, embedding, event = map(int, counts)
            return _Index(Sketches.from_arrays(arrays), sampled, embedding, event, event_time)
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):  # the archive has checksums
        return None


def _save(index: _Index, path: Path) -> None:
    progress = np.array([index.sampled, index.embedding, index.event, index.event_time])
    scratch = path.with_suffix(".partial")  # a fixed name, so that pruning finds what a crash leaves
    with os.fdopen(os.open(scratch, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600), "wb") as file:
        np.savez(file, progress=progress, **index.sketches.to_arrays())
    scratch.replace(path)
    index.unsaved = 0


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
