"""What a run has done so far, and in the end."""

import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pipeline.store.health import CameraHealth, State
from pipeline.values.times import utc
from pipeline.values.updates import Coverage, Outage, Update

log = logging.getLogger(__name__)

RECENT_SECONDS = 10.0  # over which the rate is taken, and for which a dropped frame means "overloaded"
REVISABLE = 64  # latest clips and outages: more than fit in the time that it takes to find a camera frozen
MAX_MOVES = 100  # a camera that pans all day must not fill the memory
MAX_HOLD_SECONDS = 45.0  # for which a live camera that sends nothing, not even a watermark, holds up matching


@dataclass
class CameraReport:
    """One camera's share of a run."""

    planned_seconds: float | None
    """Of video to go through; None for a live camera."""
    clock_offset: float = 0.0
    video_seconds: float = 0.0
    tracklets: int = 0
    dropped_frames: int = 0
    damaged_packets: int = 0
    outages: int = 0
    failures: list[str] = field(default_factory=list)
    moves: deque[float] = field(default_factory=lambda: deque(maxlen=MAX_MOVES))
    """When it was last moved for good."""
    watermark: float = -math.inf
    coverage: Coverage | None = None
    """The latest, as are the next three."""
    outage: Outage | None = None
    last_seen: float | None = None
    lag_seconds: float | None = None
    _examined: deque[tuple[float, int]] = field(default_factory=deque)
    _outage_starts: deque[float] = field(default_factory=lambda: deque(maxlen=REVISABLE))
    _clips: dict[str, Coverage] = field(default_factory=dict)
    _dropped_at: float = -math.inf

    @property
    def live(self) -> bool:
        return self.planned_seconds is None

    @property
    def last_move(self) -> str | None:
        """What to tell the user, if it has been moved."""
        if not self.moves:
            return None
        return f"it was moved at {utc(self.moves[-1]):%Y-%m-%d %H:%M:%S} UTC, so check its region and lines"

    def note(self, update: Update) -> None:
        """Account for one update."""
        self.watermark = update.watermark
        self.tracklets += sum(tracklet.final for tracklet in update.tracklets)
        if update.outage:
            if update.outage.start not in self._outage_starts:
                self._outage_starts.append(update.outage.start)
                self.outages += 1
            self.outage = update.outage
        if update.moved:
            self.moves.append(update.moved)
            log.warning("camera %s: %s", update.camera, self.last_move)
        if update.coverage:
            self._advance(update.coverage)
        if update.examined:
            self.last_seen = update.examined[-1]
            now = self.last_seen if self.live else time.monotonic()  # updates that were held up come in a rush
            self.lag_seconds = max(time.time() + self.clock_offset - self.last_seen, 0) if self.live else None
            self._examined.append((now, len(update.examined)))
            while abs(now - self._examined[0][0]) > RECENT_SECONDS:
                self._examined.popleft()

    def health(self, camera: str, stopped: bool) -> CameraHealth:
        """`stopped` says that the run is being cut short."""
        state, problem = self._state(stopped)
        active, fps = state in ("running", "overloaded"), None
        if active and len(self._examined) > 1:
            frames = sum(number for _, number in self._examined) - self._examined[0][1]
            fps = round(frames / max(self._examined[-1][0] - self._examined[0][0], 1e-3), 1)
        lag = round(self.lag_seconds, 2) if active and self.lag_seconds is not None else None
        seen = None if self.last_seen is None else utc(self.last_seen)
        return CameraHealth(camera, state, fps, lag, self.dropped_frames, self.outages, seen, problem or self.last_move)

    def _state(self, stopped: bool) -> tuple[State, str | None]:
        failure = self.failures[-1] if self.failures else None
        if stopped or (self.live and self.watermark == math.inf):
            return "stopped", failure
        if not self.live:
            return "running" if self.watermark < math.inf else "failed" if failure else "finished", failure
        if self.outage and self.outage.end is None and self.outage.kind != "gap":
            return self.outage.kind, self.outage.cause
        if time.monotonic() < self._dropped_at + RECENT_SECONDS:
            return "overloaded", "frames are being dropped"
        return "connecting" if self.last_seen is None else "running", None

    def _advance(self, coverage: Coverage) -> None:
        """Count what `coverage` adds to the last one of the same clip."""
        # A resumed clip does not start at zero.
        last = self._clips.get(coverage.clip.key, Coverage(coverage.clip, coverage.seconds, 0))
        self._clips[coverage.clip.key] = coverage
        if len(self._clips) > REVISABLE:
            del self._clips[next(iter(self._clips))]
        self.video_seconds += coverage.seconds - last.seconds
        self.dropped_frames += coverage.dropped - last.dropped
        self.damaged_packets += coverage.damaged - last.damaged
        if coverage.dropped > last.dropped:
            self._dropped_at = time.monotonic()
        if coverage.problem and not self.live:
            self.failures.append(f"{coverage.clip.name}: {coverage.problem}")
        self.coverage = coverage


@dataclass
class Report:
    """`tracklets` and `vehicles` count all that the database holds; the rest is this run's own."""

    database: str
    models: dict[str, Any]
    cameras: dict[str, CameraReport]
    processing_seconds: float = 0.0
    """From the first frame read to the last row committed."""
    tracklets: int = 0
    vehicles: int = 0
    vehicles_in_several_cameras: int = 0
    stage_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """Summed over threads, so together they can exceed `processing_seconds`."""
    advice: list[str] = field(default_factory=list)
    """Which clocks are wrong; and if little was matched, the likely cause and what would help."""
    stopped: bool = False
    unsaved: str | None = None
    """Why the database lacks some results. The totals are then unknown."""

    @property
    def video_seconds(self) -> float:
        return sum(camera.video_seconds for camera in self.cameras.values())

    @property
    def failures(self) -> list[str]:
        """Recordings that could not be read in full, and results that could not be stored. The rest was kept."""
        failures = [f"camera {id}: {failure}" for id, camera in self.cameras.items() for failure in camera.failures]
        return [*failures, self.unsaved] if self.unsaved else failures

    @property
    def watermark(self) -> float:
        """No camera will report anything earlier, unless it is far behind, or a recording beside live cameras."""
        held = time.time() - MAX_HOLD_SECONDS
        live = [max(camera.watermark, held + camera.clock_offset) for camera in self.cameras.values() if camera.live]
        return min(live or (camera.watermark for camera in self.cameras.values()))

    def note(self, updates: Sequence[Update]) -> None:
        """Account for what the cameras sent."""
        for update in updates:
            self.cameras[update.camera].note(update)
            for stage, seconds in update.stage_seconds.items():
                self.stage_seconds[stage] += seconds

    def health(self) -> list[CameraHealth]:
        """Of each camera, now."""
        return [camera.health(id, self.stopped) for id, camera in self.cameras.items()]

    def as_dict(self) -> dict[str, Any]:
        """The contents of `--report`."""
        return {
            "processing_seconds": round(self.processing_seconds, 3),
            "video_seconds": round(self.video_seconds, 3),
            "tracklets": self.tracklets,
            "vehicles": self.vehicles,
            "vehicles_in_several_cameras": self.vehicles_in_several_cameras,
            "stage_seconds": {stage: round(seconds, 3) for stage, seconds in self.stage_seconds.items()},
            "dropped_frames": {id: camera.dropped_frames for id, camera in self.cameras.items()},
            "damaged_packets": {id: camera.damaged_packets for id, camera in self.cameras.items()},
            "outages": {id: camera.outages for id, camera in self.cameras.items()},
            "moved": {id: [utc(move).isoformat() for move in camera.moves] for id, camera in self.cameras.items()},
            "models": self.models,
            "failures": self.failures,
            "advice": self.advice,
            "stopped": self.stopped,
        }
