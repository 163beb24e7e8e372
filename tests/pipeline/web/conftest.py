import queue
import threading

import pytest
import requests

from pipeline.store.engine import Store
from pipeline.web.server import serve
from tests.servers import PATIENCE_SECONDS

TOKEN = "a-token-for-the-tests"


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        yield store


@pytest.fixture
def start_server(monkeypatch, tmp_path):
    """Starts the real server on a free loopback port, and returns its URL.

    `requests` sends its token, unless it is given `headers={"Authorization": None}`.
    """
    usual = requests.utils.default_headers()
    usual["Authorization"] = f"Bearer {TOKEN}"
    monkeypatch.setattr(requests.sessions, "default_headers", usual.copy)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    stop, threads = threading.Event(), []

    def start(store, **options):
        ready = queue.Queue()
        options = {"token": TOKEN, "port": 0, "stop": stop, "on_ready": ready.put} | options
        threads.append(threading.Thread(target=serve, args=(store,), kwargs=options))
        threads[-1].start()
        return ready.get(timeout=PATIENCE_SECONDS)

    yield start
    stop.set()
    for thread in threads:
        thread.join()


@pytest.fixture
def url(store, start_server):
    return start_server(store)
