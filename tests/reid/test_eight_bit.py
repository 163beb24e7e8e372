"""Paper-size networks on the CPU: in 8 bits where that keeps their vectors, and otherwise in 32."""

import copy
import os
import subprocess
import sys
from collections import OrderedDict

import cv2
import numpy as np
import pytest
import torch

from reid import Embedder, InputError
from reid.architecture import DmnrArchitecture
from reid.checkpoint import Checkpoint, Description, save_checkpoint
from reid.models import build_network
from reid.models.eight_bit import HEADROOM, EightBitNetwork
from reid.preprocessing import Preprocessing
from reid.training import calibration
from reid.training.batches import normalise

DESCRIPTION = Description(
    architecture=DmnrArchitecture(backbone="resnet50.a1_in1k", branches=("global-2",)),
    preprocessing=Preprocessing(size=(64, 64)),
)


def pictures(count, seed):
    """Soft blotches of colour, of low contrast."""
    blotches = np.random.default_rng(seed).integers(110, 146, (count, 8, 8, 3), np.uint8)
    return [cv2.resize(blotch, (64, 64)) for blotch in blotches]


def batch(images):
    return normalise(torch.from_numpy(np.stack(images)), DESCRIPTION.preprocessing)


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return build_network(DESCRIPTION.architecture, (64, 64), imagenet=True).eval()


@pytest.fixture(scope="module")
def model(network, tmp_path_factory):
    path = tmp_path_factory.mktemp("eight-bit") / "model.safetensors"
    save_checkpoint(path, network, DESCRIPTION, calibration.calibrate(network, batch(pictures(64, seed=0))))
    return path


@pytest.fixture(scope="module")
def embedders(model):
    return Embedder.load(model, "cpu"), Embedder.load(model, "torch-cpu")


def test_eight_bits_keep_the_vectors_of_new_pictures(embedders):
    fast, exact = (embedder.embed(pictures(16, seed=1)) for embedder in embedders)
    assert embedders[0].runner.precision == "int8"
    assert (fast * exact).sum(axis=1).min() > 0.99
    assert np.abs(fast - exact).max() > 1e-4  # so they were rounded
    assert (fast @ exact.T).argmax(axis=1).tolist() == list(range(16))


def test_a_picture_beyond_the_calibrated_range_is_run_at_full_precision(embedders):
    harsh = np.random.default_rng(0).choice(np.array([0, 255], np.uint8), (64, 64, 3))
    images = [*pictures(8, seed=1), harsh]
    fast, exact = (embedder.embed(images) for embedder in embedders)
    *usual, refused = np.abs(fast - exact).max(axis=1)
    assert refused < 1e-4 < max(usual)


@pytest.mark.parametrize(("excess", "accepted"), [(1.2, True), (2.0, False)])
def test_activations_are_never_clipped_to_half_their_height(excess, accepted):
    block = torch.nn.Sequential(OrderedDict(conv1=torch.nn.Conv2d(2, 2, 1), flat=torch.nn.Flatten()))
    rounded = EightBitNetwork(torch.nn.Sequential(block), {"0.conv1": torch.ones(2, 2)})
    assert bool(rounded(torch.full((1, 2, 4, 4), excess * HEADROOM)).any()) == accepted


def test_a_processor_without_vnni_gives_the_same_vectors(model, embedders, tmp_path):
    images = pictures(4, seed=3)
    files = [str(tmp_path / f"{index}.png") for index in range(len(images))]
    for file, image in zip(files, images, strict=True):
        cv2.imwrite(file, image[..., ::-1])
    command = sys.executable, "-m", "reid.embed", *files, "--reid", model, "--out", tmp_path / "out.npy"
    older = {"ONEDNN_MAX_CPU_ISA": "AVX2", "CROSSCAM_CACHE": str(tmp_path / "cache")}
    subprocess.run([*command, "--device", "cpu"], check=True, env=os.environ | older)
    assert (np.load(tmp_path / "out.npy") * embedders[1].embed(images)).sum(axis=1).min() > 0.99


def test_a_network_that_diverged_in_its_last_step_says_so(network):
    broken = copy.deepcopy(network)
    broken.trunk.stem[0].weight.data.fill_(float("nan"))
    with pytest.raises(InputError, match=r"lower schedule\.rate"):
        calibration.calibrate(broken, batch(pictures(4, seed=0)))


def test_a_network_that_fails_the_check_keeps_32_bits(network, tmp_path, monkeypatch):
    monkeypatch.setattr(calibration, "LEAST_COSINE", 0.9999999)
    path = tmp_path / "model.safetensors"
    save_checkpoint(path, network, DESCRIPTION, calibration.calibrate(network, batch(pictures(16, seed=0))))
    assert Checkpoint.open(path).calibrated_layers() == []
    fast, exact = (Embedder.load(path, device).embed(pictures(4, seed=1)) for device in ("cpu", "torch-cpu"))
    assert fast == pytest.approx(exact, abs=1e-4)
