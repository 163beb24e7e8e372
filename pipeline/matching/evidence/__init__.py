"""The sources of evidence on whether an earlier and a later tracklet are one vehicle. Their log ratios are summed."""

from pipeline.matching.evidence import agreement, appearance, direction, position, route
from pipeline.matching.evidence.source import Source

SOURCES: tuple[Source, ...] = (
    Source("appearance", appearance.score, appearance.propose),
    Source("route", route.score, route.propose, judges="drives"),
    Source("direction", direction.score, judges="drives"),
    Source("position", position.score, position.propose, judges="rejoins"),
    Source("class", agreement.score_class),
    Source("colour", agreement.score_colour),
)
