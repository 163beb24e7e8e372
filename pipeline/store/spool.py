"""Updates that wait on disk while the database is away."""

import logging
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs
import sqlalchemy as sa
from pydantic import TypeAdapter

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.rows import update_all
from pipeline.store.updates import save_updates
from pipeline.values.serialising import EXACT_JSON
from pipeline.values.times import utc
from pipeline.values.updates import Outage, Update
from reid.errors import InputError

log = logging.getLogger(__name__)

MAX_BYTES = 2_000_000_000  # about 50,000 tracklets: 50 busy cameras for an hour and a half
SEGMENT_BYTES = 2_000_000  # stored in one transaction

SUFFIXES = ".updates", ".updates-2"
"""Of each version of the files, oldest first. Version 2 only adds fields with defaults, so both are read alike."""

_JSON = TypeAdapter(list[Update], config=EXACT_JSON)


class Spool:
    """A queue of numbered files, each holding a batch of updates a line. The folder exists only while any wait.

    A file with a line that cannot be read is set aside in the folder, and never deleted.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or platformdirs.user_state_path("crosscam") / "spool" / secrets.token_hex(8)
        self._segments = {path: path.stat().st_size for path in self.folder.glob("*.updates*")}
        self._open: Path | None = None
        self._damaged: Path | None = None

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(self._segments.values())

    @property
    def set_aside(self) -> list[Path]:
        """The files that could not be read whole."""
        return sorted(self.folder.glob("*.unreadable"))

    @property
    def has_hole(self) -> bool:
        """Whether any line was unreadable, up to the end of what `oldest` last gave."""
        return bool(self._damaged or self.set_aside)

    def append(self, updates: Sequence[Update]) -> None:
        """Raises `OSError` if the disk will not take them."""
        # After a failure the line may be torn, so the next one starts a new file.
        path, self._open = self._open, None
        if path not in self._segments or self._segments[path] > SEGMENT_BYTES:
            last = max([*self._segments, *self.set_aside], default=Path("0"))
            path = self.folder / f"{int(last.stem) + 1:09}{SUFFIXES[-1]}"
        line = _JSON.dump_json(list(updates)) + b"\n"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600), "ab") as file:
            self._segments[path] = self._segments.get(path, 0) + len(line)
            file.write(line)
        self._open = path

    def oldest(self) -> list[Update]:
        """The first file's updates. They stay until `remove_oldest`."""
        path, updates = min(self._segments), []
        for line in _lines(path):
            try:
                updates += _JSON.validate_json(line)
            except (ValueError, TypeError):
                if line.endswith(b"\n") or not line.startswith(b"["):
                    self._damaged = path
                else:  # by a kill or a full disk, so its writer never took it for kept
                    log.warning("%s ends with a line that was only partly written", path)
        return updates

    def remove_oldest(self) -> None:
        path = min(self._segments)
        if path == self._damaged:
            log.error("%s has lines that cannot be read. It is kept as %s", path, path.with_suffix(".unreadable").name)
            path.rename(path.with_suffix(".unreadable"))
        else:
            path.unlink(missing_ok=True)
        del self._segments[path]
        if not self._segments:
            with suppress(OSError):
                self.folder.rmdir()

    def __bool__(self) -> bool:
        return bool(self._segments)


def left_spools(connection: sa.Connection) -> dict[tuple[int, str], Spool]:
    """The spools on this machine that hold any file, by their run's id and Re-ID fingerprint, oldest first."""
    runs = sa.select(*s.runs.c["id", "reid_fingerprint", "spool"]).where(s.runs.c.spool.is_not(None)).order_by("id")
    spools = {(id, model): Spool(Path(folder)) for id, model, folder in connection.execute(runs)}
    return {key: spool for key, spool in spools.items() if spool or spool.set_aside}


def store_left_spools(store: Store) -> None:
    """Store what earlier runs could not. Call it only while no other run is going."""
    with store.reading() as connection:
        spools = left_spools(connection)
    for (run, model), spool in spools.items():
        if spool:
            log.info("storing what run %d left in %s", run, spool.folder)
        while spool:
            updates = spool.oldest()
            with store.writing() as connection:
                save_updates(connection, _past_a_hole(connection, updates) if spool.has_hole else updates, run, model)
            spool.remove_oldest()
        if spool.set_aside:
            log.warning("%s has unreadable files, whose pictures pruning cannot reach. Delete it", spool.folder)
        else:
            with store.writing() as connection:
                update_all(connection, s.runs, {run: {"spool": None}})


def _lines(path: Path) -> list[bytes]:
    if path.suffix not in SUFFIXES:
        raise InputError(f"{path} holds results that a newer release left to be stored. Upgrade crosscam.")
    try:
        return path.read_bytes().splitlines(keepends=True)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InputError(f"cannot read {path}, which holds results to be stored: {error.strerror}") from None


def _past_a_hole(connection: sa.Connection, updates: Sequence[Update]) -> list[Update]:
    """What to store of updates that follow lost ones.

    Recordings are left to be examined again. Live tracklets are kept, but their time does not count as observed.
    """
    latest = {u.camera: u.coverage for u in updates if u.coverage and u.coverage.clip.origin == "clock"}
    kept = [update for update in updates if update.camera in latest]
    for camera, coverage in latest.items():
        first = min(u.coverage.clip.start for u in kept if u.camera == camera and u.coverage)
        clip = sa.select(s.clips.c.seconds).where(s.clips.c.camera_id == camera, s.clips.c.started_at == utc(first))
        start = first + (connection.scalar(clip) or 0)
        outage = Outage(start, coverage.clip.start + coverage.seconds, "down", "some of its results were unreadable")
        kept.append(Update(camera, start, outage=outage))
    return kept
