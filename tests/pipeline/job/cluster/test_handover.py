"""What is stored for a camera whose worker dies."""

import math
import threading
import time

from pipeline.camera.worker import follow_camera
from pipeline.camera.workload import Stretch, Workload
from pipeline.config import Camera
from pipeline.job.cluster.handover import Handover
from pipeline.values.updates import Clip, Coverage, Outage, Update
from pipeline.video.clips import list_clips
from tests.footage import START, box_detector, write_video
from tests.running import shared_embedder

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


def test_a_recording_is_not_done_before_the_vehicle_in_view_at_its_end_has_been_sent(tmp_path):
    camera = Camera(id="a", source=str(write_video(tmp_path / "a.mp4", 1.5)), start=START)
    handover, sent = Handover(Workload(camera, tuple(map(Stretch, list_clips(camera, None))))), []
    embedder = shared_embedder("mcf-light", "auto", None)
    for update in follow_camera(handover.workload, box_detector(), embedder, threading.Event()):
        sent += handover.note(update).tracklets
        assert handover.workload.stretches or len(sent) == 1
    assert not handover.workload.stretches
