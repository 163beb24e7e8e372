"""Phrases that messages share."""


def count(number: int, noun: str) -> str:
    """Such as "1 vehicle" or "1,200 vehicles"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"
