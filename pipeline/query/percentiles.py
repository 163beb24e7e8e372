"""Percentiles of travel times."""

from collections.abc import Sequence


def percentile(ordered: Sequence[float], percent: int) -> float | None:
    """Linear between neighbours, as in NumPy and in SQL's percentile_cont."""
    if not ordered:
        return None
    index, part = divmod((len(ordered) - 1) * percent, 100)
    below, above = ordered[index], ordered[index + bool(part)]
    return round(below + (above - below) * part / 100, 2)
