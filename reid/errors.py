"""The one error that commands turn into a plain message, and the likely fix to put in it."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something the user supplied cannot be used. The message names the cause and, where known, the fix."""


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """The likely fix for a name that is not among `known`."""
    by_lower_case = {name.lower(): name for name in sorted(known)}
    if close := difflib.get_close_matches(typed.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[close[0]]!r}?"
    names = list(by_lower_case.values())
    return f"Choose from: {', '.join(names[:20])}{', ...' if names[20:] else ''}." if names else "There are none yet."
