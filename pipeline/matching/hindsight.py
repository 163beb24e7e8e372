"""Matching a whole period with the benefit of how it ended."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from pipeline.matching.matcher import Matcher
from pipeline.matching.values import Decision, TrackletFeatures

LONG_STAY_SECONDS = 300.0  # such a vehicle is also taken in as it arrives, while its predecessor is still remembered


def match_with_hindsight(
    matcher: Matcher,
    batches: Callable[[], Iterable[Sequence[TrackletFeatures]]],
    history: Sequence[tuple[TrackletFeatures, Decision]] = (),
) -> Iterator[list[Decision]]:
    """The settled decisions for a period, as they are made. `batches` gives its tracklets in order of start.

    It goes through the period twice: once to learn the links, and once more to use them from the start.
    """
    for learning in (True, False):
        matcher.rehearsing = learning
        if not learning:
            matcher.rewind()
        matcher.recall(history)
        for decisions in _sweep(matcher, batches()):
            yield [decision for decision in decisions if decision.settled and not learning]


def _sweep(matcher: Matcher, batches: Iterable[Sequence[TrackletFeatures]]) -> Iterator[list[Decision]]:
    for batch in filter(None, batches):
        long_stays = [tracklet for tracklet in batch if tracklet.reported > tracklet.start + LONG_STAY_SECONDS]
        matcher.add([*batch, *(replace(s, end=s.start, reported=s.start, final=False) for s in long_stays)])
        yield matcher.advance(batch[-1].start)
    yield matcher.advance(math.inf)
