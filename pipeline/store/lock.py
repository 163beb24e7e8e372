"""The rule that a database has one run at a time."""

import time
from contextlib import suppress
from typing import Self

import filelock
import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import UNAVAILABLE, Store
from pipeline.store.sqlite_file import beside
from reid.errors import InputError

_RUN_LOCK = 0x63616D73
_PATIENCE_SECONDS = 0.5  # `is_free` holds the lock for a few milliseconds, and must not turn a run away
# Unlike a query, this leaves no snapshot open that would keep deleted rows from being vacuumed.
_STAY_OPEN = "SET LOCAL idle_in_transaction_session_timeout = 0"


class AnotherRunError(InputError):
    """The database belongs to a run that is still going."""

    def __init__(self, store: Store) -> None:
        super().__init__(f"another run is writing to {store.name}. Stop it, or list all cameras in one file")


class RunLock:
    """It dies with its process, so a crash leaves nothing to clean up.

    On PostgreSQL it belongs to an open transaction, since behind PgBouncer a session is nobody's own.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._file = store.path and filelock.FileLock(beside(store.path, ".lock"), mode=0o600, thread_local=False)
        self._session: sa.Connection | None = None

    def __enter__(self) -> Self:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._take():
            if time.monotonic() > deadline:
                raise AnotherRunError(self._store)
            time.sleep(_PATIENCE_SECONDS / 10)
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.release()
        elif session := self._session:
            self._session = None
            with suppress(*UNAVAILABLE):  # closing alone would free it too, but only a moment later
                session.rollback()
            session.invalidate()
            session.close()

    def renew(self, run: int) -> None:
        """Take it again if a restart of PostgreSQL has dropped it, unless another run has come in between."""
        if self._file:
            return
        if self._session:
            with suppress(*UNAVAILABLE):
                self._session.exec_driver_sql(_STAY_OPEN)
                return
            self._session.invalidate()
            self._session.close()
            self._session = None
        if not self._take():  # after a broken network our own old session can hold it for a while
            with self._store.reading() as connection:
                if connection.scalar(sa.select(s.runs.c.id).where(s.runs.c.id > run, s.runs.c.finished_at.is_(None))):
                    raise AnotherRunError(self._store)

    def _take(self) -> bool:
        if self._file:
            try:
                self._file.acquire(blocking=False)
            except filelock.Timeout:
                return False
            except OSError as error:
                raise InputError(f"cannot write beside {self._store.name}: {error.strerror}") from None
            return True
        session = self._store.engine.connect().execution_options(isolation_level="READ COMMITTED")
        if session.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(_RUN_LOCK))):
            session.exec_driver_sql(_STAY_OPEN)
            self._session = session
            return True
        session.close()
        return False


def is_free(store: Store) -> bool:
    """Whether it is certain that no run has the database. One who may not write beside it cannot tell."""
    with suppress(InputError), RunLock(store):
        return True
    return False


def check_database(db: str) -> None:
    """Raise `InputError` if a run could not write to `db`. Nothing is created or changed."""
    if store := Store.inspect(db):
        with store, RunLock(store):
            pass
