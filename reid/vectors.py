"""The vectors of image files, on disk."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from reid.embedder import Embedder
from reid.progress import progress_bar
from reid.runtime import Floats, cache_dir
from reid.runtime.files import replacing, require_suffix


def write_vectors(embedder: Embedder, images: Sequence[Path], out: Path) -> Floats:
    """Embed `images` and save the rows as a NumPy file."""
    require_suffix(out, ".npy")
    with replacing(out) as scratch, scratch.open("wb") as file, progress_bar("embedding", len(images)) as advance:
        vectors = embedder.embed_files(images, advance)
        np.save(file, vectors)
    return vectors


def cached_vectors(embedder: Embedder, images: Sequence[Path]) -> Floats:
    """The rows for `images`, computed again only if the model, its precision or one of the files has changed."""
    distinct = sorted(set(images))  # so that every order of the same files shares one entry
    rows = {path: row for row, path in enumerate(distinct)}
    return _cached(embedder, distinct)[[rows[path] for path in images]]


def _cached(embedder: Embedder, images: Sequence[Path]) -> Floats:
    key = hashlib.sha256(f"{embedder.fingerprint} {embedder.runner.backend} {embedder.runner.precision}".encode())
    for path in images:
        status = path.stat() if path.exists() else None
        key.update(repr((str(path.absolute()), status and (status.st_size, status.st_mtime_ns))).encode())
    stored = cache_dir("vectors") / f"{key.hexdigest()[:32]}.npy"
    with suppress(OSError, ValueError, EOFError):  # absent, or damaged
        vectors: Floats = np.load(stored)
        return vectors
    return write_vectors(embedder, images, stored)
