"""Holding a camera's pictures still, so that sway is neither change to the motion gate nor traffic to the tracker."""

from dataclasses import replace

import numpy as np

from pipeline.camera.changes import changed_cells
from pipeline.camera.landmarks import Landmarks
from pipeline.camera.motion_gate import Picture
from pipeline.camera.view import extent
from pipeline.tracking import aim
from pipeline.tracking.motion import Array

MAX_SWAY = 0.04  # of the frame: taking out more would hide too much of its edge


class Stabiliser:
    """For one camera, on the thread that decodes it."""

    def __init__(self, landmarks: Landmarks) -> None:
        self.landmarks = landmarks
        self.aim = np.eye(3)
        """In fractions of the frame."""
        self._anchor = self.aim
        self._thumbnail = np.empty(0, np.uint8)

    def forget(self, view_size: tuple[int, int]) -> None:
        """The view has changed, though the camera has not moved."""
        self.landmarks = replace(Landmarks.for_view(*view_size), aim=self.landmarks.aim)

    def see(self, overview: Picture, frame_size: tuple[int, int], refreshed: bool) -> bool:
        """Take a frame. Returns whether later ones are held to this one, so that it must be examined afresh."""
        still = None
        if not refreshed and overview.thumbnail.shape == self._thumbnail.shape:
            still = self.landmarks.if_still(changed_cells(overview.thumbnail, self._thumbnail))
        self._thumbnail, self.landmarks = overview.thumbnail, still or self.landmarks.seeing(overview.pixels)
        if not still:
            unit = np.divide(self.landmarks.size, extent(overview.pane.window))  # working pixels for one of the frame's
            self.aim = aim.rescaled(self.landmarks.aim, -unit * overview.pane.window[:2], unit * frame_size)
        if anchored := refreshed or aim.reach(aim.between(self._anchor, self.aim)) > MAX_SWAY:
            self._anchor = self.aim
        return anchored

    def sway(self, frame_size: tuple[int, int]) -> Array | None:
        """How the camera has moved since the frame that pictures are held to, in pixels."""
        movement = aim.between(self._anchor, self.aim)
        return None if movement is None else aim.rescaled(movement, np.zeros(2), 1 / np.array(frame_size))
