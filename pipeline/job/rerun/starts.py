"""Placing the clips at hand among the stored ones, which their names and tags alone know nothing of."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, tzinfo
from pathlib import Path

from pipeline.config import Camera
from pipeline.config.sources import as_text, natural_order, numbered_alike
from pipeline.job.rerun.history import ROUNDING_SECONDS, History
from pipeline.values.times import parse_zone, readings
from pipeline.values.updates import Clip
from pipeline.video.clips import SEAMLESS_SECONDS
from pipeline.video.names import named_times, written_time
from pipeline.video.pictures import is_pictures, picture_seconds
from pipeline.video.probing import fingerprint
from reid.errors import InputError


def rows_of(clips: Sequence[Clip]) -> list[list[Clip]]:
    """Each row is a clip that has a time of its own, and those that only follow it."""
    rows: list[list[Clip]] = []
    for clip in clips:
        if clip.origin != "previous clip" or not rows:
            rows.append([])
        rows[-1].append(clip)
    return rows


def keep_stored_starts(clips: Sequence[Clip], history: History, camera: Camera, zone: tzinfo | None) -> list[Clip]:
    """Known clips stay where the database has them, unless the settings or their names now say otherwise.

    A new clip is never put on top of other stored footage merely for want of a time, since it would not be examined.
    """
    anchor = _left_anchor(clips, history)
    shift = _shift_to_anchor(anchor, clips, history, zone or UTC) if anchor else 0.0
    moved = 0.0  # by a changed `start`
    placed: list[Clip] = []
    for row in rows_of(clips):
        head, known = row[0], next((clip for clip in row if history.old(clip)), None)
        if known and (old := history.old(known)):
            if anchor or not _is_restated(head, history):
                shift = old.start + moved - known.start
            else:
                shift = 0.0
                moved = known.start - old.start if head.origin == "settings" else moved
        elif not anchor:
            shift = 0.0
        if is_pictures(head) and not known and (anchor or head.origin != "settings"):
            shift = _start_of_pictures(head, head.start + shift, history, camera.fps) - head.start
        placed += _place_row(row, shift, history, camera)
    return placed


def gone_in_another_zone(
    history: History, camera: Camera, old_zone: str | None, zone: tzinfo | None
) -> list[tuple[Clip, Clip]]:
    """The deleted clips whose names were read in `old_zone`, each paired with itself as it is read in `zone`.

    Left where they are, they would be taken for the wrong footage of the times that new clips now have.
    """
    then, now, moves = parse_zone(old_zone) if old_zone else UTC, zone or UTC, []
    for clip in (each.clip for each in history.gone if then != now and each.clip.origin == "name"):
        if not (written := written_time(clip.files[0])) or written.moment.tzinfo:
            continue
        for old, new in zip(readings(written.moment, then), readings(written.moment, now), strict=False):
            if abs(old.timestamp() + camera.clock_offset - clip.start) <= written.precision and old != new:
                moves.append((clip, replace(clip, start=clip.start + (new - old).total_seconds())))
    return moves


def _place_row(row: Sequence[Clip], shift: float, history: History, camera: Camera) -> list[Clip]:
    """A part goes where the first part goes. It makes room for one that came late, grew or has been deleted."""
    placed: list[Clip] = []
    moved: float | None = None
    for clip in row:
        start = clip.start + shift
        if old := history.old(clip):
            if moved is not None and history.follows_deleted(clip):
                start = max(start, old.start + moved)
            moved = start - old.start
        else:
            start = _past_gone_clips(clip, start, history, camera)
        shift = start - clip.start
        placed.append(replace(clip, start=start))
    return placed


def _is_restated(clip: Clip, history: History) -> bool:
    if not (old := history.old(clip)):
        return clip.origin != "modification time"
    if clip.origin == "name" and clip.name == old.name and _is_a_later_part(old, history):
        return False  # the parts before it have been deleted
    differs = abs(old.start - clip.start) >= SEAMLESS_SECONDS
    return clip.origin == "settings" or (clip.origin in ("name", "metadata") and differs)


def _is_a_later_part(stored: Clip, history: History) -> bool:
    """Of clips that are named for one moment. In schema 0001, those whose names were not understood follow too."""
    if stored.origin != "previous clip":
        return False
    if stored.opening or not (before := history.before(stored)):
        return True
    return written_time(before.files[0]) == written_time(stored.files[0])


def _left_anchor(clips: Sequence[Clip], history: History) -> Clip | None:
    """The stored clip that an unchanged `start` was given for, if another is first today."""
    if not clips or (first := clips[0]).origin != "settings" or not first.files:
        return None
    anchors = [
        each.clip
        for each in history.stored
        if each.clip.origin == "settings" and abs(each.clip.start - first.start) < ROUNDING_SECONDS
    ]
    if not anchors or any(old.key == first.key or as_text(old.files[0]) == as_text(first.files[0]) for old in anchors):
        return None
    return anchors[0]


def _shift_to_anchor(anchor: Clip, clips: Sequence[Clip], history: History, zone: tzinfo) -> float:
    for clip in clips:
        if old := history.old(clip):
            return old.start - clip.start
    with suppress(InputError):  # every stored clip is gone, so only the names can tell
        then, now = named_times([anchor.files[0], clips[0].files[0]], zone, lambda _: anchor.start)
        if then and now:
            return now - then
    return 0.0


def _start_of_pictures(clip: Clip, start: float, history: History, fps: float | None) -> float:
    """Untimed pictures go on from the stored ones if the folder has lost its first and gained others."""
    stored = next((each for each in reversed(history.gone) if each.clip.files[1:] or each.clip.name == clip.name), None)
    if not stored or (clip.times and clip.origin == "name"):
        return start
    old = stored.clip
    if not old.opening:  # schema 0001 kept no names of pictures
        has_grown = fingerprint(clip.files[: max(stored.frames, 1)]) == old.key
        return old.start if has_grown else max(start, old.start + old.seconds)
    if clip.times or natural_order(clip.files[0]) <= natural_order(old.files[0]):
        return start
    shared = bisect_right(clip.files, natural_order(old.files[-1]), key=natural_order)
    follows = old.start + old.seconds - picture_seconds(clip, shared, fps)
    if shared:
        return follows
    is_same_folder = clip.files[0].parent == old.files[-1].parent
    return max(start, follows) if is_same_folder else start


def _past_gone_clips(clip: Clip, start: float, history: History, camera: Camera) -> float:
    """Where a new clip begins, if deleted ones have taken its place."""
    if clip.origin == "modification time" and not is_pictures(clip):
        return _past_stored_clips(clip, start, history)
    while earlier := [each.clip for each in history.gone_at(start) if _comes_after(clip, each.clip, camera)]:
        start = max(each.start + each.seconds for each in earlier)
    return start


def _comes_after(clip: Clip, gone: Clip, camera: Camera) -> bool:
    """Rather than in its place."""
    if not clip.files or is_pictures(clip) or clip.name == as_text(Path(camera.source)):
        return False
    path, other = Path(clip.name), Path(gone.name)
    if path.stem == other.stem or path.parent != other.parent or clip.opening == gone.opening:
        return False
    is_next_part = numbered_alike(path, other) and natural_order(path) > natural_order(other)
    return is_next_part or clip.origin in ("previous clip", "settings")


def _past_stored_clips(clip: Clip, start: float, history: History) -> float:
    """The time at which a file was copied says nothing of what it shows."""
    for old in history.near(start):
        if old.start >= start + clip.seconds - SEAMLESS_SECONDS:
            break
        if old.start + old.seconds >= start + SEAMLESS_SECONDS:
            if Path(old.name).stem == Path(clip.name).stem or old.opening == clip.opening:
                return old.start
            start = old.start + old.seconds
    return start
