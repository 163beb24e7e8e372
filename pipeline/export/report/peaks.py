"""The peak hour, and its peak-hour factor."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

QUARTER = timedelta(minutes=15)
WELL_OBSERVED = 0.9  # of a quarter hour; with less, its count is too low to rank it or to divide by


@dataclass(frozen=True)
class Quarter:
    """All movements together, in one interval."""

    start: datetime
    end: datetime
    vehicles: int | None
    observed: float
    """The share of it in which the traffic could be counted."""


@dataclass(frozen=True)
class PeakHour:
    """The busiest four quarter hours in a row."""

    start: datetime
    end: datetime
    vehicles: int
    busiest_quarter: int

    @property
    def factor(self) -> float:
        """The hour's vehicles over four times those of its busiest quarter: 1 for an even flow, and at least 0.25."""
        return self.vehicles / (4 * self.busiest_quarter)


def peak_hours(quarters: Sequence[Quarter], zone: tzinfo) -> list[PeakHour]:
    """For each day, of the hours that begin before noon and of those that begin later. The earliest wins a tie."""
    by_half_day = defaultdict(list)
    for first in range(len(quarters) - 3):
        hour = quarters[first : first + 4]
        counts = [each.vehicles or 0 for each in hour]
        if any(counts) and all(each.end - each.start == QUARTER and each.observed >= WELL_OBSERVED for each in hour):
            local = hour[0].start.astimezone(zone)
            by_half_day[local.date(), local.hour < 12].append(
                PeakHour(hour[0].start, hour[-1].end, sum(counts), max(counts))
            )
    return [max(hours, key=lambda hour: hour.vehicles) for hours in by_half_day.values()]
