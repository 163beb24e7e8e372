"""Erasing on a full disk. SQLite logs even a deletion before it makes it, so freeing room takes room."""

import math
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from pipeline.store.engine import UNAVAILABLE, Store, sqlite_path
from pipeline.store.sqlite_file import beside
from reid.errors import InputError

RESERVE_BYTES = 16_000_000  # four times what the log holds between checkpoints
SMALL_BYTES = 2 * RESERVE_BYTES  # a database smaller than this is not what fills a disk, and gets no reserve
SHRINKING = 4  # a step that finds no room is tried this many times smaller
PAGES_AT_ONCE = 4096  # of 4 kB, moved in one transaction


def keep_reserve(store: Store) -> None:
    """Set room aside in a file next to the database, if there is plenty."""
    if not store.path or store.path.stat().st_size < SMALL_BYTES or (reserve := _reserve(store.path)).exists():
        return
    with suppress(OSError):
        if shutil.disk_usage(reserve.parent).free > 2 * RESERVE_BYTES:
            reserve.write_bytes(os.urandom(RESERVE_BYTES))  # a file system could compress zeros to nothing


def release_reserve(db: str | Path) -> None:
    """Give the reserve up if the disk is nearly full. There, even opening the database can fail until this is done."""
    with suppress(OSError):
        if (path := sqlite_path(db)) and shutil.disk_usage(path.resolve().parent).free < RESERVE_BYTES:
            _reserve(path).unlink()


def in_steps(
    store: Store, step: Callable[[sa.Connection, int], int], size: int, make_room: Callable[[], object], limit: float
) -> int:
    """Repeat `step(connection, size)`, each time in a transaction, until it does less than `size` or `limit` is met.

    Returns the sum of what it did. When the disk is full, `make_room` is called and the steps become smaller.
    """
    done, cramped = 0, False
    while done < limit:
        try:
            with store.writing() as connection:
                did = step(connection, size)
        except sa.exc.OperationalError as error:
            if not is_out_of_room(error) or (cramped and size == 1):
                raise
            make_room()
            size, cramped = max(size // SHRINKING, 1), True
        else:
            done += did
            if did < size:
                break
        if cramped:
            empty_log(store)
    return done


@contextmanager
def explaining_trouble(store: Store) -> Iterator[None]:
    """For a command that erases: a database that is full, locked or away becomes a plain message."""
    try:
        yield
    except UNAVAILABLE as error:
        cause = str(error.orig).partition("\n")[0]
        fix = "Stop any run and free a few megabytes. " if is_out_of_room(error) else ""
        raise InputError(f"cannot finish erasing in {store.name}: {cause}. {fix}The same command carries on") from None


def is_out_of_room(error: sa.exc.DBAPIError) -> bool:
    """SQLite reports a quota, or no room for its log's index, as an I/O error."""
    code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or getattr(error.orig, "sqlstate", "") == "53100"


def empty_log(store: Store) -> bool:
    """Move SQLite's log into its file, and cut it to nothing. Returns False if a long read stood in the way."""
    if not store.path:
        return True
    with store.engine.connect() as connection:
        connection.execution_options(begin="SELECT 1", patience=round(1000 * store.patience_seconds))
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()


def shrink(store: Store) -> None:
    """Hand a SQLite file's free pages back to the disk. One that 0.1.0 created cannot, and reuses them itself."""

    def step(connection: sa.Connection, pages: int) -> int:
        before: int = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()
        for _ in range(min(pages, before)):  # Python's driver ends this statement after one page, whatever it is asked
            connection.exec_driver_sql("PRAGMA incremental_vacuum(1)").close()
        after: int = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()
        return before - after

    if store.path:
        in_steps(store, step, PAGES_AT_ONCE, lambda: None, math.inf)


def _reserve(path: Path) -> Path:
    return beside(path, ".reserve")
