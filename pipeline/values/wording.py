"""Phrases that messages share."""

import difflib
from collections.abc import Iterable


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """The likely fix for a name that is not among `known`."""
    by_lower_case = {name.lower(): name for name in sorted(known)}
    if close := difflib.get_close_matches(typed.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[close[0]]!r}?"
    names = list(by_lower_case.values())
    return f"Choose from: {', '.join(names[:20])}{', ...' if names[20:] else ''}." if names else "There are none yet."


def count(number: int, noun: str) -> str:
    """Such as "1 vehicle" or "1,200 vehicles"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"
