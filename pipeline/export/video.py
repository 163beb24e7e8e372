"""The recordings with their vehicles drawn in: a video for each camera, or one of all cameras side by side."""

import heapq
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np
import sqlalchemy as sa

from pipeline.config.sources import VIDEO_SUFFIXES
from pipeline.export.video_counts import RunningCounts
from pipeline.export.video_drawing import Annotator, Overlay
from pipeline.export.video_errors import MissingFootageError
from pipeline.export.video_file import video_file
from pipeline.export.video_footage import Footage, find_footage
from pipeline.export.video_shots import Shot, read_shots
from pipeline.export.video_spans import choose_spans
from pipeline.query.scope import Scope
from pipeline.store import schema as s
from pipeline.values.escaping import file_name
from pipeline.values.wording import count
from reid.errors import InputError
from reid.progress import progress_bar
from reid.runtime import Image
from reid.runtime.files import require_suffix

log = logging.getLogger(__name__)

MARK = "annotated by crosscam"  # in the file's metadata: only such a file is ever overwritten
GRID_WIDTH = 1920  # pixels at most
GRID_FPS = 30.0  # at most
HOLD_SECONDS = 2.0  # for which a frame stays in the grid when no other follows it

_Pictures = Iterator[tuple[Image, float]]  # each with the second at which to show it


def write_video(connection: sa.Connection, out: Path, scope: Scope) -> int:
    """One video if `out` ends in .mp4, else a folder of them. Returns the number of frames."""
    if scope.classes or scope.colours:
        raise InputError("a video cannot be narrowed by class or colour. Give a vehicle, cameras or times")
    found = [find_footage(connection, span) for span in choose_spans(connection, scope)]
    problems = list(dict.fromkeys(problem for footage in found for problem in footage.problems))
    for camera in dict.fromkeys(footage.span.camera for footage in found if footage.streamed):
        log.warning("camera %s was live or read over the network, so there is no video of it to draw on", camera)
    if not any(footage.reels for footage in found):
        if problems or any(footage.streamed for footage in found):
            raise InputError(_explain("there is no recording to draw on", problems))
        raise InputError("there is no recording to draw on: those cameras observed nothing at that time")
    if out.suffix.lower() in VIDEO_SUFFIXES | {".gif"}:
        require_suffix(out, ".mp4")
        videos = {out: found}
    else:
        videos = {out / f"{file_name(camera)}.mp4": group for camera, group in _by_camera(found).items()}
    sources = [Path(source) for source in connection.scalars(sa.select(s.cameras.c.source))]
    for path in videos:
        _protect_recordings(path, sources)

    overlay = Overlay(scope.zone, RunningCounts(connection, scope))
    total = sum(round((reel.last - reel.first) * reel.fps) for footage in found for reel in footage.reels)
    with progress_bar("Drawing", total) as advance:
        written = sum(draw_video(connection, path, videos[path], overlay, problems, advance) for path in videos)
    if problems:
        raise MissingFootageError(_explain(f"{out} is written, but without {count(len(problems), 'clip')}", problems))
    return written


def draw_video(
    connection: sa.Connection,
    path: Path,
    footage: Sequence[Footage],
    overlay: Overlay,
    problems: list[str],
    advance: Callable[[int], None] = lambda frames: None,
    max_side: float = math.inf,
) -> int:
    """Write one file, unless no frame can be read. Returns the number of frames, and adds what failed to `problems`."""

    def shots(group: list[Footage]) -> Iterator[Shot]:
        for shot in chain.from_iterable(read_shots(connection, each, problems) for each in group):
            advance(1)
            yield shot

    if not (cameras := _by_camera(footage)):
        return 0
    streams = [shots(group) for group in cameras.values()]
    fps = max(group[0].reels[0].fps for group in cameras.values())
    if len(cameras) == 1:
        return _save(path, _own_pace(streams[0], overlay, max_side), fps)
    fps = min(fps, GRID_FPS)
    merged = heapq.merge(*streams, key=lambda shot: shot.time)
    idle = "no recording" if footage[0].span.vehicle is None else "not in view"
    return _save(path, _side_by_side(list(cameras), merged, fps, overlay, idle), fps)


def _by_camera(footage: Sequence[Footage]) -> dict[str, list[Footage]]:
    """Only that which has something to show."""
    cameras: dict[str, list[Footage]] = {}
    for each in footage:
        if each.reels:
            cameras.setdefault(each.span.camera, []).append(each)
    return cameras


def _save(path: Path, pictures: _Pictures, fps: float) -> int:
    written = 0
    if first := next(pictures, None):
        with video_file(path, first[0].shape[1::-1], fps, MARK) as write:
            for picture, seconds in chain([first], pictures):
                write(picture, seconds)
                written += 1
    return written


def _own_pace(stream: Iterator[Shot], overlay: Overlay, max_side: float) -> _Pictures:
    """One camera in the shape of its first frame, with the gaps between its clips closed."""
    annotator, reel, skipped, end = None, None, 0.0, 0.0
    for shot in stream:
        if not annotator:
            zoom = min(max_side / max(shot.frame.size), 1)
            width, height = (max(round(side * zoom), 1) for side in shot.frame.size)
            annotator = Annotator((width, height), overlay)
        if shot.reel is not reel:
            reel, skipped = shot.reel, shot.frame.seconds - end
        yield annotator.draw(shot), shot.frame.seconds - skipped
        end = shot.frame.seconds - skipped + 1 / shot.reel.fps


def _side_by_side(cameras: Sequence[str], stream: Iterator[Shot], fps: float, overlay: Overlay, idle: str) -> _Pictures:
    """All cameras on one clock, leaving out the times at which all are dark. `idle` is the caption of a dark one."""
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
    annotators = {camera: Annotator((width, height), overlay) for camera in cameras}
    shown_until = dict.fromkeys(cameras, -math.inf)
    due, written = -math.inf, 0  # shots up to `due` belong in the next picture

    for shot in chain([first], stream, [None]):
        while shot is None or shot.time > due:
            for camera in [camera for camera, until in shown_until.items() if until <= due]:
                del shown_until[camera]
                tiles[camera][:] = 0
                annotators[camera].caption(tiles[camera], f"{camera}  {idle}")
            if not shown_until:
                break
            yield grid, written / fps
            due, written = due + 1 / fps, written + 1
        if shot:
            due = due if shot.time <= due else shot.time + 0.5 / fps
            tiles[shot.camera][:] = annotators[shot.camera].draw(shot)
            reel, hold = shot.reel, max(HOLD_SECONDS, 2 / shot.reel.fps)
            shown_until[shot.camera] = min(shot.time + hold, max(reel.clip.start + reel.last, shot.time + 1 / reel.fps))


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
