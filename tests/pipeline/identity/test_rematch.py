import cv2
import numpy as np
import pytest
import sqlalchemy as sa

from benchmarks.simulator import EPOCH, Scenario, simulate
from pipeline.crops.embedding import decode
from pipeline.crops.selection import encode
from pipeline.identity.corrections import correct_match
from pipeline.identity.learned_links import as_yaml, learned_links
from pipeline.identity.rematch import match_again
from pipeline.job.retention import erase_before
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.features import load_features
from pipeline.store.runs import last_run
from pipeline.store.vehicles import current_vehicle
from pipeline.values.times import utc
from reid.embedder import Embedder
from reid.errors import InputError
from tests.pipeline.stored_traffic import count, open_site, vehicles
from tests.pipeline.traffic import EIGHT, Traffic

TRAFFIC = simulate(Scenario(cameras=4, seconds=400, seed=5, gap_seconds=8))


@pytest.fixture
def store(db_url):
    with Store(db_url, create=True) as store:
        yield store


@pytest.fixture
def matched(store):
    open_site(store, TRAFFIC)(TRAFFIC.tracklets)
    match_again(store)
    return store


def surest_match(store):
    with store.reading() as connection:
        query = sa.select(s.matches.c["predecessor_id", "tracklet_id"]).order_by(s.matches.c.probability.desc())
        return tuple(connection.execute(query).first())


def test_matching_again_changes_nothing_and_tells_nobody(matched):
    before, events = vehicles(matched), count(matched, s.events)
    assert len(before) < 0.7 * len(TRAFFIC.tracklets)
    assert match_again(matched).changed == 0
    assert (vehicles(matched), count(matched, s.events)) == (before, events)


def test_a_stricter_rematch_keeps_the_ids_of_vehicles_that_it_leaves_whole(matched):
    before = {tracklets: id for id, tracklets in vehicles(matched).items()}
    assert match_again(matched, min_probability=0.99).changed > 0
    after = {tracklets: id for id, tracklets in vehicles(matched).items()}
    assert len(after) > len(before) > len(before.keys() & after.keys()) > 20
    assert all(before[tracklets] == after[tracklets] for tracklets in before.keys() & after.keys())
    assert count(matched, s.matches, s.matches.c.probability < 0.99) == 0
    assert count(matched, s.vehicles) == len(after)
    assert match_again(matched).changed == 0  # the stricter setting is remembered


def test_only_the_period_asked_for_is_decided_again(matched):
    def stored(*period):
        with matched.reading() as connection:
            query = sa.select(s.matches).join(s.tracklets, s.tracklets.c.id == s.matches.c.tracklet_id)
            return sorted(map(tuple, connection.execute(query.where(*period))))

    inside = s.tracklets.c.entered_at.between(utc(EPOCH + 120), utc(EPOCH + 240))
    assert stored(inside)
    outside = stored(~inside)
    match_again(matched, "2026-03-02 08:02", "2026-03-02 08:04", min_probability=1)
    assert (stored(inside), stored(~inside)) == ([], outside)


def test_a_retired_id_leads_to_the_vehicle_that_it_joined(matched):
    first, second = surest_match(matched)
    with matched.reading() as connection:
        assert current_vehicle(connection, second) == current_vehicle(connection, first) != second
        with pytest.raises(InputError, match="no vehicle 99999"):
            current_vehicle(connection, 99999)


def test_corrections_survive_a_rematch_and_can_be_withdrawn(matched):
    before, pair = vehicles(matched), surest_match(matched)
    alone = [id for id, tracklets in sorted(before.items()) if len(tracklets) == 1]
    assert len(set(correct_match(matched, *pair, same=False))) == 2
    assert correct_match(matched, alone[-1], alone[0], same=True) == (alone[0], alone[0])
    match_again(matched)
    with matched.reading() as connection:
        assert current_vehicle(connection, pair[0]) != current_vehicle(connection, pair[1])
        assert current_vehicle(connection, alone[-1]) == alone[0]
    assert count(matched, s.matches, s.matches.c.corrected, s.matches.c.probability == 1) == 1
    correct_match(matched, *pair, same=None)
    correct_match(matched, alone[0], alone[-1], same=None)
    match_again(matched)
    assert vehicles(matched) == before


def test_impossible_corrections_are_refused_and_change_nothing(store):
    site = Traffic(store)
    a, beside, b, c = site.see("west", 0, 5), site.see("west", 3, 8), site.see("mid", 20, 25), site.see("east", 40, 45)
    correct_match(store, a, b, same=True)
    correct_match(store, b, c, same=True)
    for first, second, same, cause in [
        (beside, c, True, "in view of west together"),
        (a, c, False, "both as one vehicle and as two"),
        (a, a, True, "two different tracklets"),
        (a, 10**30, True, "there is no tracklet"),
    ]:
        with pytest.raises(InputError, match=cause):
            correct_match(store, first, second, same)
    assert (count(store, s.corrections), count(store, s.vehicles)) == (2, 2)


def test_learned_links_are_the_roads_and_paste_into_a_cameras_file(matched, tmp_path):
    from pipeline.config import load_site

    links = learned_links(matched)
    driven = {}
    for trip in TRAFFIC.trips:
        driven.setdefault((trip.origin, trip.destination), []).append(trip.seconds)
    assert {(link.origin, link.destination) for link in links} >= {pair for pair in driven if len(driven[pair]) > 8}
    for link in links:
        if link.trips > 8:
            assert link.median_seconds == pytest.approx(np.median(driven[link.origin, link.destination]), rel=0.15)
    cameras = "".join(f"  - {{id: {id}, source: 'rtsp://127.0.0.1/{id}'}}\n" for id in TRAFFIC.locations)
    (tmp_path / "cams.yaml").write_text(f"cameras:\n{cameras}{as_yaml(links)}")
    assert [link.seconds for link in load_site(tmp_path / "cams.yaml").links] == [link.seconds for link in links]


def test_another_model_embeds_the_stored_crops_again_and_its_vectors_are_never_mixed_with_the_old(store):
    site, random = Traffic(store), np.random.default_rng(0)
    jpegs = [encode(cv2.resize(random.integers(0, 256, (4, 4, 3), dtype=np.uint8), (64, 64))) for _ in range(3)]
    ids = [site.see("west", 10 * index, 10 * index + 5, jpeg=jpeg) for index, jpeg in enumerate(jpegs)]
    embedder = Embedder.load("mcf-light")
    with store.reading() as connection:
        assert load_features(connection, embedder.fingerprint, ids) == []
    assert match_again(store, reid="mcf-light").embedded == 3
    with store.reading() as connection:
        vectors = [features.embedding for features in load_features(connection, embedder.fingerprint, ids)]
        assert last_run(connection).reid_fingerprint == embedder.fingerprint
    assert np.allclose(vectors, embedder.embed([decode(jpeg) for jpeg in jpegs]), atol=1e-3)
    assert match_again(store).embedded == 0


def test_a_correction_across_an_hour_does_not_stretch_a_learned_link(store):
    site = Traffic(store)
    for start in range(0, 400, 100):
        site.drive(("west", start, start + 5), ("mid", start + 25, start + 30))
    before = learned_links(store)
    correct_match(store, site.see("west", 500, 505), site.see("mid", 3500, 3505), same=True)
    assert learned_links(store) == before != []


def test_a_vehicle_keeps_answering_to_its_id_once_its_first_tracklet_is_pruned(store):
    id = Traffic(store).drive(("west", 0, 5), ("mid", 100, 105), ("east", 200, 205))
    for second in (50, 150):
        assert erase_before(store, utc(EIGHT + second)).tracklets == 1
    with store.reading() as connection:
        assert current_vehicle(connection, id) == id + 2


def test_a_rejection_that_is_undone_after_a_rematch_gives_the_match_back_at_once(matched):
    pair = surest_match(matched)
    correct_match(matched, *pair, same=False)
    match_again(matched)
    match_again(matched)
    assert len(set(correct_match(matched, *pair, same=None))) == 1
    match_again(matched)
    assert count(matched, s.overruled) == 0


def test_joining_a_fragment_confirms_only_the_pair_that_was_ruled_on(store):
    site = Traffic(store)
    first, fragment, second = site.see("west", 0, 5), site.see("mid", 19, 19.4), site.see("mid", 20, 25)
    site.match(first, second, 0.95)
    correct_match(store, fragment, second, same=True)
    with store.reading() as connection:
        hops = connection.execute(sa.select(s.matches.c["tracklet_id", "probability", "corrected"]))
        assert sorted(hops) == [(fragment, 0.95, False), (second, 1, True)]
