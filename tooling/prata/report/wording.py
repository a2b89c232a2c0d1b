"""Numbers, times and codes, as a person reads them."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache

from prata.support import clock
from prata.support.language import composed, phrase, plural

NOTHING = "–"
_MONTHS = (
    phrase("Jan"), phrase("Feb"), phrase("Mar"), phrase("Apr"), phrase("May"), phrase("Jun"),
    phrase("Jul"), phrase("Aug"), phrase("Sep"), phrase("Oct"), phrase("Nov"), phrase("Dec"),
)  # fmt: skip
_OWN_REASONS = {
    "the rules changed": phrase("the rules changed"),
    "the table was missing": phrase("the table was missing"),
    "a run under other rules was interrupted": phrase("a run under other rules was interrupted"),
    "its manifest or an earlier batch changed": phrase("it or an earlier batch changed"),
}


@lru_cache
def count(number: int | None) -> str:
    return NOTHING if number is None else composed("{number}", number=number)


@lru_cache
def short(number: float) -> str:
    """For an axis: 2.5k, 40M."""
    if number >= 1e9:
        return phrase("{billions}B", billions=number / 1e9)
    if number >= 1e6:
        return phrase("{millions}M", millions=number / 1e6)
    return phrase("{thousands}k", thousands=number / 1e3) if number >= 1e3 else composed("{number}", number=number)


@lru_cache
def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return NOTHING
    if 0 < share < 0.1:
        return composed("<{share}%", share=0.1)
    rounded = round(float(share), 1)
    return composed("{share}%", share=min(rounded, 99.9) if round(share, 9) < 100 else rounded)


@lru_cache
def moment(when: datetime | None) -> str:
    return composed("{when}", when=when) if when else NOTHING


@lru_cache
def tick(day: date, with_day: bool, with_year: bool) -> str:
    layout = "{day} " * with_day + "{month}" + " ’{year}" * with_year
    return composed(layout, day=day.day, month=_MONTHS[day.month - 1], year=f"{day:%y}")


@lru_cache
def duration(length: timedelta) -> str:
    if length >= timedelta(days=2):
        return plural("{n} day", "{n} days", length.days)
    if hours := length // timedelta(hours=1):
        return plural("{n} hour", "{n} hours", hours)
    minutes = length // timedelta(minutes=1)
    return phrase("{minutes} min", minutes=minutes) if minutes else phrase("under a minute")


def ago(when: datetime | None) -> str:
    if when is None:
        return phrase("never")
    age = clock.now() - when
    return phrase("just now") if age < timedelta(minutes=1) else phrase("{duration} ago", duration=duration(age))


def reprocess_reason(stored: str) -> str:
    """An operator's own words stay as they are."""
    return _OWN_REASONS.get(re.sub(r", from \w+ to \w+$", "", stored), stored)
