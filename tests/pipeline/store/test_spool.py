"""What waited on disk is stored whole, or else kept."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa

from pipeline.query.observed import observed_spans
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.site import load_cursor
from pipeline.store.spool import Spool, store_left_spools
from reid.errors import InputError
from tests.pipeline.traffic import EIGHT, Traffic, at

RELEASED = Path(__file__).parent / "released" / "spool"
"""As 0.1.0 wrote it: a live camera `west` in the first and last lines, and a recording `east`. Never change it."""


@pytest.fixture
def file(tmp_path):
    return next(shutil.copytree(RELEASED, tmp_path / "spool").iterdir())


@pytest.fixture
def store(tmp_path, file):
    with Store(tmp_path / "site.db", create=True) as store:
        Traffic(store, watched=dict.fromkeys(("west", "mid", "east"), ()), spool=str(file.parent))
        yield store


def read(store, *columns):
    with store.reading() as connection:
        return sorted(map(tuple, connection.execute(sa.select(*columns))))


def test_a_released_spool_is_stored_whole(store, file):
    store_left_spools(store)
    assert read(store, *s.tracklets.c["key", "camera_id", "entered_at", "left_at", "final", "colour"]) == [
        ("e1", "east", at(20), at(25), True, "red"),
        ("w1", "west", at(0), at(30), True, "red"),
    ]
    assert read(store, s.boxes.c.x) == [(0,), (200,), (250,), (300,)]
    assert read(store, s.crops.c.jpeg) == [(b"\xff\xd8jpeg",)] * 2
    assert read(store, s.embeddings.c.vector) == [(np.array([0.5, 0.5, -0.5, 0.5], "<f2").tobytes(),)] * 2
    clips = s.clips.c["camera_id", "seconds", "finished", "damaged_packets", "dropped_frames"]
    assert read(store, *clips) == [("east", 26, False, 2, 0), ("west", 31, True, 0, 3)]
    assert read(store, *s.outages.c["camera_id", "started_at", "ended_at"]) == [("west", at(31), at(40))]
    with store.reading() as connection:
        assert load_cursor(connection, "east").crops == {"e2": b"[]"}
    assert not file.parent.exists()


def test_a_spool_from_a_newer_release_is_refused_untouched(store, file):
    content, newer = file.read_bytes(), file.rename(file.with_suffix(".updates-99"))
    with pytest.raises(InputError, match="newer release"):
        store_left_spools(store)
    assert newer.read_bytes() == content


@pytest.mark.parametrize("line", [b'[{"camera": "west"}]\n', b"\0" * 40 + b"\n", b"\xff{\n"])
def test_what_cannot_be_read_is_kept_and_its_time_does_not_count_as_observed(store, file, line, caplog):
    first, *rest = file.read_bytes().splitlines(keepends=True)
    file.write_bytes(first)
    file.with_stem("000000002").write_bytes(damaged := line + b"".join(rest))
    for _ in range(2):
        store_left_spools(store)
    assert [path.read_bytes() for path in file.parent.iterdir()] == [damaged]
    assert caplog.text.count("has unreadable files") == 2
    assert read(store, *s.tracklets.c["key", "final"]) == [("w1", True)]
    with store.reading() as connection:
        assert observed_spans(connection, EIGHT, EIGHT + 99)["west"] == [pytest.approx((EIGHT, EIGHT + 16), abs=1e-3)]
        assert load_cursor(connection, "east") is None  # so the recording is examined again


def test_a_file_that_was_set_aside_is_never_written_over(file):
    updates, spool = Spool(file.parent).oldest(), Spool(file.parent)
    for content in (b"one\n", b"two\n"):
        next(file.parent.glob("*.updates*")).write_bytes(content)
        assert spool.oldest() == []
        spool.remove_oldest()
        spool.append(updates)
    assert [path.read_bytes() for path in spool.set_aside] == [b"one\n", b"two\n"]
    assert len(spool.oldest()) == len(updates)
