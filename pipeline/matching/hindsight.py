"""Matching a whole period with the benefit of how it ended."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from pipeline.matching.matcher import Matcher
from pipeline.matching.values import Decision, TrackletFeatures

LONG_STAY_SECONDS = 300.0  # such a vehicle is also taken in as it arrives, while its predecessor is still remembered

Batch: TypeAlias = Sequence[TrackletFeatures]


def match_with_hindsight(
    matcher: Matcher,
    batches: Callable[[], Iterable[Batch]],
    history: Sequence[tuple[TrackletFeatures, Decision]] = (),
) -> Iterator[list[Decision]]:
    """The settled decisions for a period, as they are made. `batches` gives its tracklets in order of start.

    It first rehearses on the period's beginning, so that what that teaches is known from the start.
    """
    rehearsed_until = math.inf

    def beginning() -> Iterator[Batch]:
        nonlocal rehearsed_until
        count, began = 0, math.inf
        for batch in filter(None, batches()):
            if matcher.has_rehearsed(count, batch[0].start - began):
                rehearsed_until = batch[0].start
                return
            count, began = count + len(batch), min(began, batch[0].start)
            yield batch

    matcher.rehearsing = True
    matcher.recall(history)
    for _ in _sweep(matcher, beginning()):
        yield []
    matcher.rehearsing = False
    matcher.rewind(rehearsed_until)
    matcher.recall(history)
    for decisions in _sweep(matcher, batches()):
        yield [decision for decision in decisions if decision.settled]


def _sweep(matcher: Matcher, batches: Iterable[Batch]) -> Iterator[list[Decision]]:
    for batch in filter(None, batches):
        long_stays = [tracklet for tracklet in batch if tracklet.reported > tracklet.start + LONG_STAY_SECONDS]
        matcher.add([*batch, *(replace(s, end=s.start, reported=s.start, final=False) for s in long_stays)])
        yield matcher.advance(batch[-1].start)
    yield matcher.advance(math.inf)
