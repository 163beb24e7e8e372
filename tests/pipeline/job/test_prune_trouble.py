"""Pruning that is killed or finds the disk full, and what a retention must not let grow."""

import os
import sqlite3
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

from pipeline import prune
from pipeline.job import retention
from pipeline.job.retention import Erased, erase_before, erase_vehicles
from pipeline.job.upkeep import Upkeep
from pipeline.query.search.index import index_folder, open_index
from pipeline.query.search.sketches import Sketches
from pipeline.store import room
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.values.updates import Clip, Coverage, Outage, Update
from reid.errors import InputError
from tests.pipeline.traffic import EIGHT, Traffic, at

DAY = 86_400


@pytest.fixture
def store(tmp_path):
    """Forty vehicles, ten seconds apart, with a search index."""
    with Store(tmp_path / "site.db", create=True) as store:
        traffic = Traffic(store)
        traffic.save([traffic.update("west", 10 * n, 10 * n + 5, jpeg=os.urandom(50_000)) for n in range(40)])
        with open_index(store, "model-a"):
            pass
        room.empty_log(store)
        yield store


def column(store, column):
    with store.reading() as connection:
        return sorted(connection.scalars(sa.select(column)))


def indexed(store):
    ids = []
    for path in index_folder(store).glob("*.npz"):
        with np.load(path) as arrays:
            ids += Sketches.from_arrays(arrays).ids().tolist()
    return sorted(ids)


@pytest.mark.parametrize("then", ["by age", "by vehicle", "a run's retention"])
def test_what_a_killed_prune_left_in_the_index_goes_with_the_next(store, monkeypatch, then):
    with monkeypatch.context() as killed:
        killed.setattr(retention, "_clear_files", lambda _: None)
        erase_before(store, at(100))
    assert indexed(store) == list(range(1, 41))
    if then == "by age":
        assert erase_before(store, at(100)) == Erased(0, 0)
    elif then == "by vehicle":
        with pytest.raises(InputError, match="no vehicle 3"):
            erase_vehicles(store, [3])
    else:
        Upkeep(store, None, 1, None, (datetime.now(UTC) - at(0)).total_seconds() / DAY).expire()
    assert indexed(store) == list(range(11, 41))


def leave_room_for(monkeypatch, tracklets):
    delete = retention.delete_tracklets

    def cramped(connection, ids, by_hand):
        gone = delete(connection, ids, by_hand)
        if len(ids) > tracklets:
            full = sqlite3.OperationalError("database or disk is full")
            full.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise sa.exc.OperationalError("COMMIT", None, full)
        return gone

    monkeypatch.setattr(retention, "delete_tracklets", cramped)


def test_on_a_full_disk_it_works_in_small_steps_and_hands_the_room_back(store, monkeypatch):
    monkeypatch.setattr(room, "SMALL_BYTES", 0)
    monkeypatch.setattr(room, "RESERVE_BYTES", 1000)
    room.keep_reserve(store)
    size, reserve = store.path.stat().st_size, store.path.with_suffix(".db.reserve")
    erase_before(store, at(0))
    assert reserve.stat().st_size == 1000
    leave_room_for(monkeypatch, 8)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    assert erase_before(store, at(300)) == Erased(30, 30)
    assert column(store, s.tracklets.c.id) == list(range(31, 41))
    assert store.path.stat().st_size < size - 30 * 49_000
    assert not reserve.exists() and indexed(store) == []


def test_with_no_room_at_all_the_command_says_what_to_do(store, monkeypatch):
    leave_room_for(monkeypatch, 0)
    error = CliRunner().invoke(prune.app, ["--db", str(store.path), "--older-than-days", "0"]).exception
    assert isinstance(error, InputError) and "disk is full. Stop any run and free a few megabytes" in str(error)
    assert len(column(store, s.tracklets.c.id)) == 40


def test_old_clips_outages_and_erased_keys_go_unless_something_could_still_need_them(db_url, tmp_path):
    """Each camera has a clip a day, with one vehicle and one outage. Only `deleting` has lost its first two files."""
    cameras = "live", "parked", "deleting", "keeping", "unmounted"
    with Store(db_url, create=True) as store:
        traffic = Traffic(store, dict.fromkeys(cameras), dict.fromkeys(cameras, ()))
        for camera in cameras:
            for day in range(4):
                file, start = tmp_path / f"{camera}-{day}", day * DAY
                if camera == "keeping" or (camera == "deleting" and day > 1):
                    file.touch()
                origin = "clock" if camera in ("live", "parked") else "name"
                clip = traffic.clips[camera] = Clip(file.name, str(file), EIGHT + start, origin)
                outage = Outage(clip.start + 60, clip.start + 90, "down", "no video")
                traffic.save([Update(camera, 0, coverage=Coverage(clip, 60, 1, True), outage=outage)])
                stays = 2 * DAY if (camera, day) == ("parked", 1) else 5
                traffic.see(camera, start, start + stays, key=file.name)
        erase_vehicles(store, [1, 9])  # the first of `live`, and of `deleting`
        erase_before(store, at(2.5 * DAY))

        def days(names):
            return {camera: "".join(name[-1] for name in names if name.startswith(camera)) for camera in cameras}

        whole = {"keeping": "0123", "unmounted": "0123"}
        assert days(column(store, s.clips.c.key)) == {"live": "3", "parked": "123", "deleting": "23"} | whole
        whole = {"keeping": "012", "unmounted": "012"}
        assert days(column(store, s.erased.c.key)) == {"live": "", "parked": "", "deleting": "02"} | whole
        assert column(store, s.outages.c.started_at) == [at(3 * DAY + 60)] * 5
