"""The matcher's working memory, as columns: one row for each sighting, and one for each pairing under thought."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipeline.matching.values import TrackletFeatures
from pipeline.values.updates import Pose

Array: TypeAlias = NDArray[Any]
VectorsOf: TypeAlias = Callable[[Array], Array]
"""From row indices to their vectors, with the cameras' bias removed."""

SIDES = 4  # of the picture, by the direction in which a vehicle crosses it
NOBODY = -1

# A pairing, which a row keeps of its likeliest predecessor. All that the matcher learns, it learns from these.
TRIP = np.dtype(
    [
        ("predecessor", "i8"),
        ("origin", "i4"),
        ("origin_side", "i1"),
        ("seconds", "f8"),
        ("rejoins", "?"),  # two pieces of one stay, as opposed to a drive between views
        ("same_class", "?"),
        ("similarity", "f8"),  # above that of strangers, as a share of the most it could be
        ("reliability", "f8"),  # what the crops' quality leaves of that
        ("probability", "f8"),
    ]
)
ROW = np.dtype(
    [
        ("id", "i8"),
        ("camera", "i4"),
        ("start", "f8"),
        ("end", "f8"),
        ("reported", "f8"),
        ("final", "?"),
        ("moved", "?"),
        ("kind", "i4"),
        ("quality", "f8"),
        ("entry", "f4", 6),
        ("exit", "f4", 6),
        ("entry_side", "i1"),
        ("exit_side", "i1"),
        ("passage", "i8"),  # shared by the tracklets that a place fused
        ("opens", "?"),  # the first of its passage to enter
        ("closes", "?"),  # the last to leave
        ("open", "?"),  # its predecessor is still being decided
        ("claims", "?"),  # it has settled on its predecessor, which no other can then have
        ("at_hand", "?"),  # its vector is held, so it can be a predecessor
        ("trip", TRIP),
    ]
)
_NO_TRIP = (NOBODY, 0, 0, 0, False, False, 0, 0, 0)


def make_rows(tracklets: Sequence[TrackletFeatures], cameras: dict[str, int], kinds: dict[str, int]) -> Array:
    """Settled rows with no trip. Classes that `kinds` lacks are added to it."""
    return np.array(
        [
            (
                *(s.id, cameras[s.camera], s.start, s.end, s.reported, s.final, s.moved),
                *(kinds.setdefault(s.vehicle_class, len(kinds)), s.quality, s.entry, s.exit),
                *(_side(s.entry, s), _side(s.exit, s), s.id, True, True, False, False, True, _NO_TRIP),
            )
            for s in tracklets
        ],
        dtype=ROW,
    )


def make_trips(rows: Array, earlier: Array, later: Array) -> Array:
    """The pairings of rows `earlier` with rows `later`, with what can be said without vectors."""
    trips = np.zeros(len(earlier), TRIP)
    trips["predecessor"], trips["origin"] = rows["id"][earlier], rows["camera"][earlier]
    trips["origin_side"] = rows["exit_side"][earlier]
    trips["seconds"] = rows["start"][later] - rows["end"][earlier]
    trips["same_class"] = rows["kind"][earlier] == rows["kind"][later]
    return trips


def find(keys: Array, wanted: Array) -> Array:
    """Where each of `wanted` is in `keys`, or NOBODY."""
    if not len(keys):
        return np.full(len(wanted), NOBODY)
    order = np.argsort(keys, kind="stable")
    found = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
    return np.where(keys[found] == wanted, found, NOBODY)


def totals(keys: Array, weights: Array, wanted: Array) -> Array:
    """For each of `wanted`, the sum of the `weights` that have it as their key."""
    return np.bincount(keys, weights, wanted.max(initial=0) + 1)[wanted].astype(float)


def journey_labels(rows: Array) -> Array:
    """A number for each row, shared by the rows that are so far thought to be one vehicle."""
    before = find(rows["id"], rows["trip"]["predecessor"])
    labels = np.where((before != NOBODY) & (rows["trip"]["probability"] > 0.5), before, np.arange(len(rows)))
    for _ in range(8):  # each round doubles the length of journey that is followed back
        labels = labels[labels]
    return labels


def _side(pose: Pose, tracklet: TrackletFeatures) -> int:
    x, y = pose.speed_x, pose.speed_y
    if abs(x) < 0.2 * pose.width and abs(y) < 0.2 * pose.height:  # too slow to show a direction
        x, y = tracklet.exit.x - tracklet.entry.x, tracklet.exit.y - tracklet.entry.y
    return int(x < 0) if abs(x) > abs(y) else 2 + int(y < 0)
