import logging
import stat

import numpy as np
import pytest

from pipeline.identity.corrections import correct_match
from pipeline.job.retention import erase_vehicles
from pipeline.query.search import index, similar
from pipeline.query.search.index import forget_erased, index_folder, rebuild_index
from pipeline.query.search.photograph import Sought
from pipeline.query.search.similar import find_similar
from pipeline.query.search.sketches import Sketches
from pipeline.store.engine import Store
from reid.errors import InputError
from tests.pipeline.traffic import Traffic, look


@pytest.fixture
def store(db_url):
    with Store(db_url, create=True) as store:
        yield store


@pytest.fixture
def short_shortlist(monkeypatch):
    """So that on a few tracklets it is the index that decides, and not the exact comparison after it."""
    monkeypatch.setattr(similar, "SHORTLIST", 4)
    monkeypatch.setattr(similar, "_PER_RESULT", 1)


def crowd(store, number=40, **run):
    traffic = Traffic(store, **run)
    return traffic, traffic.save([traffic.update("west", n, n + 1, vector=look(n)) for n in range(number)])


def nearest(store, vector, model="model-a", limit=1, **filters):
    return [found.vehicle_id for found in find_similar(store, Sought(vector, model), limit=limit, **filters)]


def on_disk(store):
    (path,) = index_folder(store).glob("*.npz")
    with np.load(path) as arrays:
        return sorted(Sketches.from_arrays(arrays).ids().tolist())


def test_a_tracklet_finds_other_vehicles_each_once_by_their_nearest_tracklet(store, short_shortlist):
    traffic, ids = crowd(store)
    near = (look(7) + 0.2 * look(100)) / np.linalg.norm(look(7) + 0.2 * look(100))
    traffic.match(ids[7], traffic.see("mid", 50, 55, vector=look(7)))
    twin = traffic.drive(*[("east", 100 * n, 100 * n + 5) for n in range(6)], vector=near)
    found = find_similar(store, ids[7], limit=3)
    assert (found[0].vehicle_id, found[0].camera) == (twin, "east")
    assert found[0].similarity == pytest.approx(near @ look(7), abs=1e-3)
    assert len({each.vehicle_id for each in found} - {ids[7]}) == 3
    with pytest.raises(InputError, match="no tracklet 999"):
        find_similar(store, 999)


def test_a_tracklet_is_sought_from_every_side_of_its_passage_but_not_of_its_later_matches(store, short_shortlist):
    traffic, _ = crowd(store)
    front, flank, back, later = (look(seed) for seed in range(200, 204))
    west = traffic.see("west", 100, 105, vector=front)
    mid = traffic.see("mid", 101, 106, vector=flank)
    east = traffic.see("east", 102, 107, vector=back)
    traffic.fuse(mid, {west: 0.99})
    traffic.fuse(east, {mid: 0.99, west: 0.1})
    traffic.match(east, traffic.see("west", 300, 305, vector=later))
    twins = [traffic.see("east", 900 + n, 900.5 + n, vector=side) for n, side in enumerate((front, flank, back, later))]

    def same_as(tracklet):
        return {found.vehicle_id for found in find_similar(store, tracklet, limit=4) if found.similarity > 0.99}

    assert same_as(west) == same_as(east) == set(twins[:3])
    correct_match(store, mid, east, same=False)
    assert same_as(west) == set(twins[:2])


def test_a_narrow_filter_finds_what_lies_far_outside_the_shortlist(store, short_shortlist):
    traffic, _ = crowd(store)
    bus = traffic.see("east", 600, 605, kind="bus", vector=-look(3))
    for filters in ({"classes": "bus"}, {"cameras": "east"}, {"since": "08:05"}):
        assert nearest(store, look(3), limit=2, **filters) == [bus]
    assert nearest(store, look(3), colours="green") == []


def test_the_index_persists_and_catches_up_with_new_and_changed_tracklets(store, db_url, short_shortlist, monkeypatch):
    traffic, ids = crowd(store)
    growing = traffic.see("mid", 0, 1, key="growing", final=False, vector=look(200))
    assert nearest(store, look(200)) == [growing]
    assert on_disk(store) == [*ids, growing]
    assert {stat.S_IMODE(path.stat().st_mode) for path in index_folder(store).iterdir()} == {0o600}

    new = traffic.see("mid", 5, 6, vector=look(201))
    traffic.see("mid", 0, 9, key="growing", sequence=2, vector=look(202))
    monkeypatch.setattr(Sketches, "around", None)  # building it again would fail
    with Store(db_url) as reopened:
        for each in (reopened, store):
            assert nearest(each, look(201)) + nearest(each, look(202)) == [new, growing]
            with index.open_index(each, "model-a") as sketches:
                assert len(sketches) == len(ids) + 2


def test_erased_tracklets_leave_the_file_and_a_running_server_does_not_put_them_back(store, db_url):
    traffic, ids = crowd(store)
    forget_erased(store)
    assert not index_folder(store).exists()
    assert nearest(store, look(5)) == [ids[5]]
    (index_folder(store) / "crashed.partial").write_bytes(b"vectors")
    with Store(db_url.replace("127.0.0.1", "localhost")) as pruner:
        erase_vehicles(pruner, [ids[5]])
    assert on_disk(store) == ids[:5] + ids[6:]
    assert not list(index_folder(store).glob("*.partial"))

    more = traffic.save([traffic.update("mid", n, n + 1) for n in range(10)])
    assert nearest(store, look(5)) != [ids[5]]
    assert on_disk(store) == ids[:5] + ids[6:] + more


def test_vectors_of_different_models_are_never_compared(store, caplog):
    _, old = crowd(store, 3)
    new = Traffic(store, model="model-b").see("west", 0, 1, vector=look(0, dimension=32))
    with caplog.at_level(logging.WARNING):
        assert nearest(store, look(0, dimension=32), "model-b", limit=10) == [new]
    assert "another Re-ID model" in caplog.text
    assert {found.vehicle_id for found in find_similar(store, old[0])} == set(old[1:])
    assert rebuild_index(store) == 1
    assert on_disk(store) == [new]


def test_an_index_that_is_damaged_or_from_a_deleted_database_is_built_again(tmp_path, short_shortlist):
    path = tmp_path / "site.db"
    with Store(path, create=True) as store:
        _, ids = crowd(store)
        assert nearest(store, look(9)) == [ids[9]]
    (file,) = index_folder(store).glob("*.npz")
    whole = file.read_bytes()
    for damaged in (b"", whole[:2000], whole[:-2000] + bytes(1000) + whole[-1000:]):
        file.write_bytes(damaged)
        with Store(path) as store:
            assert nearest(store, look(39)) == [ids[39]]

    path.unlink()
    with Store(path, create=True) as store:
        traffic = Traffic(store)
        ids = traffic.save([traffic.update("west", n, n + 1, vector=look(500 + n)) for n in range(50)])
        assert [nearest(store, look(500 + n))[0] for n in range(5)] == ids[:5]


def test_search_works_where_the_index_cannot_be_saved(tmp_path, caplog):
    with Store(tmp_path / "site.db", create=True) as store:
        _, ids = crowd(store, 5)
        index_folder(store).write_text("a file is in the way")
        assert nearest(store, look(2)) == [ids[2]]
    assert "cannot save the search index" in caplog.text


def test_the_shortlist_holds_the_true_neighbours_of_vectors_that_lie_to_one_side():
    random = np.random.default_rng(0)
    vectors = (1 + 0.02 * random.standard_normal((20_020, 40)) @ random.standard_normal((40, 256))).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    stored, sought = vectors[:-20], vectors[-20:]
    sketches = Sketches.around(stored[:2000])
    sketches.put(list(range(len(stored))), stored)
    found = [np.isin(np.argsort(-(stored @ each))[:10], sketches.nearest(each, similar.SHORTLIST)) for each in sought]
    assert np.mean(found) >= 0.95
