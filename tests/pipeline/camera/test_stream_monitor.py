"""What counts as observed on a live camera."""

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.camera.stream_monitor import StreamMonitor
from pipeline.config import Camera
from pipeline.video.decoding import Tally, decode_file
from pipeline.video.frame import Frame
from pipeline.video.live import Arrival
from pipeline.video.opening import open_file
from tests.footage import picture, write_video


class Watch:
    def __init__(self, **settings):
        self.monitor = StreamMonitor(Camera(id="a", source="rtsp://camera.example/1", **settings), 0)
        self.clips, self.spans, self.examined, self.number = {}, {}, [], 0

    def frames(self, first, last, step=0.25, late=0.0, still=False, **details):
        for time in np.arange(first, last + step / 2, step):
            self.number += 1
            grey = np.full((16, 16), 0 if still else 10 + self.number % 2 * 10, np.uint8)
            self.arrive(Frame(av.VideoFrame.from_ndarray(grey, format="gray"), self.number, time), late, **details)
        return self

    def arrive(self, frame, late=0.0, **details):
        self.note(self.monitor.arrive(Arrival(frame, **details), frame.seconds + late))

    def disconnect(self, cause):
        self.note(self.monitor.disconnect(cause))
        return self

    def note(self, readings):
        for reading in readings:
            if reading.coverage:
                self.clips[reading.coverage.clip.key] = reading.coverage
            if reading.outage:
                self.spans[reading.outage.start] = reading.outage
            if reading.frame:
                self.examined.append(reading.coverage.clip.start + reading.frame.seconds)

    @property
    def observed(self):
        return [(each.clip.start, each.clip.start + each.seconds) for each in self.clips.values()]

    @property
    def outages(self):
        return [(outage.start, outage.end, outage.kind) for outage in self.spans.values()]

    @property
    def dropped(self):
        return sum(coverage.dropped for coverage in self.clips.values())


def test_any_number_of_failed_connections_is_one_outage_and_no_clip():
    watch = Watch()
    for cause in ["refused"] * 50 + ["wrong password"]:
        watch.disconnect(cause)
    assert (watch.observed, watch.outages) == ([], [(0, None, "down")])
    assert watch.spans[0].cause == "wrong password"
    assert (watch.frames(100, 110).observed, watch.outages) == ([(100.25, 110)], [(0, 100.25, "down")])


def test_an_outage_runs_from_the_last_frame_to_the_next_on_the_cameras_timeline():
    watch = Watch(clock_offset=1000).frames(0, 10).disconnect("stalled").frames(30, 40)
    assert watch.observed == [(1000.25, 1010), (1030.25, 1040)]
    assert watch.outages == [(1010, 1030.25, "down")]


def test_a_pause_on_an_open_connection_is_an_outage():
    watch = Watch().frames(0, 10).frames(14, 20)
    assert (watch.observed, watch.outages) == ([(0.25, 10), (14.25, 20)], [(10, 14.25, "down")])


def test_old_frames_are_dropped_and_counted_and_a_short_spell_leaves_no_gap():
    watch = Watch().frames(0, 10).frames(10.25, 11, late=2.5).frames(11.25, 20)
    assert (watch.observed, watch.outages, watch.dropped) == ([(0.25, 20)], [], 4)
    assert not [time for time in watch.examined if 10 < time <= 11]


def test_a_long_overload_leaves_a_gap():
    watch = Watch().frames(0, 10).frames(10.25, 20, late=5).frames(20.25, 30)
    assert (watch.observed, watch.outages) == ([(0.25, 10), (20.25, 30)], [(10, 20.25, "overloaded")])
    assert watch.dropped == 40


def test_frames_thrown_away_undecoded_are_an_overload_too():
    watch = Watch().frames(0, 10).frames(20, 20, skipped=39).frames(20.25, 30)
    assert (watch.outages, watch.dropped) == ([(10, 20, "overloaded")], 39)


def test_frames_of_a_bursty_stream_are_not_old_when_they_come():
    assert Watch().frames(0, 10, late=7, delay=6).dropped == 0


def test_a_frozen_picture_is_not_observed_from_when_it_froze():
    watch = Watch().frames(0, 10).frames(10.25, 200, still=True).frames(200.25, 210)
    assert (watch.observed, watch.outages) == ([(0.25, 10.25), (200.25, 210)], [(10.25, 200.25, "frozen")])


def test_a_freeze_reaches_back_across_an_overload_and_a_reconnection():
    watch = Watch().frames(0, 10).frames(10.25, 30, still=True).frames(30.25, 40, still=True, late=5)
    watch.frames(40.25, 50, still=True).disconnect("lost").frames(60, 100, still=True).frames(100.25, 110)
    assert [span for span in watch.observed if span[0] < span[1]] == [(0.25, 10.25), (100.25, 110)]
    assert [span for *span, kind in sorted(watch.outages) if kind == "frozen"] == [
        [10.25, 30],
        [40.25, 50],
        [60.25, 100.25],
    ]


def test_a_minute_of_stillness_is_an_empty_road():
    watch = Watch().frames(0, 10).frames(10.25, 72, still=True).frames(72.25, 80)
    assert (watch.observed, watch.outages) == ([(0.25, 80)], [])


def clock(image, time, down=12):
    return cv2.putText(image, f"08:{time // 60:02}:{time % 60:02}", (70, down), 0, 0.4, (255, 255, 255))


def small_car(image, time, down):
    return cv2.rectangle(image, (time * 8 % 160, down), (time * 8 % 160 + 8, down + 6), (255, 255, 255), -1)


@pytest.mark.parametrize(
    ("noise", "overlay", "kinds"),
    [
        (0, lambda image, _: image, ["frozen"]),
        (0, clock, ["frozen"]),
        (0, lambda image, time: clock(image, time, down=92), ["frozen"]),
        (3, clock, []),
        (0, lambda image, time: small_car(image, time, down=4), []),
        (0, lambda image, time: small_car(image, time % 2, down=46), []),
    ],
)
def test_through_a_real_encoder_a_stuck_picture_is_frozen_and_a_quiet_scene_is_not(tmp_path, noise, overlay, kinds):
    rng, watch = np.random.default_rng(0), Watch()
    still = picture(1, (160, 96)) * 0.8 + np.linspace(0, 40, 160)[:, None]

    def draw(time):
        return overlay((still + rng.normal(0, noise, (96, 160, 1))).clip(0, 255).astype(np.uint8), time)

    with open_file(write_video(tmp_path / "a.mp4", times=range(100), rate=1, draw=draw)) as container:
        for frame in decode_file(container, 5, Tally()):
            watch.arrive(frame)
    assert [kind for *_, kind in watch.outages] == kinds
    assert sum(end - start for start, end in watch.observed) == (0 if kinds else 98)


@pytest.mark.parametrize("down", [2, 46, 88])
@pytest.mark.parametrize("has_clock", [False, True])
def test_a_vehicle_is_examined_wherever_it_comes_into_a_scene_that_had_seemed_frozen(down, has_clock):
    watch = Watch()
    for number, time in enumerate(np.arange(0, 104, 0.25)):
        image = np.full((96, 160), 60, np.uint8)
        if time >= 100:
            image[down : down + 8, round(8 * (time - 100)) :][:, :14] = 200
        image = clock(image, int(time)) if has_clock else image
        watch.arrive(Frame(av.VideoFrame.from_ndarray(image, format="gray"), number, time))
    assert [(kind, 100 <= end < 101) for _, end, kind in watch.outages] == [("frozen", True)]
    assert watch.examined[-1] == 103.75


@given(st.lists(st.tuples(st.sampled_from(["fine", "late", "still", "pause", "lost"]), st.sampled_from([1, 5, 90]))))
def test_clips_and_outages_never_overlap_and_leave_nothing_out(spells):
    watch, now = Watch().frames(0, 1, 1), 1
    for kind, seconds in [*spells, ("fine", 5)]:
        if kind == "lost":
            watch.disconnect("lost")
        elif kind != "pause":
            watch.frames(now + 1, now + seconds, 1, late=5 * (kind == "late"), still=kind == "still")
        now += seconds
    spans = sorted(watch.observed + [outage[:2] for outage in watch.outages])
    assert [end for _, end in spans] == [start for start, _ in spans[1:]] + [now]
