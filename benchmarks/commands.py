"""`python -m benchmarks.commands`: commands, HTTP routes and the page on a database, and on one ten times as large.

The tracklets are simulated, with boxes, pictures and vectors of real size. Commands are timed whole, start-up included.
The Re-ID commands work on the exported crops. The page needs Chromium.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from benchmarks.feeding import BOXES, as_update, open_site, widened
from benchmarks.simulator import Scenario, simulate
from pipeline.crops.selection import encode
from pipeline.matching.values import TrackletFeatures
from pipeline.store.engine import Store
from pipeline.store.rows import chunks
from pipeline.store.updates import save_updates
from pipeline.web.tokens import new_token
from reid.console import main, new_app
from reid.embedder import Embedder
from tests.browser import chromium
from tests.servers import free_port, wait_for

COMMANDS = (
    "pipeline.rematch",
    "pipeline.links",
    "pipeline.lines --cameras cams.yaml",
    "pipeline.query vehicles",
    "pipeline.query vehicles --format json",
    "pipeline.query trajectory 1",
    "pipeline.query similar --tracklet 1",
    "pipeline.query flows --interval 15m",
    "pipeline.query counts --interval 15m",
    "pipeline.query trips --origin cam001 --destination cam002",
    "pipeline.query crossings --interval 15m",
    "pipeline.query movements --interval 15m --by-class",
    "pipeline.query stays --entry cam001-in --exit cam002-out",
    "pipeline.query occupancy --entry cam001-in --exit cam002-out --interval 15m",
    "pipeline.correct different 1 2",
    "pipeline.correct class 1 truck",
    "pipeline.export --format report --out survey.xlsx",
    "pipeline.export --format aicity --out result.txt",
    "pipeline.export --format mot --out mot",
    "pipeline.export --format crops --out crops",
)
REID_COMMANDS = (
    "reid.benchmark --data crops",
    "reid.benchmark --data crops --ap trapezoid",  # the vectors are now cached, so this is the scoring alone
    "reid.benchmark --data crops --rerank",
    "reid.draw ranked --data crops --worst --out ranked.png",
    "reid.train --config fine-tune --data crops --set schedule.epochs=1",
)
ERASING = ("pipeline.prune --vehicle 1", "pipeline.prune --older-than-days 1")
ROUTES = (
    "vehicles?limit=60",
    "vehicles",
    "vehicles/1",
    "tracklets/1/similar",
    "tracklets/1/crops/0",
    "flows?interval=15m",
    "counts?interval=15m",
    "trips?origin=cam001&destination=cam002",
    "crossings?interval=15m",
    "movements?interval=15m",
    "stays?entry=cam001-in&exit=cam002-out",
    "occupancy?entry=cam001-in&exit=cam002-out&interval=15m",
    "report",
    "lines?camera=cam001&tracks=2000",
    "camera-pairs",
    "corrections",
    "site",
    "review",
    "health",
    "events?after=0&follow=false",
)
LINES = {"in": [[0.3, 0], [0.3, 1]], "out": [[0.7, 0], [0.7, 1]]}  # in every camera
POSTED = {"lines/preview": {"cameras": {"cam001": LINES}}}
VIEWS = {
    "vehicles": ".card",
    "vehicles?open=1": ".stop",
    "flows": "tbody tr",
    "movements": "tbody tr",
    "stays?entry=cam001-in&exit=cam002-out": "tbody tr",
    "review": "main img",
    "cameras": "tbody tr",
}
TOKEN = new_token()

app = new_app()


@app.command()
def commands(
    seconds: Annotated[int, typer.Option(help="Of traffic past 20 cameras, in the smaller.")] = 1800,
    reid: Annotated[bool, typer.Option(help="Time the Re-ID commands too, which takes ten minutes.")] = False,
) -> None:
    chosen = [*COMMANDS, *(REID_COMMANDS if reid else ())]
    small, large = (dict(_time_all(span, chosen)) for span in (seconds, 10 * seconds))
    for name in small:
        print(f"{name:78} {small[name]:9.3f} {large[name]:9.3f} {large[name] / small[name]:6.1f}x")


def _time_all(seconds: int, chosen: list[str]) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        yield "tracklets", _fill(Path(folder, "crosscam.db"), seconds)
        yield from ((command, _time_command(command, folder)) for command in chosen)
        with _serving(folder) as site:
            for route in ROUTES:
                yield f"GET {route}", min(_time_request(f"{site}api/{route}") for _ in range(2))
            for route, body in POSTED.items():
                yield f"POST {route}", min(_time_request(f"{site}api/{route}", body) for _ in range(2))
            yield from _time_views(site)
        yield from ((command, _time_command(command, folder)) for command in ERASING)


def _fill(db: Path, seconds: int) -> int:
    traffic, embedder = simulate(Scenario(seconds=seconds, seed=4)), Embedder.load()
    with Store(db, create=True) as store:
        run = open_site(store, traffic, embedder.fingerprint)
        for some in chunks(traffic.tracklets):
            updates = [as_update(widened(one, embedder.dimension), BOXES, _pictures(one)) for one in some]
            with store.writing() as connection:
                save_updates(connection, updates, run, embedder.fingerprint)
    cameras = [
        {"id": id, "source": "none.mp4", "lines": {f"{id}-{name}": ends for name, ends in LINES.items()}}
        for id in traffic.locations
    ]
    db.with_name("cams.yaml").write_text(json.dumps({"cameras": cameras}))
    return len(traffic.tracklets)


def _pictures(tracklet: TrackletFeatures) -> tuple[bytes, ...]:
    """Three crops: blotches of colour that are as alike between sightings as their vectors are."""
    random, look = np.random.default_rng(tracklet.id), 128 + 400 * tracklet.embedding.reshape(4, 8, 3)
    views = (cv2.resize(look, (80, 60)) + random.normal(0, 6, (60, 80, 3)) for _ in range(3))
    return tuple(encode(view.clip(0, 255).astype(np.uint8)) for view in views)


def _time_command(command: str, folder: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command.split()], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began


def _time_request(url: str, body: object = None) -> float:
    began, headers = time.perf_counter(), {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        response.read()
    return time.perf_counter() - began


def _time_views(site: str) -> Iterator[tuple[str, float]]:
    """From asking for the page, in a new tab, until the view shows its content."""
    with chromium() as browser:
        for view, content in VIEWS.items():
            with browser.new_page() as page:
                page.request.post(f"{site}api/session", headers={"Authorization": f"Bearer {TOKEN}"})
                began = time.perf_counter()
                page.goto(f"{site}#/{view}")
                page.wait_for_selector(content)
                yield f"the page: {view}", time.perf_counter() - began


@contextmanager
def _serving(folder: str) -> Iterator[str]:
    port = free_port()
    site = f"http://127.0.0.1:{port}/"

    def answers() -> bool:
        with suppress(OSError):
            return _time_request(site + "api/site") > 0
        return False

    command = sys.executable, "-m", "pipeline.serve", "--port", str(port)
    variables, silent = os.environ | {"CROSSCAM_TOKEN": TOKEN}, subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=silent, stderr=silent) as server:
        try:
            wait_for(answers)
            yield site
        finally:
            server.terminate()


if __name__ == "__main__":
    main(app)
