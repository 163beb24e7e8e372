"""Making way for a new demo without losing anything that is the user's."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import filelock

from reid.errors import InputError
from reid.runtime import file_digest

log = logging.getLogger(__name__)

LEDGER = ".demo.json"  # the digest of each file as the last demo left it
_COMPANIONS = "", "-wal", "-shm", ".index"  # what a database has beside it


@contextmanager
def cleared(folder: Path, names: Sequence[str]) -> Iterator[None]:
    """Frees `names` in `folder`. What the last demo left there is deleted if unchanged, and otherwise moved aside."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / LEDGER).exists() and (taken := [name for name in names if (folder / name).exists()]):
            raise InputError(f"{folder / taken[0]} exists and is not the demo's. Name another folder with --out")
        lock = filelock.FileLock(folder / ".demo.lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another demo is at work in {folder}. Name another folder with --out") from None
    except OSError as error:
        raise InputError(f"cannot use the folder {folder}: {error.strerror}. Name another with --out") from None
    with lock:
        _make_way(folder, names)
        (folder / LEDGER).write_text("{}")
        try:
            yield
        finally:
            (folder / LEDGER).write_text(json.dumps({name: _state(folder / name) for name in names}))


def _make_way(folder: Path, names: Sequence[str]) -> None:
    left = {}
    with suppress(FileNotFoundError, ValueError):
        left = json.loads((folder / LEDGER).read_text())
    aside = next(path for number in count(1) if not (path := folder / f"changed-{number}").exists())
    for name in names:
        changed = (folder / name).exists() and _state(folder / name) != left.get(name)
        if changed:
            log.warning("%s has changed since the last demo, so it is kept as %s", folder / name, aside / name)
            aside.mkdir(exist_ok=True)
        for path in [folder / f"{name}{ending}" for ending in (_COMPANIONS if name.endswith(".db") else [""])]:
            if changed and path.exists():
                path.rename(aside / path.name)
            path.unlink(missing_ok=True)


def _state(path: Path) -> str:
    """An open database's latest changes are in its log."""
    parts = path, path.with_name(f"{path.name}-wal")
    return "".join(file_digest(part) for part in parts if part.is_file() and part.stat().st_size)
