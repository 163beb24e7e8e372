"""Updates that wait on disk while the database is away."""

import logging
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs
import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.rows import update_all
from pipeline.store.updates import save_updates
from pipeline.values.serialising import EXACT_JSON
from pipeline.values.updates import Update

log = logging.getLogger(__name__)

MAX_BYTES = 2_000_000_000  # about 50,000 tracklets: 50 busy cameras for an hour and a half
SEGMENT_BYTES = 2_000_000  # stored in one transaction

_JSON = TypeAdapter(list[Update], config=EXACT_JSON)


class Spool:
    """A queue of numbered files, each holding a batch of updates a line. The folder exists only while any wait."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or platformdirs.user_state_path("crosscam") / "spool" / secrets.token_hex(8)
        self._segments = {path: path.stat().st_size for path in sorted(self.folder.glob("*.updates"))}
        self._open: Path | None = None

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(self._segments.values())

    def append(self, updates: Sequence[Update]) -> None:
        """Raises `OSError` if the disk will not take them."""
        # After a failure the line may be torn, so the next one starts a new file.
        path, self._open = self._open, None
        if path not in self._segments or self._segments[path] > SEGMENT_BYTES:
            path = self.folder / f"{int(max(self._segments, default=Path('0')).stem) + 1:09}.updates"
        line = _JSON.dump_json(list(updates)) + b"\n"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600), "ab") as file:
            self._segments[path] = self._segments.get(path, 0) + len(line)
            file.write(line)
        self._open = path

    def oldest(self) -> list[Update]:
        """The first file's updates. They stay until `remove_oldest`."""
        path, updates = min(self._segments), []
        with suppress(FileNotFoundError):
            for line in path.read_bytes().splitlines():
                try:
                    updates += _JSON.validate_json(line)
                except ValidationError:
                    log.warning("%s has a line that was only partly written", path)
        return updates

    def remove_oldest(self) -> None:
        path = min(self._segments)
        path.unlink(missing_ok=True)
        del self._segments[path]
        if not self._segments:
            with suppress(OSError):
                self.folder.rmdir()

    def __bool__(self) -> bool:
        return bool(self._segments)


def left_spools(connection: sa.Connection) -> dict[tuple[int, str], Spool]:
    """The spools on this machine that hold anything, by their run's id and Re-ID fingerprint, oldest first."""
    runs = sa.select(*s.runs.c["id", "reid_fingerprint", "spool"]).where(s.runs.c.spool.is_not(None)).order_by("id")
    return {(id, model): spool for id, model, folder in connection.execute(runs) if (spool := Spool(Path(folder)))}


def store_left_spools(store: Store) -> None:
    """Store what earlier runs could not. Call it only while no other run is going."""
    with store.reading() as connection:
        spools = left_spools(connection)
    for (run, model), spool in spools.items():
        log.info("storing what run %d left in %s", run, spool.folder)
        while spool:
            with store.writing() as connection:
                save_updates(connection, spool.oldest(), run, model)
            spool.remove_oldest()
        with store.writing() as connection:
            update_all(connection, s.runs, {run: {"spool": None}})
