from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from reid.datasets.folder import read_folder
from reid.datasets.sample import Sample
from reid.errors import InputError
from reid.training.augment import augment
from reid.training.batches import Batches
from reid.training.recipe import Augmentation
from reid.training.start import describe
from reid.training.vehicles import Vehicles


def one_epoch(sets, recipe, **process):
    batches = Batches(Vehicles(sets), recipe, describe(recipe), **process)
    return [batches[step] for step in range(batches.per_epoch)]


@given(st.integers(2, 12), st.integers(2, 4), st.integers(0, 99))
def test_an_epoch_visits_every_vehicle_in_batches_of_p_by_k(crops, tiny, p, k, seed):
    epoch = one_epoch([read_folder(crops)], tiny(f"batch={{vehicles: {p}, images: {k}}}", f"seed={seed}"))
    assert all(list(Counter(batch.labels.tolist()).values()) == [k] * p for batch in epoch)
    assert {label for batch in epoch for label in batch.labels.tolist()} == set(range(12))


def test_processes_split_the_batch_that_one_would_see(crops, tiny):
    sets, recipe = [read_folder(crops)], tiny("augmentation={crop: 0.3, erase: 0.5}")
    halves = [one_epoch(sets, recipe, rank=rank, processes=2)[0].images for rank in (0, 1)]
    assert torch.equal(torch.cat(halves), one_epoch(sets, recipe)[0].images)


def test_an_epoch_can_count_images_or_balance_folders(crops, veri, tiny):
    large, small = read_folder(crops), read_folder(crops)[:8]
    assert len(one_epoch([large, small], tiny())) == 4
    assert len(one_epoch([large, small], tiny("balance=true"))) == 6
    assert len(one_epoch([large, small], tiny("balance=[0.33, 0.66]"))) == 9
    with pytest.raises(InputError, match="1 shares, for 2 data folders"):
        one_epoch([large, small], tiny("balance=[1]"))
    assert len(one_epoch([large * 3], tiny("schedule.epoch=images"))) == 9


def test_only_vehicles_seen_together_are_negatives():
    spans = [("west", 0, 5), ("west", 4, 9), ("west", 6, 9), ("east", 0, 5), ("east", 5000, 5005)]
    tracked = [Sample(Path(), str(n), camera, str(n), (start, end)) for n, (camera, start, end) in enumerate(spans)]
    vehicles = Vehicles([tracked, [Sample(Path(), "0"), Sample(Path(), "1")]])
    assert np.flatnonzero(vehicles.seen_with(0)).tolist() == [1]
    assert np.flatnonzero(vehicles.doubtful(0)).tolist() == [2, 3, 4, 5, 6]
    assert np.flatnonzero(vehicles.doubtful(5)).tolist() == [0, 1, 2, 3, 4]


def test_vehicles_seen_together_share_a_batch(crops, tiny):
    image = next(crops.iterdir())
    tracked = [Sample(image, str(n), "west", str(n), (n // 4 * 60, n // 4 * 60 + 5)) for n in range(12)]
    for batch in one_epoch([tracked], tiny()):
        assert len(set((batch.labels // 4).tolist())) == 1


@given(st.integers(0, 999), st.integers(16, 80), st.integers(16, 80))
def test_augmentation_keeps_the_size_and_the_hue_and_spares_its_input(seed, height, width):
    red = np.full((height, width, 3), (170, 40, 40), np.uint8)
    red.flags.writeable = False
    strong = Augmentation(
        crop=0.4, pad=0.3, tilt_degrees=10, exposure_stops=1.5, colour=1, haze=1, blur=1, low_resolution=1, erase=1
    )
    changed = augment(red, strong, np.random.default_rng(seed))
    assert (changed.shape, changed.dtype) == (red.shape, np.uint8)
    assert changed.mean((0, 1)).argmax() == 0
    assert (changed != red).any()


def test_labelled_vehicles_of_one_colour_share_a_batch_and_carry_their_names(crops, tiny):
    image, colours = next(crops.iterdir()), ("red", "blue", "beige")
    samples = [Sample(image, str(n), vehicle_class="van", colour=colours[n % 3]) for n in range(12)]
    recipe = tiny("architecture.classes=[car, van]", "architecture.colours=[blue, red]")
    names = [batch.names.unique(dim=0).tolist() for batch in one_epoch([samples], recipe)]
    assert sorted(names) == [[[1, -1]], [[1, 0]], [[1, 1]]]
