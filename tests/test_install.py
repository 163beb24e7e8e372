"""A newcomer's first minutes, with a wheel installed outside the checkout and an empty cache."""

import json
import os
import pty
import re
import shlex
import signal
import site
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.detectors.mirror import ROOT, mirror

PACKAGES = "pipeline", "reid", "detectors"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment that borrows our dependencies. The .pth file among them that names the checkout is not read."""
    home = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home], cwd=ROOT, check=True)
    venv.create(home / "env", symlinks=True)
    python, packages = home / "env/bin/python", Path(sysconfig.get_path("purelib", "venv", {"base": home / "env"}))
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index"]
    subprocess.run([*install, *home.glob("*.whl")], check=True)
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    (work := home / "Bob's work").mkdir()
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env["CROSSCAM_CACHE"] = str(home / "cache")

    def run(*command):
        done = subprocess.run(command, cwd=work, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return SimpleNamespace(python=python, packages=packages, work=work, env=env, run=run)


@pytest.fixture(scope="module")
def demo(installed, tiny_yolo):
    """The demo in a terminal, up to where it serves its page. A mirror gives it a stand-in for YOLO11n."""
    screen, terminal = pty.openpty()
    with mirror(lambda _: (200, {}, tiny_yolo.read_bytes())) as server:
        env = installed.env | {"CROSSCAM_WEIGHTS_URL": server.url}
        command = [installed.python, "-m", "pipeline.demo"]
        streams = {"stdout": terminal, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=installed.work, env=env, **streams) as process:
            try:
                log = []
                for line in process.stderr:
                    log.append(line)
                    if url := re.search(r"Open (http\S+)#token=(\w+)", line):
                        break
                else:
                    pytest.fail("".join(log))
                os.close(terminal)
                printed = b""
                while b"--cameras cams.yaml" not in printed:
                    printed += os.read(screen, 65536)
                yield SimpleNamespace(url=url[1], token=url[2], printed=printed.decode())
                process.send_signal(signal.SIGINT)
                assert process.wait() == 0
            finally:
                process.kill()
                os.close(screen)


def test_the_installed_copy_is_the_one_that_runs(installed):
    code = f"import {', '.join(PACKAGES)}, sys; print(*(sys.modules[name].__file__ for name in {PACKAGES}), *sys.path)"
    paths = installed.run(installed.python, "-c", code).split()
    assert paths[:3] == [str(installed.packages / name / "__init__.py") for name in PACKAGES]
    assert str(ROOT) not in paths
    assert "demo" in installed.run(installed.python.with_name("crosscam"), "--help")


def test_the_wheel_has_every_file_of_the_packages_and_the_recipes(installed):
    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.*") if "__pycache__" not in path.parts}

    for name in PACKAGES:
        assert files(ROOT / name) - files(installed.packages / name) == set()
    assert files(ROOT / "configs/reid") == files(installed.packages / "reid/recipes") != set()


def test_no_lower_bound_is_older_than_the_release_that_is_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines() if "==" in line]
    for wanted in map(Requirement, project["dependencies"] + extras["postgres"] + extras["ray"]):
        name = canonicalize_name(wanted.name)
        tested = min(
            Version(each.version) for pin in pins if canonicalize_name(pin.name) == name for each in pin.specifier
        )
        assert tested in wanted.specifier
        assert all(Version(bound.version).release[:2] >= tested.release[:2] for bound in wanted.specifier), name


def test_the_demo_follows_the_vehicles_with_the_detector_that_it_fetched(installed, demo):
    assert [path.name for path in installed.work.iterdir()] == ["crosscam-demo"]
    assert {"cams.yaml", "truth.txt", "demo.db"} <= {path.name for path in (installed.work / "crosscam-demo").iterdir()}
    assert "with yolo11n.pt" in demo.printed and "market > park > station" in demo.printed
    assert float(re.search(r"([\d.]+) across cameras", demo.printed)[1]) >= 65


def test_the_demo_serves_its_page(demo):
    page = requests.get(demo.url).text
    assets = re.findall(r'(?:src|href)="/?(static/[^"]+)"', page)
    assert assets and all(requests.get(demo.url + asset).ok for asset in assets)
    signed = {"Authorization": f"Bearer {demo.token}"}
    assert len(requests.get(f"{demo.url}api/vehicles", headers=signed).json()) >= 15


def test_the_questions_that_it_suggests_can_be_pasted(installed, demo):
    commands = [shlex.split(line) for line in demo.printed.splitlines() if "-m pipeline.query" in line]
    assert len(commands) == 3 and all("station" in installed.run(*command) for command in commands)


def test_the_main_job_runs_on_a_copy_of_its_cameras_file(installed, demo, tmp_path):
    folder = installed.work / "crosscam-demo"
    one_camera = (folder / "cams.yaml").read_text().partition("  - id: park")[0] + "    examine_fps: 3\n"
    (folder / "mine.yaml").write_text(one_camera)
    options = "--cameras", folder / "mine.yaml", "--db", tmp_path / "mine.db", "--report", tmp_path / "run.json"
    installed.run(installed.python, "-m", "pipeline.run", *options)
    assert json.loads((tmp_path / "run.json").read_text())["vehicles"] >= 12
