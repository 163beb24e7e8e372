from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from pipeline.matching.chains import Constraints, build_chains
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


@given(st.data())
def test_chains_share_out_all_tracklets_and_obey_every_correction(data):
    spans = data.draw(
        st.lists(st.tuples(st.integers(0, 60), st.integers(1, 12), st.sampled_from("abc")), min_size=4, max_size=9)
    )
    spans = {id: TrackletSpan(start, start + length, camera, id) for id, (start, length, camera) in enumerate(spans)}
    pairs = list(combinations(sorted(spans, key=spans.get), 2))
    proposals = data.draw(st.dictionaries(st.sampled_from(pairs), st.floats(0.5, 1)))
    same, different = data.draw(st.lists(st.sampled_from(pairs), min_size=2, max_size=2, unique=True))
    possible = () if clash(spans[id] for id in same) else (same,)
    chains = build_chains(spans, proposals, {}, Constraints(possible, (different,)))
    assert sorted(id for chain in chains for id in chain) == sorted(spans)
    assert not any(clash(spans[id] for id in chain) or set(different) <= set(chain) for chain in chains)
    assert all(any(set(pair) <= set(chain) for chain in chains) for pair in possible)
