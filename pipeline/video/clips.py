"""A camera's recordings, placed on its timeline."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, tzinfo
from itertools import groupby
from pathlib import Path

from pipeline.config import Camera
from pipeline.config.sources import find_files
from pipeline.values.address import is_address
from pipeline.values.updates import Clip
from pipeline.video.likeness import group_versions
from pipeline.video.names import named_times, written_time
from pipeline.video.pictures import is_pictures
from pipeline.video.probe_cache import probe_videos
from pipeline.video.probing import probe_address, probe_files
from pipeline.video.unnamed import place_unnamed
from reid.images import SUFFIXES as IMAGE_SUFFIXES

SEAMLESS_SECONDS = 1.0  # names give whole seconds, so a smaller gap or overlap between clips is rounding
EXAMINING_SETTINGS = {"fps", "region", "examine_fps", "detector_size"}  # of a camera: they decide what is found


def list_clips(camera: Camera, zone: tzinfo | None) -> list[Clip] | None:
    """The camera's recordings in order of time, without copies; or None if it is live."""
    if is_address(camera.source):
        served = probe_address(camera)
        return place_clips([served], camera, zone) if served else None
    files = find_files(Path(camera.source))
    if files[0].suffix.lower() in IMAGE_SUFFIXES:
        return place_clips([probe_files(tuple(files), camera.fps, zone or UTC)], camera, zone)
    return place_clips(probe_videos(files, camera), camera, zone)


def place_clips(clips: Sequence[Clip], camera: Camera, zone: tzinfo | None) -> list[Clip]:
    """Probed clips, given in the order of their names, with their starts. Those that cannot be read come first."""
    unreadable, clips = [clip for clip in clips if clip.problem], [clip for clip in clips if not clip.problem]
    if len(clips) > 1 or (clips and clips[0].files and not camera.start and not is_pictures(clips[0])):
        clips = _without_copies(_time_by_name(clips, zone or UTC))
    named, unnamed = ([clip for clip in clips if (clip.origin == "name") == wanted] for wanted in (True, False))
    clips = sorted(_parts_in_a_row(named, camera) + place_unnamed(unnamed), key=lambda clip: clip.start)
    shift = camera.clock_offset
    if camera.start and clips:
        shift += camera.start.timestamp() - clips[0].start
        clips[0] = replace(clips[0], origin="settings")
    settings = examining_settings(camera)
    placed: list[Clip] = []
    for index, clip in enumerate(clips):
        start = clip.start + shift
        if placed and _joins(clip, clips[index - 1], (end := placed[-1].start + placed[-1].seconds) - start):
            start = end
        placed.append(replace(clip, start=start, settings=settings))
    return unreadable + placed


def examining_settings(camera: Camera) -> str:
    """Those that are given, as JSON. A given `examine_fps` differs from the default, which is not always kept."""
    return camera.model_dump_json(include=EXAMINING_SETTINGS, exclude_unset=True, exclude_none=True)


def _time_by_name(clips: Sequence[Clip], zone: tzinfo) -> list[Clip]:
    starts = named_times([clip.files[0] for clip in clips], zone, lambda index: clips[index].start, clips[0].seconds)
    return [
        clip if start is None else replace(clip, start=start, origin="name")
        for clip, start in zip(clips, starts, strict=True)
    ]


def _joins(clip: Clip, previous: Clip, overlap: float) -> bool:
    """Whether a clip really begins where the previous one ends. Its name may leave out the seconds."""
    if abs(overlap) < SEAMLESS_SECONDS:
        return True
    is_named_later = clip.origin == "name" and clip.start > previous.start
    written = written_time(clip.files[0]) if is_named_later and overlap > 0 else None
    return written is not None and overlap < written.precision


def _without_copies(clips: list[Clip]) -> list[Clip]:
    """Of files with one content, keep one for each time that they are named for."""
    kept: dict[str, dict[float, Clip]] = {}
    for clip in sorted(clips, key=lambda clip: clip.origin != "name"):
        twins = kept.setdefault(clip.key, {})
        if not twins or (clip.origin == "name" and clip.start not in twins):
            twins[clip.start] = replace(clip, key=f"{clip.key}@{clip.start:.0f}") if twins else clip
    order = {clip.name: index for index, clip in enumerate(clips)}
    return sorted((clip for twins in kept.values() for clip in twins.values()), key=lambda clip: order[clip.name])


def _parts_in_a_row(named: list[Clip], camera: Camera) -> list[Clip]:
    """Clips named for one second follow one another, except that versions of the same footage start together."""
    placed = []
    for _, group in groupby(sorted(named, key=lambda clip: clip.start), lambda clip: math.floor(clip.start)):
        parts = list(group)
        moment = start = parts[0].start
        for versions in group_versions(parts, camera) if len(parts) > 1 else [parts]:
            placed += [
                replace(clip, start=start, origin="previous clip" if start > moment else "name") for clip in versions
            ]
            start += max(clip.seconds for clip in versions)
    return placed
