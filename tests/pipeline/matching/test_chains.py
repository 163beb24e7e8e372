from itertools import combinations, pairwise

from hypothesis import given
from hypothesis import strategies as st

from pipeline.matching.chains import Constraints, build_chains, weakest_links
from pipeline.matching.spans import TrackletSpan, clash

SPANS = {id: TrackletSpan(10.0 * id, 10.0 * id + 5, camera, id) for id, camera in enumerate("abcd")}


def test_the_likelier_of_two_claims_on_a_predecessor_wins():
    assert build_chains(SPANS, {(0, 1): 0.6, (0, 2): 0.9}, {}, Constraints()) == [[0, 2], [1], [3]]


def test_different_cuts_the_weakest_hop_between_the_two():
    hops = {(0, 1): 0.9, (1, 2): 0.6, (2, 3): 0.8}
    assert build_chains(SPANS, hops, {}, Constraints(different=((0, 3),))) == [[0, 1], [2, 3]]


def test_same_displaces_the_matchers_choice_but_keeps_a_way_that_agrees():
    assert build_chains(SPANS, {(0, 1): 0.6}, {}, Constraints(same=((0, 2),))) == [[0, 2], [1], [3]]
    assert build_chains(SPANS, {(0, 1): 0.9, (1, 2): 0.9}, {}, Constraints(same=((0, 2),))) == [[0, 1, 2], [3]]


def test_same_joins_two_sure_journeys_whole_unless_they_were_on_the_road_together():
    hops = {(0, 1): 0.99, (2, 3): 0.99}
    for pair in ((0, 2), (0, 3), (1, 2)):
        assert build_chains(SPANS, hops, {}, Constraints(same=(pair,))) == [[0, 1, 2, 3]]
    together = SPANS | {1: TrackletSpan(19, 24, "b", 1)}
    assert build_chains(together, hops, {}, Constraints(same=((0, 2),))) == [[0, 2, 3], [1]]


def test_a_vehicle_is_never_in_one_camera_twice_at_once_by_way_of_another():
    spans = {0: TrackletSpan(0, 20, "a", 0), 1: TrackletSpan(2, 6, "b", 1), 2: TrackletSpan(8, 15, "a", 2)}
    assert build_chains(spans, {(0, 1): 0.9, (1, 2): 0.8}, {}, Constraints()) == [[0, 1], [2]]


JUNCTION = {0: TrackletSpan(0, 9, "a", 0), 1: TrackletSpan(1, 12, "b", 1), 2: TrackletSpan(3, 6, "c", 2)}


def test_a_passage_goes_on_from_whichever_of_its_tracklets_left_last():
    spans, fusions = JUNCTION | {3: TrackletSpan(40, 45, "d", 3)}, {(0, 1): 0.99, (0, 2): 0.7}
    assert build_chains(spans, {(1, 3): 0.8}, fusions, Constraints()) == [[0, 1, 2, 3]]
    assert weakest_links([0, 1, 2, 3], fusions | {(1, 3): 0.8}) == {(0, 1): (0, 1), (1, 2): (0, 2), (2, 3): (0, 2)}


def test_different_takes_one_view_out_of_a_passage_however_many_others_hold_it():
    fusions = {(0, 1): 0.99, (0, 2): 0.9, (1, 2): 0.8}
    assert build_chains(JUNCTION, {}, fusions, Constraints(different=((1, 2),))) == [[0, 1], [2]]


def test_a_track_may_hand_over_to_the_next_within_a_second():
    first = TrackletSpan(0, 5, "a", 0)
    assert not clash([first, TrackletSpan(4.2, 9, "a", 1)])
    assert clash([first, TrackletSpan(3.8, 9, "a", 1)])
    assert clash([first, TrackletSpan(4.4, 4.8, "a", 1)])


@given(st.data())
def test_chains_share_out_all_tracklets_and_obey_every_correction(data):
    spans = data.draw(
        st.lists(st.tuples(st.integers(0, 60), st.integers(1, 12), st.sampled_from("abc")), min_size=4, max_size=9)
    )
    spans = {id: TrackletSpan(start, start + length, camera, id) for id, (start, length, camera) in enumerate(spans)}
    pairs = list(combinations(sorted(spans, key=spans.get), 2))
    proposals = data.draw(st.dictionaries(st.sampled_from(pairs), st.floats(0.5, 1)))
    fusions = data.draw(st.dictionaries(st.sampled_from(pairs), st.floats(0.5, 1)))
    fusions = {(a, b): probability for (a, b), probability in fusions.items() if spans[a].meets(spans[b])}
    same, different = data.draw(st.lists(st.sampled_from(pairs), min_size=2, max_size=2, unique=True))
    possible = () if clash(spans[id] for id in same) else (same,)
    chains = build_chains(spans, proposals, fusions, Constraints(possible, (different,)))
    assert sorted(id for chain in chains for id in chain) == sorted(spans)
    assert not any(clash(spans[id] for id in chain) or set(different) <= set(chain) for chain in chains)
    assert all(any(set(pair) <= set(chain) for chain in chains) for pair in possible)


def test_a_long_journey_is_not_checked_whole_at_every_hop(monkeypatch):
    checked = []
    monkeypatch.setattr("pipeline.matching.chains.clash", checked.extend)
    spans = {id: TrackletSpan(10 * id, 10 * id + 5, "ab"[id % 2], id) for id in range(500)}
    assert build_chains(spans, dict.fromkeys(pairwise(spans), 0.9999), {}, Constraints()) == [list(spans)]
    assert len(checked) < 10 * len(spans)


def test_a_sure_stop_that_a_correction_cuts_off_is_not_joined_to_what_came_after():
    spans = {id: TrackletSpan(10 * id, 10 * id + 5, "abcd"[id], id) for id in range(4)}
    constraints = Constraints(same=((0, 1),), different=((1, 2),))
    assert build_chains(spans, {(0, 2): 0.95, (1, 3): 0.95}, {}, constraints) == [[0, 1, 3], [2]]
