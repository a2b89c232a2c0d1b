"""Numbers, times and results, as a person reads them."""

import math
from datetime import datetime, timedelta

from prata.quality.results import Result
from prata.support import clock
from prata.support.plurals import counted

NOTHING = "–"
_UNITS = (("day", timedelta(days=1), 2), ("hour", timedelta(hours=1), 1), ("min", timedelta(minutes=1), 1))


def count(number: int | None) -> str:
    return NOTHING if number is None else f"{number:,}"


def short(number: float) -> str:
    """For an axis: 2.5k, 40M."""
    for suffix, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size:
            return f"{number / size:g}{suffix}"
    return f"{number:g}"


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return NOTHING
    if 0 < share < 0.1:
        return "<0.1%"
    rounded = round(share, 1)
    return f"{min(rounded, 99.9) if round(share, 9) < 100 else rounded:g}%"


def moment(when: datetime | None) -> str:
    return f"{when:%Y-%m-%d %H:%M}" if when else NOTHING


def duration(length: timedelta) -> str:
    for unit, size, fewest in _UNITS:
        if length >= fewest * size:
            return counted(length // size, unit, "min" if unit == "min" else None)
    return "under a minute"


def ago(when: datetime | None) -> str:
    if when is None:
        return "never"
    age = clock.now() - when
    return "just now" if age < timedelta(minutes=1) else f"{duration(age)} ago"


def measure(check: Result) -> str:
    if check.fallos:
        return f"{counted(check.fallos, 'row')} at fault"
    if check.valor is None or check.fallos == 0:
        return ""
    is_plain = math.isfinite(check.valor) and 0.01 <= abs(check.valor) < 1e15
    return "value " + (f"{check.valor:,.2f}".rstrip("0").rstrip(".") if is_plain else f"{check.valor:.3g}")
