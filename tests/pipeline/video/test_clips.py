"""Placing recordings in time."""

import os
import shutil
from datetime import datetime
from zoneinfo import ZoneInfo

import cv2
import numpy as np
import pytest

from pipeline.config import Camera
from pipeline.video import likeness, probe_cache
from pipeline.video.clips import list_clips
from pipeline.video.recording import read_clip
from reid.errors import InputError
from tests.footage import EPOCH, START, write_video

LONDON = ZoneInfo("Europe/London")


def at(text):
    return datetime.fromisoformat(text).timestamp()


def placed(folder, *names, zone=LONDON, **settings):
    for index, name in enumerate(names):
        write_video(folder / name, 2, first=index / 2)
    return list_clips(Camera(id="a", source=str(folder), **settings), zone)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("2026-07-01_09-00-05.mp4", "2026-07-01T08:00:05Z"),
        ("ch01_20260701090005.mp4", "2026-07-01T08:00:05Z"),
        ("20260701T090005Z.mp4", "2026-07-01T09:00:05Z"),
        ("2026-07-01T09-00-05+0200.mp4", "2026-07-01T07:00:05Z"),
        ("2026-07-01T09-00-05-0500.mp4", "2026-07-01T14:00:05Z"),
        ("2026-07-01_09-00-05-0100.mp4", "2026-07-01T08:00:05Z"),
        ("VID_20260701_090005250.mp4", "2026-07-01T08:00:05.250Z"),
        ("2026/07/01/09/00.05.mp4", "2026-07-01T08:00:05Z"),
        ("Recording 2026-07-01 at 09.00.05.mp4", "2026-07-01T08:00:05Z"),
        ("2026-03-02 at 10.15.30 PM.mp4", "2026-03-02T22:15:30Z"),
        ("2026-03-02 at 9.15.30\u202fpm.mp4", "2026-03-02T21:15:30Z"),
        ("2026-03-02 at 12.15.30 AM.mp4", "2026-03-02T00:15:30Z"),
        ("2026-03-02 at 12.15.30 PM.mp4", "2026-03-02T12:15:30Z"),
        ("2026-03-02_12-15-30_Amsterdam.mp4", "2026-03-02T12:15:30Z"),
        ("2026-07-01/08/gate/30.05.mp4", "2026-07-01T08:30:05Z"),  # Frigate, which is in UTC
        ("2026-07-01/08/12/30.05.mp4", "2026-07-01T08:30:05Z"),
        ("2026-07/01/09/gate/30.05.mp4", "2026-07-01T08:30:05Z"),  # Frigate before 0.12
        ("2026-07-01/001/dav/09/09.30.05-09.45.00[R][0@0][0].mp4", "2026-07-01T08:30:05Z"),  # Dahua
        ("2026-07-01/09/09.30.05-09.45.00[M][0@0][0].mp4", "2026-07-01T08:30:05Z"),
        ("NVR_ch1_main_20260701093005_20260701094500.mp4", "2026-07-01T08:30:05Z"),
        ("2026Y07M01D09H/30M05S.mp4", "2026-07-01T08:30:05Z"),
        ("2026/07/01/09/30/05.mp4", "2026-07-01T08:30:05Z"),
        ("backup-2026-09-09/20260701/gate/093005.mp4", "2026-07-01T08:30:05Z"),
        ("2026-07-01_cam1_09-30-05.mp4", "2026-07-01T08:30:05Z"),
        ("1772438400.mp4", "2026-03-02T08:00:00Z"),
        ("gate_1772438400250.mp4", "2026-03-02T08:00:00.250Z"),
        ("gate-1772438400.5-x7f3k2.mp4", "2026-03-02T08:00:00.500Z"),
        ("2026-07-01_09-30.mp4", "2026-07-01T08:30:00Z"),
        ("gate_20260701_0930.mp4", "2026-07-01T08:30:00Z"),
        ("202607010930.mp4", "2026-07-01T08:30:00Z"),
        ("2026-07-01T0930Z.mp4", "2026-07-01T09:30:00Z"),
        ("2026-07-01 9.30 pm.mp4", "2026-07-01T20:30:00Z"),
        ("20260701/09/30.mp4", "2026-07-01T08:30:00Z"),
        ("2026-07-01/gate/09-30.mp4", "2026-07-01T08:30:00Z"),
        ("2026-07-01_09-30/01.mp4", "2026-07-01T08:30:00Z"),
    ],
)
def test_a_time_in_the_name_is_read_in_the_sites_zone(tmp_path, name, expected):
    [clip] = placed(tmp_path, name)
    assert (clip.start, clip.origin) == (at(expected), "name")


def test_the_start_setting_wins_over_name_and_metadata_and_the_offset_is_added(tmp_path):
    write_video(tmp_path / "20200101_000000.mp4", 1, tags={"creation_time": "2021-01-01T00:00:00Z"})
    [clip] = placed(tmp_path, start=START, clock_offset=-2.5)
    assert (clip.start, clip.origin) == (EPOCH - 2.5, "settings")


def test_metadata_is_used_unless_it_is_from_a_recorder_without_a_clock(tmp_path):
    write_video(tmp_path / "good" / "a.mp4", 1, tags={"creation_time": START})
    os.utime(write_video(tmp_path / "bad" / "a.mkv", 1, tags={"creation_time": "1970-01-01T00:00:10Z"}), (0, EPOCH))
    assert [(clip.start, clip.origin) for clip in placed(tmp_path / "good")] == [(EPOCH, "metadata")]
    assert [(clip.start, clip.origin) for clip in placed(tmp_path / "bad")] == [(EPOCH - 1, "modification time")]


def test_clips_without_times_follow_one_another_in_natural_order(tmp_path):
    clips = placed(tmp_path, "part10.mp4", "part2.mp4", "part1.mp4", start=START)
    assert [(clip.files[0].stem, clip.start - EPOCH) for clip in clips] == [("part1", 0), ("part2", 2), ("part10", 4)]


def test_a_copy_is_listed_once(tmp_path):
    shutil.copy(write_video(tmp_path / "20260302_080000.mp4", 2), tmp_path / "20260302_080000 (copy).mp4")
    shutil.copy(tmp_path / "20260302_080000.mp4", tmp_path / "backup.mp4")
    assert [clip.start for clip in placed(tmp_path)] == [EPOCH]


def test_the_repeated_hour_is_resolved_by_the_order_of_numbered_files(tmp_path):
    times = ["005000", "012000", "015000", "011000", "014000", "021000"]
    clips = placed(tmp_path, *(f"{number}_20261025_{time}.mp4" for number, time in enumerate(times, 8)))
    assert [(clip.start - at("2026-10-25T00:00Z")) / 60 for clip in clips] == [-10, 20, 50, 70, 100, 130]
    assert [clip.files[0].stem[-6:] for clip in clips] == times


def test_the_repeated_hour_is_resolved_by_when_the_files_were_written(tmp_path):
    for index, (name, written) in enumerate([("20261025_011000", "01:10:02"), ("20261025_015000", "00:50:02")]):
        os.utime(write_video(tmp_path / f"{name}.mp4", 2, first=index), (0, at(f"2026-10-25T{written}Z")))
    assert [clip.start for clip in placed(tmp_path)] == [at("2026-10-25T00:50Z"), at("2026-10-25T01:10Z")]


@pytest.mark.parametrize(
    ("name", "message"), [("20261025_013000.mp4", "happened twice"), ("20260329_013000.mp4", "never happened")]
)
def test_a_time_that_cannot_be_resolved_is_refused_by_name(tmp_path, name, message):
    with pytest.raises(InputError, match=f"{name} is named for a time that {message} in Europe/London"):
        placed(tmp_path, "20260101_000000.mp4", name)


def test_hidden_files_and_other_kinds_are_passed_over(tmp_path):
    (tmp_path / "._a.mp4").write_bytes(b"resource fork")
    (tmp_path / "notes.txt").write_text("notes")
    assert [clip.files[0].name for clip in placed(tmp_path, "a.MP4", "b.mkv")] == ["a.MP4", "b.mkv"]


@pytest.mark.parametrize(
    "name", ["export_2026-03-02_08-00-00/part{}.mp4", "20260302080000_part{}.mp4", "20260302_080000_00{}.mp4"]
)
def test_parts_named_for_one_moment_follow_one_another(tmp_path, name):
    assert [clip.start - EPOCH for clip in placed(tmp_path, *map(name.format, (1, 2, 3)))] == pytest.approx(
        [0, 2, 4], abs=0.01
    )


def test_cut_short_and_re_encoded_versions_start_together_but_a_part_that_only_opens_alike_follows(tmp_path):
    folder = tmp_path / "20260302_080000"
    whole = write_video(folder / "1.mp4", 6, vehicles=[1]).read_bytes()
    (folder / "1_cut.mp4").write_bytes(whole[: len(whole) * 2 // 3])
    write_video(folder / "1_small.avi", 6, vehicles=[1], codec="mpeg4")
    write_video(folder / "2.mp4", 6, vehicles=[2])
    assert [clip.start - EPOCH for clip in placed(folder)] == [0, 0, 0, 6]


def test_many_parts_of_an_empty_road_follow_one_another_and_each_is_compared_with_only_a_few(tmp_path, monkeypatch):
    folder, read = tmp_path / "20260302_080000", []
    for part in range(30):
        write_video(folder / f"part{part}.mp4", 1, vehicles=[], size=(64, 48), tags={"title": str(part)})
    write_video(folder / "small copy of part3.avi", 1, vehicles=[], size=(64, 48), codec="mpeg4")
    monkeypatch.setattr(likeness, "read_clip", lambda clip, *more: read.append(clip) or read_clip(clip, *more))
    assert [clip.start - EPOCH for clip in placed(folder)] == sorted([*range(30), 3])
    assert len(read) < 10 * 31


def test_clips_without_a_tag_leave_the_tags_of_the_others_in_force(tmp_path):
    for index, created in enumerate([None, START, None, "2026-03-02T09:00:00Z"]):
        write_video(tmp_path / f"{index}.mp4", 2, index / 2, tags={"creation_time": created} if created else {})
    assert [clip.start - EPOCH for clip in placed(tmp_path)] == [-2, 0, 2, 3600]


@pytest.mark.parametrize(
    "name", ["2026-03-02_{:04}.mp4", "2026-03-02/{:06}.mp4", "2026-03-02_1920x1080_{}.mp4", "2026-03-02/GH01000{}.mp4"]
)
def test_numbers_beside_a_date_are_not_taken_for_times(tmp_path, name):
    clips = placed(tmp_path, *map(name.format, (1, 2, 3)))
    assert [clip.origin for clip in clips] == ["modification time", "previous clip", "previous clip"]


def test_a_clip_named_without_seconds_begins_where_the_one_before_it_ends(tmp_path):
    for minute in (0, 1, 3, 9):
        write_video(tmp_path / f"2026-03-02_08-{minute:02}.mp4", times=range(90), rate=1, first=minute, size=(32, 32))
    assert [clip.start - EPOCH for clip in placed(tmp_path)] == [0, 90, 180, 540]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ({"1": 2, "2": 7202, "3": 7232}, {"1": 0, "2": 7200, "3": 7230}),
        ({"f3c": 2, "a9e": 7202, "b": 7204.5}, {"f3c": 0, "a9e": 7200, "b": 7202}),
        ({"1": 2.2, "2": 2, "3": 7202, "4": 7202.1}, {"1": 0.2, "2": 2.2, "3": 7200, "4": 7202}),  # copied in two lots
        ({"1": 2, "2": 7202, "3": 2.1}, {"1": 0, "2": 2, "3": 4}),  # one was copied again
        ({"1": 2, "2": 60, "3": 120}, {"1": 0, "2": 2, "3": 4}),  # over a slow line
    ],
)
def test_clips_without_times_are_apart_if_they_were_written_hours_apart(tmp_path, written, expected):
    for index, (name, seconds) in enumerate(written.items()):
        os.utime(write_video(tmp_path / f"{name}.mp4", 2, index / 2), (0, EPOCH + seconds))
    assert {clip.files[0].stem: round(clip.start - EPOCH, 3) for clip in placed(tmp_path)} == expected


def pictures(folder, names, **settings):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(folder / name, np.zeros((8, 8), np.uint8))
    [clip] = placed(folder, **settings)
    return clip


@pytest.mark.parametrize(
    "name",
    [
        lambda second, fifth: f"20260302_0800{second:02}_{200 * fifth:03}.jpg",
        lambda second, fifth: f"2026-03-02T08-00-{second:02}.{200_000 * fifth:06}Z.jpg",
        lambda second, fifth: f"{EPOCH + second + fifth / 5}.jpg",
        lambda second, fifth: f"{EPOCH + second:.0f}{200 * fifth:03}.png",
        lambda second, fifth: f"01-202603020800{second:02}-{fifth:02}.jpg",
        lambda second, fifth: f"20260302_0800{second:02}_{fifth:03}.jpg",
        lambda second, fifth: f"2026-03-02/001/jpg/08/00/{second:02}[M][0@0][{fifth}].jpg",
    ],
)
def test_pictures_are_timed_by_their_names(tmp_path, name):
    fifths = [*range(3, 17), *range(200, 210)]
    clip = pictures(tmp_path, ["latest.jpg", *(name(*divmod(fifth, 5)) for fifth in fifths)])
    assert np.add(clip.times, clip.start - EPOCH) == pytest.approx(np.divide(fifths, 5), abs=1e-3)
    assert clip.start + clip.seconds - EPOCH == pytest.approx(42, abs=1e-3)


@pytest.mark.parametrize("name", ["2026-03-02/{:06}.jpg", "2026-03-02_08-00-00/{}.jpg", "20260302_080000_{:03}.jpg"])
def test_numbered_pictures_keep_an_even_pace(tmp_path, name):
    assert pictures(tmp_path, map(name.format, range(1, 51))).seconds == 2


def test_fps_replaces_the_times_in_the_names_of_pictures(tmp_path):
    clip = pictures(tmp_path, [f"20260302_08000{second}.jpg" for second in range(8)], fps=4)
    assert (clip.start, clip.seconds, clip.times) == (EPOCH, 2, ())


def test_in_a_large_folder_only_new_and_changed_files_are_opened_again(tmp_path, monkeypatch):
    monkeypatch.setattr(probe_cache, "MIN_FILES", 2)
    before, opened, probe = placed(tmp_path, "1.mp4", "2.mp4", "3.mp4"), [], probe_cache.probe_files
    monkeypatch.setattr(probe_cache, "probe_files", lambda files, fps: opened.extend(files) or probe(files, fps))
    assert (placed(tmp_path), opened) == (before, [])
    changed = write_video(tmp_path / "2.mp4", 3)
    assert ([clip.seconds for clip in placed(tmp_path)], opened) == ([2, 3, 2], [changed])
