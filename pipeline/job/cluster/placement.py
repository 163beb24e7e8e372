"""Which cameras go to which node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")

GPU_AS_CORES = 30  # a guess at how many cores' work one GPU does; it only sets the proportions


@dataclass(frozen=True)
class Place:
    """Room for one group of cameras: a node's processors, or one of its GPUs."""

    node: str
    host: str
    power: float
    """In cores."""
    gpu: int | None = None
    """Which of the node's GPUs."""


def list_places(nodes: Sequence[Mapping[str, Any]], device: str) -> list[Place]:
    """From `ray.nodes()`. A node that offers no CPU, as heads often do not, gets no cameras."""
    places = []
    for node in sorted(nodes, key=lambda node: node["NodeID"]):
        cores, gpus = (node["Resources"].get(kind, 0) if node["Alive"] else 0 for kind in ("CPU", "GPU"))
        id, host = node["NodeID"], node["NodeManagerAddress"]
        if cores and gpus and "cpu" not in device:
            places += [Place(id, host, GPU_AS_CORES, gpu) for gpu in range(int(gpus))]
        elif cores and "cuda" not in device:
            places.append(Place(id, host, cores))
    return places


def share_out(cameras: Sequence[T], places: Sequence[Place], taken: Mapping[Place, int]) -> list[tuple[Place, list[T]]]:
    """One group for each place that gets any, in proportion to power. `taken` counts the cameras in each already."""
    groups: list[list[T]] = [[] for _ in places]
    busy = [taken.get(place, 0) for place in places]
    for camera in cameras:
        groups[min(range(len(places)), key=lambda k: (busy[k] + len(groups[k]) + 1) / places[k].power)].append(camera)
    return [(place, group) for place, group in zip(places, groups, strict=True) if group]
