"""Lengths of time as contracts and flags write them: `24h`, `2d`, `1d6h`."""

import calendar
import re
from datetime import datetime, timedelta

from prata.support.errors import UsageError

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_PART = re.compile(r"([0-9]{1,9}) *([wdhms]) *")
_AGE = re.compile(r"(?:([0-9]{1,3}) *y *)?(?:([0-9]{1,4}) *mo *)?((?:[0-9]{1,5} *[wdh] *)*)")
_LONGEST = timedelta(days=365_000)


def parse_duration(text: str) -> timedelta:
    written = text.strip()
    seconds = sum(int(count) * _SECONDS[unit] for count, unit in _PART.findall(written))
    if not written or _PART.sub("", written) or seconds > _LONGEST.total_seconds():
        raise UsageError(f"`{text}` is not a length of time. Write it like 90s, 30m, 24h, 2d or 1d6h.")
    return timedelta(seconds=seconds)


def check_age(text: str) -> str:
    """An age has years and months, and no minutes: `6m`, meant as months, would expire everything."""
    found = _AGE.fullmatch(text.strip())
    if not found or not re.search("[1-9]", text):
        raise UsageError(f"`{text}` is not an age. Write it like 5y, 18mo, 2w, 90d or 12h.")
    return found[0]


def before(moment: datetime, age: str) -> datetime:
    """Years and months are the calendar's."""
    found = _AGE.fullmatch(age)
    assert found
    year, month = divmod((moment.year - int(found[1] or 0)) * 12 + moment.month - 1 - int(found[2] or 0), 12)
    day = min(moment.day, calendar.monthrange(year, month + 1)[1])
    start = moment.replace(year, month + 1, day)
    return start - min(parse_duration(found[3] or "0s"), start - datetime.min)


def format_duration(duration: timedelta) -> str:
    seconds, parts = int(duration.total_seconds()), []
    for unit in "dhms":
        count, seconds = divmod(seconds, _SECONDS[unit])
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or "0s"
