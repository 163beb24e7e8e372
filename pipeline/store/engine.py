"""Opening a database, and bringing its schema up to date."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from pipeline.values.address import complete_url
from reid.errors import InputError

VERSION_TABLE = "crosscam_version"
MIGRATIONS = Path(__file__).parent / "migrations"
BUSY_SECONDS = 30.0
UNAVAILABLE = sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.InternalError
"""What a database raises when it is locked, full, read-only or away."""
_WRITE_LOCK = 0x63726F73  # PostgreSQL advisory lock: writers take turns, as they do on SQLite


class Store:
    """An open database at the current schema. `db` is a SQLAlchemy URL or the path of a SQLite file."""

    def __init__(self, db: str | Path, create: bool = False, *, migrate: bool = True) -> None:
        url = _url(str(db))
        self.path = _path(url)
        self.name = str(self.path or url.set(query={}).render_as_string(hide_password=True))
        self.patience_seconds = BUSY_SECONDS
        """How long `writing` waits for another writer."""
        try:
            if self.path:
                _check_file(self.path, create)
            self.engine = _engine(url)
        except ImportError:
            raise InputError(f"{self.name} needs a driver. Install crosscam's `postgres` extra") from None
        except (OSError, sa.exc.ArgumentError) as error:
            raise InputError(f"cannot open the database {self.name}: {getattr(error, 'strerror', error)}") from None
        try:
            if not self._is_current(create) and migrate:
                self._migrate()
        except sa.exc.DBAPIError as error:
            self.close()
            raise InputError(f"cannot open the database {self.name}: {error.orig}") from None
        except BaseException:
            self.close()
            raise

    @classmethod
    def inspect(cls, db: str | Path) -> Self | None:
        """Open `db` just as it is, to see that it could be used. None for a file that has yet to be created."""
        path = _path(_url(str(db)))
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
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One consistent view, which holds up no writer."""
        with self.engine.connect() as connection:
            yield connection if self.path else connection.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that has the database's one write lock from its start, so what it reads stays true."""
        patience = round(1000 * self.patience_seconds)
        options: dict[str, Any] = {"begin": "BEGIN IMMEDIATE", "patience": patience}
        with self.engine.connect() as connection, connection.execution_options(**options).begin():
            if not self.path:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {patience}")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITE_LOCK)))
            yield connection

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

        if self.path:  # lets queries read while a run writes; it cannot be set inside a transaction
            with self.engine.connect() as connection:
                connection.execution_options(begin="PRAGMA journal_mode=WAL").begin()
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


def _path(url: sa.URL) -> Path | None:
    return Path(url.database or "") if url.get_backend_name() == "sqlite" else None


def _check_file(path: Path, create: bool) -> None:
    if path.exists():
        return
    if not create:
        raise InputError(f"there is no database at {path}. Check the path given with --db")
    path.parent.mkdir(parents=True, exist_ok=True)
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))  # movements are personal data


def _engine(url: sa.URL) -> sa.Engine:
    if url.get_backend_name() != "sqlite":
        # Without these, a network that drops packets is noticed only after a quarter of an hour.
        limits = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "10"}
        return sa.create_engine(url.set(query=limits | dict(url.query)), pool_pre_ping=True, hide_parameters=True)
    engine = sa.create_engine(
        url, connect_args={"timeout": BUSY_SECONDS, "isolation_level": None}, hide_parameters=True
    )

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
