"""Trying a site's cameras, models and database, before a long run."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import PIL.Image
import supervision as sv

from detectors import load_detector
from pipeline.config import Camera, Site
from pipeline.config.webhook import Webhook
from pipeline.job.planning import MAX_PROBES, doubt_about_start
from pipeline.job.receiver import Receiver
from pipeline.matching.priors import HORIZON_SECONDS
from pipeline.query.scope import read_colours, read_names
from pipeline.store.lock import check_database
from pipeline.store.runs import classes_from
from pipeline.values.escaping import file_name
from pipeline.values.times import utc
from pipeline.values.updates import Clip
from pipeline.values.wording import count
from pipeline.video.clips import list_clips
from pipeline.video.decoding import Tally
from pipeline.video.frame import Converter, Frame
from pipeline.video.live import read_stream
from pipeline.video.recording import read_clip
from reid.embedder import Embedder
from reid.errors import InputError
from reid.runtime.files import replacing

SAMPLE_SECONDS = 2.0  # of each camera's video
PATIENCE_SECONDS = 90.0  # for a live camera's first picture: keyframes can be a minute apart
SLOW_FPS = 3.0  # below this the tracker loses vehicles at town speeds
BLANK_LEVELS = 2.0  # a picture whose standard deviation is less shows nothing


@dataclass
class Finding:
    """What was found out about a camera, a model or the database."""

    subject: str
    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What a run would fail on."""
    picture: Path | None = None
    span: tuple[float, float] | None = None
    """Of a camera's recordings, in Unix time."""


def check_site(site: Site, out: str | Path) -> list[Finding]:
    """Open everything that a run would, and save a frame of each camera in the folder `out`. No database is changed."""
    with ThreadPoolExecutor(MAX_PROBES) as pool:
        cameras = list(pool.map(lambda camera: _check_camera(camera, site, Path(out)), site.cameras))
    longest_trip = max([HORIZON_SECONDS, *(link.seconds[1] for link in site.links)])
    recorded = [(finding, finding.span) for finding in cameras if finding.span]
    for finding, (start, end) in recorded:
        others = (span for other, span in recorded if other is not finding)
        if recorded[1:] and all(max(start - last, first - end) > longest_trip for first, last in others):
            finding.warnings.append("no other camera's recordings are near enough in time to match. Check `start:`")
    classes: list[str] = []
    return [
        *cameras,
        _try("database", lambda: check_database(site.db)),
        _try("detector", lambda: classes.extend(load_detector(site.detector, site.device, site.classes).classes)),
        _try("Re-ID model", lambda: Embedder.load(site.reid, site.device, site.reid_preprocessing)),
        *([_try("webhook", partial(_check_webhook, site.webhook, site, classes))] if site.webhook else []),
    ]


def _try(subject: str, action: Callable[[], object]) -> Finding:
    try:
        action()
    except InputError as error:
        return Finding(subject, problems=[str(error)])
    return Finding(subject)


def _check_webhook(webhook: Webhook, site: Site, detected: Collection[str]) -> None:
    """Nothing is posted. `detected` is empty if the detector failed."""
    Receiver(webhook)
    read_names(webhook.cameras, [camera.id for camera in site.cameras], "there is no camera")
    read_names(webhook.lines, {line.name for line in site.lines}, "there is no line")
    read_colours(webhook.colours)
    if detected:
        read_names(webhook.classes, classes_from(detected), "the detector has no class")


def _check_camera(camera: Camera, site: Site, out: Path) -> Finding:
    finding = Finding(f"camera {camera.id}")
    every_frame = camera.model_copy(update={"examine_fps": 1000})
    try:
        clips = list_clips(camera, site.timezone)
        if clips is None:
            first, last = _sample_stream(every_frame)
        elif readable := _describe_clips(finding, clips, camera, site):
            first, last = _sample_clip(readable[0], every_frame)
        else:
            return finding
    except InputError as error:
        finding.problems.append(str(error))
        return finding
    fps = (last.number - first.number) / max(last.seconds - first.seconds, 1e-3)
    finding.facts.append(f"{last.size[0]}x{last.size[1]} at {fps:.0f} frames a second")
    if fps < SLOW_FPS:
        finding.warnings.append(f"at under {SLOW_FPS:.0f} frames a second, fast vehicles will be lost")
    if last.damaged:
        finding.warnings.append("some packets are damaged")
    image = Converter().rgb(last)
    if image.std(axis=(0, 1)).max() < BLANK_LEVELS:
        finding.warnings.append("the picture is blank")
    thickness = max(last.size[0] // 320, 2)
    if camera.region:
        corners = (np.array(camera.region) * last.size).round().astype(np.int64)
        image = sv.draw_polygon(image, corners, sv.Color.GREEN, thickness)
    for ends in camera.lines.values():
        start, end = (sv.Point(*(np.array(point) * last.size)) for point in ends)
        image = sv.draw_line(image, start, end, sv.Color.WHITE, thickness)
    finding.picture = out / f"{file_name(camera.id)}.jpg"
    with replacing(finding.picture) as scratch:
        PIL.Image.fromarray(image).save(scratch, quality=90)
    return finding


def _describe_clips(finding: Finding, clips: list[Clip], camera: Camera, site: Site) -> list[Clip]:
    finding.problems += [f"{clip.name}: {clip.problem}" for clip in clips if clip.problem]
    if not (clips := [clip for clip in clips if not clip.problem]):
        return clips
    finding.span = clips[0].start, max(clip.start + clip.seconds for clip in clips)
    finding.facts.append(f"{count(len(clips), 'clip')} of {sum(clip.seconds for clip in clips):,.0f} s in all")
    finding.facts.append(f"from {utc(clips[0].start):%Y-%m-%d %H:%M:%S} UTC (start taken from: {clips[0].origin})")
    if doubt := doubt_about_start(camera, clips, site):
        finding.warnings.append(doubt)
    if gaps := [clip for clip, later in pairwise(clips) if later.start > clip.start + clip.seconds + 1e-3]:
        finding.warnings.append(f"{count(len(gaps), 'gap')} between clips, the first after {gaps[0].name}")
    return clips


def _sample_clip(clip: Clip, camera: Camera) -> tuple[Frame, Frame]:
    first = None
    with closing(read_clip(clip, camera, Tally())) as frames:
        for last in frames:
            first = first or last
            if last.seconds >= first.seconds + SAMPLE_SECONDS:
                break
    if first is None:
        raise InputError(f"{clip.name}: no frame of it can be decoded")
    return first, last


def _sample_stream(camera: Camera) -> tuple[Frame, Frame]:
    first, enough = None, threading.Event()
    timer = threading.Timer(PATIENCE_SECONDS, enough.set)
    timer.start()
    try:
        with closing(read_stream(camera, enough)) as arrivals:
            for arrival in arrivals:
                first = first or arrival.frame
                if arrival.frame.seconds >= first.seconds + SAMPLE_SECONDS:
                    return first, arrival.frame
    finally:
        timer.cancel()
    raise InputError(f"the camera answers, but sent no picture that can be decoded in {PATIENCE_SECONDS:.0f} s")
