"""What class, colour, crops of each side and the tracker's use of appearance add to a run, in processor time.

python -m benchmarks.reid_cost yolo11n.pt HEADLESS.safetensors SCENE...

Each scene is run on one core as it is, and again with a model without heads, such as release 0.1.0's, and with crops
chosen without regard to sides. Whole runs vary by more than they differ, so the parts are timed and compared.
"""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pipeline
from pipeline.camera import tracklet_builder, tracklets
from pipeline.crops import selection
from pipeline.tracking import Track, Tracker, appearance, tracker
from reid import Embedder
from reid.runtime import Image

PARTS: dict[str, list[tuple[object, str]]] = {
    "crops": [(selection, "offer"), (selection, "heading")],
    "naming": [(tracklet_builder, "class_of"), (tracklet_builder, "is_vehicle"), (tracklets, "colour_of")],
    "tracker": [(appearance, "swatches"), (Tracker, "_likeness"), (Track, "show"), (tracker, "reunions")],
}
ROUNDS = 3  # of embedding a run's crops, of which the quickest counts


def timed_run(scene: Path, detector: Path, model: str) -> dict[str, float]:
    """The processor seconds of each part, and of the whole run from its first frame on."""
    spent, crops, began = defaultdict[str, list[float]](list), list[Image](), list[float]()
    describe = Embedder.describe

    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            if not began:
                began.append(time.process_time())
            before, result = time.thread_time(), function(*arguments)
            spent[part].append(time.thread_time() - before)
            return result

        return call

    def noting(embedder: Embedder, images: Sequence[Image]) -> Any:
        crops.extend(images)
        return describe(embedder, images)

    with ExitStack() as patches, tempfile.TemporaryDirectory() as folder:
        patches.enter_context(patch.object(Embedder, "describe", noting))
        for part, functions in PARTS.items():
            for owner, name in functions:
                patches.enter_context(patch.object(owner, name, timed(part, getattr(owner, name))))
        site = pipeline.load_site(scene / "cams.yaml", db=Path(folder, "a.db"), detector=detector, reid=model)
        pipeline.track(site)
        whole = time.process_time() - began[0]
    return {"run": whole, "network": _embedding_seconds(model, crops)} | {part: sum(spent[part]) for part in PARTS}


def _embedding_seconds(model: str, crops: Sequence[Image]) -> float:
    """Apart from the run, since the network works on other threads than the one that asks."""
    embedder, times = Embedder.load(model), []
    for _ in range(ROUNDS):
        before = time.process_time()
        embedder.describe(crops)
        times.append(time.process_time() - before)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detector", type=Path)
    parser.add_argument("headless")
    parser.add_argument("scenes", type=Path, nargs="+")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for scene in arguments.scenes:
        now = timed_run(scene, arguments.detector, "mcf-light")
        with patch.object(selection, "heading", lambda boxes: None):
            plain = timed_run(scene, arguments.detector, arguments.headless) | {"tracker": 0.0}  # all of it is added
        added = {part: now[part] - plain[part] for part in ("network", *PARTS)}
        parts, total = ", ".join(f"{part} {seconds:+.3f} s" for part, seconds in added.items()), sum(added.values())
        print(f"{scene.name}: run {now['run']:.2f} s; {parts}; {total / (now['run'] - total):+.1%}", flush=True)


if __name__ == "__main__":
    main()
