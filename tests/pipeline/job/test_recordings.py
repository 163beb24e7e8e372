"""Recordings as they really come, through the whole job."""

import os
import shutil
import threading
from fractions import Fraction

import cv2
import numpy as np
import pytest
import sqlalchemy as sa

from pipeline.store import schema as s
from tests.footage import (
    EPOCH,
    START,
    assert_on_the_vehicles,
    assert_same_tracks,
    folder_server,
    picture,
    rows,
    tracks,
    write_site,
    write_video,
)

THREE = [0, 1, 2]


@pytest.fixture
def follow(run, tmp_path):
    """The tracks of one camera, in a database of its own unless one is named."""

    def follow(source, more=f"start: {START}", db=None):
        db = tmp_path / (db or f"{len(list(tmp_path.glob('*.db')))}.db")
        follow.db, follow.report = db, run(write_site(tmp_path, f"id: a, source: '{source}', {more}"), db=db)
        return tracks(db)

    return follow


def segments(folder, *firsts):
    for first in firsts:
        write_video(folder / f"20260302_0800{first:02}.mp4", 4, first, vehicles=range(5))
    return folder


def spans(db):
    clips = rows(db, s.clips.select().order_by("started_at"))
    return [(clip.started_at.timestamp() - EPOCH, round(clip.seconds, 3)) for clip in clips]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.h264", {}),
        ("a.ts", {}),
        ("a.mkv", {"bf": "2"}),
        ("a.avi", {"codec": "mpeg4", "b": "2M"}),
        ("h265.mp4", {"codec": "libx265"}),
        ("a.h265", {"codec": "libx265", "format": "hevc"}),
        ("mjpeg.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        ("ten-bit.mkv", {"pixels": "yuv422p10le"}),
    ],
)
def test_every_container_and_codec_gives_the_tracklets_of_the_mp4(follow, tmp_path, name, options):
    expected = follow(write_video(tmp_path / "plain.mp4", 8, vehicles=THREE))
    assert_on_the_vehicles(expected, THREE)
    assert_same_tracks(follow(write_video(tmp_path / name, 8, vehicles=THREE, **options)), expected, pixels=2)
    assert (follow.report.failures, spans(follow.db)) == ([], [(0, 8)])


def test_frames_in_a_folder_and_bare_mjpeg_give_the_tracklets_of_the_mp4(follow, tmp_path):
    expected = follow(write_video(tmp_path / "plain.mp4", 8, vehicles=THREE))
    (tmp_path / "frames").mkdir()
    for index in range(80):
        cv2.imwrite(tmp_path / "frames" / f"frame{index + 1}.png", picture(index / 10, vehicles=THREE)[..., ::-1])
    write_video(tmp_path / "a.mjpeg", 8, vehicles=THREE, codec="mjpeg", pixels="yuvj420p")
    for source in ("frames", "frames/*.png", "a.mjpeg"):
        assert_same_tracks(follow(source, f"start: {START}, fps: 10"), expected, pixels=2)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts", "a.m3u8"])
def test_a_recording_on_a_web_server_is_examined_once_and_the_run_ends(follow, tmp_path, name):
    write_video(tmp_path / "www" / name, 8, vehicles=THREE)
    with folder_server(tmp_path / "www") as server:
        assert_on_the_vehicles(follow(f"{server}/{name}", db="web.db"), THREE)
        assert (follow.report.failures, spans(follow.db)) == ([], [(0, 8)])
        assert len(follow(f"{server}/{name}", db="web.db")) == 3
        assert follow.report.video_seconds == 0


def test_an_address_that_holds_a_snapshot_or_no_recording_is_a_failure(follow, tmp_path):
    cv2.imwrite(tmp_path / "snapshot.jpg", picture(1))
    with folder_server(tmp_path) as server:
        for name, cause in (("snapshot.jpg", "single picture"), ("gone.mp4", "no stream at this path")):
            follow(f"{server}/{name}")
            assert cause in follow.report.failures[0]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotated_phone_clip_is_turned_upright_before_its_region_applies(follow, tmp_path, degrees):
    def on_its_side(time):
        return np.rot90(picture(time, vehicles=THREE), -degrees // 90)

    path = write_video(tmp_path / "a.mp4", 8, draw=on_its_side, rotation=degrees)
    assert_on_the_vehicles(follow(path, f"start: {START}, region: [[0, 0], [1, 0], [1, 0.5], [0, 0.5]]"), [0, 2])


def test_wide_pixels_give_crops_of_the_true_shape_and_boxes_in_the_videos_own_pixels(follow, tmp_path):
    found = follow(write_video(tmp_path / "a.mp4", 8, vehicles=THREE, size=(160, 192), aspect=Fraction(2)))
    assert_on_the_vehicles(found, THREE, (160, 192))
    for crop in rows(follow.db, s.crops):
        assert cv2.imdecode(np.frombuffer(crop.jpeg, np.uint8), 0).shape == pytest.approx((38, 48), abs=5)


def test_an_odd_width_in_grey_gives_the_same_boxes_and_no_colour(follow, tmp_path):
    size = 321, 193

    def infrared(time):
        return picture(time, size, THREE).max(axis=2, keepdims=True).repeat(3, axis=2)

    assert_on_the_vehicles(follow(write_video(tmp_path / "a.mkv", 8, draw=infrared, pixels="gray")), THREE, size)
    assert [row.colour for row in rows(follow.db, s.tracklets)] == [None] * 3


def test_a_change_of_size_and_pixel_format_in_mid_stream_breaks_no_track(follow, tmp_path):
    small = write_video(tmp_path / "1.h264", 3, vehicles=THREE)
    large = write_video(tmp_path / "2.h264", 5, 3, vehicles=THREE, size=(640, 384), pixels="yuv444p")
    (tmp_path / "a.h264").write_bytes(small.read_bytes() + large.read_bytes())
    [track] = follow("a.h264", f"start: {START}, region: [[0, 0.5], [1, 0.5], [1, 1], [0, 1]]")
    assert_on_the_vehicles([track[track[:, 0] < 2.9]], [1])
    assert_on_the_vehicles([track[track[:, 0] > 2.9]], [1], (640, 384))


def test_bad_files_are_named_and_all_that_decoded_is_kept(run, tmp_path):
    whole = write_video(tmp_path / "good.mp4", 12).read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) * 2 // 3])
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("<html>Not found</html>")
    names = ["cut", "empty", "good", "text"]
    site = write_site(tmp_path, *(f"id: {name}, source: {name}.mp4, start: {START}" for name in names))
    for _ in range(2):
        failures = run(site).failures
        assert [failure.split(": ")[:2] for failure in failures] == [
            [f"camera {name}", str(tmp_path / f"{name}.mp4")] for name in ("cut", "empty", "text")
        ]
        assert "cut short" in failures[0]
        found = tracks(tmp_path / "site.db")
        assert_on_the_vehicles(found[:3], THREE)
        assert_on_the_vehicles(found[-6:], range(6))
        assert len(found) in (9, 10)


def test_a_recorders_segments_are_one_camera_whose_tracks_cross_the_joins(follow, tmp_path):
    expected = follow(write_video(tmp_path / "whole.mp4", 12, vehicles=range(5)))
    assert_same_tracks(follow(segments(tmp_path / "recorder", 0, 4, 8), ""), expected, pixels=1)
    assert spans(follow.db) == [(0, 4), (4, 4), (8, 4)]


def test_segments_that_come_one_run_at_a_time_give_the_same_tracklets(follow, tmp_path):
    for first in (0, 4, 8):
        found = follow(segments(tmp_path / "recorder", first), "", "piecemeal.db")
    assert_same_tracks(found, follow("recorder", ""))


def test_a_missing_segment_is_a_gap_until_it_arrives_and_later_joins_still_hold(follow, tmp_path):
    follow(segments(tmp_path / "recorder", 4), "", "a.db")
    assert spans(follow.db) == [(4, 4)]
    follow(segments(tmp_path / "recorder", 0), "", "a.db")
    found = follow(segments(tmp_path / "recorder", 8), "", "a.db")
    assert spans(follow.db) == [(0, 4), (4, 4), (8, 4)]
    assert_on_the_vehicles(found, [0, 1, 1, 2, 3, 4])  # vehicle 1 was in view where the late segment ends


def test_a_hole_in_a_recording_is_an_outage_that_moves_with_the_clock(follow, tmp_path):
    write_video(tmp_path / "a.mkv", times=[*np.arange(30) / 10, *np.arange(200, 230) / 10], vehicles=[0, 10])
    assert_on_the_vehicles(follow("a.mkv", db="a.db"), [0, 10])
    for offset in (0, 100):
        follow("a.mkv", f"start: {START}, clock_offset: {offset}", "a.db")
        [outage] = rows(follow.db, s.outages)
        span = [time.timestamp() - EPOCH - offset for time in (outage.started_at, outage.ended_at)]
        assert (span, outage.kind) == (pytest.approx([2.8, 20], abs=1e-3), "gap")


def test_late_renamed_and_copied_files_give_the_tracklets_of_one_complete_run(run, tmp_path):
    for name, first in (("a", 0), ("b", 1)):
        write_video(tmp_path / name / "clip.mp4", 8, first, vehicles=THREE)
    a, b = (f"id: {name}, source: {name}, start: {START}" for name in "ab")
    run(write_site(tmp_path, a, b), db=tmp_path / "complete.db")

    run(write_site(tmp_path, a))
    (tmp_path / "a" / "clip.mp4").rename(tmp_path / "a" / "renamed.mp4")
    shutil.copy(tmp_path / "a" / "renamed.mp4", tmp_path / "a" / "a copy.mp4")
    report = run(write_site(tmp_path, a, b))
    assert (report.cameras["a"].video_seconds, report.cameras["b"].video_seconds) == pytest.approx((0, 8))
    assert_same_tracks(tracks(tmp_path / "site.db"), tracks(tmp_path / "complete.db"))
    keys = sa.select(s.tracklets.c.key).order_by("key")
    assert rows(tmp_path / "site.db", keys) == rows(tmp_path / "complete.db", keys)


def test_a_file_that_was_still_being_written_is_examined_only_where_it_has_grown(follow, tmp_path):
    for seconds in (4, 12):
        found = follow(write_video(tmp_path / "20260302_080000.ts", seconds, vehicles=range(5)), "", "a.db")
    assert follow.report.video_seconds == pytest.approx(8)
    assert_on_the_vehicles(found, range(5))


def test_keys_are_unique_across_cameras_and_runs_though_the_video_is_the_same(run, tmp_path):
    write_video(tmp_path / "day" / "20260302_080000.mp4", 8, vehicles=THREE)
    site = write_site(tmp_path, "id: a, source: day", "id: b, source: day")
    assert run(site).tracklets == 6
    shutil.copy(tmp_path / "day" / "20260302_080000.mp4", tmp_path / "day" / "20260303_080000.mp4")
    assert run(site).tracklets == 12


def test_a_corrected_clock_offset_moves_stored_times_without_decoding(follow, tmp_path):
    before = follow(write_video(tmp_path / "a.mp4", 8, vehicles=THREE), db="a.db")
    after = follow("a.mp4", f"start: {START}, clock_offset: -2.5", "a.db")
    assert follow.report.video_seconds == 0
    assert_same_tracks(after, [track - [2.5, 0, 0, 0, 0] for track in before])
    assert spans(follow.db) == [(-2.5, 8)]


def test_an_offset_that_moves_a_camera_hours_away_undoes_its_matches(run, tmp_path):
    write_video(tmp_path / "a.mp4", 8, vehicles=THREE)
    first = f"id: a, source: a.mp4, start: {START}"
    second, link = (
        f"id: b, source: a.mp4, start: {START}, clock_offset: 20",
        "links: [{from: a, to: b, seconds: [15, 19]}]",
    )
    assert run(write_site(tmp_path, first, second, top=link)).vehicles == 3
    assert run(write_site(tmp_path, f"{first}, clock_offset: -9000", second, top=link)).vehicles == 6


def test_changed_links_match_the_stored_tracklets_again(run, tmp_path):
    write_video(tmp_path / "a.mp4", 8, vehicles=THREE)
    cameras = f"id: a, source: a.mp4, start: {START}", f"id: b, source: a.mp4, start: {START}, clock_offset: 20"
    links = "links: [{{from: a, to: b, seconds: {}}}]".format
    assert run(write_site(tmp_path, *cameras, top=links([15, 19]))).vehicles == 3
    assert run(write_site(tmp_path, *cameras, top=links([500, 600]))).vehicles == 6


def test_awkward_names_work_in_a_file_saved_on_windows(run, tmp_path):
    folder = tmp_path / "O'Brien's [site] 100%"
    write_video(folder / "北门 clips" / "12:30 it's.mp4", 8, vehicles=THREE)
    lines = ["db: 数据 'a'?#.db", "cameras:", "  - id: 北门 O'Brien", r"    source: 北门 clips\12:30 it's.mp4"]
    (folder / "cams.yaml").write_bytes("\r\n".join([*lines, f"    start: {START}"]).encode("utf-8-sig"))
    run(folder / "cams.yaml")
    assert_on_the_vehicles(tracks(folder / "数据 'a'?#.db"), THREE)
    assert [row.id for row in rows(folder / "数据 'a'?#.db", s.cameras)] == ["北门 O'Brien"]


def test_a_file_name_that_is_not_utf8_is_read(follow, tmp_path):
    os.rename(write_video(tmp_path / "old" / "a.mp4", 8, vehicles=THREE), os.fsencode(tmp_path) + b"/old/caf\xe9.mp4")  # noqa: PTH104
    assert_on_the_vehicles(follow("old"), THREE)


def test_a_stop_closes_open_tracklets_and_the_same_call_then_finishes_the_job(run, tmp_path, db_url, monkeypatch):
    monkeypatch.setattr("pipeline.camera.worker.CURSOR_SECONDS", 0)
    monkeypatch.setattr("pipeline.camera.threads.QUEUED_UPDATES", 2)  # so that the camera cannot run ahead
    site = write_site(tmp_path, f"id: a, source: '{write_video(tmp_path / 'a.mp4', 30)}', start: {START}")
    stop = threading.Event()
    report = run(site, stop, lambda report: report.cameras["a"].tracklets >= 5 and stop.set(), db=db_url)
    assert report.stopped
    assert 5 < len(tracks(db_url)) < 15
    assert all(row.final for row in rows(db_url, s.tracklets))
    assert run(site, db=db_url).video_seconds < 21
    run(site)
    assert_same_tracks(tracks(db_url), tracks(tmp_path / "site.db"))


def test_parts_of_one_export_keep_their_places_as_they_arrive_and_are_deleted(follow, tmp_path):
    folder = tmp_path / "export_2026-03-02_08-00-00"
    for part in (1, 0):
        write_video(folder / f"part{part}.mp4", 4, 4 * part, vehicles=range(5))
        follow(folder, "", "a.db")
    (folder / "part0.mp4").unlink()
    write_video(folder / "part2.mp4", 4, 8, vehicles=range(5))
    follow(folder, "", "a.db")
    assert spans(follow.db) == [(0, 4), (4, 4), (8, 4)]


def test_a_start_stays_with_its_clip_in_a_rotating_folder_until_it_is_changed(follow, tmp_path):
    def after(deleted, *added, start="2026-03-02T09:00:00Z"):
        for first in deleted:
            (tmp_path / "recorder" / f"20260302_0800{first:02}.mp4").unlink()
        follow(segments(tmp_path / "recorder", *added), f"start: {start}", "a.db")
        return [start - 3600 for start, _ in spans(follow.db)]

    assert after([], 4) == [0]
    assert after([], 0) == [-4, 0]
    assert after([0, 4], 8) == [-4, 0, 4]
    assert after([], 12) == [-4, 0, 4, 8]
    assert after([], start="2026-03-02T09:01:00Z") == [-4, 0, 60, 64]
    assert after([8], start="2026-03-02T09:01:00Z") == [-4, 0, 60, 64]


def test_a_caption_that_is_taken_for_a_vehicle_in_two_cameras_makes_no_journey(run, tmp_path):
    def captioned(time):
        image = picture(time, vehicles=[0])
        image[168:188, 8:108] = 230
        return cv2.putText(image, "CAM 08:00", (12, 184), cv2.FONT_HERSHEY_PLAIN, 1, (0, 0, 0))

    write_video(tmp_path / "a.mp4", 8, draw=captioned)
    cameras = f"id: a, source: a.mp4, start: {START}", f"id: b, source: a.mp4, start: {START}, clock_offset: 20"
    report = run(write_site(tmp_path, *cameras, top="links: [{from: a, to: b, seconds: [10, 19]}]"))
    seen = rows(tmp_path / "site.db", s.tracklets)
    captions = [row for row in seen if (row.left_at - row.entered_at).total_seconds() > 7]
    assert len({row.vehicle_id for row in captions}) == len(captions) == 2
    assert report.vehicles_in_several_cameras == 1  # the real one
