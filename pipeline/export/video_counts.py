"""The running counts that a video shows. They are the survey's own, so that watching them checks its figures."""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace

import sqlalchemy as sa

from pipeline.query.scope import Scope
from pipeline.query.survey.clocks import clocks_ahead
from pipeline.query.survey.sightings import Crossing
from pipeline.query.survey.traffic import crossing_vehicles
from pipeline.store.lines import load_lines
from pipeline.values.lines import Line, Way

FLASH_SECONDS = 1.0  # for which a line, and the vehicle that crossed it, are marked


class RunningCounts:
    """Crossings since the start of the scope's period, by any camera that has the line.

    It is asked with each camera's own time.
    """

    def __init__(self, connection: sa.Connection, scope: Scope) -> None:
        lines, self._ahead = load_lines(connection), clocks_ahead(connection)
        scope = replace(scope, ahead=self._ahead)
        shown = {line.name for line in lines if not scope.cameras or line.camera in scope.cameras}
        lines = {line: id for line, id in lines.items() if line.name in shown}
        since = scope.since.timestamp() if scope.since else -math.inf
        self._lines = list(lines)
        self._by_vehicle: dict[int, list[Crossing]] = {}
        self._times: defaultdict[str, defaultdict[Way, list[float]]] = defaultdict(lambda: defaultdict(list))
        for vehicle, _, crossings in crossing_vehicles(connection, scope, lines) if lines else ():
            self._by_vehicle[vehicle] = [crossing for crossing in crossings if crossing.time >= since]
            for crossing in self._by_vehicle[vehicle]:
                self._times[crossing.line][crossing.direction].append(crossing.time)
        for ways in self._times.values():
            for times in ways.values():
                times.sort()

    def lines(self, camera: str) -> list[Line]:
        return [line for line in self._lines if line.camera == camera]

    def so_far(self, line: Line, time: float) -> dict[Way, int]:
        """For each way that any vehicle has gone by then."""
        time -= self._ahead.get(line.camera, 0)
        counts = {way: bisect_right(times, time) for way, times in sorted(self._times[line.name].items())}
        return {way: number for way, number in counts.items() if number}

    def has_just_counted(self, line: Line, time: float) -> bool:
        return self.so_far(line, time) != self.so_far(line, time - FLASH_SECONDS)

    def just_crossed(self, vehicle: int, camera: str, time: float) -> list[str]:
        """The names of the lines."""
        time -= self._ahead.get(camera, 0)
        return [each.line for each in self._by_vehicle.get(vehicle, ()) if 0 <= time - each.time < FLASH_SECONDS]
