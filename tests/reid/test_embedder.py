from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reid import Embedder, InputError, Preprocessing, load_task, read_image
from reid.checkpoint import SHIPPED
from reid.evaluation.protocols import folder_task
from reid.evaluation.scoring import score_task


@pytest.fixture(scope="module")
def embedder():
    return Embedder.load()


@given(st.lists(st.tuples(st.integers(1, 300), st.integers(1, 300)), max_size=3))
def test_any_sizes_give_unit_rows_that_do_not_depend_on_their_neighbours(embedder, sizes):
    images = [np.random.default_rng(size).integers(256, size=(*size, 3), dtype=np.uint8)[:, ::-1] for size in sizes]
    vectors = embedder.embed(images)
    assert (vectors.shape, vectors.dtype) == ((len(sizes), embedder.dimension), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(embedder.embed(images[::-1]), vectors[::-1])


def test_threads_get_their_own_results(embedder, crops):
    images = [read_image(path) for path in sorted(crops.iterdir())]
    with ThreadPoolExecutor(6) as pool:
        rows = np.concatenate(list(pool.map(lambda image: embedder.embed([image]), images)))
    np.testing.assert_array_equal(rows, embedder.embed(images))


@pytest.mark.parametrize("image", [np.zeros((8, 8), np.uint8), np.zeros((0, 8, 3), np.uint8), np.zeros((8, 8, 3))])
def test_an_array_that_is_no_rgb_image_is_refused(embedder, image):
    with pytest.raises(InputError, match="image 0 is"):
        embedder.embed([image])


def test_our_checkpoints_refuse_another_preprocessing():
    with pytest.raises(InputError, match="carries its own"):
        Embedder.load("mcf-light", preprocessing=Preprocessing(bgr=True))


def test_a_warm_cache_needs_no_torch(embedder, python):
    result = python("-c", "import sys, reid; reid.Embedder.load(device='cpu'); print('torch' in sys.modules)")
    assert result.stdout == "False\n", result.stderr


@pytest.mark.parametrize("name", SHIPPED)
def test_openvino_agrees_with_plain_pytorch(name, data):
    paths = sorted((data / "crops/train").glob("*.jpg"))[::20]
    fast, plain = (Embedder.load(name, device).embed_files(paths) for device in ("cpu", "torch-cpu"))
    assert (fast * plain).sum(1).min() > 0.999
    assert np.abs(fast @ fast.T - plain @ plain.T).max() < 0.01


@pytest.mark.parametrize(("name", "overall", "no_motorcycles"), [("mcf-light", 97.7, 96.5), ("dmnr-light", 97.8, 97.4)])
def test_shipped_networks_score_as_the_model_card_says(name, overall, no_motorcycles, data):
    """The margins allow for one query that another processor's rounding moves to second place."""
    task = load_task(data / "crops/val")
    vectors = Embedder.load(name).embed_files(task.paths)
    cars = [index for index, sample in enumerate(task.samples) if not sample.vehicle.startswith("motorcycle")]
    assert score_task(task, vectors).mAP >= overall - 0.25
    assert score_task(folder_task([task.samples[index] for index in cars]), vectors[cars]).mAP >= no_motorcycles - 0.55


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_networks_know_a_vehicle_from_another_side(name, data):
    task = load_task(data / "roundabout-crops")
    assert score_task(task, Embedder.load(name).embed_files(task.paths)).mAP >= 30


def test_crops_resized_as_on_a_gpu_give_the_same_vectors():
    blotches = np.random.default_rng(0).integers(256, size=(4, 9, 9, 3), dtype=np.uint8)
    sizes = (31, 20), (96, 96), (400, 700), (150, 60)
    crops = [cv2.resize(blotch, size)[:, ::-1] for blotch, size in zip(blotches, sizes, strict=True)]
    embedder = Embedder.load("mcf-light", "torch-cpu")
    expected = embedder.embed(crops)
    embedder.runner.cuts = True
    assert (embedder.embed(crops) * expected).sum(axis=1) == pytest.approx(1, abs=1e-3)
