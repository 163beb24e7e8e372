"""Opening a database, and bringing its schema up to date."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import sqlalchemy as sa

from pipeline.store.sqlite_file import (
    BUSY_SECONDS,
    copy_database,
    has_stranded_log,
    is_disk_full,
    is_read_only,
    require_file,
    sqlite_engine,
)
from pipeline.values.address import complete_url
from reid.errors import InputError

log = logging.getLogger(__name__)

VERSION_TABLE = "crosscam_version"
MIGRATIONS = Path(__file__).parent / "migrations"
UNAVAILABLE = sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.InternalError
"""What a database raises when it is locked, full, read-only or away."""
_WRITE_LOCK = 0x63726F73  # PostgreSQL advisory lock: writers take turns, as they do on SQLite


class Store:
    """An open database at the current schema. `db` is a SQLAlchemy URL or the path of a SQLite file."""

    def __init__(self, db: str | Path, create: bool = False, *, migrate: bool = True) -> None:
        url = _url(str(db))
        self.path = sqlite_path(db)
        self.name = str(self.path or url.set(query={}).render_as_string(hide_password=True))
        self.patience_seconds = BUSY_SECONDS
        """How long `writing` waits for another writer."""
        self._read_only, self._closing = False, ExitStack()
        try:
            self._open(url, create, migrate)
        except BaseException as error:
            self.close()
            if isinstance(error, sa.exc.DBAPIError | sa.exc.ArgumentError | sqlite3.Error | OSError):
                cause = getattr(error, "orig", None) or getattr(error, "strerror", None) or error
                if self.path and is_disk_full(self.path):  # SQLite says only "disk I/O error"
                    cause = f"{cause}. Its disk is full: free a megabyte, and then prune"
                raise InputError(f"cannot open the database {self.name}: {cause}") from None
            raise

    @classmethod
    def inspect(cls, db: str | Path) -> Self | None:
        """Open `db` just as it is, to see that it could be used. None for a file that has yet to be created."""
        path = sqlite_path(db)
        if not path or os.path.lexists(path):
            return cls(db, create=True, migrate=False)
        folder = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"cannot create the database {path}: {folder} is not a folder that can be written to")
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One consistent view, which holds up no writer."""
        with self.engine.connect() as connection:
            yield connection if self.path else connection.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that has the database's one write lock from its start, so what it reads stays true."""
        if self._read_only:
            raise self._refusal()
        patience = round(1000 * self.patience_seconds)
        options: dict[str, Any] = {"begin": "BEGIN IMMEDIATE", "patience": patience}
        with self.engine.connect() as connection, connection.execution_options(**options).begin():
            if not self.path:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {patience}")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITE_LOCK)))
            yield connection

    def _open(self, url: sa.URL, create: bool, migrate: bool) -> None:
        if self.path:
            require_file(self.path, create)
        read_only = bool(self.path and is_read_only(self.path))
        if read_only and create:
            raise self._refusal()
        self._connect(url, read_only)
        if self.path and read_only and (has_stranded_log(self.path) or not self._is_current(create)):
            log.info("%s is read-only and not up to date, so a temporary copy of it is read", self.name)
            folder = Path(self._closing.enter_context(TemporaryDirectory(prefix="crosscam-")))
            self._connect(url.set(database=str(copy_database(self.path, folder))), read_only=False)
        if not self._is_current(create) and migrate:
            self._migrate()
        self._read_only = read_only

    def _connect(self, url: sa.URL, read_only: bool) -> None:
        try:
            self.engine = sqlite_engine(url, read_only) if self.path else _postgres_engine(url)
        except ImportError:
            raise InputError(f"{self.name} needs a driver. Install crosscam's `postgres` extra") from None
        self._closing.callback(self.engine.dispose)

    def _refusal(self) -> InputError:
        return InputError(f"{self.name} can only be read: the file or its folder is read-only")

    def _is_current(self, create: bool) -> bool:
        known = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        with self.reading() as connection:
            tables = sa.inspect(connection).get_table_names()
            stamped = VERSION_TABLE in tables
            version = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}")) if stamped else None
        if version is None and (not create or (self.path and tables)):
            raise InputError(f"{self.name} is not a crosscam database")
        if version is not None and version not in known:
            raise InputError(f"{self.name} was written by a newer release (schema {version}). Upgrade crosscam.")
        return bool(version == known[-1])

    def _migrate(self) -> None:
        from alembic import command, config

        if self.path:  # these cannot be set inside a transaction
            with self.engine.connect() as connection:
                connection.connection.execute("PRAGMA auto_vacuum=INCREMENTAL")  # lets pruning shrink a new file
                connection.execution_options(begin="PRAGMA journal_mode=WAL").begin()  # reads go on beside a run
        with self.writing() as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(settings, "head")


def _url(db: str) -> sa.URL:
    if db.startswith(("postgres", "${")):
        db = complete_url(db).replace("postgres://", "postgresql://", 1)
    if "://" not in db:
        return sa.URL.create("sqlite", database=str(Path(db).expanduser()))
    try:
        url = sa.make_url(db)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError("cannot read the database URL. Write it like postgresql://user:password@host/name") from None
    if "@" in (url.host or ""):
        raise InputError("the database URL has an @ in its password. Write that as %40")
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise InputError(f"databases of kind {url.get_backend_name()} are not supported. Use sqlite or postgresql")
    if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
        raise InputError("a SQLite database needs a file, such as sqlite:///crosscam.db")
    return url


def sqlite_path(db: str | Path) -> Path | None:
    """The file that `db` names, or None for PostgreSQL."""
    url = _url(str(db))
    return Path(url.database or "") if url.get_backend_name() == "sqlite" else None


def _postgres_engine(url: sa.URL) -> sa.Engine:
    # Without these, a network that drops packets is noticed only after a quarter of an hour.
    limits = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "10"}
    engine = sa.create_engine(url.set(query=limits | dict(url.query)), pool_pre_ping=True, hide_parameters=True)

    @sa.event.listens_for(engine, "connect", insert=True)
    def configure(connection: Any, _: object) -> None:
        """A pooler such as PgBouncer makes up the process id, and may change the session under prepared statements."""
        if hasattr(connection, "prepare_threshold"):
            if connection.execute("SELECT pg_backend_pid()").fetchone()[0] != connection.info.backend_pid:
                connection.prepare_threshold = None
            connection.rollback()

    return engine
