"""One run at a time, on PostgreSQL with and without a pooler."""

from contextlib import nullcontext

import pytest
import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.erasure import scrub
from pipeline.store.lock import AnotherRunError, RunLock, check_database
from tests.pipeline.traffic import Traffic
from tests.servers import pgbouncer


@pytest.fixture(params=["direct", "pgbouncer"])
def url(request, postgres):
    url = postgres.new_database()
    with pgbouncer(postgres, url) if request.param == "pgbouncer" else nullcontext(url) as given:
        yield given


def test_a_second_run_is_refused_while_the_first_writes(url):
    with Store(url, create=True) as store:
        with RunLock(store) as lock:
            traffic = Traffic(store)
            for second in range(8):  # the driver prepares a statement at its sixth use
                traffic.see("west", second, second + 1)
                with Store(url) as other, other.reading() as connection:
                    connection.execute(sa.select(1))  # takes the session that the writer had
                    traffic.see("east", second, second + 1)
                with pytest.raises(AnotherRunError):
                    check_database(url)
                lock.renew(traffic.run)
            assert scrub(store)
        check_database(url)
        with store.reading() as connection:
            assert connection.scalar(sa.select(sa.func.count()).select_from(s.tracklets)) == 16


def test_the_lock_keeps_no_deleted_row_from_being_vacuumed(url):
    holder = "SELECT backend_xmin, backend_xid FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE objid = 1667329395"
    with Store(url, create=True) as store, RunLock(store) as lock:
        for _ in range(8):
            with store.reading() as connection:
                assert connection.exec_driver_sql(holder).all() == [(None, None)]
            lock.renew(1)
