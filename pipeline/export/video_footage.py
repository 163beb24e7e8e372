"""Finding the recordings that a database was made from, and reading parts of them again frame by frame."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import sqlalchemy as sa

from pipeline.config import Camera
from pipeline.config.sources import find_files
from pipeline.export.video_spans import TIME_SLACK, Span
from pipeline.query.recordings import was_a_file
from pipeline.store import schema as s
from pipeline.values.times import utc
from pipeline.values.updates import Clip
from pipeline.video.clips import SEAMLESS_SECONDS
from pipeline.video.decoding import Tally
from pipeline.video.frame import Frame
from pipeline.video.pictures import is_pictures
from pipeline.video.probing import probe_files
from pipeline.video.recording import SHORTFALL_SECONDS, read_clip
from pipeline.video.stamps import DEFAULT_FPS
from reid.errors import InputError

ClipRow: TypeAlias = sa.Row[*tuple[Any, ...]]

_EVERY_FRAME = 1e6  # a second: a sampling rate that no video reaches


@dataclass(frozen=True)
class Reel:
    """The part of one clip that is to be shown."""

    clip: Clip
    first: float
    last: float
    """Both are seconds into the clip. The last is not included."""
    fps: float
    even_pace: bool
    """It has no timestamps, or the run was told to ignore them."""


@dataclass(frozen=True)
class Footage:
    """What there is to see of a span."""

    span: Span
    reels: tuple[Reel, ...]
    """In order of time. Where clips overlap, each moment comes once."""
    problems: tuple[str, ...]
    """Of recordings that cannot be found."""
    streamed: bool
    """Some of it was live or read over the network, so there is no file."""


def find_footage(connection: sa.Connection, span: Span) -> Footage:
    """Only the files that the span touches are opened."""
    source = connection.scalars(sa.select(s.cameras.c.source).where(s.cameras.c.id == span.camera)).one()
    rows = _clips_during(connection, span)
    files = [row for row in rows if was_a_file(row)]
    reels, found, lost, shown_until = [], [], [], span.start
    for row in files:
        try:
            reel = _reel(row, source)
        except InputError as error:
            lost.append((row, f"camera {span.camera}: {error}"))
            continue
        found.append(row)
        first, last = max(reel.first, shown_until - reel.clip.start), min(reel.last, span.end - reel.clip.start)
        if last - first > TIME_SLACK:
            reels.append(replace(reel, first=first, last=last))
            shown_until = reel.clip.start + last
    problems = [problem for row, problem in lost if not any(_supersedes(other, row) for other in found)]
    return Footage(span, tuple(reels), tuple(problems), len(files) < len(rows))


def read_reel(reel: Reel) -> Iterator[Frame]:
    """Decoding starts at the keyframe before it. Raises `InputError` after the last frame that can be read."""
    fps = reel.fps if reel.even_pace else None
    settings = Camera.model_construct(id="", source=reel.clip.name, fps=fps, examine_fps=_EVERY_FRAME)
    for frame in read_clip(reel.clip, settings, Tally(), max(reel.first - TIME_SLACK, 0)):
        if frame.seconds >= reel.last - TIME_SLACK:
            return
        yield frame


def _clips_during(connection: sa.Connection, span: Span) -> list[ClipRow]:
    """Those of which some part in the span was examined, and has not been pruned."""
    c = s.clips.c
    query = sa.select(s.clips).where(c.camera_id == span.camera, c.frames > 0, c.erased_seconds < c.seconds)
    if span.start > -math.inf:
        longest = connection.scalar(sa.select(sa.func.max(c.seconds)).where(c.camera_id == span.camera)) or 0
        query = query.where(c.started_at > utc(span.start - longest))
    if span.end < math.inf:
        query = query.where(c.started_at < utc(span.end))
    rows = connection.execute(query.order_by(c.started_at))
    return [row for row in rows if row.started_at.timestamp() + row.seconds > span.start + TIME_SLACK]


def _supersedes(longer: ClipRow, row: ClipRow) -> bool:
    """A file that grew between runs is stored once for each length, and the longest holds the others."""
    apart = abs(longer.started_at - row.started_at).total_seconds()
    return bool(apart < SEAMLESS_SECONDS and longer.frames >= row.frames)


def _reel(row: ClipRow, source: str) -> Reel:
    path = Path(row.name)
    if not os.access(path, os.F_OK):
        raise InputError(f"{path} has been moved or deleted")
    # A clip of pictures is named for their folder, from which the camera's source may pick only some.
    clip = probe_files(tuple(find_files(Path(source))) if path.is_dir() else (path,), None)
    if clip.key and clip.key != row.key.partition("@")[0]:
        raise InputError(f"{path} is no longer the recording that was examined")
    if clip.problem or not clip.size:
        raise InputError(f"{path}: {clip.problem or 'it has no picture'}")
    examined = replace(clip, start=row.started_at.timestamp(), seconds=row.seconds)
    fps = row.frames / row.seconds if row.seconds else DEFAULT_FPS
    even_pace = (is_pictures(clip) and not clip.times) or _ignored_timestamps(clip, row)
    return Reel(examined, row.erased_seconds, row.seconds, fps, even_pace)


def _ignored_timestamps(clip: Clip, row: ClipRow) -> bool:
    """Schema 0001 did not keep the camera's `fps`, but it shows in that the run's times are not the file's."""
    if row.finished:
        return bool(abs(clip.seconds - row.seconds) > SHORTFALL_SECONDS / 10)
    if not row.problem:  # the run was stopped, at a frame whose number and time it stored
        with suppress(InputError):
            next_frame = next(read_reel(Reel(clip, row.seconds, math.inf, DEFAULT_FPS, False)), None)
            return next_frame is None or bool(abs(next_frame.number - row.frames - 1) > 1)
    return False
