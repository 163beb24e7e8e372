"""A SQLite database on a read-only mount."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from pipeline.query.search.similar import find_similar
from pipeline.query.vehicles import find_vehicles
from pipeline.store.engine import Store
from pipeline.store.lock import check_database
from reid.errors import InputError
from tests.pipeline.traffic import Traffic


@pytest.fixture
def db(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    (tmp_path / "Bob's #1 100%").mkdir()
    return tmp_path / "Bob's #1 100%" / "site.db"


@pytest.fixture
def mount(db, monkeypatch):
    """Root may write anywhere, so the folder only says that it is read-only, and tests see that it stays as it is."""
    access = os.access
    return lambda: monkeypatch.setattr(
        os, "access", lambda p, m: not str(p).startswith(str(db.parent)) and access(p, m)
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", ["current", "released", "copied with its log"])
def test_it_is_queried_and_left_as_it_is(db, mount, tmp_path, kind):
    if kind == "released":
        with closing(sqlite3.connect(db)) as old:
            old.executescript("PRAGMA journal_mode=WAL;" + (Path(__file__).parent / "released/0001.sql").read_text())
    else:
        with Store(db if kind == "current" else tmp_path / "site.db", create=True) as store:
            Traffic(store).drive(("west", 0, 5), ("east", 20, 25))
            for name in () if kind == "current" else ("site.db", "site.db-wal"):
                shutil.copy(tmp_path / name, db.parent)
    before = contents(db.parent)
    mount()
    with Store(db) as store:
        assert len(find_vehicles(store, min_cameras=2)) == 1
        assert bool(list((tmp_path / "temporary").iterdir())) == (kind != "current")
        with pytest.raises(InputError, match="can only be read"), store.writing():
            pass
        assert contents(db.parent) == before
        assert find_similar(store, 1) == []
    with pytest.raises(InputError, match="can only be read"):
        check_database(str(db))
    assert not list((tmp_path / "temporary").iterdir())


def test_a_reader_follows_a_run_that_starts_and_ends_where_the_file_is_writable(db, mount, monkeypatch):
    with Store(db, create=True) as writer:
        traffic = Traffic(writer)
        writer.engine.dispose()
        mount()
        with Store(db) as reader:
            assert find_vehicles(reader) == []
            traffic.see("west", 0, 5)
            assert len(find_vehicles(reader)) == 1
            traffic.see("west", 10, 15)
            writer.engine.dispose()
            assert len(find_vehicles(reader)) == 2
