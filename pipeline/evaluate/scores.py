"""IDF1, HOTA and MOTA, within and across cameras."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from trackers import eval as metrics

from pipeline.evaluate.cityflow import apply_protocol
from pipeline.evaluate.truth import read_truth
from pipeline.export.frames import Rows, camera_ids, camera_rows
from pipeline.store.engine import Store
from reid.errors import InputError

MAX_PAIRS = 20_000_000  # the metrics hold tables of every true against every found vehicle: about 4 GB at this size

_Frames = tuple[list[NDArray[Any]], list[NDArray[Any]], list[NDArray[Any]]]
"""For each frame: true ids, found ids, and the IoU between their boxes."""


@dataclass(frozen=True)
class Scores:
    """In percent. Boxes match at an IoU of 0.5, except in HOTA, which averages over thresholds."""

    idf1: float
    idp: float
    idr: float
    hota: float
    mota: float


@dataclass(frozen=True)
class Evaluation:
    across_cameras: Scores
    """A vehicle must keep one id through all cameras."""
    within_cameras: Scores
    """Each camera is scored by itself, and the counts are added up. Matching can at best reach this."""
    cameras: dict[str, Scores]


def evaluate_tracking(store: Store, truth: str | Path, protocol: Literal["all", "cityflow"] = "all") -> Evaluation:
    """Score the cameras that `truth` labels. The `cityflow` protocol first drops what that benchmark does not label."""
    if protocol not in ("all", "cityflow"):
        raise InputError(f"unknown protocol {protocol!r}. Use all or cityflow")
    with store.reading() as connection:
        labels = read_truth(Path(truth), camera_ids(connection))
        found = {camera: camera_rows(connection, camera) for camera in labels}
        if protocol == "cityflow":
            found = apply_protocol(connection, found)
    return score_rows(labels, found)


def score_rows(truth: Mapping[str, Rows], found: Mapping[str, Rows]) -> Evaluation:
    """Score rows of frame, vehicle, x, y, width, height."""
    true_count, found_count = (
        len(np.unique(np.concatenate([r[:, 1] for r in rows.values()]))) for rows in (truth, found)
    )
    if true_count * found_count > MAX_PAIRS:
        raise InputError(
            f"{true_count:,} true and {found_count:,} found vehicles make more than the limit of {MAX_PAIRS:,} pairs. "
            "Score a shorter period, or fewer cameras"
        )
    frames = {camera: _by_frame(truth[camera], found[camera]) for camera in sorted(truth)}
    each = {camera: _measure(parts) for camera, parts in frames.items()}
    identity, hota, clear = (list(results) for results in zip(*each.values(), strict=True))
    true_ids, found_ids, overlaps = ([frame for parts in frames.values() for frame in parts[k]] for k in range(3))
    return Evaluation(
        across_cameras=_scores(*_measure((true_ids, found_ids, overlaps))),
        within_cameras=_scores(
            metrics.aggregate_identity_metrics(identity),
            metrics.aggregate_hota_metrics(hota),
            metrics.aggregate_clear_metrics(clear),
        ),
        cameras={camera: _scores(*results) for camera, results in each.items()},
    )


def _by_frame(truth: Rows, found: Rows) -> _Frames:
    numbers = np.union1d(truth[:, 0], found[:, 0])

    def split(rows: Rows) -> list[Rows]:
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        return np.split(rows, np.searchsorted(rows[:, 0], numbers[1:]))

    pairs = list(zip(split(truth), split(found), strict=True))
    return (
        [true[:, 1].astype(int) for true, _ in pairs],
        [ours[:, 1].astype(int) for _, ours in pairs],
        [metrics.box_iou(true[:, 2:6], ours[:, 2:6], "xywh") for true, ours in pairs],
    )


def _measure(frames: _Frames) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    return (
        metrics.compute_identity_metrics(*frames),
        metrics.compute_hota_metrics(*frames),
        metrics.compute_clear_metrics(*frames),
    )


def _scores(identity: dict[str, Any], hota: dict[str, Any], clear: dict[str, Any]) -> Scores:
    values = identity["IDF1"], identity["IDP"], identity["IDR"], hota["HOTA"], clear["MOTA"]
    return Scores(*(round(100 * float(value), 2) for value in values))
