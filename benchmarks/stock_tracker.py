"""The peer: Ultralytics' own tracking, one camera after another, with no Re-ID and no database.

`python -m benchmarks.stock_tracker SCENE OUT --weights yolo11n.pt [--openvino] [--stride N] [--imgsz N]` writes
rows of `camera vehicle frame x y w h`, with skipped frames filled in, and prints the seconds that tracking took. Export
and warm-up are not counted. It needs `lap`.
"""

import json
import math
import os
import shutil
import time
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from pipeline.config import load_site
from pipeline.video.probing import probe_files
from reid.console import main, new_app
from reid.runtime import cache_dir, core_count, file_digest

COCO_VEHICLES = [2, 3, 5, 7]

app = new_app()


def load_model(weights: Path, shape: list[int], openvino: bool) -> Any:
    os.environ["YOLO_CONFIG_DIR"] = str(cache_dir("ultralytics"))
    from ultralytics import YOLO

    copy = cache_dir("peer") / f"{file_digest(weights)}-{shape[0]}x{shape[1]}.pt"
    model, exported = YOLO(shutil.copyfile(weights, copy)), copy.with_name(f"{copy.stem}_openvino_model")
    if openvino and not exported.exists():
        model.export(format="openvino", imgsz=shape)
    return YOLO(exported, task="detect") if openvino else model


@app.command()
def track(
    scene: Path,
    out: Path,
    weights: Annotated[Path, typer.Option()],
    openvino: bool = False,
    stride: int = 1,
    imgsz: Annotated[int, typer.Option(help="Pixels on the longer side.")] = 640,
    device: str = "cpu",
) -> None:
    import torch

    lines, seconds = [], 0.0
    for camera in load_site(scene / "cams.yaml").cameras:
        clip = probe_files((Path(camera.source),), None)
        assert clip.size
        shape = [32 * math.ceil(side * imgsz / max(clip.size) / 32) for side in clip.size[::-1]]
        model = load_model(weights, shape, openvino)
        options = {"imgsz": shape, "classes": COCO_VEHICLES, "agnostic_nms": True, "device": device}
        model.track(np.zeros((*shape, 3), np.uint8), tracker="bytetrack.yaml", **options)
        torch.set_num_threads(1 if openvino else core_count())  # its fastest setting for each
        boxes, began = defaultdict(list), time.perf_counter()
        results = model.track(camera.source, tracker="bytetrack.yaml", stream=True, vid_stride=stride, **options)
        for index, result in enumerate(results):
            for left, top, right, bottom, id, *_ in result.boxes.data.tolist() if result.boxes.is_track else ():
                boxes[int(id)].append(((index + 1) * stride, left, top, right - left, bottom - top))
        seconds += time.perf_counter() - began
        for id, seen in boxes.items():
            examined, *sides = np.transpose(seen)
            frames = np.arange(examined[0], examined[-1] + 1)
            rows = np.column_stack([frames, *(np.interp(frames, examined, side) for side in sides)])
            lines += [f"{camera.id} {camera.id}-{id} {' '.join(f'{value:g}' for value in row)}\n" for row in rows]
    out.write_text("".join(lines), encoding="utf-8")
    print(json.dumps({"seconds": seconds}))


if __name__ == "__main__":
    main(app)
