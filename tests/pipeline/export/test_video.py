import shutil
import subprocess
import sys
from collections import defaultdict
from fractions import Fraction
from unittest import mock

import av
import cv2
import numpy as np
import pytest
import sqlalchemy as sa
import supervision as sv
from PIL import Image
from typer.testing import CliRunner

from pipeline.export.__main__ import app
from pipeline.export.formats import export_results
from pipeline.identity.corrections import correct_match
from pipeline.store import schema as s
from pipeline.store.engine import Store
from reid.errors import InputError
from tests.footage import SIZE, START, box_at, encode, picture, rows, write_site, write_video
from tests.running import run

__all__ = ["run"]

A, B = (f"id: {id}, source: {id}.mp4, start: '{START}'" for id in "ab")


@pytest.fixture
def follow(run, tmp_path):
    """Runs the main job on these cameras, and gives the database."""

    def follow(*cameras):
        run(write_site(tmp_path, *cameras))
        return tmp_path / "site.db"

    return follow


def export(db, out, format="video", **options):
    with Store(db) as store:
        return export_results(store, format, out, **options)


def decoded(path):
    with av.open(path) as video:
        frames = list(video.decode(video=0))
    return np.array([frame.to_ndarray(format="rgb24") for frame in frames]), [frame.time for frame in frames]


def assert_boxes_are_drawn(db, camera, frames):
    """Each row of the aicity export is in its frame, in its vehicle's colour, and around the vehicle."""
    export(db, text := db.with_name("rows.txt"), "aicity")
    vehicles = defaultdict(int)
    for name, *numbers in map(str.split, text.read_text().splitlines()):
        vehicle, number, x, y, width, height = (round(float(value)) for value in numbers[:6])
        if name == camera and y + height < SIZE[1] - 20:  # clear of the caption
            frame = frames[number - 1].astype(int)
            edge = frame[y + height - 2 : y + height + 3, x + 6 : x + width - 6].mean(axis=1)
            assert abs(edge - sv.ColorPalette.DEFAULT.by_idx(vehicle).as_rgb()).max(axis=1).min() < 70
            # A frame early or late, the vehicle would be 8 pixels to one side.
            inside, outside = (frame[y + height - 8, [x + step, x + width - step]].max(axis=1) for step in (5, -5))
            assert inside.min() > 180 and outside.max() < 110
            vehicles[vehicle] += 1
    assert vehicles and min(vehicles.values()) > 15
    return set(vehicles)


def test_a_vehicle_has_one_colour_in_every_camera(follow, tmp_path):
    write_video(tmp_path / "a.mp4", 4, vehicles=[0], bf="3")
    write_video(tmp_path / "b.mp4", 8, vehicles=[2])
    db = follow(A, B.replace("id: b", "id: '../北'"))
    with Store(db) as store:
        correct_match(store, *(row.id for row in rows(db, s.tracklets)), True)
    assert export(db, tmp_path / "out") == 120
    (first, times), (second, _) = decoded(tmp_path / "out/a.mp4"), decoded(tmp_path / "out/%2E.%2F北.mp4")
    assert times == pytest.approx(np.arange(40) / 10)
    assert assert_boxes_are_drawn(db, "a", first) == assert_boxes_are_drawn(db, "../北", second) == {1}
    assert abs(first[:, 60:72, 200:].max(axis=(1, 2, 3))[35:] - 60).max() < 10  # nothing stays once it has gone


def test_wide_pixels_are_shown_square_with_the_boxes_on_their_vehicles(follow, tmp_path):
    write_video(tmp_path / "a.mp4", 2, vehicles=[0], size=(160, 192), aspect=Fraction(2))
    export(follow(A), tmp_path / "out")
    frame = decoded(tmp_path / "out/a.mp4")[0][16].astype(int)
    x, y, width, height = np.round(np.multiply(box_at(0, 1.6), SIZE * 2)).astype(int)
    edge = frame[y + height - 2 : y + height + 3, x + 6 : x + width - 6].mean(axis=1)
    assert frame.shape[1::-1] == SIZE
    assert abs(edge - sv.ColorPalette.DEFAULT.by_idx(1).as_rgb()).max(axis=1).min() < 70


def test_a_browser_plays_it_even_at_an_odd_size(follow, tmp_path, browser):
    write_video(tmp_path / "a.mp4", 3.5, size=(321, 193), vehicles=[0], pixels="yuv444p")
    export(db := follow(A), out := tmp_path / "one.mp4")
    with av.open(out) as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 322, 194)
        assert video.duration == pytest.approx(3.5e6, abs=1e3)
    assert out.read_bytes().index(b"moov") < out.read_bytes().index(b"mdat")
    assert_boxes_are_drawn(db, "a", decoded(out)[0])

    (tmp_path / "player.html").write_text('<video src="one.mp4" muted></video>')
    (page := browser.new_page()).goto((tmp_path / "player.html").as_uri())
    played = """async video => {
        await video.play();
        video.currentTime = 3.3;
        await new Promise((resolve, reject) => { video.onended = resolve; video.onerror = reject; });
        return [video.videoWidth, video.videoHeight, video.duration];
    }"""
    assert page.locator("video").evaluate(played) == [322, 194, 3.5]


def test_frames_are_numbered_on_through_overlapping_and_separate_clips(follow, tmp_path):
    for first, seconds in ((0, 4), (2, 6), (40, 4)):
        write_video(tmp_path / f"a/2026-03-02T08-00-{first:02}Z.mp4", seconds, first, vehicles=[0, 2, 20])
    export(db := follow("id: a, source: a"), tmp_path / "out")
    frames, times = decoded(tmp_path / "out/a.mp4")
    assert times == pytest.approx(np.arange(120) / 10)
    assert_boxes_are_drawn(db, "a", frames)


@pytest.mark.parametrize("kind", ["pictures", "rotated", "wrong rate", "uneven"])
def test_sources_are_read_as_the_run_read_them(follow, tmp_path, kind):
    times, source = np.arange(35) / 10, "a.mp4"
    if kind == "pictures":
        source = "'a*.png', fps: 10"
        for index, time in enumerate(times):
            Image.fromarray(picture(time, vehicles=[0])).save(tmp_path / f"a{index}.png")
        Image.new("RGB", SIZE).save(tmp_path / "another-camera.jpg")
    elif kind == "rotated":
        write_video(tmp_path / source, 3.5, draw=lambda time: np.rot90(picture(time, vehicles=[0]), -1), rotation=90)
    elif kind == "wrong rate":
        encode(tmp_path / source, [(time / 2.5, picture(time, vehicles=[0])) for time in times], rate=25)
        source += ", fps: 10"
    else:
        write_video(tmp_path / source, times=(times := np.delete(times, [31, 32])), vehicles=[0])
    export(db := follow(f"id: a, source: {source}, start: '{START}'"), tmp_path / "out")
    frames, shown = decoded(tmp_path / "out/a.mp4")
    assert shown == pytest.approx(times, abs=1e-3)
    assert_boxes_are_drawn(db, "a", frames)


def test_one_file_shows_all_cameras_on_one_clock_without_the_idle_hours(follow, tmp_path):
    for name in "abc":
        write_video(tmp_path / f"{name}.mp4", 3.5, vehicles=[0])
    db = follow(A, f"{B}, clock_offset: 1", f"id: c, source: c.mp4, start: '{START}', clock_offset: 7200")
    export(db, tmp_path / "all.mp4")
    frames, _ = decoded(tmp_path / "all.mp4")
    width, height = SIZE
    tiles = {"a": frames[:, :height, :width], "b": frames[:, :height, width:], "c": frames[:, height:, :width]}
    assert len(frames) == 45 + 35
    for camera, first in (("a", 0), ("b", 10), ("c", 45)):
        assert np.flatnonzero(tiles[camera][:, 120, 160, 0] > 30).tolist() == list(range(first, first + 35))
        assert_boxes_are_drawn(db, camera, tiles[camera][first:])


def test_moved_and_replaced_recordings_are_named_and_the_rest_is_written(follow, tmp_path):
    for name in "abc":
        write_video(tmp_path / f"{name}.mp4", 1)
    db = follow(A, B, c := f"id: c, source: c.mp4, start: '{START}'")
    (tmp_path / "a.mp4").rename(tmp_path / "moved.mp4")
    write_video(tmp_path / "b.mp4", 1, first=2)
    command = [sys.executable, "-m", "pipeline.export", "--format", "video", "--db", db, "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "a.mp4 has been moved or deleted" in done.stderr and "b.mp4 is no longer the recording" in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["c.mp4"]

    write_video(tmp_path / "b.mp4", 1)
    assert export(follow(A.replace("a.mp4", "moved.mp4"), B, c), tmp_path / "out") == 30


def test_a_live_camera_has_nothing_to_draw_on(follow, tmp_path, caplog):
    write_video(tmp_path / "a.mp4", 1)
    with Store(db := follow(A)) as store, store.writing() as connection:
        connection.execute(sa.update(s.clips).values(start_origin="clock", name="rtsp://127.0.0.1/a"))
    with pytest.raises(InputError, match="no recording to draw on"):
        export(db, tmp_path / "out")
    assert "camera a was live" in caplog.text and not (tmp_path / "out").exists()


def test_recordings_are_neither_overwritten_nor_joined_by_their_annotated_copies(follow, tmp_path):
    original = write_video(tmp_path / "a.mp4", 1).read_bytes()
    for folder in ("b", "c"):
        write_video(tmp_path / folder / "1.mp4", 1)
    db = follow(A, B.replace("b.mp4", "b"), f"id: c, source: 'c/*.mp4', start: '{START}'")
    shutil.copy(tmp_path / "a.mp4", tmp_path / "holiday.mp4")
    refusals = {
        ".": "not an annotated",
        "holiday.mp4": "not an annotated",
        "b/out": "next run",
        "c/all.mp4": "next run",
    }
    for out, refusal in (refusals | {"all.avi": "must end in .mp4"}).items():
        with pytest.raises(InputError, match=refusal):
            export(db, tmp_path / out)
    with pytest.raises(InputError, match="a name for a video"):
        export(db, tmp_path / "a.mp4", "aicity")
    assert (tmp_path / "a.mp4").read_bytes() == (tmp_path / "holiday.mp4").read_bytes() == original
    assert export(db, tmp_path / "out") == export(db, tmp_path / "out") == 30


def test_a_file_that_grew_between_runs_is_exported_whole(follow, tmp_path):
    for seconds in (4, 8):
        write_video(tmp_path / "a.ts", seconds, vehicles=[0])
        db = follow(A.replace(".mp4", ".ts"))
    assert export(db, tmp_path / "out") == 80
    assert assert_boxes_are_drawn(db, "a", decoded(tmp_path / "out/a.mp4")[0]) == {1}


def test_a_period_is_cut_from_the_clips_that_it_touches_and_no_other_is_opened(follow, tmp_path):
    for first in (0, 4, 8, 40):
        write_video(tmp_path / f"a/2026-03-02T08-00-{first:02}Z.mp4", 4, first, bf="2")
    write_video(tmp_path / "b.mp4", 1)
    export(db := follow("id: a, source: a", B), tmp_path / "whole")
    for gone in ("a/2026-03-02T08-00-00Z.mp4", "a/2026-03-02T08-00-40Z.mp4", "b.mp4"):
        (tmp_path / gone).unlink()
    period = {"since": "2026-03-02T08:00:06.5Z", "until": "2026-03-02T08:00:09.2Z"}
    assert export(db, tmp_path / "cut.mp4", cameras="a", **period) == 27
    (cut, times), (whole, _) = decoded(tmp_path / "cut.mp4"), decoded(tmp_path / "whole/a.mp4")
    assert times == pytest.approx(np.arange(27) / 10)
    assert (abs(cut.astype(int) - whole[65:92]) > 80).mean(axis=(1, 2, 3)).max() < 1e-4  # a box is about 0.005
    with pytest.raises(InputError, match="observed nothing at that time"):
        export(db, tmp_path / "none.mp4", since="2026-03-02T08:00:20Z", until="2026-03-02T08:00:30Z")


def test_a_vehicles_video_has_its_passes_alone(follow, tmp_path):
    write_video(tmp_path / "a.mp4", 14, vehicles=[2, 3])
    write_video(tmp_path / "b.mp4", 1, vehicles=[])
    db = follow(A, B)
    vehicle = rows(db, sa.select(s.vehicles.c.id).order_by(s.vehicles.c.first_seen))[0].id
    options = ["--db", str(db), "--format", "video", "--out", str(tmp_path / "out"), "--vehicle", str(vehicle)]
    assert CliRunner().invoke(app, [*options, "--since", "08:00:03.5"]).exit_code == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.mp4"]
    frames, _ = decoded(tmp_path / "out/a.mp4")
    assert len(frames) == 43  # it is seen from 4 s to 6.8 s
    assert frames[10:30, 10:24].std(axis=(1, 2)).min() > 5  # its label
    assert frames[30:, 95:110].std(axis=(1, 2)).max() < 3  # where the other's would be

    for wrong, message in ({"vehicle": 99}, "no vehicle 99"), ({"vehicle": vehicle, "cameras": "b"}, "was not seen"):
        with pytest.raises(InputError, match=message):
            export(db, tmp_path / "out", **wrong)
    with pytest.raises(InputError, match="always of the whole database"):
        export(db, tmp_path / "rows.txt", "aicity", cameras="a")


def test_lines_are_drawn_with_counts_that_rise_as_vehicles_cross(follow, tmp_path):
    write_video(tmp_path / "a.mp4", 8, vehicles=[0, 1, 2])  # their middles pass the line at 1.5 s, 3.5 s and 5.5 s
    db = follow(f"{A}, lines: {{gate: [[0.5, 0.1], [0.5, 0.9]]}}")
    with (
        mock.patch("cv2.putText", wraps=cv2.putText) as texts,
        mock.patch.object(sv.LabelAnnotator, "annotate", autospec=True, side_effect=sv.LabelAnnotator.annotate) as tags,
    ):
        export(db, tmp_path / "out.mp4", since="2026-03-02T08:00:02Z")
    counts = [call.args[1] for call in texts.call_args_list if call.args[1].startswith("gate:")]
    assert counts == ["gate: 0"] * 16 + ["gate: 1 right"] * 20 + ["gate: 2 right"] * 24
    labels = {label for call in tags.call_args_list for label in call.args[-1]}
    assert labels == {"1 car", "2 car", "3 car", "2 car + gate", "3 car + gate"}
    red, green, _ = decoded(tmp_path / "out.mp4")[0][:, 90, SIZE[0] // 2].T
    assert green.min() > 150 and np.flatnonzero(red < 130).tolist() == [*range(16, 26), *range(36, 46)]


def test_a_run_that_was_stopped_in_a_file_with_wrong_timestamps_is_drawn_at_its_own_pace(follow, tmp_path):
    encode(tmp_path / "a.mp4", [(time / 25, picture(time / 10, vehicles=[0])) for time in range(90)], rate=25)
    with Store(db := follow(f"{A}, fps: 10")) as store, store.writing() as connection:
        connection.execute(sa.update(s.clips).values(finished=False, seconds=3.2, frames=32))
    assert export(db, tmp_path / "out") == 32
    assert_boxes_are_drawn(db, "a", decoded(tmp_path / "out/a.mp4")[0])
