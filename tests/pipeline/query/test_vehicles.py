import pytest

from pipeline.query import vehicles
from pipeline.query.trajectory import get_trajectory
from pipeline.query.vehicles import Vehicle, find_vehicles
from reid.errors import InputError
from tests.pipeline.traffic import EVIDENCE, Traffic, at


def ids(store, **question):
    return [vehicle.id for vehicle in find_vehicles(store, **question)]


def test_each_filter_narrows_the_list_which_is_latest_first(store):
    traffic = Traffic(store, timezone="Europe/Paris")
    through = traffic.drive(("west", 0, 5), ("mid", 20, 25), ("east", 600, 605))
    back = traffic.drive(("east", 100, 105), ("west", 150, 155), kind="bus", colour="grey")
    dark = traffic.see("mid", 200, 205, colour=None)

    assert ids(store) == [dark, back, through]
    assert ids(store, cameras="mid") == [dark, through]
    assert ids(store, classes=["Bus", "truck"]) == ids(store, colours="gray") == [back]
    assert ids(store, colours="unknown, red") == [dark, through]
    assert ids(store, min_cameras=2) == [back, through]
    assert ids(store, route="west,east") == [through]
    assert ids(store, route=["east", "west"]) == [back]
    assert ids(store, route="west,east", until="09:05") == []
    assert ids(store, since="09:02:35", until="09:03:20") == [back]  # `through` was between cameras
    assert ids(store, since="08:05", timezone="UTC") == [through]
    assert ids(store, since="09:05", cameras="west") == []
    assert ids(store, since="2026-03-02", until="2026-03-02") == [dark, back, through]


def test_a_broken_tracklet_is_not_a_return_visit(store):
    traffic = Traffic(store)
    broken = traffic.drive(("west", 0, 5), ("west", 8, 12), ("mid", 30, 35))
    overlapping = traffic.drive(("west", 100, 105), ("mid", 103, 112), ("west", 107, 110))
    returned = traffic.drive(("west", 200, 205), ("mid", 210, 215), ("west", 220, 225))

    assert {vehicle.id: vehicle.route for vehicle in find_vehicles(store)} == {
        broken: ("west", "mid"),
        overlapping: ("west", "mid"),
        returned: ("west", "mid", "west"),
    }
    assert ids(store, route="west,west") == ids(store, route="mid,west", limit=1) == [returned]


def test_pages_have_each_vehicle_once_even_when_they_arrived_together(store, monkeypatch):
    monkeypatch.setattr(vehicles, "_BATCH", 2)
    traffic = Traffic(store)
    stored = traffic.save([traffic.update("west", number // 3 + 0.123456, 9) for number in range(8)])
    paged, after = [], None
    while page := find_vehicles(store, limit=3, after=after):
        paged += [vehicle.id for vehicle in page]
        after = page[-1].first_seen, page[-1].id
    assert paged == ids(store) == stored[::-1]


def test_a_period_over_midnight_is_the_latest_night(store):
    traffic, hour = Traffic(store), 3600
    night = [traffic.see("west", start, start + 5) for start in (14 * hour, 15.5 * hour, 16.5 * hour, 18 * hour)]
    assert ids(store, since="23:00", until="01:00") == night[2:0:-1]
    assert ids(store, since="2026-03-02 23:00", until="1am") == night[2:0:-1]
    next_night = traffic.see("west", 39.5 * hour, 39.6 * hour)
    assert ids(store, since="23:00", until="01:00") == [next_night]


def test_a_name_that_the_site_does_not_have_is_an_error(store):
    Traffic(store, cameras={"gate, north": None, "west": None})
    assert find_vehicles(store, cameras="gate, north", classes="truck") == []
    for question, message in [
        ({"classes": "van"}, "the detector has no class 'van'. Choose from: bus, car, truck"),
        ({"cameras": "wets"}, "Did you mean 'west'"),
        ({"route": "west,moon"}, "no camera 'moon'"),
        ({"colours": "teal"}, "no colour 'teal'"),
        ({"timezone": "Europe/Londn"}, "Did you mean 'Europe/London'"),
        ({"since": "09:00", "until": "2026-03-02 08:00"}, "must end after it starts"),
        ({"limit": 0}, "limit"),
    ]:
        with pytest.raises(InputError, match=message):
            find_vehicles(store, **question)
    with pytest.raises(TypeError, match="Did you mean 'colours'"):
        find_vehicles(store, colour="red")


def test_a_trajectory_has_times_probabilities_and_speeds(store):
    traffic = Traffic(store)
    first, second = traffic.see("west", 0, 4), traffic.see("mid", 18, 26, quality=90)
    third = traffic.see("east", 50, 54, final=False, direction="up")
    traffic.match(first, second, 0.75)
    traffic.match(second, third, 0.99)

    journey = get_trajectory(store, third)  # an id that the match retired

    assert find_vehicles(store) == [Vehicle(first, "car", "red", at(0), at(54), ("west", "mid", "east"), True, second)]
    assert journey.id == first
    assert [(v.camera, v.entered_at, v.dwell_seconds, v.travel_seconds, v.probability) for v in journey.visits] == [
        ("west", at(0), 4, None, None),
        ("mid", at(18), 8, 14, 0.75),
        ("east", at(50), 4, 24, 0.99),
    ]
    assert journey.visits[1].evidence == EVIDENCE
    # 0.003 degrees are 208 m eastwards at this latitude and 334 m northwards; the stays' middles are at 2, 22 and 52 s.
    assert [visit.speed_kmh for visit in journey.visits] == [None, 37.4, 40.0]
    assert (journey.distance_metres, journey.speed_kmh) == (541.2, 39.0)
    for missing in (99, 0, -1, 10**30):
        with pytest.raises(InputError, match="no vehicle"):
            get_trajectory(store, missing)


def test_there_is_no_speed_without_locations_or_between_overlapping_views(store):
    traffic = Traffic(store, cameras={"a": (51.5, 0), "b": (51.501, 0), "c": None})
    journey = get_trajectory(store, traffic.drive(("a", 0, 5), ("b", 1, 6), ("c", 20, 25)))
    assert [visit.travel_seconds for visit in journey.visits] == [None, -4, 14]
    assert journey.speed_kmh is journey.distance_metres is None


def test_speed_is_measured_between_whole_passages_and_not_to_a_fragment_or_another_view(store):
    traffic = Traffic(store, cameras={"a": (51.5, 0), "beside": (51.5, 0), "b": (51.502, 0)})
    plain = traffic.drive(("a", 0, 6), ("b", 20, 26))
    in_pieces = traffic.drive(("a", 100, 104), ("a", 105.6, 106), ("b", 120, 120.4), ("b", 122, 126))
    two_views = traffic.drive(("a", 200, 206), ("beside", 203, 204), ("b", 220, 226))
    assert [get_trajectory(store, id).speed_kmh for id in (plain, in_pieces, two_views)] == [40.0] * 3
