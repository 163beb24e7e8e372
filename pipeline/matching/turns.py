"""When a camera is due for a costly search: soon at first, and then ever less often."""

from collections import Counter
from collections.abc import Iterable

from pipeline.matching.values import TrackletFeatures

FIRST_TURN = 8  # moving tracklets of one camera; then whenever they have doubled
MOST_BETWEEN_TURNS = 200  # tracklets
LAST_TURN = 0.15  # of the usual traffic between turns


class Turns:
    """Turns follow the traffic and not the clock, so their cost is a fixed share of each tracklet's."""

    def __init__(self) -> None:
        self.seen: Counter[str] = Counter()
        self.taken: Counter[str] = Counter()
        self._seen_at_turn: Counter[str] = Counter()

    def note(self, tracklets: Iterable[TrackletFeatures]) -> None:
        """Count tracklets that are new."""
        self.seen.update(tracklet.camera for tracklet in tracklets if tracklet.moved)

    def start_again(self, camera: str) -> None:
        """As for a new camera."""
        self.seen[camera] = self._seen_at_turn[camera] = 0

    def take(self, last: bool) -> list[str]:
        """The cameras that are due. If this is the `last` chance, less new traffic will do."""
        due = []
        for camera in sorted(self.seen):
            before = self._seen_at_turn[camera]
            between_turns = min(max(before, FIRST_TURN), MOST_BETWEEN_TURNS)
            if self.seen[camera] - before >= between_turns * (LAST_TURN if last else 1):
                self._seen_at_turn[camera] = self.seen[camera]
                self.taken[camera] += 1
                due.append(camera)
        return due
