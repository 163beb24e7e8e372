import numpy as np
import pytest
from typer.testing import CliRunner

from pipeline import check
from pipeline.job import preflight
from reid.images import read_image
from tests.footage import START, box_detector, write_site, write_video
from tests.servers import wait_for


@pytest.fixture
def invoke(run, monkeypatch, tmp_path):
    monkeypatch.setattr(preflight, "load_detector", box_detector)
    monkeypatch.chdir(tmp_path)
    return lambda site, *options: CliRunner().invoke(check.app, ["--cameras", str(site), *options])


def test_a_frame_is_saved_with_its_region_and_lines_and_no_database_is_made(invoke, tmp_path):
    write_video(tmp_path / "a.mp4", 4)
    region = "[[0, 0.5], [1, 0.5], [1, 1], [0, 1]], lines: {gate: [[0.75, 0], [0.75, 1]]}"
    result = invoke(write_site(tmp_path, f"id: ../a, source: a.mp4, start: {START}, region: {region}"))
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "camera ../a: ok, 1 clip of 4 s in all, from 2026-03-02 08:00:00 UTC (start taken from: settings), "
        "320x192 at 10 frames a second, see crosscam-check/%2E.%2Fa.jpg",
        "database: ok",
        "detector: ok",
        "Re-ID model: ok",
    ]
    image = read_image(tmp_path / "crosscam-check" / "%2E.%2Fa.jpg").astype(int)
    greenness = (image[..., 1] - image[..., 0])[:, 100:140].mean(axis=1)
    assert abs(np.argmax(greenness[:150]) - 96) <= 1
    assert abs(np.argmax(image[:40].mean(axis=(0, 2))) - 240) <= 1
    assert not (tmp_path / "site.db").exists()


def test_everything_that_is_wrong_is_reported_at_once(invoke, tmp_path, mediamtx):
    wait_for(mediamtx.publish("locked", write_video(tmp_path / "a.mp4", 4)).on_air.is_set)
    write_video(tmp_path / "dark.mp4", times=range(4), rate=1, vehicles=[])
    (tmp_path / "empty.mp4").touch()
    login = f"source: '{mediamtx.url('locked')}', username: viewer, password:"
    site = write_site(
        tmp_path,
        f"id: live, {login} '{mediamtx.PASSWORD}'",
        f"id: wrong, {login} guess",
        "id: empty, source: empty.mp4",
        "id: dark, source: dark.mp4",
        "id: early, source: a.mp4, start: 2020-01-01T00:00Z",
    )
    result = invoke(site, "--db", "a.mp4", "--reid", "mcf-lite")
    assert result.exit_code == 1
    for line in (
        "camera live: ok, 320x192 at 10 frames a second",
        "camera wrong: FAILED\n  problem: the camera refused the username or password",
        "empty.mp4: it is not a video",
        "warning: the start is a guess",
        "warning: at under 3 frames a second",
        "warning: the picture is blank",
        "warning: no other camera's recordings are near enough in time",
        "database: FAILED",
        "Re-ID model: FAILED",
    ):
        assert line in result.stdout
    assert sorted(path.stem for path in (tmp_path / "crosscam-check").iterdir()) == ["dark", "early", "live"]


@pytest.mark.parametrize(
    ("filters", "problem"),
    [
        ("cameras: a, lines: Gate, colours: gray", None),
        ("cameras: b", "there is no camera 'b'"),
        ("lines: [gate, gaet]", "there is no line 'gaet'. Did you mean 'gate'"),
        ("classes: lorry", "the detector has no class 'lorry'"),
        ("colours: rde", "there is no colour 'rde'"),
    ],
)
def test_the_names_in_a_webhook_s_filters_are_checked(invoke, tmp_path, filters, problem):
    write_video(tmp_path / "a.mp4", 1)
    site = write_site(tmp_path, f"id: a, source: a.mp4, start: {START}, lines: {{gate: [[0, 0], [1, 1]]}}")
    site.write_text(f"{site.read_text()}\nwebhook: {{url: 'http://127.0.0.1:1/', {filters}}}")
    assert (f"webhook: FAILED\n  problem: {problem}" if problem else "webhook: ok") in invoke(site).stdout
