"""Looking for wrong clocks in a sample of a period's traffic, before the period is matched."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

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
LOOKED_AGAIN = 0.4, 0.8  # of the way through the rest of the period, before a clock is called wrong for all of it

Sample: TypeAlias = list[TrackletFeatures]
Sampler: TypeAlias = Callable[[str, float | None, float | None], Sample]
"""A camera's first traffic between two Unix times."""


@dataclass(frozen=True)
class ClockSurvey:
    """Errors of up to a minute between overlapping cameras are left to the overlaps themselves."""

    errors: list[ClockError]
    overlaps: list[Overlap]
    """Those that were found whole hours apart."""


def survey_clocks(
    connection: sa.Connection,
    model: str,
    layout: Layout,
    overlaps: Mapping[CameraPair, Overlap],
    period: tuple[float | None, float],
    stopped: Callable[[], bool],
) -> ClockSurvey:
    """From each camera's first traffic between two Unix times. Once `stopped`, the answer is incomplete."""

    def sample(camera: str, since: float | None, until: float | None) -> Sample:
        return [] if stopped() else load_sample(connection, model, camera, since, until, SAMPLE)

    since, until = period
    samples = {camera: sample(camera, since, None) for camera in sorted(layout.locations)}
    samples = {camera: some for camera, some in samples.items() if len(some) >= FEWEST}
    agreeing = {pair for pair, overlap in overlaps.items() if abs(overlap.offset_seconds) <= MAX_OFFSET_SECONDS}
    apart = [pair for pair in _pairs(list(samples), layout) if pair not in agreeing]
    traffics = {one.cameras: one for one in shared_traffic(samples, apart) if not _seen_at_once(one, samples)}

    related, found = DisjointSet(layout.locations), dict[CameraPair, Overlap]()
    for pair in [*agreeing, *(pair for pair, one in traffics.items() if abs(one.delays[0]) < HOUR / 2)]:
        related.merge(*pair)
    for pair in [pair for pair in apart if not related.connected(*pair)]:
        overlap, traffic = _hours_apart(pair, samples, sample)
        if overlap:
            found[pair] = overlap
            traffics.pop(pair, None)
        elif traffic:
            traffics.setdefault(pair, traffic)

    suspects = {camera for pair in found for camera in pair}  # the one that others agree with is not the wrong one
    agreeing |= {pair for pair in apart if suspects & set(pair) and _overlap_in_step(*map(samples.__getitem__, pair))}

    priors = Priors(layout)
    suspected = [Discord(pair, HOUR * round(one.offset_seconds / HOUR), "overlap") for pair, one in found.items()]
    suspected += filter(None, (find_discord(traffic, priors) for traffic in traffics.values()))
    discords = [one for one in suspected if not _agree_later(one, samples, sample, until, priors)]
    discordant = {discord.cameras for discord in discords}
    errors = blame(discords, sorted({*agreeing, *traffics, *found} - discordant))
    shared = list(traffics.values())
    errors = [least_error(one, shared, priors) if one.basis == "impossible trips" else one for one in errors]
    by_camera = {error.camera: error for error in errors}
    return ClockSurvey(list(by_camera.values()), [overlap for pair, overlap in found.items() if pair in discordant])


def _hours_apart(
    pair: CameraPair, samples: Mapping[str, Sample], sample: Sampler
) -> tuple[Overlap | None, SharedTraffic | None]:
    """An overlap with the second camera's traffic of whole hours earlier or later; or else vehicles shared with it."""
    (first, second), traffic = pair, list[SharedTraffic]()
    for seconds in _shifts(samples[first], samples[second]):
        begin = samples[first][0].start + seconds - MAX_OFFSET_SECONDS
        end = samples[first][-1].start + seconds + MAX_OFFSET_SECONDS
        then = sample(second, begin, end)
        if len(then) < FEWEST:
            continue
        if overlap := _overlap_despite(seconds, samples[first], then):
            return overlap, None
        traffic = traffic or shared_traffic({first: samples[first], second: then}, [pair])
    return None, traffic[0] if traffic else None


def _agree_later(
    discord: Discord, samples: Mapping[str, Sample], sample: Sampler, until: float, priors: Priors
) -> bool:
    """Whether the period's later traffic clears the two clocks: it began with a jam, or a clock has been set since."""
    sampled_until = max(samples[camera][-1].end for camera in discord.cameras)
    for share in LOOKED_AGAIN if until > sampled_until else ():
        since = sampled_until + share * (until - sampled_until)
        later = {camera: sample(camera, since, None) for camera in discord.cameras}
        if min(map(len, later.values())) < FEWEST:
            continue
        first, second = later.values()
        if discord.basis == "overlap":
            agree = _overlap_in_step(first, second)
        else:
            agree = any(not find_discord(traffic, priors) for traffic in shared_traffic(later, [discord.cameras]))
        if agree:
            return True
    return False


def _pairs(cameras: list[str], layout: Layout) -> list[CameraPair]:
    near = {
        (camera, other) for index, camera in enumerate(cameras) for other in cameras[index + 1 : index + 1 + PARTNERS]
    }
    linked = {camera_pair(*way) for way in layout.links if way[0] != way[1]}
    return sorted(near | {pair for pair in linked if pair[0] in cameras and pair[1] in cameras})


def _shifts(first: Sample, second: Sample) -> Iterator[float]:
    apart = round((second[0].start - first[0].start) / HOUR)
    return (hours * HOUR for hours in dict.fromkeys((apart, *USUAL_HOURS)) if 0 < abs(hours) <= MOST_HOURS)


def _seen_at_once(traffic: SharedTraffic, samples: Mapping[str, Sample]) -> bool:
    """Whether the two views overlap, which would explain being in both, however few vehicles have shown it."""
    if abs(traffic.delays[0]) > MAX_OFFSET_SECONDS:
        return False
    here, there = (Paths(samples[camera]) for camera in traffic.cameras)
    overlap = find_overlap(here, there, [0.0], declared=True)
    if overlap and overlap.vehicles >= MAPPED_SHARE * len(traffic.delays):
        return True
    return bool(find_overlap(here, there, [float(np.median(traffic.delays))]))


def _overlap_in_step(first: Sample, second: Sample) -> bool:
    return abs(first[0].start - second[0].start) < HOUR / 2 and bool(_overlap_despite(0, first, second))


def _overlap_despite(seconds: float, first: Sample, second: Sample) -> Overlap | None:
    here, there = Paths(first), Paths([tracklet.shifted(-seconds) for tracklet in second])
    overlap = find_overlap(here, there, [0.0]) or find_overlap(here, there, likely_offsets(here, there))
    return overlap and replace(overlap, offset_seconds=overlap.offset_seconds + seconds)
