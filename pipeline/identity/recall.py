"""What a matcher that starts afresh must know of the stored past."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TypeAlias

import sqlalchemy as sa

from pipeline.matching.link_model import longest_stay
from pipeline.matching.memory import HISTORY
from pipeline.matching.overlap.offsets import MAX_OFFSET_SECONDS
from pipeline.matching.priors import HORIZON_SECONDS, Priors
from pipeline.matching.values import CameraPair, Decision, Layout, Overlap, TrackletFeatures
from pipeline.store.features import load_history, load_travel_seconds

History: TypeAlias = list[tuple[TrackletFeatures, Decision]]


def recall(connection: sa.Connection, model: str, layout: Layout, before: float | None) -> History:
    """Each camera's last tracklets before a Unix time. Where vehicles stay for hours, all that may still be inside."""
    priors = Priors(layout)
    history = load_history(connection, model, priors.names, before, HISTORY)
    if not history:
        return history
    latest = max(tracklet.end for tracklet, _ in history)
    travel_seconds = load_travel_seconds(connection, before, HISTORY * priors.cameras)
    for camera, seconds in sorted(_long_stays(priors, travel_seconds).items()):
        history += load_history(connection, model, [camera], before, None, since=latest - seconds)
    return list({tracklet.id: (tracklet, decision) for tracklet, decision in history}.values())


def _long_stays(priors: Priors, travel_seconds: Mapping[tuple[str, str], list[float]]) -> dict[str, float]:
    """How far back to read for each entry to a long stay; and for its exits, to know who has left."""
    taken, exits = defaultdict[str, list[float]](list), defaultdict[str, set[str]](set)
    for (origin, destination), seconds in travel_seconds.items():
        taken[origin] += seconds
        exits[origin].add(destination)
    for route in priors.declared_seconds:
        origin, destination = (priors.names[index] for index in divmod(route, priors.cameras))
        exits[origin].add(destination)
    reach: dict[str, float] = {}
    for entry, horizon in zip(priors.names, priors.horizons.tolist(), strict=True):
        if (longest := max(horizon, longest_stay(taken[entry]))) > HORIZON_SECONDS:
            reach |= {camera: max(longest, reach.get(camera, 0)) for camera in (entry, *exits[entry])}
    return reach


def overlaps_in_step(overlaps: Mapping[CameraPair, Overlap]) -> dict[CameraPair, Overlap]:
    """Those that a matcher can use as they are. Clocks that are hours apart must be corrected first."""
    return {
        pair: overlap for pair, overlap in overlaps.items() if abs(overlap.offset_seconds) <= 2 * MAX_OFFSET_SECONDS
    }
