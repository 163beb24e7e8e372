"""Deciding which box continues which track."""

from dataclasses import dataclass, field

import numpy as np
import supervision as sv
from scipy.optimize import linear_sum_assignment

from pipeline.tracking import appearance, flow, motion
from pipeline.tracking.aim import between, carry
from pipeline.tracking.boxes import hidden, inside
from pipeline.tracking.edges import turned_back
from pipeline.tracking.motion import Array
from pipeline.tracking.rejoining import LONG_GAP_SECONDS, LOST_SECONDS, reunions
from pipeline.tracking.track import Track, differences
from pipeline.values.serialising import SavedArray
from pipeline.values.updates import Observation

NEW_VEHICLE_DENSITY = -6.0  # log density of boxes that continue nothing; a pairing must explain its box better
USUAL_STEP_SECONDS = 0.2  # for which that holds: in a longer one, more vehicles come into view
MAX_STEPS = 2.0  # of those are allowed for: with more, a vehicle seen once a second could never be followed
UNCONFIRMED_PENALTY = 1.0  # so that an established track keeps its box when a flickering duplicate also fits
MISSING_PENALTY = 2.0  # for each second unseen
PATIENCE_SECONDS = 2.0  # unseen for longer, a moving vehicle could be anywhere; the matcher may still rejoin it
PARKED_PATIENCE_SECONDS = 30.0  # detectors lose a parked car for long spells as the light changes
HIDDEN_PATIENCE_SECONDS = 600.0  # behind a bus at its stop, or a queue
LONGEST_STEP_SECONDS = 1.0  # between examined frames; anything more is a gap in the video
GAP_STEPS = 1.5  # but where all frames are far apart, the step from one to the next is no gap
# A moving vehicle whose box should be this far behind another's is waited for longer.
BEHIND, BEHIND_SECONDS = 0.5, 6.0
CLEAR = 0.15  # a box that is less hidden shows how its vehicle really looks
COVERED = 0.3  # of a parked vehicle's box, by another's, before we stop expecting to see it
PART_OF = 0.8  # a box this far inside a stronger one is a cab, a load or a reflection, and starts no track


@dataclass
class Tracker:
    """Works in fractions of the frame, so a change of resolution does not disturb it."""

    tracks: list[Track] = field(default_factory=list)
    flow: SavedArray = field(default_factory=lambda: np.empty((0, 6)))
    time: float = 0.0
    started: int = 0
    aim: SavedArray = field(default_factory=lambda: np.eye(3))
    steps: tuple[float, float] = (PATIENCE_SECONDS, PATIENCE_SECONDS)
    """The seconds between the last frames."""

    def turn(self, present: Array, size: tuple[int, int]) -> None:
        """Take where the camera points, in fractions of the frame, before the frame's boxes."""
        if (movement := between(self.aim, present)) is not None:
            for track in self.tracks:
                track.carry(movement, size)
            self.flow = self.flow.reshape(-1, 6)
            self.flow[:, :2] = carry(movement, self.flow[:, :2])
        self.aim = present

    def update(
        self, found: sv.Detections, time: float, clip: str, frame: int, size: tuple[int, int]
    ) -> tuple[list[tuple[Track, int]], list[Track]]:
        """Take one frame's boxes. Returns the tracks seen, each with the index of its box, and those that ended.

        A young track that proves to be a lost vehicle is absorbed into that one's, and just disappears.
        """
        assert found.confidence is not None
        ended = self.expire(time)
        usual_step, self.steps = min(self.steps), (self.steps[1], time - self.time)
        if not self.tracks and not len(found):
            self.time = time
            return [], ended
        xyxy = np.divide(found.xyxy, size * 2, dtype=np.float64)
        measured = motion.measure(xyxy)
        predicted = self._predict(time)
        swatches = np.asarray(found.data.get(appearance.KEY, np.zeros((len(found), appearance.LENGTH))))
        likeness = self._likeness(swatches, time, usual_step)
        likeness[turned_back(self.tracks, xyxy, size, time)] = -np.inf
        rows, columns = self._pair(predicted, measured, found.confidence, likeness, time - self.time)
        corrected = motion.correct(predicted[rows], measured[columns])
        seen = [(self.tracks[row], int(column)) for row, column in zip(rows, columns, strict=True)]
        for (track, _), state in zip(seen, corrected, strict=True):
            track.state = state
        underway = [track.confirmed and not track.parked for track, _ in seen]
        self.flow = flow.remember(self.flow.reshape(-1, 6), corrected[underway])
        self._age(predicted, xyxy, time)

        observations = [
            Observation(time, clip, frame, x, y, right - x, bottom - y, confidence)
            for (x, y, right, bottom), confidence in zip(found.xyxy.tolist(), found.confidence.tolist(), strict=True)
        ]
        if len(new := _starters(xyxy, found.confidence, columns)):
            states = motion.start(measured[new], *flow.expected_speed(self.flow, measured[new]))
            for index, state in zip(new.tolist(), states, strict=True):
                self.started += 1
                self.tracks.append(Track(self.started, state, [], observations[index]))
                seen.append((self.tracks[-1], index))
        clear = hidden(xyxy, xyxy) < CLEAR
        for track, index in seen:
            track.observe(observations[index], str(found.data["class_name"][index]))
            track.show(swatches[index], clear[index])
        for old, young in reunions(self.tracks, time):
            old.absorb(young)
            self.tracks = [track for track in self.tracks if track is not young]
            seen = [(old if track is young else track, index) for track, index in seen]
        self.time = time
        return seen, ended

    def expire(self, time: float) -> list[Track]:
        """End the tracks that cannot be expected back by `time`."""
        waited = max(time - self.time - LONGEST_STEP_SECONDS, 0)
        lost = [
            track.unseen_seconds + waited > _patience(track) or time - track.last_seen > HIDDEN_PATIENCE_SECONDS
            for track in self.tracks
        ]
        ended = [track for track, gone in zip(self.tracks, lost, strict=True) if gone]
        self.tracks = [track for track, gone in zip(self.tracks, lost, strict=True) if not gone]
        return ended

    def _predict(self, time: float) -> Array:
        states = np.array([track.state for track in self.tracks]).reshape(-1, 5, 4)
        seconds = np.array([time - track.last_seen for track in self.tracks])
        # A standing vehicle is expected where it stood, however long ago that was.
        parked = np.array([track.parked for track in self.tracks], dtype=bool)
        seconds[parked] = min(time - self.time, LONGEST_STEP_SECONDS)
        return motion.predict(states, seconds)

    def _likeness(self, swatches: Array, time: float, usual_step: float) -> Array:
        """(tracks, boxes): the log odds, by its looks, that each box shows each track's vehicle."""
        if not self.tracks or not len(swatches):
            return np.zeros((len(self.tracks), len(swatches)))
        levels = differences(self.tracks, swatches)
        seconds = np.array([time - track.last_seen for track in self.tracks])
        odds = appearance.log_odds(levels, seconds[:, None])
        # After a long gap, a parked vehicle takes only the box most like it. A moving one must be rejoined.
        for row in np.flatnonzero(seconds > max(LONG_GAP_SECONDS, GAP_STEPS * usual_step)):
            track = self.tracks[row]
            limit = min(levels[row].min(), appearance.unlike_levels(track.parked, seconds[row]))
            odds[row, (levels[row] > limit) | (not track.parked)] = -np.inf
        return odds

    def _pair(
        self, predicted: Array, measured: Array, confidence: Array, likeness: Array, step: float
    ) -> tuple[Array, Array]:
        """The pairing that best explains the boxes, against each being a new vehicle or a false alarm."""
        doubt = np.array([_doubt(track) for track in self.tracks])
        steps = np.clip(step / USUAL_STEP_SECONDS, 1, MAX_STEPS)
        gain = motion.log_likelihood(predicted, measured) - NEW_VEHICLE_DENSITY - np.log(steps)
        # The less sure we are of a track, the stronger the box that it takes to continue it.
        gain += np.outer(1 + doubt / 2, np.log(confidence)) - doubt[:, None]
        gain += likeness
        rows, columns = linear_sum_assignment(gain.clip(min=0), maximize=True)
        worthwhile = gain[rows, columns] > 0
        return rows[worthwhile], columns[worthwhile]

    def _age(self, predicted: Array, xyxy: Array, time: float) -> None:
        expected = motion.boxes(predicted)
        covered = inside(xyxy, expected).max(axis=0, initial=0)
        outside = np.abs(predicted[:, 0, :2] - 0.5).max(axis=1) > 0.5
        behind = hidden(expected, xyxy) > BEHIND
        for track, cover, gone, hid in zip(self.tracks, covered, outside, behind, strict=True):
            if gone:
                track.unseen_seconds = np.inf
                continue
            passing = hid and track.confirmed and track.moved and LOST_SECONDS < time - track.last_seen < BEHIND_SECONDS
            if not (cover > COVERED if track.parked else passing):
                track.unseen_seconds += min(time - self.time, LONGEST_STEP_SECONDS)
                track.looks += 1


def _doubt(track: Track) -> float:
    """The log odds against a track's being there to be seen."""
    unseen = 0 if track.parked else MISSING_PENALTY * min(track.unseen_seconds, PATIENCE_SECONDS)
    return unseen + UNCONFIRMED_PENALTY * (not track.confirmed)


def _patience(track: Track) -> float:
    return min(max(track.still_seconds * 2 * track.confirmed, PATIENCE_SECONDS), PARKED_PATIENCE_SECONDS)


def _starters(xyxy: Array, confidence: Array, taken: Array) -> Array:
    """The indices of boxes that begin a track."""
    is_part = (inside(xyxy, xyxy) > PART_OF) & (confidence[None] > confidence[:, None])
    starts = np.asarray(~is_part.any(axis=1))
    starts[taken] = False
    return np.flatnonzero(starts)
