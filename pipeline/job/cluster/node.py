"""What runs on a node: a group of cameras, exactly as one process would run them."""

import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

import av

from detectors import load_detector
from pipeline.camera.sharing import sharing_cores
from pipeline.camera.threads import Threads
from pipeline.camera.workload import Workload
from pipeline.config import Camera
from pipeline.job.cluster.shipping import Parcel
from pipeline.values.address import is_address
from pipeline.values.updates import Clip, Update
from pipeline.video.opening import failure_cause, open_address
from pipeline.video.probing import probe_files
from reid.embedder import Embedder
from reid.errors import InputError
from reid.preprocessing import Preprocessing


@dataclass(frozen=True)
class Models:
    """All that a node needs in order to load the driver's models."""

    release: str
    detector: Parcel
    classes: tuple[str, ...]
    reid: Parcel
    reid_preprocessing: Preprocessing | None
    device: str


@dataclass(frozen=True)
class Obstacle:
    """Why a node cannot read a camera."""

    camera: str
    cause: str
    lasting: bool
    """A live camera that is down may come back, but a missing file or password will not."""


class CameraGroup:
    """A Ray actor. The driver pulls updates from it, so a slow database slows the cameras and fills no memory."""

    def __init__(self, gpu: int | None = None) -> None:
        if gpu is not None:  # chosen here, since Ray would pack all shares of a GPU onto the node's first
            visible = os.environ.get("CUDA_VISIBLE_DEVICES")
            os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[gpu] if visible else str(gpu)
        self._stop = threading.Event()
        self._updates: Iterator[list[Update]] = iter(())

    def load(self, models: Models) -> dict[str, str]:
        """Returns how they will run here."""
        if (release := version("crosscam")) != models.release:
            raise InputError(f"it has crosscam {release}, and the driver has {models.release}. Install the same on all")
        detector = load_detector(models.detector.unpack(), models.device, models.classes)
        embedder = Embedder.load(models.reid.unpack(), models.device, models.reid_preprocessing)
        self._threads = Threads(detector, embedder)
        return self._threads.precisions

    def check(self, camera: Camera, clips: Sequence[Clip]) -> Obstacle | None:
        """Try a camera from here. `${NAME}` in its address is read from this node's environment."""
        if not is_address(camera.source):
            readable = [clip for clip in clips if not clip.problem]
            for clip in readable[:1] + readable[-1:]:
                if not clip.key.startswith(probe_files(clip.files, camera.fps).key or "?"):
                    return Obstacle(camera.id, f"{clip.name} is missing there, or is another file", lasting=True)
            return None
        try:
            camera.stream_url()
        except InputError as error:
            return Obstacle(camera.id, str(error), lasting=True)
        try:
            open_address(camera).close()
        except (av.FFmpegError, OSError) as error:
            return Obstacle(camera.id, failure_cause(error, camera), lasting=False)
        except InputError as error:
            return Obstacle(camera.id, str(error), lasting=False)
        return None

    def start(self, workloads: Sequence[Workload]) -> None:
        """Compile what the cameras will need. They begin at the first `pull`."""
        self._threads.prepare(workloads)
        self._updates = self._follow()

    def pull(self, stop: bool) -> list[Update] | None:
        """The updates that are waiting, perhaps none; None once every camera has ended."""
        if stop:
            self._stop.set()
        return next(self._updates, None)

    def _follow(self) -> Iterator[list[Update]]:
        with sharing_cores():
            yield from self._threads.follow(self._stop)
