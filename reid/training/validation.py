"""Scoring a network while it trains. The scores are for watching: they never choose the weights."""

import logging
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from reid.datasets import vehicleid, veri776
from reid.datasets.sample import Sample
from reid.embedder import unit_rows
from reid.errors import InputError
from reid.evaluation.metrics import Scores
from reid.evaluation.protocols import Task, folder_task, load_task
from reid.evaluation.scoring import score_task
from reid.images import read_image
from reid.models import BranchedNetwork
from reid.preprocessing import Preprocessing
from reid.runtime import core_count
from reid.training.batches import normalise

log = logging.getLogger(__name__)

IMAGES_AT_ONCE = 64
# A gain in mAP is taken for chance unless it passes one point, and three queries' rise from second place to first.
CHANCE_POINTS, CHANCE_QUERIES = 1.0, 3


def choose_validation(
    sets: Sequence[Sequence[Sample]], first_root: Path, given: Path | None, hold_out: float
) -> tuple[Sequence[Sequence[Sample]], Task | None]:
    """The sets to train on, and what to score: the folder `given`, held-out vehicles, or a public set's test part."""
    if given:
        return sets, load_task(given)
    if hold_out:
        # Chosen by name and not by seed, so that runs on one folder can be compared.
        vehicles = sorted({sample.vehicle for sample in sets[0]}, key=lambda name: (zlib.crc32(name.encode()), name))
        held = set(vehicles[: max(2, round(hold_out * len(vehicles)))])
        kept = [sample for sample in sets[0] if sample.vehicle not in held]
        return [kept, *sets[1:]], folder_task([sample for sample in sets[0] if sample.vehicle in held])
    if veri776.is_veri776(first_root) or vehicleid.is_vehicleid(first_root):
        try:
            return sets, load_task(first_root)
        except InputError as error:
            log.warning("training without validation: %s", error)
    return sets, None


@torch.no_grad()
def raw_descriptors(network: BranchedNetwork, images: Tensor, preprocessing: Preprocessing) -> Tensor:
    """The concatenated heads, before any whitening, of uint8 images (N, H, W, 3).

    In 32 bits, whatever training used: a deep network can magnify bfloat16's rounding to a cosine below 0.9.
    """
    device = next(network.parameters()).device
    return network.eval().heads(normalise(images.to(device), preprocessing)).flatten(1)


def validate(network: BranchedNetwork, task: Task, preprocessing: Preprocessing, *, whitened: bool) -> Scores:
    paths, parts = task.paths, []
    with ThreadPoolExecutor(core_count()) as pool:
        for first in range(0, len(paths), IMAGES_AT_ONCE):
            images = pool.map(
                lambda path: preprocessing.resize(read_image(path)), paths[first : first + IMAGES_AT_ONCE]
            )
            parts.append(raw_descriptors(network, torch.from_numpy(np.stack(list(images))), preprocessing))
    descriptors = torch.cat(parts)
    if whitened and network.whitening:
        descriptors = network.whitening(descriptors)
    return score_task(task, unit_rows(descriptors.cpu().numpy()))


def give_verdict(parent: str, before: Mapping[str, float], after: Mapping[str, float]) -> None:
    """Say whether fine-tuning was worth it."""
    scores = f"mAP went from {before['mAP']:.1f} to {after['mAP']:.1f} on {after['queries']:.0f} held-out queries"
    if after["mAP"] - before["mAP"] > max(CHANCE_POINTS, 50 * CHANCE_QUERIES / after["queries"]):
        log.info("the fine-tuned model is better than %s: %s", parent, scores)
    else:
        log.warning("the fine-tuned model is no better than %s: %s. Keep using %s.", parent, scores, parent)
