"""Looking for wrong clocks in a sample of a period's traffic, before the period is matched."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import sqlalchemy as sa
from scipy.cluster.hierarchy import DisjointSet

from pipeline.matching.clocks import HOUR, ClockError, Discord, blame, find_discord, least_error
from pipeline.matching.overlap.discovery import find_overlap
from pipeline.matching.overlap.offsets import MAX_OFFSET_SECONDS, likely_offsets
from pipeline.matching.overlap.paths import Paths
from pipeline.matching.priors import Priors
from pipeline.matching.shared_traffic import FEWEST, SharedTraffic, shared_traffic
from pipeline.matching.values import CameraPair, Layout, Overlap, TrackletFeatures, camera_pair
from pipeline.store.features import load_sample

SAMPLE = 80  # moving tracklets of a camera
PARTNERS = 4  # neighbours by name on each side, besides the cameras that links name
USUAL_HOURS = -1, 1  # summer time. Other time zones show in when the cameras' footage begins
MOST_HOURS = 26
MAPPED_SHARE = 0.7  # of the vehicles that two cameras saw at once, which one mapping must fit if the views overlap


@dataclass(frozen=True)
class ClockSurvey:
    """Errors of up to a minute between overlapping cameras are left to the overlaps themselves."""

    errors: list[ClockError]
    overlaps: list[Overlap]
    """Those that were found whole hours apart."""


def survey_clocks(
    connection: sa.Connection, model: str, layout: Layout, overlaps: Mapping[CameraPair, Overlap], since: float | None
) -> ClockSurvey:
    """From each camera's first traffic after a Unix time."""
    samples = {camera: load_sample(connection, model, camera, since, SAMPLE) for camera in sorted(layout.locations)}
    samples = {camera: sample for camera, sample in samples.items() if len(sample) >= FEWEST}
    priors, pairs = Priors(layout), _pairs(list(samples), layout)
    agreeing = [pair for pair, overlap in overlaps.items() if abs(overlap.offset_seconds) <= MAX_OFFSET_SECONDS]
    apart = [pair for pair in pairs if pair not in agreeing]
    traffics = [one for one in shared_traffic(samples, apart) if not _seen_at_once(one, samples)]

    related, found = DisjointSet(layout.locations), list[Overlap]()
    for pair in [*agreeing, *(one.cameras for one in traffics if abs(one.delays[0]) < HOUR / 2)]:
        related.merge(*pair)
    for first, second in [pair for pair in apart if not related.connected(*pair)]:
        for seconds in _shifts(samples[first], samples[second]):
            begin, end = (samples[first][index].start + seconds for index in (0, -1))
            later = load_sample(connection, model, second, begin - MAX_OFFSET_SECONDS, SAMPLE)
            if len(later := [one for one in later if one.start < end + MAX_OFFSET_SECONDS]) < FEWEST:
                continue
            if overlap := _overlap_despite(seconds, samples[first], later):
                found.append(overlap)
                traffics = [traffic for traffic in traffics if traffic.cameras != overlap.cameras]
                break
            if (first, second) not in (traffic.cameras for traffic in traffics):
                traffics += shared_traffic({first: samples[first], second: later}, [(first, second)])

    discords = [Discord(one.cameras, HOUR * round(one.offset_seconds / HOUR), "overlap") for one in found]
    for traffic in traffics:
        if discord := find_discord(traffic, priors):
            discords.append(discord)
        else:
            agreeing.append(traffic.cameras)
    errors = blame(discords, agreeing)
    errors = [least_error(one, traffics, priors) if one.basis == "impossible trips" else one for one in errors]
    return ClockSurvey(list({error.camera: error for error in errors}.values()), found)


def _pairs(cameras: list[str], layout: Layout) -> list[CameraPair]:
    near = {(camera, other) for index, camera in enumerate(cameras) for other in cameras[index + 1 :][:PARTNERS]}
    linked = {camera_pair(*way) for way in layout.links if way[0] != way[1]}
    return sorted(near | {pair for pair in linked if pair[0] in cameras and pair[1] in cameras})


def _shifts(first: list[TrackletFeatures], second: list[TrackletFeatures]) -> Iterator[float]:
    apart = round((second[0].start - first[0].start) / HOUR)
    return (hours * HOUR for hours in dict.fromkeys((apart, *USUAL_HOURS)) if 0 < abs(hours) <= MOST_HOURS)


def _seen_at_once(traffic: SharedTraffic, samples: Mapping[str, list[TrackletFeatures]]) -> bool:
    """Whether the two views overlap, which would explain being in both, however few vehicles have shown it."""
    if abs(traffic.delays[0]) > MAX_OFFSET_SECONDS:
        return False
    here, there = (Paths(samples[camera]) for camera in traffic.cameras)
    overlap = find_overlap(here, there, [0.0], declared=True)
    if overlap and overlap.vehicles >= MAPPED_SHARE * len(traffic.delays):
        return True
    return bool(find_overlap(here, there, [float(np.median(traffic.delays))]))


def _overlap_despite(seconds: float, first: list[TrackletFeatures], second: list[TrackletFeatures]) -> Overlap | None:
    here, there = Paths(first), Paths([tracklet.shifted(-seconds) for tracklet in second])
    overlap = find_overlap(here, there, [0.0]) or find_overlap(here, there, likely_offsets(here, there))
    return overlap and replace(overlap, offset_seconds=overlap.offset_seconds + seconds)
