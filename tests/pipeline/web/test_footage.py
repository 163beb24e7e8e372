import io

import av
import numpy as np
import PIL.Image
import pytest
import requests
import sqlalchemy as sa

from pipeline.export import video_pass
from pipeline.job.retention import erase_before, erase_vehicles
from pipeline.store import schema as s
from tests.footage import SIZE, START, picture, write_site, write_video
from tests.running import run

__all__ = ["run"]

CAMERA = "gate/1"


@pytest.fixture
def recording(run, store, tmp_path):
    """One vehicle is in view from 4 s to 7 s, and another is parked throughout."""

    def draw(seconds):
        image = picture(seconds, vehicles=[2])
        image[110:150, 240:290] = 255, 60, 60
        return image

    write_video(tmp_path / "a.mp4", 10, draw=draw, bf="2")
    run(write_site(tmp_path, f"id: {CAMERA}, source: a.mp4, start: '{START}'"))
    return tmp_path / "a.mp4"


def tracklet(store, parked):
    with store.reading() as connection:
        return next(row.id for row in connection.execute(sa.select(s.tracklets)) if (row.direction is None) == parked)


def background(url):
    answer = requests.get(f"{url}api/background", {"camera": CAMERA})
    return np.array(PIL.Image.open(io.BytesIO(answer.content)), int) if answer.ok else answer.status_code


def frames(answer):
    assert answer.headers["Content-Type"] == "video/mp4"
    with av.open(io.BytesIO(answer.content)) as video:
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)])


def test_the_background_shows_no_vehicle_and_goes_when_its_time_is_pruned(recording, store, url):
    recording.unlink()
    assert background(url).shape[1::-1] == SIZE and abs(background(url) - 60).max() < 8
    erase_before(store, "2026-03-02T08:00:05Z")
    assert background(url) == 404
    assert requests.get(f"{url}api/background?camera=gate").status_code == 400


def test_without_a_stored_background_the_recording_gives_one_unless_that_could_show_the_erased(recording, store, url):
    with store.writing() as connection:
        connection.execute(sa.delete(s.backgrounds))
    assert abs(background(url) - 60).max() < 8
    erase_vehicles(store, [tracklet(store, parked=True)])
    assert background(url) == 404


def test_a_pass_plays_for_as_long_as_its_recording_exists(recording, store, url, monkeypatch):
    driving, parked = tracklet(store, parked=False), tracklet(store, parked=True)
    shown = frames(requests.get(f"{url}api/tracklets/{driving}/video"))
    assert len(shown) == pytest.approx(48, abs=2)
    assert np.flatnonzero(shown[:, 55, :, 2].max(axis=1) > 200)[0] == 10  # a second before it comes
    assert abs(shown[:, 95:106, 240:290].astype(int) - 60).max() < 15  # the parked one has no label
    monkeypatch.setattr(video_pass, "PASS_SECONDS", 6)
    assert len(frames(requests.get(f"{url}api/tracklets/{parked}/video"))) == pytest.approx(42, abs=2)
    assert requests.get(f"{url}api/vehicles/{driving}/recorded").json() == [driving]

    recording.unlink()
    assert requests.get(f"{url}api/vehicles/{driving}/recorded").json() == []
    for route in (f"tracklets/{driving}/video", "tracklets/9/video", "vehicles/9/recorded"):
        assert requests.get(f"{url}api/{route}").status_code == 404
