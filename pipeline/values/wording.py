"""Phrases that messages share."""

from reid.errors import did_you_mean

__all__ = ["count", "did_you_mean"]


def count(number: int, noun: str) -> str:
    """Such as "1 vehicle" or "1,200 vehicles"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"
