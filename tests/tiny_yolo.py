"""A real Ultralytics detector of 250 kB, for tests that must not need the published weights.

It knows only what the tests draw: the demo's street, the boxes of `tests.footage` and `drawn_car`. When one of those
changes its look, train it again with `python -m tests.tiny_yolo`, which takes two minutes on one core.
"""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest

WEIGHTS = Path(__file__).with_suffix(".safetensors")
STEPS, BATCH, SIDE = 3000, 12, 192


@pytest.fixture(scope="session")
def tiny_yolo(tmp_path_factory):
    """The path of its checkpoint."""
    import torch
    from safetensors.torch import load_file

    model, path = _network(), tmp_path_factory.mktemp("detector") / "tiny.pt"
    model.load_state_dict(load_file(WEIGHTS))
    torch.save({"model": model.eval(), "train_args": {"imgsz": 640}}, path)
    return path


def _network():
    from detectors.yolo_network import ultralytics_tasks

    layers = [["Conv", [width, 3, 2]] for width in (8, 16, 32, 48)]
    layers += [["Conv", [48, 3]], ["SPPF", [48, 5]], ["Conv", [48, 3]]]
    layout = {"backbone": [[-1, 1, *layer] for layer in layers], "head": [[[6], 1, "Detect", ["nc"]]]}
    model = ultralytics_tasks().DetectionModel(layout | {"nc": 1, "reg_max": 1}, verbose=False)
    model.names = {0: "car"}
    return model


def _examples(random):
    """Pictures, each with its boxes as x, y, width, height."""
    from pipeline.demo.scene import VIEWPOINTS, film, traffic
    from tests.footage import COLOURS, SIZE, box_at, picture
    from tests.pipeline.traffic import drawn_car

    for viewpoint in VIEWPOINTS:
        for frame, boxes in islice(film(viewpoint, traffic()), 0, None, 3):
            yield frame, list(boxes.values())
    for seconds in random.uniform(0, 24, 100):
        boxes = filter(None, (box_at(vehicle, seconds) for vehicle in range(13)))
        yield picture(seconds), [np.multiply(box, SIZE * 2) for box in boxes]
    for colour in COLOURS * 8:
        road = np.full((360, 640, 3), random.integers(90, 140), np.uint8)
        road[120:216, 250:378] = drawn_car(colour)
        yield road, [(258, 130, 112, 82)]


def _view(picture, boxes, random):
    """A square cut at a random scale, often near a vehicle, with its boxes as centres and sizes in fractions."""
    boxes, scale = np.reshape(boxes, (-1, 4)), np.exp(random.uniform(-0.9, 0.6)) * (640 / picture.shape[1]) ** 0.7
    centre = random.uniform(0, picture.shape[1::-1])
    if len(boxes) and random.random() < 0.4:
        box = random.choice(boxes)
        centre = box[:2] + box[2:] / 2
    shift = random.uniform(0.15, 0.85, 2) * SIDE - centre * scale
    cut = cv2.warpAffine(picture, np.column_stack([np.eye(2) * scale, shift]), (SIDE, SIDE))
    low, high = (np.clip(corner * scale + shift, 0, SIDE) for corner in (boxes[:, :2], boxes[:, :2] + boxes[:, 2:]))
    kept = (high - low).prod(axis=1) > (boxes[:, 2:] * scale).prod(axis=1) / 4
    return cut, np.hstack([(low + high) / 2, high - low])[kept] / SIDE


def _train():
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    torch.set_num_threads(1)
    model, random = _network().train(), np.random.default_rng(0)
    from ultralytics.cfg import get_cfg

    model.args, examples = get_cfg(), list(_examples(random))
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=STEPS, pct_start=0.1)
    for _ in range(STEPS):
        chosen = random.integers(len(examples), size=BATCH)
        cuts, boxes = zip(*(_view(*examples[index], random) for index in chosen), strict=True)
        owners = torch.tensor(np.repeat(range(BATCH), list(map(len, boxes))))
        batch = {"batch_idx": owners, "cls": torch.zeros(len(owners)), "bboxes": torch.tensor(np.vstack(boxes)).float()}
        optimiser.zero_grad()
        model.loss(batch | {"img": torch.tensor(np.stack(cuts)).permute(0, 3, 1, 2) / 255})[0].sum().backward()
        optimiser.step()
        schedule.step()
    save_file(model.half().state_dict(), WEIGHTS)


if __name__ == "__main__":
    _train()
