"""What the traffic shows of cameras' clocks.

Overlapping cameras measure each other's exactly. Between others, a one-way travel time and a clock's error look the
same, so an error shows only where vehicles that are plainly the same ones made trips that cannot be made.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median
from typing import Literal, TypeAlias

import numpy as np

from pipeline.matching.arrays import Floats
from pipeline.matching.priors import Priors
from pipeline.matching.shared_traffic import SharedTraffic
from pipeline.matching.values import CameraPair, Overlap

HOUR = 3600.0
IN_STEP_SECONDS = 1.0  # a smaller error changes no answer
NEAR_THE_HOUR_SECONDS = 180.0  # a trip, and the error of a clock that nobody sets
POSSIBLE_SHARE = 0.5  # of the trips, which a declared link or the locations must allow
TOGETHER_SECONDS, FEWEST_TOGETHER = 1.0, 3  # in both views at once; and how many, with some going each way
ERRORS_TRIED = range(-90, 91)  # seconds

Basis: TypeAlias = Literal["overlap", "hours", "link", "impossible trips"]


@dataclass(frozen=True)
class Discord:
    """Two cameras' clocks disagree."""

    cameras: tuple[str, str]
    seconds: float
    """What the second shows more than the first."""
    basis: Basis


@dataclass(frozen=True)
class ClockError:
    """One camera's clock is wrong."""

    camera: str
    seconds: float
    """What it shows too much. From impossible trips, only the least that it can be."""
    basis: Basis
    witnesses: tuple[str, ...]
    """The cameras that it disagrees with. If there is only one, the error may as well be that one's."""


def find_discord(traffic: SharedTraffic, priors: Priors) -> Discord | None:
    """Whether these trips cannot have been made. The two views must not overlap."""
    routes = priors.route(*traffic.cameras), priors.route(*traffic.cameras[::-1])
    declared = [origin for origin in (0, 1) if routes[origin] in priors.declared_seconds]
    if any(_possible(traffic, origin, priors) for origin in declared):
        return None
    if len(declared) == 1 and _allows(priors, routes[declared[0]], traffic.gaps(1 - declared[0])):
        return None  # the other side of a road that was declared one way only
    delay = float(np.median(traffic.delays))
    if (hours := round(delay / HOUR)) and abs(delay - hours * HOUR) < NEAR_THE_HOUR_SECONDS:
        return Discord(traffic.cameras, hours * HOUR, "hours")
    if declared:
        late = {o: float(np.median(traffic.gaps(o))) - priors.declared_seconds[routes[o]] for o in declared}
        origin = min(declared, key=lambda origin: abs(late[origin]))
        return Discord(traffic.cameras, _towards(origin) * late[origin], "link")
    together = np.maximum(traffic.gaps(0), traffic.gaps(1)) < -TOGETHER_SECONDS
    each_way = min(np.count_nonzero(traffic.delays > 0), np.count_nonzero(traffic.delays < 0)) > 1
    if (together.sum() >= FEWEST_TOGETHER and each_way) or not _possible(traffic, traffic.origin, priors):
        return Discord(traffic.cameras, IN_STEP_SECONDS, "impossible trips")  # `least_error` says how much
    return None


def least_error(blamed: ClockError, traffics: Sequence[SharedTraffic], priors: Priors) -> ClockError:
    """The smallest error with which all trips take some time. A lone witness may turn out to be the one at fault.

    Several errors can do that. Then the simplest picture wins: the one with the fewest cameras that both send traffic
    on and receive it.
    """

    def faults(camera: str, error: float) -> tuple[int, int, float]:
        corrected = [traffic.shifted(camera, -error) for traffic in near]
        own = [traffic for traffic in corrected if camera in traffic.cameras]
        impossible = sum(one.gaps(one.origin).min() < 0 or not _possible(one, one.origin, priors) for one in own)
        roles = {(one.cameras[end], end == one.origin) for one in corrected for end in (0, 1)}
        return impossible, len(roles), abs(error)

    suspects = {blamed.camera, *blamed.witnesses} if len(blamed.witnesses) == 1 else {blamed.camera}
    reached = {camera for traffic in traffics if suspects & set(traffic.cameras) for camera in traffic.cameras}
    near = [traffic for traffic in traffics if reached & set(traffic.cameras)]
    camera, error = min(product(sorted(suspects), ERRORS_TRIED), key=lambda guess: faults(*guess))
    return ClockError(camera, error, blamed.basis, tuple(sorted({blamed.camera, *blamed.witnesses} - {camera})))


def overlap_discords(overlaps: Iterable[Overlap]) -> tuple[list[Discord], list[CameraPair]]:
    """The overlapping pairs whose clocks disagree, and those whose clocks agree."""
    measured = [Discord(overlap.cameras, overlap.offset_seconds, "overlap") for overlap in overlaps]
    agreeing = [pair.cameras for pair in measured if abs(pair.seconds) < IN_STEP_SECONDS]
    return [pair for pair in measured if abs(pair.seconds) >= IN_STEP_SECONDS], agreeing


def blame(discords: Sequence[Discord], agreeing: Sequence[tuple[str, str]]) -> list[ClockError]:
    """The fewest cameras that explain the discords: first the one with most against it, and least for it."""
    support, errors = Counter(camera for pair in agreeing for camera in pair), dict[str, ClockError]()
    remaining, against = list(discords), defaultdict[str, list[Discord]](list)
    while remaining:
        counts = Counter(camera for discord in remaining for camera in discord.cameras)
        camera = max(counts, key=lambda camera: (counts[camera] - support[camera], camera))
        against[camera] = [discord for discord in remaining if camera in discord.cameras]
        remaining = [discord for discord in remaining if camera not in discord.cameras]
    for camera in reversed(against):  # each is measured against those that were blamed after it, or not at all
        others = [next(other for other in discord.cameras if other != camera) for discord in against[camera]]
        ahead = [
            discord.seconds * _towards(discord.cameras.index(other)) + (errors[other].seconds if other in errors else 0)
            for discord, other in zip(against[camera], others, strict=True)
        ]
        errors[camera] = ClockError(camera, round(median(ahead), 1), against[camera][0].basis, tuple(sorted(others)))
    return [error for _, error in sorted(errors.items()) if abs(error.seconds) >= IN_STEP_SECONDS]


def _possible(traffic: SharedTraffic, origin: int, priors: Priors) -> bool:
    return _allows(priors, priors.route(traffic.cameras[origin], traffic.cameras[1 - origin]), traffic.gaps(origin))


def _allows(priors: Priors, route: int, gaps: Floats) -> bool:
    return bool(priors.possible(np.full(len(gaps), route), gaps).mean() >= POSSIBLE_SHARE)


def _towards(origin: int) -> int:
    """The sign of the delay of a trip from the camera with this index."""
    return -1 if origin else 1
