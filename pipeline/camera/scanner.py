"""From a camera's frames to detections, through panes that are chosen from the traffic seen so far."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import supervision as sv

from detectors import Detector
from pipeline.camera.changes import Layer, changed_cells
from pipeline.camera.fleeting import LEAP, has_fleeting
from pipeline.camera.haze import Haze
from pipeline.camera.landmarks import Landmarks
from pipeline.camera.layout import Layout, choose_layout
from pipeline.camera.merging import Merger
from pipeline.camera.motion_gate import MotionGate, Picture
from pipeline.camera.pace import RELAXED_FPS, Examined, Pace
from pipeline.camera.probes import PROBE_SIZE, Probing, probes
from pipeline.camera.stabiliser import Stabiliser
from pipeline.camera.traffic_map import TrafficMap
from pipeline.camera.view import Pane, View, extent
from pipeline.config import Camera
from pipeline.tracking.motion import Array
from pipeline.video.decoding import slot
from pipeline.video.frame import Converter, Frame
from reid.runtime import Image

REFRESH_SECONDS = 10.0  # the whole picture is examined this often all the same; on street clips 2 s was no better
REVIEW_SECONDS = 5.0  # between lessons from the frames. Each refresh must fall on one
HAZE_SIZE = 192, 108  # of the picture on which haze is measured
FEW_SPOTS = 60  # until the map has this many, it is reviewed every second
NEWS = 1.25, 1000  # a layout is chosen again once the sightings have grown by this factor, or by this number


@dataclass(frozen=True)
class Scene:
    """All that a scanner has learned. One that is given it carries on, from a refresh, as if never stopped."""

    traffic: TrafficMap = field(default_factory=TrafficMap)
    layout: Layout = ()
    usual: Pane | None = None
    """What the settings and the frame's size gave when the layout was chosen. If that changes, the layout is void."""
    chosen_at: int = 0
    """The count of sightings."""
    reviews: int = 0
    probing: Probing = field(default_factory=Probing)
    pace: Pace = field(default_factory=Pace)
    landmarks: Landmarks = field(default_factory=Landmarks)


@dataclass(frozen=True)
class PendingDetections:
    """A frame on its way through the detector."""

    frame: Frame
    view: View
    thumbnail: Image
    vehicles: Callable[[], sv.Detections]
    """Waits for the boxes."""
    aim: Array
    """Where the camera points, in fractions of the frame."""
    refreshed: bool
    """It owes nothing to earlier frames but the scene, so a recording can resume here."""
    second_look: Callable[[], "PendingDetections | None"] = lambda: None
    """Waits for the boxes, and examines a frame between the last and this one if a vehicle there needs it."""


class Scanner:
    """For one camera, on the thread that decodes it.

    It learns at moments that the video fixes, and first waits for the frames before, so timing changes no result.
    """

    def __init__(self, camera: Camera, detector: Detector, scene: Scene | None = None) -> None:
        self._camera, self._detector = camera, detector
        self.scene = scene or Scene()
        self._has_fixed_rate = "examine_fps" in camera.model_fields_set
        self._converter = Converter()
        self._haze, self._stabiliser = Haze(), Stabiliser(self.scene.landmarks)
        self._gates: list[MotionGate] = []
        self._last: PendingDetections | None = None
        self._layers: list[Layer] = []  # of the last frame, if it was taken as it came
        self._recent: list[Merger] = []  # of the last two frames since the refresh
        self._before: Image | None = None  # the thumbnail before the last, if they can be compared
        self._unlearned: list[tuple[float, Merger, float]] = []  # as in `Examined`

    def wants(self, frame: Frame) -> bool:
        """Whether the frame is worth examining. All are, if the user has said how many."""
        if not self._last or not self.scene.pace.relaxed or self._has_fixed_rate:
            return True
        return _crossed(self._last.frame, frame, 1 / RELAXED_FPS)

    def examine(self, frame: Frame, spared: Frame | None = None) -> PendingDetections:
        """Start detection. `spared` is the frame before it, if that was not wanted."""
        if self._last and (self._last.view.frame_size != frame.size or frame.number <= self._last.frame.number):
            self.pause()
        last = self._last
        view = last.view if last else self._open(frame.size)
        refreshed = not last or _crossed(last.frame, frame, REFRESH_SECONDS)
        if last and _crossed(last.frame, frame, 1.0 if len(self.scene.traffic) < FEW_SPOTS else REVIEW_SECONDS):
            self._review(last)
        if refreshed:
            self.scene = replace(self.scene, landmarks=self._stabiliser.landmarks)
            self._haze = Haze.of(self._converter.rgb(frame, HAZE_SIZE))
        gates = {gate.pane: gate for gate in self._gates}
        self._gates = [gates.get(pane) or MotionGate(pane, self._detector) for pane in self.scene.layout]
        pictures = self._pictures(frame, self._gates, self._converter)
        # A new pane has no earlier picture to fill the edge that sway uncovers, so later frames are held to this one.
        afresh = self._stabiliser.see(pictures[0], frame.size, refreshed or tuple(gates) != self.scene.layout)
        sway = None if self._detector.runner.cuts else self._stabiliser.sway(frame.size)
        pictures = [gate.steadied(picture, sway) for gate, picture in zip(self._gates, pictures, strict=True)]
        layers = [gate.examine(each, self._haze, afresh) for gate, each in zip(self._gates, pictures, strict=True)]
        is_unchanged = not afresh and sway is None and layers == self._layers
        vehicles = self._recent[-1] if is_unchanged else Merger(pictures, layers, sway, view, self._detector)
        self._layers = layers if sway is None else []
        self._before = last.thumbnail if last and not afresh and self._gates[0].pane in gates else None
        busy = sum(gate.spent for gate in self._gates) / sum(math.prod(pane.size) for pane in self.scene.layout)
        self._unlearned.append((frame.seconds, vehicles, busy))
        self._last = PendingDetections(frame, view, pictures[0].thumbnail, vehicles, self._stabiliser.aim, refreshed)
        around = [*self._recent[:-1], vehicles]  # the frames on either side of `last`
        self._recent = [vehicles] if refreshed else [self._recent[-1], vehicles]
        between, frame.halfway = spared or frame.skipped(), None
        step = between.seconds - last.frame.seconds if last and between else math.inf
        if self._has_fixed_rate or not last or not between or not 0 < step < 1 / RELAXED_FPS:
            return self._last
        reach = np.multiply(frame.size, 0 if spared else LEAP)
        forks = [gate.fork() if sway is None else MotionGate(gate.pane, self._detector) for gate in self._gates]
        look = partial(self._second_look, between, last, forks, self._haze, around, reach)
        return replace(self._last, second_look=look)

    def pause(self) -> None:
        """The clip has ended. Bring the scene up to date, so that a later run can take the next."""
        if self._last:
            self._review(self._last)
        self._last, self.scene = None, replace(self.scene, landmarks=self._stabiliser.landmarks)

    def _second_look(
        self,
        frame: Frame,
        last: PendingDetections,
        gates: list[MotionGate],
        haze: Haze,
        around: list[Merger],
        reach: Array,
    ) -> PendingDetections | None:
        """Runs on the tracker's thread, so it leaves the scanner as it is."""
        if not has_fleeting(last.vehicles(), [vehicles() for vehicles in around], reach):
            return None
        vehicles = self._detect_aside(frame, last.view, gates, haze)
        return replace(last, frame=frame, vehicles=vehicles, refreshed=False)

    def _open(self, frame_size: tuple[int, int]) -> View:
        view = View(self._camera, self._detector, frame_size)
        usual = Pane(view.window, view.input_size)
        if self.scene.usual != usual:
            self._stabiliser.forget(extent(view.window))
        if self.scene.usual != usual or self._camera.detector_size:
            self.scene = replace(self.scene, layout=(usual,), usual=usual, chosen_at=0)
        return view

    def _pictures(self, frame: Frame, gates: Sequence[MotionGate], converter: Converter) -> list[Picture]:
        unscaled = converter.rgb(frame) if self._detector.runner.cuts else None
        return [gate.picture(frame, unscaled) for gate in gates]

    def _detect_aside(self, frame: Frame, view: View, gates: Sequence[MotionGate], haze: Haze) -> Merger:
        """Through gates that serve this frame alone."""
        pictures = self._pictures(frame, gates, Converter())
        layers = [gate.examine(picture, haze, afresh=False) for gate, picture in zip(gates, pictures, strict=True)]
        return Merger(pictures, layers, None, view, self._detector)

    def _review(self, last: PendingDetections) -> None:
        """Learn from the frames up to `last`."""
        frames = [Examined(seconds, vehicles(), busy) for seconds, vehicles, busy in self._unlearned]
        scene, traffic, self._unlearned = self.scene, self.scene.traffic, []
        for frame in frames:
            traffic = traffic.including(frame.vehicles, last.frame.size)
        probed, probing = self._probe(last, traffic)
        self.scene = replace(
            scene, traffic=probed, reviews=scene.reviews + 1, probing=probing, pace=scene.pace.after(frames)
        )
        if self._camera.detector_size:
            return
        is_due = probed.sightings > min(NEWS[0] * scene.chosen_at, NEWS[1] + scene.chosen_at)
        if probed.discovered > traffic.discovered or is_due:
            layout = choose_layout(probed, last.view, self._detector, scene.layout)
            self.scene = replace(self.scene, layout=layout, chosen_at=probed.sightings)

    def _probe(self, last: PendingDetections, traffic: TrafficMap) -> tuple[TrafficMap, Probing]:
        if self._before is None or self._camera.detector_size:
            return traffic, self.scene.probing

        def detect(pane: Pane) -> sv.Detections:
            return self._detect_aside(last.frame, last.view, [MotionGate(pane, self._detector)], self._haze)()

        changed, layout = changed_cells(last.thumbnail, self._before), self.scene.layout
        size = self._detector.input_size(*PROBE_SIZE, max(PROBE_SIZE)) if self._detector.any_size else layout[0].size
        panes = probes(changed, last.vehicles(), layout, last.view, size, self.scene.reviews)
        return self.scene.probing.search(map(detect, panes), traffic, last.frame.size)


def _crossed(before: Frame, frame: Frame, seconds: float) -> bool:
    return slot(before.seconds, 1 / seconds) != slot(frame.seconds, 1 / seconds)
