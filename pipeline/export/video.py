"""The recordings with their vehicles drawn in: a video for each camera, or one of all cameras side by side."""

import heapq
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import tzinfo
from itertools import chain
from pathlib import Path

import av
import numpy as np
import sqlalchemy as sa

from pipeline.config.sources import VIDEO_SUFFIXES
from pipeline.export.video_drawing import Annotator
from pipeline.export.video_errors import MissingFootageError
from pipeline.export.video_file import video_file
from pipeline.export.video_footage import Shot, find_footage, shots
from pipeline.store import schema as s
from pipeline.store.periods import site_zone
from pipeline.values.escaping import file_name
from pipeline.values.wording import count
from reid.errors import InputError
from reid.progress import progress_bar
from reid.runtime import Image
from reid.runtime.files import require_suffix

MARK = "annotated by crosscam"  # in the file's metadata: only such a file is ever overwritten
GRID_WIDTH = 1920  # pixels at most
GRID_FPS = 30.0  # at most
HOLD_SECONDS = 2.0  # for which a frame stays in the grid when no other follows it

_Pictures = Iterator[tuple[Image, float]]  # each with the second at which to show it


def write_video(connection: sa.Connection, out: Path) -> int:
    """One video if `out` ends in .mp4, else a folder of them. Returns the number of frames."""
    problems: list[str] = []
    cameras = find_footage(connection, problems)
    if not cameras:
        raise InputError(_explain("there is no recording to draw on", problems))
    if out.suffix.lower() in VIDEO_SUFFIXES | {".gif"}:
        require_suffix(out, ".mp4")
        videos = {out: cameras}
    else:
        videos = {out / f"{file_name(footage.camera)}.mp4": [footage] for footage in cameras}
    sources = [Path(source) for source in connection.scalars(sa.select(s.cameras.c.source))]
    for path in videos:
        _protect_recordings(path, sources)

    zone = site_zone(connection)
    total = sum(reel.frames for footage in cameras for reel in footage.reels)
    written = 0
    with progress_bar("Drawing", total) as advance:
        for path, group in videos.items():
            streams = [shots(connection, footage, problems, advance) for footage in group]
            fps = max(footage.reels[0].fps for footage in group)
            if len(group) == 1:
                pictures = _own_pace(streams[0], zone)
            else:
                fps = min(fps, GRID_FPS)
                merged = heapq.merge(*streams, key=lambda shot: shot.time)
                pictures = _side_by_side([footage.camera for footage in group], merged, fps, zone)
            written += _save(path, pictures, fps)
    if problems:
        raise MissingFootageError(_explain(f"{out} is written, but without {count(len(problems), 'clip')}", problems))
    return written


def _save(path: Path, pictures: _Pictures, fps: float) -> int:
    written = 0
    if first := next(pictures, None):
        with video_file(path, first[0].shape[1::-1], fps, MARK) as write:
            for picture, seconds in chain([first], pictures):
                write(picture, seconds)
                written += 1
    return written


def _own_pace(stream: Iterator[Shot], zone: tzinfo) -> _Pictures:
    """One camera at the size of its first frame, with the gaps between its clips closed."""
    annotator, reel, skipped, end = None, None, 0.0, 0.0
    for shot in stream:
        annotator = annotator or Annotator(shot.frame.size, zone)
        if shot.reel is not reel:
            reel, skipped = shot.reel, shot.frame.seconds - end
        yield annotator.draw(shot), shot.frame.seconds - skipped
        end = shot.frame.seconds - skipped + 1 / shot.reel.fps


def _side_by_side(cameras: Sequence[str], stream: Iterator[Shot], fps: float, zone: tzinfo) -> _Pictures:
    """All cameras on one clock, leaving out the times at which none recorded."""
    if not (first := next(stream, None)):
        return
    columns = math.ceil(math.sqrt(len(cameras)))
    width = min(first.frame.size[0], GRID_WIDTH // columns)
    height = max(round(width * first.frame.size[1] / first.frame.size[0]), 1)
    grid = np.zeros((math.ceil(len(cameras) / columns) * height, columns * width, 3), np.uint8)
    tiles = {
        camera: grid[index // columns * height :, index % columns * width :][:height, :width]
        for index, camera in enumerate(cameras)
    }
    annotators = {camera: Annotator((width, height), zone) for camera in cameras}
    shown_until = dict.fromkeys(cameras, -math.inf)
    due, written = -math.inf, 0  # shots up to `due` belong in the next picture

    for shot in chain([first], stream, [None]):
        while shot is None or shot.time > due:
            for camera in [camera for camera, until in shown_until.items() if until <= due]:
                del shown_until[camera]
                tiles[camera][:] = 0
                annotators[camera].caption(tiles[camera], f"{camera}  no recording")
            if not shown_until:
                break
            yield grid, written / fps
            due, written = due + 1 / fps, written + 1
        if shot:
            due = due if shot.time <= due else shot.time + 0.5 / fps
            tiles[shot.camera][:] = annotators[shot.camera].draw(shot)
            clip, hold = shot.reel.clip, max(HOLD_SECONDS, 2 / shot.reel.fps)
            shown_until[shot.camera] = min(shot.time + hold, clip.start + clip.seconds)


def _protect_recordings(path: Path, sources: Sequence[Path]) -> None:
    """`--out` may well name the folder of the recordings, which are often named for their cameras too."""
    if path.exists() and not _is_ours(path):
        raise InputError(f"{path} exists and is not an annotated video. Give --out another name")
    place = path.resolve()
    for source in sources:
        if source.is_absolute() and (place.is_relative_to(source.resolve()) or place.match(str(source.resolve()))):
            raise InputError(f"the next run would take {path} for a recording in {source}. Give --out another place")


def _is_ours(path: Path) -> bool:
    with suppress(av.FFmpegError, OSError), av.open(str(path.absolute()), metadata_errors="replace") as file:
        return file.metadata.get("comment") == MARK
    return False


def _explain(headline: str, problems: Sequence[str]) -> str:
    if not problems:
        return f"{headline}. Live cameras' video is not kept"
    lines = [f"{headline}:", *problems[:10], *([f"and {len(problems) - 10:,} more"] if problems[10:] else [])]
    fix = "If recordings have moved, correct the cameras file and run pipeline.run again: it examines nothing twice."
    return "\n  ".join(lines) + f"\n{fix}"
