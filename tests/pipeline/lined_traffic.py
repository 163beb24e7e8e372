"""Sites with lines, and vehicles whose boxes really move over them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from pipeline.store import schema as s
from pipeline.store.lines import save_lines
from pipeline.values.lines import Line
from pipeline.values.updates import Observation, Pose
from tests.pipeline.traffic import Traffic, at

FRAME = np.array([1280, 720])
SIZE = np.array([0.05, 0.1])  # of every box, in fractions of the frame


def upright(x):
    """A line from the top of the frame to the bottom."""
    return (x, 0), (x, 1)


class LinedTraffic(Traffic):
    """`lines` has the two ends of each line, by camera and name."""

    def __init__(self, store, lines, **more):
        super().__init__(store, dict.fromkeys(lines), **more)
        self.draw(lines)

    def draw(self, lines):
        drawn = [Line(camera, name, *a, *b) for camera, own in lines.items() for name, (a, b) in own.items()]
        with self.store.writing() as connection:
            return save_lines(connection, lines, drawn)

    def overlap(self, camera, other, offset_seconds, vehicles=10):
        """As if the matcher had found that the other's clock shows so much more."""
        with self.store.writing() as connection:
            connection.execute(s.overlaps.insert().values((camera, other, offset_seconds, vehicles, at(0), {})))

    def moving(self, camera, *waypoints, **details):
        """An update with one tracklet. Its road point passes each (seconds, x) or (seconds, x, y) in straight lines."""
        times, *places = np.array([(*waypoint, 0.5)[:3] for waypoint in waypoints], float).T
        moments = np.union1d(np.arange(times[0], times[-1], 0.2).round(3), times)
        centres = np.column_stack([np.interp(moments, times, axis) for axis in places]) - SIZE * (0, 0.25)
        update = self.update(camera, times[0], times[-1], **details)
        clip = self.clips[camera].key
        boxes = tuple(
            Observation(self.origin + moment, clip, frame, *((centre - SIZE / 2) * FRAME), *(SIZE * FRAME), 0.9)
            for frame, (moment, centre) in enumerate(zip(moments.tolist(), centres, strict=True))
        )
        speeds = np.gradient(centres, moments, axis=0)
        entry, exit = (Pose(*centres[end], *SIZE, *speeds[end]) for end in (0, -1))
        return replace(update, tracklets=(replace(update.tracklets[0], boxes=boxes, entry=entry, exit=exit),))

    def follow(self, camera, *waypoints, **details):
        """Store one tracklet, and return its id."""
        return self.save([self.moving(camera, *waypoints, **details)])[0]

    def journey(self, *tracks, probability=0.9, **details):
        """Store one vehicle's (camera, waypoint, ...) tracks, matched in order. Returns the vehicle's id."""
        ids = [self.follow(*track, **details) for track in tracks]
        for earlier, later in pairwise(ids):
            self.match(earlier, later, probability)
        return ids[0]
