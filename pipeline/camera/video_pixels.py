"""From the square pixels in which vehicles are followed to the video's own, in which their boxes are stored."""

from bisect import bisect_right
from dataclasses import replace

from pipeline.values.updates import Observation, Tracklet
from pipeline.video.frame import Frame


class VideoPixels:
    """Remembers how one camera's frames were stretched, which can change in mid-track along with their size."""

    def __init__(self) -> None:
        self._times: list[float] = []
        self._stretches: list[tuple[float, float]] = []

    def see(self, frame: Frame, time: float) -> None:
        """Take an examined frame."""
        if self._stretches[-1:] != [frame.stretch]:
            self._times.append(time)
            self._stretches.append(frame.stretch)

    def convert(self, tracklet: Tracklet) -> Tracklet:
        """The tracklet with its boxes in the video's own pixels. Its crops keep the vehicle's true shape."""
        if self._stretches in ([], [(1, 1)]):
            return tracklet
        return replace(tracklet, boxes=tuple(map(self._convert_box, tracklet.boxes)))

    def _convert_box(self, box: Observation) -> Observation:
        across, down = self._stretches[max(bisect_right(self._times, box.time) - 1, 0)]
        return box._replace(x=box.x / across, y=box.y / down, width=box.width / across, height=box.height / down)
