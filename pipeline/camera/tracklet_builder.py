"""From one camera's detections to its tracklets."""

import functools
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import supervision as sv
from pydantic import TypeAdapter, ValidationError, with_config

from pipeline.camera.mount import Mount
from pipeline.camera.scanner import PendingDetections, Scene
from pipeline.camera.stopwatch import Stopwatch
from pipeline.camera.tracklets import make_tracklet, tracklet_key
from pipeline.crops import selection
from pipeline.crops.colour import has_colour
from pipeline.crops.embedding import describe_tracklets
from pipeline.crops.naming import class_of, is_vehicle
from pipeline.tracking import Track, Tracker
from pipeline.tracking.track import LASTING_CONFIDENCE
from pipeline.values.serialising import EXACT_JSON
from pipeline.values.updates import Clip, Crop, Cursor, Tracklet
from pipeline.video.frame import Converter
from reid.embedder import Embedder

# A vehicle still in view is first reported at this age, then ever less often, up to this.
LINGERING_SECONDS = 15.0, 120.0


@with_config(EXACT_JSON)
@dataclass
class _State:
    """All that the past has left behind: a follower restored from it carries on as if never stopped."""

    tracker: Tracker = field(default_factory=Tracker)
    crops: dict[int, list[Crop]] = field(default_factory=dict)
    reported: dict[int, float] = field(default_factory=dict)
    withheld: set[int] = field(default_factory=set)
    """Those of `reported` that were not sent after all, since they looked like no vehicle."""
    size: tuple[int, int] = (1, 1)
    mount: Mount = field(default_factory=Mount)
    scene: Scene = field(default_factory=Scene)
    """The scanner's, as of the last cursor."""


_STATE, _CROPS = TypeAdapter(_State), TypeAdapter(list[Crop], config=EXACT_JSON)


def saved_scene(cursor: Cursor | None) -> Scene:
    """What the camera's scanner had learned."""
    with suppress(ValidationError):
        if cursor:
            return _STATE.validate_json(cursor.tracker).scene
    return Scene()


class TrackletBuilder:
    """Tracks one camera's vehicles, gathers their crops, and reports each when it leaves or lingers."""

    def __init__(
        self,
        camera: str,
        embedder: Embedder,
        stopwatch: Stopwatch,
        cursor: Cursor | None = None,
        refined: bool = False,
    ) -> None:
        """With `refined`, the Re-ID model has a say in each vehicle's class."""
        self._camera, self._embedder, self._stopwatch, self._refined = camera, embedder, stopwatch, refined
        self._converter = Converter()
        self._state = _State()
        self._left_off = cursor  # kept until the video reaches it: footage that arrived late comes first

    def cursor(self, scene: Scene, before: float | None = None) -> Cursor:
        """The state from which to take the frame at time `before`, or whatever clip comes next."""
        if self._left_off and (before is None or before > self._left_off.time):
            return self._left_off
        state = replace(self._state, scene=scene)
        crops = {
            tracklet_key(self._camera, track): _CROPS.dump_json(state.crops[track.number])
            for track in state.tracker.tracks
        }
        return Cursor(state.tracker.time, _STATE.dump_json(state, exclude={"crops"}), crops)

    def see(self, pending: PendingDetections, found: sv.Detections, clip: Clip) -> list[Tracklet]:
        """Take one frame."""
        frame, now = pending.frame, clip.start + pending.frame.seconds
        earlier = self.close() if now <= self._state.tracker.time else []
        if self._left_off and now > self._left_off.time:
            earlier += self.close()
            self._restore(self._left_off)
        state = self._state
        with self._stopwatch("track"):
            state.tracker.turn(pending.aim, frame.size)
            seen, ended = state.tracker.update(found, now, clip.key, frame.number, frame.size)
            for absorbed in state.crops.keys() - {track.number for track in state.tracker.tracks + ended}:
                del state.crops[absorbed]
        with self._stopwatch("crop"):
            pixels = functools.cache(lambda: self._converter.rgb(frame))
            in_colour = functools.cache(lambda: has_colour(pending.thumbnail))
            promised = selection.promise(found, pending.view.window, frame.damaged).tolist() if seen else []
            for track, index in seen:
                crops = state.crops.setdefault(track.number, [])
                if track.best_confidence < LASTING_CONFIDENCE:  # most such tracks come to nothing
                    continue
                state.crops[track.number] = selection.offer(
                    crops,
                    track.observations[-1],
                    promised[index],
                    pixels,
                    in_colour,
                    selection.heading(track.observations),
                )
        tracklets = earlier + self._report(ended, now, final=True)
        state.size = frame.size
        return tracklets + self._report([track for track, _ in seen if self._is_due(track, now)], now, final=False)

    def moved(self) -> float | None:
        """Ask after each frame. Returns when the camera was moved for good, once for each move."""
        return self._state.mount.see(self._state.tracker.aim, self._state.tracker.time)

    def wait(self, now: float) -> list[Tracklet]:
        """Let time pass with no frame."""
        return self._report(self._state.tracker.expire(now), now, final=True)

    def unreported_since(self) -> float:
        """When the first vehicle entered of which nothing has been sent yet; infinite if there is none."""
        return min((track.observations[0].time for track in self._unreported()), default=math.inf)

    def flush(self, now: float) -> list[Tracklet]:
        """Report the vehicles of which nothing has been sent yet. Their tracks go on."""
        return self._report([track for track in self._unreported() if track.confirmed], now, final=False)

    def close(self) -> list[Tracklet]:
        """End every track, and start afresh."""
        tracklets = self._report(self._state.tracker.tracks, self._state.tracker.time, final=True)
        self._state = _State()
        return tracklets

    def _restore(self, cursor: Cursor) -> None:
        self._left_off = None
        with suppress(ValidationError):  # from another release: vehicles then in view start new tracklets
            state = _STATE.validate_json(cursor.tracker)
            for track in state.tracker.tracks:
                saved = cursor.crops.get(tracklet_key(self._camera, track), b"[]")
                state.crops[track.number] = _CROPS.validate_json(saved)
            self._state = state

    def _unreported(self) -> list[Track]:
        return [track for track in self._state.tracker.tracks if track.number not in self._state.reported]

    def _is_due(self, track: Track, now: float) -> bool:
        born = track.observations[0].time
        last = self._state.reported.get(track.number, born)
        return now - last >= min(max(last - born, LINGERING_SECONDS[0]), LINGERING_SECONDS[1])

    def _report(self, tracks: Sequence[Track], now: float, final: bool) -> list[Tracklet]:
        state = self._state
        real = [track for track in tracks if track.confirmed and state.crops[track.number]]  # or it was erased
        crops = [selection.worth_embedding(state.crops[track.number]) for track in real]
        pictures = [[(crop.jpeg, crop.quality) for crop in best] for best in crops]
        appearances = describe_tracklets(self._embedder, pictures) if real else []
        tracklets = []
        with self._stopwatch("crop"):
            for track, best, appearance in zip(real, crops, appearances, strict=True):
                begun = track.number in state.reported and track.number not in state.withheld  # so it must be ended
                if begun or is_vehicle(track.best_confidence, appearance, self._refined):
                    state.withheld.discard(track.number)
                    kind = class_of(track.votes, appearance, self._refined)
                    tracklets.append(make_tracklet(self._camera, track, best, appearance, kind, state.size, now, final))
                else:
                    state.withheld.add(track.number)
        for track in tracks:
            state.reported[track.number], track.reported = now, True
            if final:
                del state.crops[track.number], state.reported[track.number]
                state.withheld.discard(track.number)
        return tracklets
