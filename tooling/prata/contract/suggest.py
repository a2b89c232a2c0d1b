"""The end of an error message: what the user probably meant."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 12


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word.lower()[:200], by_lower, n=1, cutoff=cutoff)
    return by_lower[matches[0]] if matches else None


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> str:
    names = list(known)
    if match := closest(word, names):
        return f"Did you mean `{match}`?"
    if otherwise or not names:
        return otherwise
    return f"Choose one of: {', '.join(names[:_MOST_LISTED])}{', …' if len(names) > _MOST_LISTED else '.'}"
