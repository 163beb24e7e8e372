"""Placing clips whose names give no time: by their tags, by when they were written, or one after another."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from pipeline.config.sources import numbered_alike
from pipeline.values.updates import Clip

PAUSE_SECONDS = 600.0  # between the writing of two files: more than copying one takes, so the recorder had paused
CLOSING_SECONDS = 3.0  # that a recorder may take to close a file, by which modification times are uncertain


def place_unnamed(clips: Sequence[Clip]) -> list[Clip]:
    """`clips` come in the order of their names. Each starts at its tag, or its modification time less its length."""
    if len(clips) < 2:
        return list(clips)
    tagged = sorted((clip for clip in clips if clip.origin == "metadata"), key=lambda clip: clip.start)
    if tagged and all(later.start >= clip.start + clip.seconds / 2 for clip, later in pairwise(tagged)):
        return _around_tags(clips)
    # Exports are often all stamped with one moment, which then dates only the first.
    rows = _by_writing(tagged if len(tagged) == len(clips) else clips)
    placed = list(accumulate(rows[0], _after))
    for row in rows[1:]:
        head = replace(row[0], start=placed[0].start + _written(row[0]) - _written(placed[0]))
        placed += accumulate([_apart_from(placed[-1], head), *row[1:]], _after)
    return placed


def _around_tags(clips: Sequence[Clip]) -> list[Clip]:
    """A clip without a tag keeps its distance from the one before."""
    leading = next(index for index, clip in enumerate(clips) if clip.origin == "metadata")
    placed = [replace(clips[0], start=clips[leading].start - sum(clip.seconds for clip in clips[:leading]))]
    for previous, clip in pairwise(clips):
        if clip.origin == "metadata":
            placed.append(clip)
        elif len(placed) > leading and _pause(previous, clip) > PAUSE_SECONDS:
            placed.append(replace(clip, start=placed[-1].start + previous.seconds + _pause(previous, clip)))
        else:
            placed.append(_after(placed[-1], clip))
    return placed


def _by_writing(clips: Sequence[Clip]) -> list[list[Clip]]:
    """Rows of clips that follow one another, with a pause between each row and the next."""
    in_time = sorted(clips, key=lambda clip: _written(clip) + clip.seconds)
    pauses = [_pause(clip, later) for clip, later in pairwise(in_time)]
    if max(pauses) <= PAUSE_SECONDS:
        return [list(clips)]
    # Files that were written faster than they play are copies, and their times tell only of long pauses.
    are_originals = all(pause > -clip.seconds / 2 for pause, clip in zip(pauses, in_time[1:], strict=True))
    rows = [[in_time[0]]]
    for pause, clip in zip(pauses, in_time[1:], strict=True):
        if pause > (CLOSING_SECONDS if are_originals else PAUSE_SECONDS):
            rows.append([])
        rows[-1].append(clip)
    if are_originals:
        return rows
    order = {clip.key: index for index, clip in enumerate(clips)}
    rows = [sorted(row, key=lambda clip: order[clip.key]) for row in rows]
    are_parts = all(numbered_alike(clip.files[0], later.files[0]) for clip, later in pairwise(clips))
    copied_again = are_parts and any(order[row[-1].key] > order[later[0].key] for row, later in pairwise(rows))
    return [list(clips)] if copied_again else rows


def _written(clip: Clip) -> float:
    """When it began, if it was written as it was recorded."""
    return clip.files[0].stat().st_mtime - clip.seconds if clip.origin == "metadata" else clip.start


def _pause(clip: Clip, later: Clip) -> float:
    return _written(later) - _written(clip) - clip.seconds


def _apart_from(previous: Clip, clip: Clip) -> Clip:
    is_apart = clip.start > previous.start + previous.seconds
    return replace(clip, origin="modification time") if is_apart else _after(previous, clip)


def _after(previous: Clip, clip: Clip) -> Clip:
    return replace(clip, start=previous.start + previous.seconds, origin="previous clip")
