"""A camera's recordings, placed on its timeline."""

from dataclasses import replace
from datetime import UTC, tzinfo
from itertools import accumulate, groupby, pairwise
from pathlib import Path

from pipeline.config import Camera
from pipeline.config.sources import find_files
from pipeline.values.address import is_address
from pipeline.values.updates import Clip
from pipeline.video.likeness import group_versions
from pipeline.video.names import time_by_name
from pipeline.video.probing import probe_address, probe_files
from reid.images import SUFFIXES as IMAGE_SUFFIXES

SEAMLESS_SECONDS = 1.0  # names give whole seconds, so a smaller gap or overlap between clips is rounding


def list_clips(camera: Camera, zone: tzinfo | None) -> list[Clip] | None:
    """The camera's recordings in order of time, without copies; or None if it is live."""
    if is_address(camera.source):
        served = probe_address(camera)
        return _place([served], camera, zone) if served else None
    files = find_files(Path(camera.source))
    groups = [tuple(files)] if files[0].suffix.lower() in IMAGE_SUFFIXES else [(file,) for file in files]
    return _place([probe_files(group, camera.fps) for group in groups], camera, zone)


def _place(clips: list[Clip], camera: Camera, zone: tzinfo | None) -> list[Clip]:
    unreadable, clips = [clip for clip in clips if clip.problem], [clip for clip in clips if not clip.problem]
    if len(clips) > 1 or not camera.start:
        clips = _without_copies(time_by_name(clips, zone or UTC))
    if any(clip.origin == "name" for clip in clips):
        clips = _parts_in_a_row(clips, camera)
    elif clips:
        clips = _by_tags(clips)
    clips.sort(key=lambda clip: clip.start)
    shift = camera.clock_offset
    if camera.start and clips:
        shift += camera.start.timestamp() - clips[0].start
        clips[0] = replace(clips[0], origin="settings")
    placed: list[Clip] = []
    for clip in clips:
        start = clip.start + shift
        if placed and abs(start - (end := placed[-1].start + placed[-1].seconds)) < SEAMLESS_SECONDS:
            start = end
        placed.append(replace(clip, start=start))
    return unreadable + placed


def _without_copies(clips: list[Clip]) -> list[Clip]:
    """Of files with one content, keep one for each time that they are named for."""
    kept: dict[str, list[Clip]] = {}
    for clip in sorted(clips, key=lambda clip: clip.origin != "name"):
        twins = kept.setdefault(clip.key, [])
        if not twins or (clip.origin == "name" and all(twin.start != clip.start for twin in twins)):
            twins.append(replace(clip, key=f"{clip.key}@{clip.start:.0f}") if twins else clip)
    order = {clip.name: index for index, clip in enumerate(clips)}
    return sorted((clip for twins in kept.values() for clip in twins), key=lambda clip: order[clip.name])


def _parts_in_a_row(clips: list[Clip], camera: Camera) -> list[Clip]:
    """Clips named for one moment follow one another, except that versions of the same footage start together."""
    placed = [clip for clip in clips if clip.origin != "name"]
    named = sorted((clip for clip in clips if clip.origin == "name"), key=lambda clip: clip.start)
    for moment, group in groupby(named, lambda clip: clip.start):
        parts, start = list(group), moment
        for versions in group_versions(parts, camera) if len(parts) > 1 else [parts]:
            placed += [
                replace(clip, start=start, origin="previous clip") if start > moment else clip for clip in versions
            ]
            start += max(clip.seconds for clip in versions)
    return placed


def _by_tags(clips: list[Clip]) -> list[Clip]:
    """Clips that carry no time follow the one before, as do exports that were all stamped with one moment."""
    tagged = sorted((clip for clip in clips if clip.origin == "metadata"), key=lambda clip: clip.start)
    if not tagged or any(later.start < clip.start + clip.seconds / 2 for clip, later in pairwise(tagged)):
        return _in_a_row(tagged if len(tagged) == len(clips) else clips)
    leading = next(index for index, clip in enumerate(clips) if clip.origin == "metadata")
    row = [replace(clips[0], start=clips[leading].start - sum(clip.seconds for clip in clips[:leading]))]
    for clip in clips[1:]:
        row.append(clip if clip.origin == "metadata" else _after(row[-1], clip))
    return row


def _in_a_row(clips: list[Clip]) -> list[Clip]:
    return list(accumulate(clips, _after))


def _after(previous: Clip, clip: Clip) -> Clip:
    return replace(clip, start=previous.start + previous.seconds, origin="previous clip")
