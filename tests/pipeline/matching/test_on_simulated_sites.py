from benchmarks.judging import joined_pairs, match_afterwards, match_live, share_right
from benchmarks.simulated_sites import car_park, car_park_layout, junction_arms, junction_arms_layout


def test_a_vehicle_that_leaves_a_car_park_is_found_among_those_inside():
    traffic = car_park(hours=3, seed=7)
    decisions = match_live(traffic.tracklets, car_park_layout(traffic))
    right, wrong, true = joined_pairs(traffic, decisions)
    assert right > 0.7 * true
    assert wrong < 0.1 * right
    assert share_right(traffic, decisions, 0.95, 1)[0] > 0.97


def test_opposite_views_are_matched_by_time_once_there_is_enough_traffic():
    def found(seconds, links):
        traffic = junction_arms(seconds, seed=7)
        layout = junction_arms_layout(traffic) if links else traffic.layout()
        right, wrong, true = joined_pairs(traffic, match_afterwards(traffic.tracklets, layout))
        assert wrong <= 0.5 * right + 2
        return right / true

    assert found(500, links=True) > 0.4
    assert found(500, links=False) > found(40, links=False) + 0.05
