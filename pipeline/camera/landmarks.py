"""Following a camera that sways or is knocked, by the corners in its picture that otherwise stay put.

Only their positions are kept. So they hold across clips and runs, and the cursor has no picture in it.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np
from scipy.spatial import KDTree

from pipeline.camera.changes import CELL, thumbnail_of
from pipeline.tracking import aim
from pipeline.tracking.motion import Array
from pipeline.values.serialising import SavedArray
from reid.runtime import Image

SIDE = 320  # pixels on the longer side of the picture in which corners are found. Distances below are in these.
MAX_CORNERS, CORNER_GAP, CORNER_QUALITY = 150, 7, 0.005
MAX_LANDMARKS = 250
SAME_PIXELS = 1.5  # a corner this near a landmark is that landmark
STILL_PIXELS = 0.6  # a movement this small is the noise of the measurement
ROLLS = np.radians([0, -1, 1, -2, 2, -3, 3, -4.5, 4.5])
SURE_SHARE = 0.45  # of all steadiness: once a roll has this much, no other is tried
LEARNING_RATE = 0.2  # a frame; steadiness is the recent share of frames in which a landmark was in its place
STEADY, FORGOTTEN = 0.6, 0.08
STIRRED = 0.3  # of the landmarks must lie where the picture changed, or the camera cannot have moved
# A movement is the camera's if this many landmarks follow it, with this share of all steadiness, and this many times
# that of those that stay. By chance, about one in ten would.
LEAST_FOLLOWERS, LEAST_SHARE, LEAST_LEAD = 10, 0.25, 1.5
LEAST_SPREAD = 0.15  # of the width: the followers' median distance from their middle. A bus alone has less.
BLOCKS, MOST_BLOCKS = (6, 4), 10  # followers in so many blocks of the picture are the scenery, however new they are


@dataclass(frozen=True)
class Landmarks:
    """Positions are in the working picture."""

    size: tuple[int, int] = (0, 0)
    """Of the working picture."""
    points: SavedArray = field(default_factory=lambda: np.empty((0, 3)))
    """X and y as the camera first pointed, and steadiness."""
    aim: SavedArray = field(default_factory=lambda: np.eye(3))
    swaying: bool = False

    @classmethod
    def for_view(cls, width: int, height: int) -> Self:
        """None yet."""
        shrink = SIDE / max(width, height)
        return cls((max(round(width * shrink), 8), max(round(height * shrink), 8)))

    def if_still(self, changed: Image) -> Self | None:
        """The landmarks after a frame that differs only in the `changed` cells; None if the camera may have moved."""
        points = self.points.reshape(-1, 3).copy()
        cells = aim.carry(self.aim, points[:, :2]) * changed.shape[::-1] / self.size
        columns, rows = cells.clip(0, np.subtract(changed.shape[::-1], 1)).astype(int).T
        stirred = changed[rows, columns] > 0
        if self.swaying or points[stirred, 2].sum() > STIRRED * points[:, 2].sum():
            return None
        in_place = ~stirred & (points[:, 2] >= LEARNING_RATE)  # not what a passing vehicle has left on bare road
        points[:, 2] += LEARNING_RATE * (in_place - points[:, 2])
        return replace(self, points=points.round(3))

    def seeing(self, picture: Image) -> Self:
        """The landmarks, and the aim, after a picture of the view."""
        grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
        grey = thumbnail_of(grey, (self.size[0] * CELL, self.size[1] * CELL))
        found = cv2.goodFeaturesToTrack(grey, MAX_CORNERS, CORNER_QUALITY, CORNER_GAP, blockSize=5)
        if found is None:
            return replace(self, swaying=False)
        corners, points = KDTree(found.reshape(-1, 2)), self.points.reshape(-1, 3).copy()
        expected = aim.carry(self.aim, points[:, :2])
        movement, is_scenery = _movement(expected, points[:, 2], corners, self.size, self.swaying)
        swaying = aim.reach(movement, self.size) > STILL_PIXELS
        new_aim = movement @ self.aim if movement is not None and (swaying or self.swaying) else self.aim
        if swaying and not is_scenery:  # it may have been a queue moving off, so they must prove steady again
            points[:, 2] = np.minimum(points[:, 2], LEARNING_RATE)
        return replace(self, points=_updated(points, corners, new_aim), aim=new_aim, swaying=swaying)


def _movement(
    points: Array, steadiness: Array, corners: KDTree, size: tuple[int, int], was_swaying: bool
) -> tuple[Array | None, bool]:
    """How the camera moved, if that can be told; and whether the evidence lies all over the picture."""
    if len(points) < LEAST_FOLLOWERS:
        return None, False
    staying = steadiness[corners.query(points)[0] < SAME_PIXELS].sum()
    mostly_stay = staying >= SURE_SHARE * steadiness.sum() and not was_swaying  # the usual case, which needs no vote
    if mostly_stay and aim.reach(_fit(np.eye(3), points, corners)[0], size) <= STILL_PIXELS:
        return None, False
    fits = []
    for roll in ROLLS:
        movement, followers = _fit(_most_voted(points, steadiness, corners, roll, size), points, corners)
        fits.append((steadiness[followers].sum(), movement, followers))
        if fits[-1][0] >= SURE_SHARE * steadiness.sum():
            break
    support, movement, followers = max(fits, key=lambda fit: fit[0])
    if followers.sum() < LEAST_FOLLOWERS or support < LEAST_SHARE * steadiness.sum():
        return None, False
    if aim.reach(movement, size) > 2 * SAME_PIXELS and support < LEAST_LEAD * staying:
        return None, False
    across = points[followers, 0] / size[0]
    if np.median(np.abs(across - np.median(across))) < LEAST_SPREAD:
        return None, False
    following, present = (
        np.histogramdd(points, BLOCKS, [(0, size[0]), (0, size[1])], weights=steadiness * counted)[0]
        for counted in (followers, 1)
    )
    is_scenery = bool((following > LEAST_SHARE * present).sum() >= MOST_BLOCKS)
    return (movement if is_scenery or steadiness[followers].mean() >= STEADY else None), is_scenery


def _most_voted(points: Array, steadiness: Array, corners: KDTree, roll: float, size: tuple[int, int]) -> Array:
    """Each landmark votes for the shift to each corner, up to half the picture."""
    movement = np.vstack([cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), np.degrees(roll), 1), (0, 0, 1)])
    rolled, half = aim.carry(movement, points), np.array(size) // 2
    across, down = (np.rint(corners.data[:, k] - rolled[:, k, None] + half[k]).astype(int) for k in (0, 1))
    near = (across >= 0) & (across < size[0]) & (down >= 0) & (down < size[1])
    weights = np.broadcast_to(steadiness[:, None], near.shape)
    votes = np.bincount((down * size[0] + across)[near], weights[near], size[0] * size[1]).reshape(size[::-1])
    movement[:2, 2] += cv2.minMaxLoc(cv2.GaussianBlur(votes.astype(np.float32), (3, 3), 0))[3] - half
    return movement


def _fit(movement: Array, points: Array, corners: KDTree) -> tuple[Array, Array]:
    """The shift and roll near `movement` that best take landmarks to corners, and which landmarks those are."""
    for radius in (2 * SAME_PIXELS, SAME_PIXELS, SAME_PIXELS):
        distance, nearest = corners.query(aim.carry(movement, points))
        if not (followers := distance < radius).any():
            break
        before, after = points[followers] @ (1, 1j), corners.data[nearest[followers]] @ (1, 1j)
        turn = np.exp(1j * np.angle(np.vdot(before - before.mean(), after - after.mean())))
        shift = after.mean() - turn * before.mean()
        movement = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])
    return movement, followers


def _updated(points: Array, corners: KDTree, present_aim: Array) -> Array:
    """Landmarks that are in their places grow steadier, the others fade, and other corners are taken on trial."""
    distance, nearest = corners.query(aim.carry(present_aim, points[:, :2]))
    in_place = distance < SAME_PIXELS
    points[:, 2] += LEARNING_RATE * (in_place - points[:, 2])
    others = aim.carry(np.linalg.inv(present_aim), np.delete(corners.data, nearest[in_place], axis=0))
    on_trial = np.column_stack([others, np.full(len(others), LEARNING_RATE)])
    points = np.vstack([points[points[:, 2] > FORGOTTEN], on_trial])
    return np.asarray(points[np.argsort(-points[:, 2], kind="stable")[:MAX_LANDMARKS]].round(3))
