"""Vehicles that two cameras plainly both saw, found by appearance with no regard to what trips are possible."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtrc

from pipeline.matching.arrays import Floats, Ints, unit
from pipeline.matching.values import CameraPair, TrackletFeatures

CLUSTER_SECONDS = 4.0, 10.0, 30.0  # within which one road's travel times may lie
FEWEST, BY_CHANCE = 6, 1e-4  # look-alikes with one delay, and the probability of so many, to be the same vehicles


@dataclass(frozen=True)
class SharedTraffic:
    """Vehicles with about one delay. Arrays are (vehicles, 2): in the first camera, and in the second."""

    cameras: tuple[str, str]
    start: Floats
    end: Floats

    @property
    def delays(self) -> Floats:
        """From the middle of the one tracklet to the middle of the other."""
        return np.asarray(np.diff(self.start + self.end, axis=1)[:, 0] / 2)

    def gaps(self, origin: int) -> Floats:
        """The travel times, if the vehicles went from the camera with this index."""
        return np.asarray(self.start[:, 1 - origin] - self.end[:, origin])

    @property
    def origin(self) -> int:
        """The index of the camera that they went from, by the clocks."""
        return int(np.median(self.delays) < 0)

    def shifted(self, camera: str, seconds: float) -> "SharedTraffic":
        """If that camera's clock showed so much more."""
        by = seconds * (np.array(self.cameras) == camera)
        return replace(self, start=self.start + by, end=self.end + by)


def shared_traffic(
    samples: Mapping[str, Sequence[TrackletFeatures]], pairs: Sequence[CameraPair]
) -> list[SharedTraffic]:
    """For each pair that has any. Two tracklets count if neither has a better likeness in any other camera."""
    vectors = {camera: np.array([one.embedding for one in sample], np.float32) for camera, sample in samples.items()}
    vectors = {camera: unit(own - own.mean(axis=0)) for camera, own in vectors.items()}
    cosines = {pair: vectors[pair[0]] @ vectors[pair[1]].T for pair in pairs}
    best = {camera: np.full(len(sample), -1, np.float32) for camera, sample in samples.items()}
    for (first, second), table in cosines.items():
        best[first], best[second] = (
            np.maximum(best[first], table.max(axis=1)),
            np.maximum(best[second], table.max(axis=0)),
        )
    found = []
    for (first, second), table in cosines.items():
        alike = np.nonzero((table == best[first][:, None]) & (table == best[second]))
        found.append(_cluster(samples[first], samples[second], *alike))
    return [traffic for traffic in found if traffic]


def _cluster(
    first: Sequence[TrackletFeatures], second: Sequence[TrackletFeatures], in_first: Ints, in_second: Ints
) -> SharedTraffic | None:
    """Of these look-alikes, those whose delays agree least by chance, against the delays of all pairs."""
    if len(in_first) < FEWEST:
        return None
    times = [np.array([(tracklet.start, tracklet.end) for tracklet in some]) for some in (first, second)]
    all_delays = times[1].mean(axis=1) - times[0].mean(axis=1)[:, None]
    delays = all_delays[in_first, in_second]
    low, high = np.tile(delays, len(CLUSTER_SECONDS)), (delays + np.array(CLUSTER_SECONDS)[:, None]).ravel()
    within = (delays >= low[:, None]) & (delays <= high[:, None])  # (windows, look-alikes)
    ordered = np.sort(all_delays, axis=None)
    share = (ordered.searchsorted(high, "right") - ordered.searchsorted(low)) / ordered.size
    counts = within.sum(axis=1)
    chance = np.where(counts >= FEWEST, bdtrc(counts - 2, len(delays) - 1, share), 1)  # one only sets the window
    if chance.min() > BY_CHANCE:
        return None
    cluster = within[chance.argmin()]
    start, end = np.stack([times[0][in_first[cluster]], times[1][in_second[cluster]]], axis=1).transpose(2, 0, 1)
    return SharedTraffic((first[0].camera, second[0].camera), start, end)
