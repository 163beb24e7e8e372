"""How the PyTorch runner, which serves GPUs, gathers frames from several cameras."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from reid.runtime import Cut, Network, open_runner
from reid.runtime.torch_runner import MAX_BATCH


class Brightness(torch.nn.Module):
    """Holds up its first batch until `go` is set, as a busy device would."""

    def __init__(self):
        super().__init__()
        self.batches, self.busy, self.go = [], threading.Event(), threading.Event()

    def forward(self, images):
        self.batches.append((len(images), images.shape[3]))
        self.busy.set()
        self.go.wait()
        if images.shape[3] == 13:
            raise RuntimeError("out of memory")
        return 255 * images.mean(dim=(2, 3))


def frame(value, width):
    return np.full((4, width, 3), value, np.uint8)


@pytest.fixture
def busy():
    module = Brightness()
    runner = open_runner(Network("brightness", lambda: module), "torch-cpu")
    runner.submit(frame(0, 4))
    module.busy.wait()
    yield runner, module
    module.go.set()


def test_frames_that_wait_are_batched_by_size_and_each_gets_its_own_result(busy):
    runner, module = busy
    widths = [8] * (MAX_BATCH + 3) + [6] * 5
    np.random.default_rng(0).shuffle(widths)
    with ThreadPoolExecutor(6) as cameras:
        results = list(cameras.map(runner.submit, map(frame, range(len(widths)), widths)))
    module.go.set()
    assert [round(float(result.result()[0])) for result in results] == list(range(len(widths)))
    assert sorted(module.batches[1:]) == [(3, 8), (5, 6), (MAX_BATCH, 8)]


def test_windows_of_different_frames_are_scaled_on_the_device_and_share_a_batch(busy):
    runner, module = busy
    random, expected, results = np.random.default_rng(0), [], []
    for _ in range(20):
        picture, colour = np.zeros((*random.integers(20, 90, 2), 3), np.uint8), random.integers(256, size=3)
        (left, right), (top, bottom) = (np.sort(random.choice(n + 1, 2, replace=False)) for n in picture.shape[1::-1])
        picture[top:bottom, left:right] = colour
        expected.append(colour)
        results.append(runner.submit(Cut(picture[top:bottom, left:right], (16, 8))))
    module.go.set()
    assert np.array([result.result() for result in results]) == pytest.approx(np.array(expected), abs=0.01)
    assert module.batches[1:] == [(20, 16)]


def test_a_failed_batch_or_a_cancelled_frame_harms_no_other(busy):
    runner, module = busy
    failing, cancelled, good = (runner.submit(frame(7, width)) for width in (13, 8, 8))
    cancelled.cancel()
    module.go.set()
    assert good.result() == pytest.approx([7, 7, 7])
    assert "out of memory" in str(failing.exception())
    assert module.batches[1:] == [(1, 13), (1, 8)]
