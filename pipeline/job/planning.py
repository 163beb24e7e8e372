"""Before a run: comparing the cameras' recordings with what the database already has."""

import logging
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from detectors import Detector
from pipeline.camera.workload import Workload
from pipeline.config import Camera, Site
from pipeline.identity.reembedding import embedder_settings
from pipeline.job.report import CameraReport, Report
from pipeline.job.rerun.stretches import plan_stretches
from pipeline.store.clips import assume_settings, stored_regions
from pipeline.store.engine import Store
from pipeline.store.renaming import find_renamed, first_ids, rename_cameras
from pipeline.store.runs import last_run, start_run
from pipeline.store.site import load_cursor, load_layout, save_site, unsettle_clips
from pipeline.store.spool import Spool, store_left_spools
from pipeline.store.updates import close_abandoned
from pipeline.values.times import utc
from pipeline.values.updates import Clip
from pipeline.values.wording import count
from pipeline.video.clips import examining_settings, list_clips
from pipeline.video.names import written_time
from reid.embedder import Embedder

log = logging.getLogger(__name__)

MAX_PROBES = 64  # cameras looked at together, since a web server that is down takes seconds to say so


@dataclass(frozen=True)
class Plan:
    """A run that has begun."""

    run: int
    workloads: list[Workload]
    """What each camera still has to do."""
    spool: Spool
    report: Report


def find_recordings(site: Site) -> dict[str, list[Clip]]:
    """The clips of each camera that is not live."""
    cameras = [
        camera for camera in site.cameras if not (site.ray and camera.needs_environment)
    ]  # only nodes can open those
    with ThreadPoolExecutor(MAX_PROBES) as pool:
        found = pool.map(lambda camera: list_clips(camera, site.timezone), cameras)
        return {camera.id: clips for camera, clips in zip(cameras, found, strict=True) if clips is not None}


def begin_run(
    store: Store,
    site: Site,
    recordings: Mapping[str, Sequence[Clip]],
    detector: Detector,
    embedder: Embedder,
    precisions: Mapping[str, str],
) -> Plan:
    """Clear up after the last run, bring the stored site up to date, and add this run to `runs`."""
    store_left_spools(store)
    spool = Spool()
    models = {"detector": detector.name, **embedder_settings(embedder, site.reid), **precisions}
    weights = Path(site.detector).expanduser()
    with store.writing() as connection:
        if recordings and (last := last_run(connection)) and last.detector != detector.name:
            log.warning("what %s has examined is kept. Use a new database to examine it again", last.detector)
        workloads = _assign(connection, site, recordings)
        run = start_run(
            connection,
            **models,
            detector_source=str(weights.resolve()) if weights.exists() else site.detector,
            classes=detector.classes,
            min_probability=site.min_probability,
            timezone=site.timezone and site.timezone.key,
            spool=str(spool.folder),
        )
    cameras = {each.camera.id: CameraReport(each.seconds, each.camera.clock_offset) for each in workloads}
    return Plan(run, workloads, spool, Report(store.name, models, cameras))


def doubt_about_start(camera: Camera, clips: Sequence[Clip], site: Site) -> str | None:
    """Why the clips' times may be wrong."""
    if any(clip.origin == "modification time" for clip in clips):
        if camera.start:
            return "clips are placed by when their files were written. Put their times in their names if that is wrong"
        return "the start is a guess, and matching depends on it. Set `start:` if it is wrong"
    named = next((written_time(clip.files[0]) for clip in clips if clip.origin == "name"), None)
    if named and not named.moment.tzinfo and not site.timezone and not camera.start:
        return "names are read as UTC. Set `timezone:` if they are in local time"
    return None


def _assign(connection: sa.Connection, site: Site, recordings: Mapping[str, Sequence[Clip]]) -> list[Workload]:
    new_ids = find_renamed(connection, {camera.id for camera in site.cameras}, recordings)
    for old, new in new_ids.items():
        log.warning("camera %s has the recordings that %s had, so it takes over what was found in them", new, old)
    rename_cameras(connection, new_ids)
    renamed, regions = first_ids(connection), stored_regions(connection)
    layout, last = load_layout(connection), last_run(connection)
    save_site(connection, site)
    changed = layout != load_layout(connection) or (last and last.min_probability != site.min_probability)
    close_abandoned(connection, list(layout.locations))
    workloads = []
    for camera in site.cameras:
        if camera.id not in recordings:
            workloads.append(Workload(camera, None))
            if camera.start or camera.fps:
                log.warning("camera %s is live, so its `start:` and `fps:` are not used", camera.id)
            continue
        if (region := regions.get(camera.id, camera.region)) != camera.region:
            assume_settings(connection, camera.id, examining_settings(camera.model_copy(update={"region": region})))
        clips, stretches = plan_stretches(connection, camera, recordings[camera.id], site.timezone)
        if changed:  # the old matches would otherwise be kept without a word
            unsettle_clips(connection, camera.id, clips)
        cursor = load_cursor(connection, camera.id) if stretches else None
        workloads.append(Workload(camera, stretches, cursor, renamed.get(camera.id)))
        _announce(camera, clips, len(stretches), site)
    return workloads


def _announce(camera: Camera, clips: Sequence[Clip], to_do: int, site: Site) -> None:
    if not clips:
        return
    origins = ", ".join(dict.fromkeys(clip.origin for clip in clips))
    told = f"camera {camera.id}: {count(len(clips), 'clip')}, {to_do} to examine"
    told += f", from {utc(clips[0].start):%Y-%m-%d %H:%M:%S} UTC (start taken from: {origins})"
    if doubt := doubt_about_start(camera, clips, site):
        log.warning("%s: %s", told, doubt)
    else:
        log.info("%s", told)
    if to_do and site.retention_days and clips[0].start < time.time() - site.retention_days * 86_400:
        log.warning("camera %s has video older than `retention_days`: what is found in it will be erased", camera.id)
