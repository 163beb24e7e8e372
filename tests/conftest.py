import functools
import os
from pathlib import Path

import pytest
from hypothesis import settings

import pipeline

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

pytest_plugins = ["tests.browser", "tests.servers", "tests.tiny_yolo"]

DATA = Path(os.environ.get("CROSSCAM_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests, and the commands that they start, never touch the user's own cache. Workers share one."""
    shared = "PYTEST_XDIST_WORKER" in os.environ
    cache = tmp_path_factory.getbasetemp().parent / "cache" if shared else tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROSSCAM_CACHE", str(cache))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real footage, photographs and detector weights, which may not be redistributed.

    Only for tests of accuracy: all others make their own inputs.
    """
    if not DATA.is_dir():
        pytest.skip(f"needs the real test data: set CROSSCAM_TEST_DATA (nothing at {DATA})")
    return DATA


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where everything is meant to be installed, a skipped test is a broken set-up. Not all can have the data."""
    report = yield
    excused = "data" in item.fixturenames and not DATA.is_dir()
    if report.skipped and not excused and os.environ.get("CROSSCAM_SKIPS_FAIL"):
        report.outcome, report.longrepr = "failed", f"skipped, but CROSSCAM_SKIPS_FAIL is set: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def scene_db(data, tmp_path_factory):
    """The database of a run with default settings on a real scene. Each is made once; do not change it."""

    @functools.cache
    def run(scene, reid="mcf-light"):
        db = tmp_path_factory.mktemp("scene") / "scene.db"
        pipeline.track(pipeline.load_site(data / scene / "cams.yaml", db=db, detector=data / "yolo11n.pt", reid=reid))
        return db

    return run
