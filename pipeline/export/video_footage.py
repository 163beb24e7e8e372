"""Finding the recordings that a database was made from, and reading them again frame by frame."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa

from pipeline.config import Camera
from pipeline.config.sources import find_files
from pipeline.export.frames import Rows, frame_offsets, rows_by_frame
from pipeline.store import schema as s
from pipeline.values.address import is_address
from pipeline.values.updates import Clip
from pipeline.video.clips import SEAMLESS_SECONDS
from pipeline.video.decoding import DEFAULT_FPS, Tally
from pipeline.video.frame import Frame
from pipeline.video.probing import is_pictures, probe_files
from pipeline.video.recording import SHORTFALL_SECONDS, read_clip
from reid.errors import InputError

log = logging.getLogger(__name__)

_EVERY_FRAME = 1e6  # a second: a sampling rate that no video reaches


@dataclass(frozen=True)
class Reel:
    """As much of a clip as has been examined."""

    clip: Clip
    frames: int
    offset: int
    """Frames before it, in the numbering that all exports share."""
    even_pace: bool
    """It has no timestamps, or the run was told to ignore them."""

    @property
    def fps(self) -> float:
        return self.frames / self.clip.seconds if self.clip.seconds else DEFAULT_FPS


@dataclass(frozen=True)
class Footage:
    camera: str
    reels: tuple[Reel, ...]


@dataclass(frozen=True)
class Shot:
    """A frame and its boxes."""

    camera: str
    reel: Reel
    frame: Frame
    rows: Rows

    @property
    def time(self) -> float:
        return self.reel.clip.start + self.frame.seconds


def find_footage(connection: sa.Connection, problems: list[str]) -> list[Footage]:
    """That of each camera that has any. Recordings that cannot be found are added to `problems`."""
    found = []
    for camera, source in sorted(connection.execute(sa.select(s.cameras.c.id, s.cameras.c.source))):
        stored = sa.select(s.clips).where(s.clips.c.camera_id == camera, s.clips.c.frames > 0)
        rows = connection.execute(stored.order_by(s.clips.c.started_at)).all()
        on_disk = [row for row in rows if row.start_origin != "clock" and not is_address(row.name)]
        if len(on_disk) < len(rows):
            log.warning("camera %s was live or read over the network, so there is no video of it to draw on", camera)
        offsets, reels, lost = frame_offsets(connection, camera), [], []
        for row in on_disk:
            try:
                reels.append(_reel(row, source, offsets[row.id]))
            except InputError as error:
                lost.append((row, f"camera {camera}: {error}"))
        problems += [problem for row, problem in lost if not any(_supersedes(reel, row) for reel in reels)]
        if reels:
            found.append(Footage(camera, tuple(reels)))
    return found


def shots(
    connection: sa.Connection, footage: Footage, problems: list[str], advance: Callable[[int], None]
) -> Iterator[Shot]:
    """Every frame that can be decoded, in order. Where clips overlap, each moment comes once. `advance` counts them."""
    frames = chain.from_iterable(
        np.split(batch, np.flatnonzero(np.diff(batch[:, 0])) + 1)
        for batch in rows_by_frame(connection, footage.camera)
        if len(batch)
    )
    upcoming, last = next(frames, None), 0
    for reel in footage.reels:
        for frame in _read(footage.camera, reel, problems):
            advance(1)
            if (number := reel.offset + frame.number) > last:
                last = number
                while upcoming is not None and upcoming[0, 0] < number:
                    upcoming = next(frames, None)
                rows = upcoming if upcoming is not None and upcoming[0, 0] == number else np.empty((0, 7))
                yield Shot(footage.camera, reel, frame, rows)


def _supersedes(reel: Reel, row: sa.Row[*tuple[Any, ...]]) -> bool:
    """A file that grew between runs is stored once for each length, and the longest holds the others."""
    return bool(abs(reel.clip.start - row.started_at.timestamp()) < SEAMLESS_SECONDS and reel.frames >= row.frames)


def _reel(row: sa.Row[*tuple[Any, ...]], source: str, offset: int) -> Reel:
    path = Path(row.name)
    if not path.exists():
        raise InputError(f"{path} has been moved or deleted")
    # A clip of pictures is named for their folder, from which the camera's source may pick only some.
    clip = probe_files(tuple(find_files(Path(source))) if path.is_dir() else (path,), None)
    if clip.key and clip.key != row.key.partition("@")[0]:
        raise InputError(f"{path} is no longer the recording that was examined")
    if clip.problem or not clip.size:
        raise InputError(f"{path}: {clip.problem or 'it has no picture'}")
    even_pace = is_pictures(clip) or (row.finished and abs(clip.seconds - row.seconds) > SHORTFALL_SECONDS / 10)
    return Reel(replace(clip, start=row.started_at.timestamp(), seconds=row.seconds), row.frames, offset, even_pace)


def _read(camera: str, reel: Reel, problems: list[str]) -> Iterator[Frame]:
    fps = reel.fps if reel.even_pace else None
    settings = Camera.model_construct(id=camera, source=reel.clip.name, fps=fps, examine_fps=_EVERY_FRAME)
    try:
        for frame in read_clip(reel.clip, settings, Tally()):
            if frame.number <= reel.frames:
                yield frame
            if frame.number >= reel.frames:
                return
    except InputError as error:
        problems.append(f"camera {camera}: {reel.clip.name}: {error}")
