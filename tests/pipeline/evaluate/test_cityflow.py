import av
import cv2
import numpy as np
import pytest
import sqlalchemy as sa

from pipeline.config import load_site
from pipeline.evaluate.cityflow import apply_protocol, write_cityflow_site
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.video.clips import list_clips
from reid.errors import InputError
from tests.pipeline.traffic import Traffic


@pytest.fixture
def scenario(tmp_path):
    """CityFlow's layout, with the lower half of each view labelled."""
    folder = tmp_path / "AIC22" / "validation" / "S02"
    for name in ("c006", "c010"):
        (folder / name).mkdir(parents=True)
        cv2.imwrite(str(folder / name / "roi.jpg"), np.repeat(np.uint8([[0], [255]]), 48, axis=0).repeat(128, axis=1))
        with av.open(str(folder / name / "vdo.avi"), "w") as video:
            stream = video.add_stream("mpeg4", 10, width=128, height=96)
            for frame in [av.VideoFrame.from_ndarray(np.zeros((96, 128, 3), np.uint8))] * 20 + [None]:
                video.mux(stream.encode(frame))
    (tmp_path / "AIC22" / "cam_timestamp").mkdir()
    (tmp_path / "AIC22" / "cam_timestamp" / "S02.txt").write_text("c006 0\r\nc010 1.64\r\n")
    return folder


def test_a_scenario_becomes_a_cameras_file_with_its_offsets_and_regions(scenario, tmp_path):
    assert write_cityflow_site(scenario, tmp_path / "cams.yaml") == 2
    cameras = load_site(tmp_path / "cams.yaml").cameras
    (first,), (second,) = (list_clips(camera, None) for camera in cameras)
    assert [camera.id for camera in cameras] == ["6", "10"]
    assert second.start - first.start == pytest.approx(1.64, abs=1e-5)
    assert np.allclose(sorted(cameras[0].region), [(0, 0.5), (0, 1), (1, 0.5), (1, 1)], atol=0.01)
    with pytest.raises(InputError, match="already exists"):
        write_cityflow_site(scenario, tmp_path / "cams.yaml")
    with pytest.raises(InputError, match="Give one scenario"):
        write_cityflow_site(scenario.parent, tmp_path / "other.yaml")


def test_the_protocol_drops_boxes_outside_the_region_and_then_vehicles_left_in_one_camera(scenario, tmp_path):
    inside, poking_out, off_the_frame = (10, 60, 20, 20), (10, 40, 20, 20), (120, 90, 20, 20)
    found = {
        "6": np.array([(1, 1, *inside), (2, 1, *poking_out), (1, 2, *inside), (1, 3, *inside)], float),
        "10": np.array([(5, 1, *off_the_frame), (5, 2, *poking_out)], float),
    }
    with Store(tmp_path / "a.db", create=True) as store:
        Traffic(store, {"6": None, "10": None})
        with store.writing() as connection:
            for camera, name in (("6", "c006"), ("10", "c010")):
                clip = sa.update(s.clips).where(s.clips.c.camera_id == camera)
                connection.execute(clip.values(name=str(scenario / name / "vdo.avi")))
            kept = apply_protocol(connection, found)
    assert {camera: rows[:, :2].tolist() for camera, rows in kept.items()} == {"6": [[1, 1]], "10": [[5, 1]]}
