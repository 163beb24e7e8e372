"""However the recordings and settings got there, a run gives what one run on them would."""

import os
import shutil
from dataclasses import replace

import av
import cv2
import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from pipeline.camera.workload import remaining
from pipeline.job.retention import erase_before, erase_vehicles
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.renaming import rename_cameras
from pipeline.values.times import utc
from pipeline.values.updates import Clip, Coverage
from tests.footage import (
    EPOCH,
    START,
    assert_on_the_vehicles,
    assert_same_tracks,
    box_detector,
    picture,
    rows,
    tracks,
    write_site,
    write_video,
)
from tests.pipeline.traffic import Traffic

TOP_HALF = "region: [[0, 0], [1, 0], [1, 0.5], [0, 0.5]]"


@pytest.fixture
def again(run, tmp_path):
    """Runs one camera into the same database each time, and gives the tracks."""

    def again(source, more=f"start: {START}", id="a", db=None, top=""):
        again.db = db or tmp_path / "site.db"
        again.report = run(write_site(tmp_path, f"id: {id}, source: '{source}', {more}", top=top), db=again.db)
        return tracks(again.db)

    return again


def erase_first(db):
    with Store(db) as store:
        erase_vehicles(store, [rows(db, s.tracklets.select().order_by("entered_at"))[0].vehicle_id])


def as_in_schema_0001(db):
    added = "settings", "opening", "declared_seconds", "first_picture", "last_picture"
    with Store(db) as store, store.writing() as connection:
        connection.execute(sa.update(s.clips).values(dict.fromkeys(added)))


def cut_short(path, share=0.5):
    """As when copying it was broken off. An MP4 or AVI then still declares its whole length."""
    with av.open(path) as container:
        positions = [packet.pos for packet in container.demux() if packet.size]
    os.truncate(path, positions[round(share * len(positions))] if share else 0)


def write_pictures(folder, name, fifths):
    folder.mkdir(exist_ok=True)
    for fifth in fifths:
        cv2.imwrite(folder / name(fifth), picture(fifth / 5, vehicles=[0, 2, 4])[..., ::-1])


@pytest.mark.parametrize(("name", "copied"), [("part2.mp4", 0), ("part2.mp4", 0.5), ("part2.ts", 0.5)])
def test_a_clip_that_was_still_being_copied_between_two_others_takes_its_place(again, tmp_path, name, copied):
    for index, part in enumerate(["part1.mp4", name, "part3.mp4"]):
        write_video(tmp_path / "clips" / part, 4, 4 * index, vehicles=range(5))
    whole = (tmp_path / "clips" / name).read_bytes()
    (tmp_path / "clips" / name).write_bytes(whole[: round(copied * len(whole))])
    again("clips")
    (tmp_path / "clips" / name).write_bytes(whole)
    assert_on_the_vehicles(again("clips"), range(5))
    assert (len(again("clips")), again.report.video_seconds, again.report.failures) == (5, 0, [])


@pytest.mark.parametrize("more", [f"start: {START}", ""])
def test_untimed_clips_that_come_as_the_old_ones_are_deleted_follow_them(again, tmp_path, more):
    for part in range(3):
        shutil.rmtree(tmp_path / "clips", ignore_errors=True)
        os.utime(write_video(tmp_path / "clips" / f"{part}.mp4", 4, 4 * part, vehicles=range(5)), (0, EPOCH + 4))
        found = again("clips", more)
    assert_on_the_vehicles(found, range(5))


@pytest.mark.parametrize("kept", [0, 19])
@pytest.mark.parametrize(
    ("name", "more"),
    [
        (lambda fifth: f"frame{fifth}.png", f"start: {START}, fps: 5"),
        (lambda fifth: f"{EPOCH + fifth / 5}.png", ""),
        (lambda fifth: f"{EPOCH - 3600 + fifth / 5}.png", f"start: {START}"),
    ],
)
def test_a_folder_that_loses_old_pictures_and_gains_new_ones_goes_on(again, tmp_path, name, more, kept):
    for first in (0, 20, 40):
        shutil.rmtree(tmp_path / "frames", ignore_errors=True)
        write_pictures(tmp_path / "frames", name, range(max(first - kept, 0), first + 20))
        found = again("frames", more)
        assert again.report.video_seconds == pytest.approx(4, abs=0.01)
    assert_on_the_vehicles(found, [0, 2, 4])


@pytest.mark.parametrize(("name", "seconds"), [("a.mp4", 6), ("a.mp4", 8), ("a.mp4", 10), ("right.mp4", 8)])
def test_a_file_replaced_by_the_right_one_leaves_only_the_right_vehicles(again, tmp_path, name, seconds):
    again(write_video(tmp_path / "a.mp4", 8, vehicles=[0, 2]))
    assert_on_the_vehicles(again(write_video(tmp_path / name, seconds, vehicles=[1])), [1])


def test_a_replaced_segment_leaves_its_neighbours_as_they_were(again, tmp_path, db_url):
    def segment(first, vehicles):
        write_video(tmp_path / "clips" / f"20260302_0800{first:02}.mp4", 4, first, vehicles=vehicles)

    for first in (0, 4, 8):
        segment(first, [0, 1, 2, 4])
    again("clips", "", db=db_url)
    segment(4, [])
    found = again("clips", "", db=db_url)
    assert_on_the_vehicles(found, [0, 1, 4])
    assert (found[1][-1, 0], again.report.video_seconds) == pytest.approx((3.8, 4))
    assert rows(db_url, s.tracklets.select().order_by("entered_at"))[1].left_at.timestamp() == EPOCH + 3.8


def test_a_short_copy_that_outlives_the_original_replaces_nothing(again, tmp_path):
    whole = write_video(tmp_path / "clips" / "20260302_080000.mp4", 8, vehicles=[0, 2])
    write_video(tmp_path / "clips" / "20260302_080000_event.avi", 3, vehicles=[0], codec="mpeg4")
    again("clips", "")
    whole.unlink()
    assert_on_the_vehicles(again("clips", ""), [0, 2])


@pytest.mark.parametrize(("name", "share"), [("2.mp4", 0), ("2.mp4", 0.5), ("2.ts", 0.7), ("3.mkv", 0.5)])
def test_damage_to_a_file_that_was_examined_whole_loses_nothing(again, tmp_path, name, share):
    for part in (1, 2, 3):
        write_video((tmp_path / "clips" / name).with_stem(str(part)), 4, 4 * part - 4, vehicles=range(5))
    again("clips")
    before = rows(again.db, s.tracklets)
    cut_short(tmp_path / "clips" / name, share)
    again("clips")
    assert rows(again.db, s.tracklets) == before


@pytest.mark.parametrize(("suffix", "whole_from"), [("mp4", 0), ("avi", 0), ("mkv", 0), ("mp4", 2)])
def test_a_copy_that_was_cut_short_hides_no_other_footage(again, tmp_path, suffix, whole_from):
    cut_short(write_video(tmp_path / "clips" / f"20260302_080000 copy.{suffix}", 8, vehicles=[0, 2]))
    whole = tmp_path / "clips" / f"20260302_08000{whole_from}.{suffix}"
    write_video(whole, 8 - whole_from, whole_from, vehicles=[0, 2])
    assert_on_the_vehicles(again("clips", ""), [0, 2])
    assert len(again.report.failures) == bool(whole_from)


def test_a_start_stays_with_its_clip_when_that_has_been_deleted_and_pruned(again, tmp_path):
    first, *_ = (write_video(tmp_path / "clips" / f"20200101_0{hour}0000.mp4", 4, vehicles=[0]) for hour in (0, 3, 6))
    before = again("clips")
    first.unlink()
    with Store(again.db) as store:
        erase_before(store, utc(EPOCH + 7200))
    assert_same_tracks(again("clips"), before[1:])


def test_files_with_one_content_keep_their_own_times_as_they_come_and_go(again, tmp_path):
    for minutes in ((1, 2), (0, 1, 2), (2, 3)):
        shutil.rmtree(tmp_path / "clips", ignore_errors=True)
        for minute in minutes:
            write_video(tmp_path / "clips" / f"20260302_080{minute}00.mp4", 2)
        found = again("clips", "")
    assert [track[0, 0] for track in found] == pytest.approx([0, 60, 120, 180])


def test_a_corrected_time_zone_also_moves_what_was_found_in_deleted_files(again, tmp_path):
    for hour, vehicle, top in ((8, 0, ""), (9, 1, "timezone: Europe/Berlin")):
        shutil.rmtree(tmp_path / "clips", ignore_errors=True)
        write_video(tmp_path / "clips" / f"20260302_0{hour}0000.mp4", 6, vehicles=[vehicle])
        found = again("clips", "", top=top)
    assert [track[0, 0] for track in found] == pytest.approx([-3600, 2], abs=0.3)


def test_giving_the_default_rate_examines_afresh_since_it_is_then_always_kept(again, tmp_path):
    again(write_video(tmp_path / "a.mp4", 2))
    for seconds in (2, 0):
        again("a.mp4", f"start: {START}, examine_fps: 5")
        assert again.report.video_seconds == seconds


def test_a_region_that_is_changed_along_with_the_upgrade_applies(again, tmp_path):
    again(write_video(tmp_path / "a.mp4", 6, vehicles=[0, 1]))
    as_in_schema_0001(again.db)
    assert_on_the_vehicles(again("a.mp4", f"start: {START}, {TOP_HALF}"), [0])


def test_correcting_fps_examines_the_recordings_afresh(again, tmp_path):
    for part in range(2):
        write_video(
            tmp_path / "clips" / f"{part}.mjpeg", 4, 4 * part, vehicles=[0, 1, 2], codec="mjpeg", pixels="yuvj420p"
        )
    again("clips")
    assert_on_the_vehicles(again("clips", f"start: {START}, fps: 10"), [0, 1, 2])
    assert (len(again("clips", f"start: {START}, fps: 10")), again.report.video_seconds) == (3, 0)


def test_a_changed_region_applies_to_every_version_of_a_file_that_grew(again, tmp_path, caplog):
    for seconds in (4, 8):
        again(write_video(tmp_path / "a.ts", seconds, vehicles=[0, 1, 2]))
    assert_on_the_vehicles(again("a.ts", f"start: {START}, {TOP_HALF}"), [0, 2])
    assert "will be examined afresh" in caplog.text
    assert_on_the_vehicles(again("a.ts"), [0, 1, 2])


def test_a_start_stays_with_its_clip_when_that_is_examined_afresh(again, tmp_path):
    for first, more in ((4, ""), (0, ""), (0, TOP_HALF), (0, TOP_HALF)):
        write_video(tmp_path / "clips" / f"20200101_00000{first}.mp4", 4, first, vehicles=[0, 2])
        found = again("clips", f"start: 2026-03-02T08:00:04Z, {more}")
    assert_on_the_vehicles(found, [0, 2])


def test_another_detector_leaves_what_is_stored_and_says_so(again, tmp_path, caplog, monkeypatch):
    again(write_video(tmp_path / "a.mp4", 4, vehicles=[0]))
    monkeypatch.setattr("pipeline.job.loop.load_detector", lambda *_: replace(box_detector(), name="other"))
    assert (len(again("a.mp4")), again.report.video_seconds) == (1, 0)
    assert "what boxes has examined is kept" in caplog.text


def test_a_changed_start_moves_every_version_of_a_file_that_grew(again, tmp_path):
    for seconds in (4, 8):
        before = again(write_video(tmp_path / "a.ts", seconds, vehicles=[0, 2]))
    assert_same_tracks(again("a.ts", "start: 2026-03-02T08:01:00Z"), [track - [-60, 0, 0, 0, 0] for track in before])


def test_nothing_is_examined_afresh_that_would_bring_an_erased_vehicle_back(again, tmp_path, caplog):
    again(write_video(tmp_path / "a.mp4", 8, vehicles=[0, 1, 2]))
    erase_first(again.db)
    assert_on_the_vehicles(again("a.mp4", f"start: {START}, {TOP_HALF}"), [1, 2])
    assert "would undo erasures" in caplog.text
    assert_on_the_vehicles(again(write_video(tmp_path / "a.mp4", 8, vehicles=[0, 1, 2], crf="30")), [1, 2])
    assert "would undo erasures" in again.report.failures[0]


def test_clips_of_which_the_settings_are_unknown_are_kept_unless_they_were_misread(again, tmp_path):
    again(write_video(tmp_path / "a.mjpeg", 8, vehicles=[0, 1, 2], codec="mjpeg", pixels="yuvj420p"))
    as_in_schema_0001(again.db)
    assert_on_the_vehicles(again("a.mjpeg", f"start: {START}, fps: 10"), [0, 1, 2])
    as_in_schema_0001(again.db)
    assert (len(again("a.mjpeg", f"start: {START}, fps: 10")), again.report.video_seconds) == (3, 0)
    assert_on_the_vehicles(again("a.mjpeg", f"start: {START}, fps: 10, {TOP_HALF}"), [0, 2])


@pytest.mark.parametrize("first", [0, 20])
def test_a_folder_of_which_the_stored_pictures_are_unknown_loses_nothing(again, tmp_path, first):
    for fifths in (range(20), range(first, 40)):
        shutil.rmtree(tmp_path / "frames", ignore_errors=True)
        write_pictures(tmp_path / "frames", "{}.png".format, fifths)
        found = again("frames", f"start: {START}, fps: 5")
        as_in_schema_0001(again.db)
    assert_on_the_vehicles(found, [0, 2])


@pytest.mark.parametrize(
    ("names", "starts"),
    [
        (["08/gate/00.00", "08/gate/30.00", "11/gate/15.00"], [1800, 11700]),
        (["08-00-00/part1", "08-00-00/part2", "08-00-00/part3"], [4, 8]),
    ],
)
def test_clips_that_schema_0001_has_end_to_end_go_to_their_names_times_unless_they_are_parts(
    again, tmp_path, monkeypatch, names, starts
):
    files = [tmp_path / "2026-03-02" / f"{name}.mp4" for name in names]
    for index, file in enumerate(files):
        os.utime(write_video(file, 4, 4 * index, vehicles=[2 * index]), (0, EPOCH + 4))
    with monkeypatch.context() as unread:
        unread.setattr("pipeline.video.clips._time_by_name", lambda clips, _: clips)
        again("2026-03-02", "")
    as_in_schema_0001(again.db)
    files[0].unlink()
    assert [track[0, 0] for track in again("2026-03-02", "")] == pytest.approx([0, *starts], abs=0.01)
    assert again.report.video_seconds == 0


def test_a_renamed_camera_keeps_its_vehicles_and_its_erasures(again, tmp_path, db_url):
    again(write_video(tmp_path / "a.ts", 6, vehicles=range(5)), db=db_url)  # vehicle 2 is in view at its end
    erase_first(db_url)
    assert (len(again("a.ts", id="b", db=db_url)), again.report.video_seconds) == (2, 0)
    assert_on_the_vehicles(again(write_video(tmp_path / "a.ts", 12, vehicles=range(5)), id="c", db=db_url), range(1, 5))
    assert [row.id for row in rows(db_url, s.cameras)] == ["c"]
    assert {(row.first_camera, row.last_camera) for row in rows(db_url, s.vehicles)} == {("c", "c")}


@pytest.mark.parametrize("ids", ["ba", "bc"])
def test_cameras_can_take_one_anothers_ids(run, tmp_path, db_url, ids):
    write_video(tmp_path / "20260302_080000.mp4", 6, vehicles=[0, 1])
    write_video(tmp_path / "20260302_080008.mp4", 4, 8, vehicles=[4])

    def run_as(first, second):
        cameras = f"id: {first}, source: 20260302_080000.mp4", f"id: {second}, source: 20260302_080008.mp4"
        return run(write_site(tmp_path, *cameras), db=db_url)

    run_as("a", "b")
    erase_first(db_url)
    assert run_as(*ids).video_seconds == 0
    assert [row.camera_id for row in rows(db_url, s.tracklets.select().order_by("entered_at"))] == list(ids)


def test_a_misfiled_clip_does_not_take_its_cameras_history_along(run, again, tmp_path):
    files = [write_video(tmp_path / "a" / f"20260302_0{hour}0000.mp4", 2) for hour in (7, 8)]
    again("a", "")
    files[1].rename(tmp_path / files[1].name)
    files[0].unlink()
    write_video(tmp_path / "a" / "20260302_090000.mp4", 3)
    run(write_site(tmp_path, "id: a, source: a", f"id: b, source: {files[1].name}"), db=again.db)
    assert rows(again.db, s.clips.select().order_by("started_at"))[0].camera_id == "a"


def test_a_renamed_camera_still_bears_witness_to_a_wrong_clock(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        Traffic(store, dict.fromkeys("abc"), dict.fromkeys("abc", ()))
        with store.writing() as connection:
            connection.execute(sa.insert(s.clock_errors).values(("a", 5.0, "overlap", ["b", "c"])))
            rename_cameras(connection, {"a": "b", "b": "d"})
    assert rows(tmp_path / "site.db", s.clock_errors) == [("b", 5.0, "overlap", ["c", "d"])]


def test_another_cameras_file_under_the_same_name_is_no_renaming(again, tmp_path):
    again(write_video(tmp_path / "input.mp4", 4, vehicles=[0]))
    assert_on_the_vehicles(again(write_video(tmp_path / "input.mp4", 6, vehicles=[1]), id="b"), [0, 1])


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 20), st.sampled_from(["new", "stored", "gone"]))))
def test_every_moment_of_the_clips_is_stored_or_examined_once(spans):
    clips = [Clip(str(key), "", start, "name", seconds=seconds) for key, (start, seconds, _) in enumerate(spans)]
    stored = [
        Coverage(clip, clip.seconds, 1, True) for clip, span in zip(clips, spans, strict=True) if span[2] != "new"
    ]
    examined = [
        stretch.clip.start + second
        for stretch in remaining([clip for clip, span in zip(clips, spans, strict=True) if span[2] != "gone"], stored)
        for second in range(int(stretch.skip_seconds), stretch.clip.seconds)
        if not any(first <= second < last for first, last in stretch.covered)
    ]
    new, old = (
        {start + second for start, seconds, kind in spans for second in range(seconds) if (kind == "new") == wanted}
        for wanted in (True, False)
    )
    assert sorted(examined) == sorted(new - old)
