"""What a matcher that starts afresh must know of the stored past."""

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
    latest, stays = (
        max(tracklet.end for tracklet, _ in history),
        load_travel_seconds(connection, before, HISTORY * priors.cameras),
    )
    longest = max(priors.horizons.max(), *(longest_stay(seconds) for seconds in stays.values()), 0)
    if longest <= HORIZON_SECONDS:
        return history
    # The exits are needed as well, to know who has left.
    earlier = load_history(connection, model, priors.names, before, None, since=latest - longest)
    return list({tracklet.id: (tracklet, decision) for tracklet, decision in history + earlier}.values())


def overlaps_in_step(overlaps: Mapping[CameraPair, Overlap]) -> dict[CameraPair, Overlap]:
    """Those that a matcher can use as they are. Clocks that are hours apart must be corrected first."""
    return {
        pair: overlap for pair, overlap in overlaps.items() if abs(overlap.offset_seconds) <= 2 * MAX_OFFSET_SECONDS
    }
