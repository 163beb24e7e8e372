"""Deciding which box continues which track."""

from dataclasses import dataclass, field

import numpy as np
import supervision as sv
from scipy.optimize import linear_sum_assignment

from pipeline.tracking import flow, motion
from pipeline.tracking.edges import turned_back
from pipeline.tracking.motion import Array
from pipeline.tracking.track import Track
from pipeline.values.serialising import SavedArray
from pipeline.values.updates import Observation

NEW_VEHICLE_DENSITY = -7.0  # log density of boxes that continue nothing; a pairing must explain its box better
UNCONFIRMED_PENALTY = 1.0  # so that an established track keeps its box when a flickering duplicate also fits
MISSING_PENALTY = 2.0  # for each second unseen
PATIENCE_SECONDS = 2.0  # unseen for longer, a moving vehicle could be anywhere; the matcher may still rejoin it
PARKED_AFTER_SECONDS = 1.5
PARKED_PATIENCE_SECONDS = 30.0  # detectors lose a parked car for long spells as the light changes
HIDDEN_PATIENCE_SECONDS = 600.0  # behind a bus at its stop, or a queue
LONGEST_STEP_SECONDS = 1.0  # between examined frames; anything more is a gap in the video
COVERED = 0.3  # of a parked vehicle's box, by another's, before we stop expecting to see it
PART_OF = 0.8  # a box this far inside a stronger one is a cab, a load or a reflection, and starts no track


@dataclass
class Tracker:
    """Works in fractions of the frame, so a change of resolution does not disturb it."""

    tracks: list[Track] = field(default_factory=list)
    flow: SavedArray = field(default_factory=lambda: np.empty((0, 6)))
    time: float = 0.0
    started: int = 0

    def update(
        self, found: sv.Detections, time: float, clip: str, frame: int, size: tuple[int, int]
    ) -> tuple[list[tuple[Track, int]], list[Track]]:
        """Take one frame's boxes. Returns the tracks seen, each with the index of its box, and those that ended."""
        assert found.confidence is not None
        ended = self.expire(time)
        if not self.tracks and not len(found):
            self.time = time
            return [], ended
        xyxy = found.xyxy.astype(np.float64) / np.tile(size, 2)
        measured = motion.measure(xyxy)
        predicted = self._predict(time)
        rows, columns = self._pair(predicted, measured, found.confidence, turned_back(self.tracks, xyxy, size, time))
        corrected = motion.correct(predicted[rows], measured[columns])
        seen = [(self.tracks[row], int(column)) for row, column in zip(rows, columns, strict=True)]
        for (track, _), state in zip(seen, corrected, strict=True):
            track.state = state
        underway = [track.confirmed and track.still_seconds < PARKED_AFTER_SECONDS for track, _ in seen]
        self.flow = flow.remember(self.flow.reshape(-1, 6), corrected[underway])
        self._age(predicted, xyxy, time)

        observations = [
            Observation(time, clip, frame, x, y, width, height, confidence)
            for (x, y, width, height), confidence in zip(
                sv.xyxy_to_xywh(found.xyxy).tolist(), found.confidence.tolist(), strict=True
            )
        ]
        new = _starters(xyxy, found.confidence, columns)
        states = motion.start(measured[new], *flow.expected_speed(self.flow, measured[new]))
        for index, state in zip(new, states, strict=True):
            self.started += 1
            self.tracks.append(Track(self.started, state, [], observations[index]))
            seen.append((self.tracks[-1], int(index)))
        for track, index in seen:
            track.observe(observations[index], str(found.data["class_name"][index]))
        self.time = time
        return seen, ended

    def expire(self, time: float) -> list[Track]:
        """End the tracks that cannot be expected back by `time`."""
        waited = max(time - self.time - LONGEST_STEP_SECONDS, 0)
        lost = [
            track.unseen_seconds + waited > _patience(track)
            or time - track.observations[-1].time > HIDDEN_PATIENCE_SECONDS
            for track in self.tracks
        ]
        ended = [track for track, gone in zip(self.tracks, lost, strict=True) if gone]
        self.tracks = [track for track, gone in zip(self.tracks, lost, strict=True) if not gone]
        return ended

    def _predict(self, time: float) -> Array:
        states = np.array([track.state for track in self.tracks]).reshape(-1, 5, 4)
        seconds = np.array([time - track.observations[-1].time for track in self.tracks])
        # A standing vehicle is expected where it stood, however long ago that was.
        parked = np.array([_is_parked(track) for track in self.tracks], dtype=bool)
        seconds[parked] = min(time - self.time, LONGEST_STEP_SECONDS)
        return motion.predict(states, seconds)

    def _pair(self, predicted: Array, measured: Array, confidence: Array, barred: Array) -> tuple[Array, Array]:
        """The pairing that best explains the boxes, against each being a new vehicle or a false alarm."""
        doubt = np.array([_doubt(track) for track in self.tracks])
        gain = motion.log_likelihood(predicted, measured) - NEW_VEHICLE_DENSITY
        # The less sure we are of a track, the stronger the box that it takes to continue it.
        gain += np.outer(1 + doubt / 2, np.log(confidence)) - doubt[:, None]
        gain[barred] = 0
        rows, columns = linear_sum_assignment(gain.clip(min=0), maximize=True)
        worthwhile = gain[rows, columns] > 0
        return rows[worthwhile], columns[worthwhile]

    def _age(self, predicted: Array, xyxy: Array, time: float) -> None:
        expected = motion.boxes(predicted)
        covered = sv.box_iou_batch(xyxy, expected, "IOS").max(axis=0, initial=0)
        outside = np.abs(predicted[:, 0, :2] - 0.5).max(axis=1) > 0.5
        for track, cover, gone in zip(self.tracks, covered, outside, strict=True):
            if gone:
                track.unseen_seconds = np.inf
            elif not (_is_parked(track) and cover > COVERED):
                track.unseen_seconds += time - self.time
                track.looks += 1


def _is_parked(track: Track) -> bool:
    return track.confirmed and track.still_seconds >= PARKED_AFTER_SECONDS


def _doubt(track: Track) -> float:
    """The log odds against a track's being there to be seen."""
    unseen = 0 if _is_parked(track) else MISSING_PENALTY * min(track.unseen_seconds, PATIENCE_SECONDS)
    return unseen + UNCONFIRMED_PENALTY * (not track.confirmed)


def _patience(track: Track) -> float:
    return min(max(track.still_seconds * 2 * track.confirmed, PATIENCE_SECONDS), PARKED_PATIENCE_SECONDS)


def _starters(xyxy: Array, confidence: Array, taken: Array) -> Array:
    """The indices of boxes that begin a track."""
    inside = sv.box_iou_batch(xyxy, xyxy, "IOS") > PART_OF
    return np.setdiff1d(np.flatnonzero(~(inside & (confidence[None] > confidence[:, None])).any(axis=1)), taken)
