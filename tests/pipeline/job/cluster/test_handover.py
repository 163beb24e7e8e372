"""What is stored for a live camera whose worker dies."""

import math
import time

from pipeline.camera.workload import Workload
from pipeline.config import Camera
from pipeline.job.cluster.handover import Handover
from pipeline.values.updates import Clip, Coverage, Outage, Update

CLIP = Clip("live", "camera", time.time() - 100, "clock")


def outages_after(*updates):
    handover = Handover(Workload(Camera(id="a", source="rtsp://camera.example/1"), None))
    for update in updates:
        handover.note(update)
    return [update.outage for update in handover.lost("node") if update.outage]


def test_the_outage_begins_where_the_first_lost_vehicle_entered():
    (outage,) = outages_after(Update("a", CLIP.start + 60, coverage=Coverage(CLIP, 60, 600, unreported=4)))
    assert (round(outage.start - CLIP.start, 3), outage.cause) == (56, "its worker on node died")


def test_a_death_before_the_first_frame_is_examined_has_a_time():
    (outage,) = outages_after(Update("a", -math.inf, coverage=Coverage(CLIP, 0, 1)))
    assert outage.start == CLIP.start


def test_a_death_during_another_outage_is_recorded_after_it():
    first, second = outages_after(Update("a", CLIP.start, outage=Outage(CLIP.start, None, "overloaded", "too slow")))
    assert (first.kind, second.cause) == ("overloaded", "its worker on node died")
    assert CLIP.start == first.start < first.end == second.start <= second.end
