"""Frames, their numbers and their times, from files of many kinds."""

import re
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from pipeline.config import Camera
from pipeline.video.clips import list_clips
from pipeline.video.decoding import Tally
from pipeline.video.frame import Converter
from pipeline.video.recording import read_clip
from tests.footage import damage, picture, write_video


def read(path, skip=0.0, **settings):
    camera, tally = Camera(id="a", source=str(path), **settings), Tally()
    [clip] = list_clips(camera, None)
    return list(read_clip(clip, camera, tally, skip)), tally, clip


def assert_shows(frames, times):
    for frame, time in zip(frames, times, strict=True):
        assert np.abs(Converter().rgb(frame).astype(int) - picture(time)).mean() < 2.5
        assert (np.abs(Converter().rgb(frame).astype(int) - picture(time)).max(axis=2) > 150).sum() < 50


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264"])
def test_b_frames_come_in_order_under_their_own_numbers(tmp_path, name):
    frames, tally, clip = read(write_video(tmp_path / name, 4, bf="3"))
    assert [frame.number for frame in frames] == list(range(1, 41, 2))
    assert [frame.seconds for frame in frames] == pytest.approx(np.arange(20) / 5, abs=1e-3)
    assert (tally.frames, tally.seconds, clip.seconds) == pytest.approx((40, 4, 4), abs=0.01)
    assert_shows(frames, np.arange(20) / 5)


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"bf": "3"}), ("a.ts", {}), ("a.h264", {}), ("a.avi", {})])
@pytest.mark.parametrize("skip", [0.2, 1.0, 2.6])
def test_resuming_gives_the_same_frames_as_reading_through(tmp_path, name, options, skip):
    path = write_video(tmp_path / name, 4, **options)
    whole, resumed = [frame for frame in read(path)[0] if frame.seconds > skip - 0.01], read(path, skip)[0]
    assert [(frame.number, frame.seconds) for frame in resumed] == [(frame.number, frame.seconds) for frame in whole]
    for a, b in zip(whole, resumed, strict=True):
        np.testing.assert_array_equal(Converter().rgb(a), Converter().rgb(b))


def test_times_come_from_timestamps_whatever_rate_is_declared(tmp_path):
    times = [*np.arange(0, 2, 0.04), *np.arange(2, 5, 0.5), *np.arange(5, 6, 0.1)]
    frames, _, _ = read(write_video(tmp_path / "a.mkv", times=times, rate=60))
    expected = [*np.arange(0, 2, 0.2), *np.arange(2, 5, 0.5), *np.arange(5, 6, 0.2)]
    assert [frame.seconds for frame in frames] == pytest.approx(expected, abs=1e-3)
    assert_shows(frames, [times[frame.number - 1] for frame in frames])


def test_the_fps_setting_replaces_wrong_timestamps(tmp_path):
    path = write_video(tmp_path / "a.mp4", times=np.arange(40) / 25, rate=25, draw=lambda time: picture(time * 2.5))
    frames, _, clip = read(path, fps=10)
    assert clip.seconds == 4
    assert_shows(frames, [frame.seconds for frame in frames])


def test_timestamps_that_step_back_carry_on_from_where_they_were(tmp_path):
    first = write_video(tmp_path / "1.ts", times=np.arange(30) / 10 + 500, draw=lambda time: picture(time - 500))
    second = write_video(tmp_path / "2.ts", 3, first=3)
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    frames, tally, _ = read(tmp_path / "both.ts")
    assert [frame.seconds for frame in frames] == pytest.approx(np.arange(30) / 5, abs=1e-3)
    assert tally.seconds == pytest.approx(6)


def restamped(path, suffix, packets, seconds, both):
    """A copy in which these packets' times of showing, and if `both` of decoding too, are so many seconds off."""
    out = path.with_name(f"restamped{suffix}")
    with av.open(path) as source, av.open(out, "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for index, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.pts, packet.dts = (round(stamp + 100 / packet.time_base) for stamp in (packet.pts, packet.dts))
            packet.pts += round(seconds / packet.time_base) * (index in packets and not both)
            packet.stream = stream
            copy.mux(packet)
    if both:  # which no muxer would write
        data = bytearray(out.read_bytes())
        for index in packets:
            head = list(re.finditer(b"\0\0\1\xe0", data))[index].start()
            for field in (head + 9, head + 14)[: 1 + (data[head + 7] >> 6 & 1)]:
                stamp = int.from_bytes(data[field + 1 : field + 3]) + 2 * round(seconds * 90_000 / 2**15)
                data[field + 1 : field + 3] = stamp.to_bytes(2)
        out.write_bytes(data)
    return out


@pytest.mark.parametrize("b_frames", ["0", "3"])
@pytest.mark.parametrize(
    ("suffix", "packets", "seconds", "both"),
    [
        (".ts", [22], 60, False),
        (".ts", [22], 30, True),
        (".ts", [22], -60, True),
        (".ts", [20], 3, False),
        (".ts", range(20, 30), 60, True),
        (".ts", [52], 30, False),
        (".ts", [59], 30, True),
        (".mkv", [23], 3600, False),
        (".mp4", [23], 60, False),
    ],
)
def test_stray_timestamps_change_neither_the_frames_nor_the_length(tmp_path, b_frames, suffix, packets, seconds, both):
    path = restamped(write_video(tmp_path / "a.mp4", 6, bf=b_frames), suffix, packets, seconds, both)
    frames, tally, clip = read(path)
    assert [frame.seconds for frame in frames] == pytest.approx(np.arange(30) / 5, abs=1e-3)
    assert (tally.seconds, clip.seconds) == pytest.approx((6, 6), abs=0.11)
    if len(packets) == 1 or b_frames == "0":
        assert_shows(frames, np.arange(30) / 5)


def test_a_first_frame_that_is_stamped_ahead_shifts_nothing(tmp_path):
    frames, _, clip = read(restamped(write_video(tmp_path / "a.mp4", 6), ".ts", [0], 60, False))
    assert ([frame.seconds for frame in frames], clip.seconds) == (pytest.approx(np.arange(30) / 5), pytest.approx(6))


def test_a_real_hole_among_b_frames_is_kept(tmp_path):
    times = [*np.arange(33) / 10, *np.arange(600, 630) / 10]
    frames, _, _ = read(write_video(tmp_path / "a.mkv", times=times, bf="3", sc_threshold="0"))
    assert [frame.seconds for frame in frames] == pytest.approx([*np.arange(17) / 5, *np.arange(300, 315) / 5])


def test_streams_that_appear_in_mid_file_are_passed_over(tmp_path):
    first, later = write_video(tmp_path / "1.ts", 12), write_video(tmp_path / "2.ts", times=np.arange(120, 130) / 10)
    with av.open(later) as source, av.open(tmp_path / "3.ts", "w") as out:
        video = out.add_stream_from_template(source.streams.video[0])
        for _ in range(20):
            out.add_stream("mp2", 44100)
        for packet in source.demux():
            packet.stream = video
            out.mux([packet] if packet.size else [])
    last = write_video(tmp_path / "4.ts", times=np.arange(130, 140) / 10)
    padding = (b"\x47\x1f\xff\x10" + bytes(184)) * 2000  # so that a look at either end of the file finds no sound
    (tmp_path / "a.ts").write_bytes(padding.join(part.read_bytes() for part in (first, tmp_path / "3.ts", last)))
    with av.open(tmp_path / "a.ts") as container:
        assert len(container.streams) == 1
    assert read(tmp_path / "a.ts")[1].frames == 140


@pytest.mark.parametrize(
    ("size", "tag", "matrix"),
    [((1280, 720), 2, "ITU709"), ((1280, 720), 6, "ITU601"), ((720, 576), 2, "ITU601"), ((720, 576), 8, "ITU601")],
)
def test_a_colour_matrix_that_is_untagged_or_unknown_is_that_which_players_take(tmp_path, size, tag, matrix):
    green = av.VideoFrame.from_ndarray(np.full((*size[::-1], 3), (40, 200, 60), np.uint8), format="rgb24")
    with av.open(tmp_path / "a.mp4", "w") as out:
        stream = out.add_stream("libx264", 10, width=size[0], height=size[1])
        stream.codec_context.colorspace = tag
        out.mux([*stream.encode(green.reformat(format="yuv420p", dst_colorspace=matrix)), *stream.encode()])
    [frame] = read(tmp_path / "a.mp4")[0]
    assert frame.picture.width == size[0]
    for scaled in (None, (64, 36)):
        np.testing.assert_allclose(Converter().rgb(frame, scaled)[10, 10], (40, 200, 60), atol=4)


@pytest.mark.parametrize(
    ("size", "aspect", "rotation", "shown"),
    [
        ((160, 192), Fraction(2), 0, (320, 192)),
        ((320, 96), Fraction(1, 2), 90, (192, 320)),
        ((704, 288), None, 0, (704, 576)),
        ((704, 288), Fraction(1), 0, (704, 288)),
        ((320, 192), Fraction(200), 0, (320, 192)),
    ],
)
def test_frames_have_square_pixels(tmp_path, size, aspect, rotation, shown):
    [frame] = read(write_video(tmp_path / "a.mp4", 0.1, size=size, aspect=aspect, rotation=rotation))[0]
    assert frame.size == Converter().rgb(frame).shape[1::-1] == shown


def test_damaged_packets_are_counted_and_mark_frames_until_the_next_keyframe(tmp_path):
    frames, tally, _ = read(damage(write_video(tmp_path / "a.mp4", 6, g="20", sc_threshold="0"), 25))
    assert (tally.damaged, tally.frames) == (1, 60)
    assert [frame.number for frame in frames if frame.damaged] == list(range(27, 41, 2))
    assert_shows(frames[-10:], np.arange(20, 30) / 5)


def test_a_picture_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a.mjpeg").write_bytes(cv2.imencode(".jpg", np.zeros((8200, 8200), np.uint8))[1].tobytes())
    [clip] = list_clips(Camera(id="a", source=str(tmp_path / "a.mjpeg")), None)
    assert "limit of 67 megapixels" in clip.problem
