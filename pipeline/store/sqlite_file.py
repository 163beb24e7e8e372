"""What is particular to a database in a SQLite file: creating it, connecting, and reading it where it is read-only."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from reid.errors import InputError

BUSY_SECONDS = 30.0
OPENING_BYTES = 200_000


def require_file(path: Path, create: bool) -> None:
    """See that `path` exists."""
    if path.exists():
        return
    if not create:
        raise InputError(f"there is no database at {path}. Check the path given with --db")
    path.parent.mkdir(parents=True, exist_ok=True)
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))  # movements are personal data


def beside(path: Path, ending: str) -> Path:
    """A file that belongs to the database, such as its log `-wal`."""
    return Path(f"{path.resolve()}{ending}")


def is_read_only(path: Path) -> bool:
    """SQLite needs to write the file, and also the two that it keeps beside it."""
    has_room = os.access(path.resolve().parent, os.W_OK) or os.access(beside(path, "-shm"), os.W_OK)
    return not (has_room and os.access(path, os.W_OK))


def is_disk_full(path: Path) -> bool:
    """Whether there is too little room even for the files that SQLite makes on opening it."""
    return os.access(path.parent, os.W_OK) and shutil.disk_usage(path.parent).free < OPENING_BYTES


def has_stranded_log(path: Path) -> bool:
    """Whether it was copied with its log but without the log's index, which only a writer can make again."""
    return _has_log(path) and not beside(path, "-shm").exists()


def copy_database(path: Path, folder: Path) -> Path:
    """A writable copy in `folder`."""
    copy = folder / path.name
    if has_stranded_log(path):
        for ending in ("", "-wal"):
            shutil.copyfile(beside(path, ending), beside(copy, ending))
    else:
        with closing(_connect_read_only(path)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
    return copy


def sqlite_engine(url: sa.URL, read_only: bool = False) -> sa.Engine:
    """Its transactions take the options `begin`, a statement, and `patience`, in milliseconds."""
    if read_only:  # each read connects afresh, since a run may start or end where the same file is writable
        path = Path(url.database or "")
        options: dict[str, Any] = {"creator": lambda: _connect_read_only(path), "poolclass": sa.NullPool}
    else:
        options = {"connect_args": {"timeout": BUSY_SECONDS, "isolation_level": None}}
    engine = sa.create_engine(url, hide_parameters=True, **options)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA secure_delete=ON")  # or erased and replaced crops would linger in free pages
        connection.execute("PRAGMA synchronous=NORMAL")  # under WAL a power cut can lose the last commits, not the file

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:  # the driver's own BEGIN would leave reads and DDL outside
        options = connection.get_execution_options()
        if "patience" in options:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {options['patience']}")
        connection.exec_driver_sql(options.get("begin", "BEGIN"))

    return engine


def _has_log(path: Path) -> bool:
    return beside(path, "-wal").exists()


def _connect_read_only(path: Path) -> sqlite3.Connection:
    """With no log, nobody has it open. SQLite would create one even to read, unless told that the file is fixed."""
    uri = f"{path.resolve().as_uri()}?{'mode=ro' if _has_log(path) else 'immutable=1'}"
    return sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
