"""Bringing a camera's stored clips up to date, and finding what is left to examine."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

import sqlalchemy as sa

from pipeline.camera.workload import Stretch, remaining
from pipeline.config import Camera
from pipeline.job.rerun.history import ROUNDING_SECONDS, History, with_stored_keys
from pipeline.job.rerun.outdated import REPLACED, Outdated, find_outdated
from pipeline.job.rerun.starts import gone_in_another_zone, keep_stored_starts
from pipeline.store.clips import edited_clips, forget_clips, load_coverage
from pipeline.store.runs import last_run
from pipeline.store.site import move_clips
from pipeline.values.updates import Clip
from pipeline.values.wording import count

log = logging.getLogger(__name__)

_EDITED = "that would undo erasures or corrections. Use a new database"


def plan_stretches(
    connection: sa.Connection, camera: Camera, found: Sequence[Clip], zone: tzinfo | None
) -> tuple[list[Clip], tuple[Stretch, ...]]:
    """Returns the readable clips at their final times, and what is to be examined."""
    stored = load_coverage(connection, camera.id)
    readable = with_stored_keys([clip for clip in found if not clip.problem], stored)
    history = History(stored, readable)
    if (last := last_run(connection)) and (moves := gone_in_another_zone(history, camera, last.timezone, zone)):
        move_clips(connection, camera.id, moves)
        history = History(load_coverage(connection, camera.id), readable)
    clips = keep_stored_starts(readable, history, camera, zone)
    forgotten, refused = _forget(connection, camera.id, list(find_outdated(clips, history)))
    versions = [(old.clip, clip) for clip in clips for old in history.versions(clip) if old.clip.key not in forgotten]
    move_clips(connection, camera.id, versions)
    problem = f"{REPLACED}, but {_EDITED}"
    listed = [clip for clip in found if clip.problem]
    listed += [replace(clip, problem=problem) if clip.key in refused else _anchored(clip, history) for clip in clips]
    return clips, remaining(listed, load_coverage(connection, camera.id))


def _anchored(clip: Clip, history: History) -> Clip:
    """`start` stays with its clip, even when that is stored afresh."""
    old = history.old(clip)
    is_anchor = old and old.origin == "settings" and abs(old.start - clip.start) < ROUNDING_SECONDS
    return replace(clip, origin="settings") if is_anchor else clip


def _forget(connection: sa.Connection, camera: str, outdated: Sequence[Outdated]) -> tuple[set[str], set[str]]:
    """Returns the keys of the stored clips that were forgotten, and of the new ones whose place is not free."""
    edited = edited_clips(connection, camera) if outdated else set()
    forgotten, refused = set[str](), set[str]()
    told: dict[str, list[Clip]] = defaultdict(list)
    for each in outdated:
        keys = {coverage.clip.key for coverage in each.stored}
        if keys <= forgotten:
            continue
        if keys.isdisjoint(edited):
            forgotten |= keys
            told[f"will be examined afresh: {each.reason}"] += each.clips
        elif each.reason == REPLACED:
            refused |= {clip.key for clip in each.clips}
        else:
            told[f"should be examined afresh: {each.reason}. But {_EDITED}"] += each.clips
    for news, clips in told.items():
        log.warning("camera %s: %s, from %s on, %s", camera, count(len(clips), "clip"), clips[0].name, news)
    if forgotten:
        forget_clips(connection, camera, forgotten)
    return forgotten, refused
