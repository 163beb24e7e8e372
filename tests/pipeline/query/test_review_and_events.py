from datetime import UTC, datetime

import pytest

from pipeline.identity.corrections import ConflictError, correct_match
from pipeline.identity.rematch import match_again
from pipeline.job.retention import erase_before, erase_vehicles
from pipeline.query.events import last_event_id, read_events
from pipeline.query.overview import describe_site
from pipeline.query.review import doubtful_matches, list_corrections
from reid.errors import InputError
from tests.pipeline.traffic import Traffic, at


def test_the_queue_holds_doubtful_pairs_until_they_are_ruled_on(store):
    traffic, pairs = Traffic(store), {}
    for probability in (0.02, 0.3, 0.6, 0.99):
        later, earlier = traffic.see("mid", 20, 25), traffic.see("west", 0, 5)
        traffic.match(earlier, later, probability)
        pairs[probability] = earlier, later

    def queue():
        return [(d.probability, d.earlier.vehicle_id == d.later.vehicle_id) for d in doubtful_matches(store)]

    assert queue() == [(0.6, True), (0.3, False)]
    doubt = doubtful_matches(store, limit=1)[0]
    assert (doubt.earlier.camera, doubt.later.camera, doubt.travel_seconds, doubt.later.crops) == ("west", "mid", 15, 1)
    correct_match(store, *pairs[0.6], same=False)
    correct_match(store, *pairs[0.3], same=True)
    assert queue() == []
    correct_match(store, *pairs[0.6], same=None)
    assert queue() == [(0.6, True)]


def test_a_doubtful_geometric_match_is_queued_unless_surer_ones_hold_both_tracklets(store):
    traffic = Traffic(store)
    west, mid, east = (traffic.see(camera, start, 9) for start, camera in enumerate(("west", "mid", "east")))
    traffic.fuse(mid, {west: 0.6})
    assert [(d.earlier.camera, d.later.camera, d.travel_seconds) for d in doubtful_matches(store)] == [
        ("west", "mid", -8)
    ]
    traffic.fuse(east, {west: 0.99, mid: 0.99})
    assert doubtful_matches(store) == []


def test_a_ruling_is_refused_if_another_was_made_since_its_maker_looked(store):
    Traffic(store).drive(("west", 0, 5), ("mid", 20, 25))
    correct_match(store, 2, 1, same=True, expected=None)
    for same, expected in ((False, None), (True, None), (None, False)):
        with pytest.raises(ConflictError, match="already ruled on this: one vehicle"):
            correct_match(store, 1, 2, same, expected=expected)
    assert [ruling.as_command() for ruling in list_corrections(store, vehicle=2)] == ["same 1 2"]
    correct_match(store, 1, 2, None, expected=True)
    with pytest.raises(ConflictError, match="has withdrawn"):
        correct_match(store, 1, 2, None, expected=True)


def test_a_ruling_or_a_rematch_that_changes_only_the_queue_sends_an_event(store):
    traffic = Traffic(store)
    traffic.match(traffic.see("west", 0, 5), traffic.see("mid", 20, 25), 0.3)
    start = last_event_id(store)
    match_again(store)
    assert doubtful_matches(store) == []
    correct_match(store, 1, 2, same=False)
    assert [(event.kind, event.other_id) for event in read_events(store, start)] == [("rematch", None), ("ruling", 1)]


def test_events_resume_without_gap_or_repeat_or_else_say_so(store):
    traffic = Traffic(store)
    erase_vehicles(store, [traffic.drive(("west", 0, 5), ("mid", 20, 25))])
    events = []
    while more := read_events(store, events[-1].id if events else 0, limit=4):
        events += more
    assert [event.kind for event in events] == ["sighting", "sighting", "match", "merge", "erasure", "erasure"]
    assert last_event_id(store) == events[-1].id

    erase_before(store, datetime.now(UTC))
    traffic.see("west", 30, 35)
    assert read_events(store, events[-1].id) == read_events(store, 0) != []
    for lost in (events[0].id, 1000):
        with pytest.raises(InputError, match="pruned, or is from another database"):
            read_events(store, lost)


def test_the_overview_has_the_roads_that_were_driven(store):
    assert describe_site(store).footage_start is None
    Traffic(store, timezone="Asia/Tokyo").drive(("west", 0, 5), ("west", 6, 8), ("mid", 20, 25))
    site = describe_site(store)
    assert (site.links, site.timezone, site.footage_end) == ([("west", "mid")], "Asia/Tokyo", at(3600))
    assert [(camera.id, camera.latitude) for camera in site.cameras] == [
        ("east", 51.503),
        ("mid", 51.5),
        ("west", 51.5),
    ]
