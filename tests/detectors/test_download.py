import io
import zipfile

import pytest

from detectors import HUB_DETECTOR, DownloadError, load_detector
from detectors.download import fetch_weights
from tests.detectors.mirror import mirror, not_found, python
from tests.footage import picture
from tests.servers import free_port


def archive():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as file:
        file.writestr("weights", bytes(range(256)) * 400)
    return packed.getvalue()


WHOLE = archive()


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Lists all that is in the cache and the working directory."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("CROSSCAM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CROSSCAM_WEIGHTS_URL", f"http://user:hunter2@127.0.0.1:{free_port()}")
    return lambda: [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()]


def test_weights_are_fetched_once_into_the_cache(files, monkeypatch):
    with mirror(lambda path: (200, {}, WHOLE) if "store" in path else (302, {"Location": "/store/1"}, b"")) as server:
        monkeypatch.setenv("CROSSCAM_WEIGHTS_URL", f"{server.url}/models/")
        assert fetch_weights("yolo11n.pt").read_bytes() == fetch_weights("yolo11n.pt").read_bytes() == WHOLE
    assert server.asked == ["/models/yolo11n.pt", "/store/1"]
    assert files() == ["cache/weights/yolo11n.pt"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, {}, b""), "answered 404"),
        ((200, {"Content-Type": "text/html"}, b"<h1>Sign in</h1>"), "not a whole checkpoint"),
        ((200, {"Content-Length": len(WHOLE)}, WHOLE[:5000]), "connection failed"),
        ((200, {}, WHOLE[:5000]), "not a whole checkpoint"),
    ],
    ids=["404", "sign-in page", "cut transfer", "cut file"],
)
def test_a_failed_download_leaves_nothing_and_can_be_retried(files, monkeypatch, answer, cause):
    answers = [(200, {}, WHOLE), answer]
    with mirror(lambda _: answers.pop()) as server:
        monkeypatch.setenv("CROSSCAM_WEIGHTS_URL", server.url)
        with pytest.raises(DownloadError, match=cause):
            load_detector()
        assert files() == []
        assert fetch_weights("yolo11n.pt").read_bytes() == WHOLE


def test_a_mirror_that_is_down_keeps_its_password():
    with pytest.raises(DownloadError, match="connection failed") as failure:
        load_detector("yolo11s.pt")
    assert "yolo11s.pt" in str(failure.value) and "hunter2" not in str(failure.value)


def test_the_default_is_fetched_by_name_and_runs(tiny_yolo, monkeypatch):
    with mirror(lambda _: (200, {}, tiny_yolo.read_bytes())) as server:
        monkeypatch.setenv("CROSSCAM_WEIGHTS_URL", server.url)
        detector = load_detector()
    assert (detector.name, detector.classes) == ("yolo11n.pt", ("car",))
    assert len(detector.detect(picture(1))) == 1


def test_a_run_without_weights_stops_and_names_the_ways_out(files, tmp_path):
    (tmp_path / "a.mp4").touch()
    (tmp_path / "cams.yaml").write_text("cameras: [{id: a, source: a.mp4}]")
    before = files()
    with mirror(not_found) as server:
        done = python("-m", "pipeline.run", "--cameras", "../cams.yaml", cwd=".", CROSSCAM_WEIGHTS_URL=server.url)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "--detector FILE" in done.stderr and f"--detector {HUB_DETECTOR}" in done.stderr
    assert files() == before
