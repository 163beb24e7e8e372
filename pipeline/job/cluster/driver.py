"""Running groups of cameras on a cluster's nodes, and moving them when a node or a worker dies."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from detectors.loading import locate_detector
from pipeline.camera.threads import CLOSING_SECONDS, IDLE_SECONDS
from pipeline.camera.workload import Workload
from pipeline.config import Site
from pipeline.job.cluster.handover import Handover
from pipeline.job.cluster.node import CameraGroup, Models
from pipeline.job.cluster.placement import Place, list_places, share_out
from pipeline.job.cluster.shipping import Parcel
from pipeline.values.updates import Clip, Update
from pipeline.values.wording import count
from reid.checkpoint import model_path
from reid.errors import InputError

log = logging.getLogger(__name__)

LOAD_SECONDS = 900.0  # for a node to start a group, and convert the models the first time
CHECKS_AT_ONCE = 32
RETRY_SECONDS = 2.0, 60.0  # before cameras are placed again: at first, and at most if their workers keep dying


@dataclass(eq=False)
class _Group:
    place: Place
    cameras: list[str]
    actor: Any
    setting_up: list[Any]
    """Calls that must succeed before it is started."""


class Cluster:
    """The counterpart of `Threads`. Creating it loads the models on the nodes, and tries each camera from its node."""

    def __init__(self, site: Site, recordings: Mapping[str, Sequence[Clip]]) -> None:
        self._site, self._recordings = site, recordings
        detector, reid = Parcel.pack(locate_detector(site.detector)), Parcel.pack(model_path(site.reid))
        # Kept here and not in the object store, where it would be lost with the node that held it.
        self._models = Models(version("crosscam"), detector, site.classes, reid, site.reid_preprocessing, site.device)
        self._groups: list[_Group] = []
        self._handovers: dict[str, Handover] = {}
        if not self._place([camera.id for camera in site.cameras]):
            raise InputError(f"the Ray cluster has no node for device {site.device}")
        ways = [self._check(group) for group in self._groups]
        self.precisions = {key: ", ".join(sorted({way[key] for way in ways})) for key in ways[0]}

    def prepare(self, workloads: Sequence[Workload]) -> None:
        """Hand out the work, and wait until the nodes have compiled what it needs."""
        self._handovers = {workload.camera.id: Handover(workload) for workload in workloads}
        for group in self._groups:
            group.setting_up = [self._start(group)]
        ray.wait([group.setting_up[0] for group in self._groups], num_returns=len(self._groups))

    def follow(self, stop: threading.Event) -> Generator[list[Update]]:
        """Whatever updates are waiting, until every camera has ended. Each group has one request in flight."""
        asked = {group.setting_up[0]: group for group in self._groups}
        homeless: list[str] = []
        wait, retry_at, deadline = 0.0, 0.0, math.inf
        while (asked or homeless) and time.monotonic() < deadline:
            if stop.is_set():
                homeless, deadline = [], min(deadline, time.monotonic() + CLOSING_SECONDS + 1)
            if homeless and time.monotonic() >= retry_at and (groups := self._place(homeless)):
                homeless, asked = [], asked | {group.setting_up[0]: group for group in groups}
            updates: list[Update] = []
            for answer in _answered(list(asked), stop):
                group = asked.pop(answer)
                try:
                    asked |= self._carry_on(group, ray.get(answer), updates, stop.is_set())
                except RayError as error:
                    updates += self._bury(group, error)
                    homeless += group.cameras
                    wait = min(max(RETRY_SECONDS[0], 2 * wait - (time.monotonic() - retry_at)), RETRY_SECONDS[1])
                    retry_at = time.monotonic() + wait
            yield updates

    def close(self) -> None:
        for group in self._groups:
            ray.kill(group.actor)

    def _place(self, cameras: Sequence[str]) -> list[_Group]:
        taken = Counter(group.place for group in self._groups for _ in group.cameras)
        places = list_places(ray.nodes(), self._site.device)  # type: ignore[no-untyped-call]
        groups = []
        for place, some in share_out(cameras, places, taken) if places else ():
            actor: Any = (
                ray.remote(CameraGroup)
                .options(  # nothing is reserved, or the survivors would have no room for a dead node's cameras
                    num_cpus=0,
                    max_concurrency=CHECKS_AT_ONCE,
                    scheduling_strategy=NodeAffinitySchedulingStrategy(place.node, soft=False),
                )
                .remote(place.gpu)
            )
            log.info("node %s takes %s: %s", place.host, count(len(some), "camera"), ", ".join(some))
            groups.append(_Group(place, some, actor, [actor.load.remote(self._models)]))
        self._groups += groups
        return groups

    def _check(self, group: _Group) -> dict[str, str]:
        cameras = [camera for camera in self._site.cameras if camera.id in group.cameras]
        try:
            way: dict[str, str] = ray.get(group.setting_up.pop(), timeout=LOAD_SECONDS)
            obstacles = ray.get([group.actor.check.remote(c, self._recordings.get(c.id, ())) for c in cameras])
        except RayError as error:
            raise InputError(f"node {group.place.host} cannot run cameras: {_cause(error)}") from None
        for obstacle in filter(None, obstacles):
            message = f"node {group.place.host} cannot read camera {obstacle.camera}: {obstacle.cause}"
            if obstacle.lasting:
                raise InputError(message)
            log.warning("%s. It will keep trying", message)
        return way

    def _start(self, group: _Group) -> Any:
        return group.actor.start.remote([self._handovers[camera].workload for camera in group.cameras])

    def _carry_on(self, group: _Group, answer: Any, updates: list[Update], stop: bool) -> dict[Any, _Group]:
        """Take a group's answer, and make its next request, if it has more to do."""
        if group.setting_up:
            group.setting_up = [self._start(group)] if isinstance(answer, dict) else []
            return {(group.setting_up or [group.actor.pull.remote(stop)])[0]: group}
        if answer is None:
            self._retire(group)
            return {}
        updates += [self._handovers[update.camera].note(update) for update in answer]
        return {group.actor.pull.remote(stop): group}

    def _bury(self, group: _Group, error: RayError) -> list[Update]:
        if isinstance(error, RayTaskError):  # a fault in the work itself would only follow the cameras around
            raise error
        log.warning("the worker on node %s died. Moving %s", group.place.host, ", ".join(group.cameras))
        self._retire(group)
        return [update for camera in group.cameras for update in self._handovers[camera].lost(group.place.host)]

    def _retire(self, group: _Group) -> None:
        ray.kill(group.actor)
        self._groups.remove(group)


def _answered(requests: list[Any], stop: threading.Event) -> list[Any]:
    if not requests:
        stop.wait(IDLE_SECONDS)
        return []
    ray.wait(requests, timeout=IDLE_SECONDS)
    return list(ray.wait(requests, num_returns=len(requests), timeout=0)[0])


def _cause(error: RayError) -> str:
    if isinstance(error, GetTimeoutError):
        return f"it did not load the models within {LOAD_SECONDS:.0f} s"
    return str(error.cause) if isinstance(error, RayTaskError) else str(error).strip().splitlines()[-1]
