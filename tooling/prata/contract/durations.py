"""Lengths of time as contracts and flags write them: `24h`, `2d`, `1d6h`."""

import re
from datetime import timedelta

from prata.support.errors import UsageError

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_PART = re.compile(r"([0-9]{1,9}) *([wdhms]) *")
_LONGEST = timedelta(days=365_000)


def parse_duration(text: str) -> timedelta:
    written = text.strip()
    seconds = sum(int(count) * _SECONDS[unit] for count, unit in _PART.findall(written))
    if not written or _PART.sub("", written) or seconds > _LONGEST.total_seconds():
        raise UsageError(f"`{text}` is not a length of time. Write it like 90s, 30m, 24h, 2d or 1d6h.")
    return timedelta(seconds=seconds)


def format_duration(duration: timedelta) -> str:
    seconds, parts = int(duration.total_seconds()), []
    for unit in "dhms":
        count, seconds = divmod(seconds, _SECONDS[unit])
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or "0s"
