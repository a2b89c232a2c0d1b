"""The order of files' names, with numbers as numbers and dates as dates."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import date

from prata.contract.locales import date_order

_MONTH_NAMES = (
    "jan janeiro january ene enero",
    "fev fevereiro feb february febrero",
    "mar março marco march marzo",
    "abr abril apr april",
    "mai maio may mayo",
    "jun junho june junio",
    "jul julho july julio",
    "ago agosto aug august",
    "set setembro sep sept september septiembre setiembre",
    "out outubro oct october octubre",
    "nov novembro november noviembre",
    "dez dezembro dec december dic diciembre",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_GAP, _YEAR, _MONTH = "[-_. /]", r"((?:19|20)\d\d)", rf"(?<![^\W\d_])({'|'.join(_MONTHS)})(?![^\W\d_])"
# Each shape, with the ways to read its fields. Of two that start at one place, the first is taken.
_SHAPES = (
    (rf"{_YEAR}{_GAP}(\d\d?){_GAP}(\d\d?)", ("ymd",)),
    (rf"{_YEAR}(0[1-9]|1[0-2])([0-3]\d)", ("ymd",)),
    (rf"(\d\d?){_GAP}(\d\d?){_GAP}{_YEAR}", ("dmy", "mdy")),
    (rf"([0-3]\d)([0-3]\d){_YEAR}", ("dmy", "mdy")),
    (rf"(\d\d?){_GAP}?{_MONTH}{_GAP}?{_YEAR}", ("dmy",)),
    (rf"{_MONTH}{_GAP}?(\d\d?){_GAP}{_YEAR}", ("mdy",)),
    (rf"{_YEAR}{_GAP}?{_MONTH}", ("ym",)),
    (rf"{_MONTH}{_GAP}?(\d\d(?:\d\d)?)", ("my",)),
    (rf"{_YEAR}{_GAP}?(0[1-9]|1[0-2])", ("ym",)),
    (rf"(0[1-9]|1[0-2]){_GAP}?{_YEAR}", ("my",)),
    (r"(\d\d)[-_.](\d\d)[-_.](\d\d)", ("ymd", "dmy", "mdy")),
    (_MONTH, ("m",)),
)
_DATE = re.compile(
    "|".join(rf"(?P<s{n}>(?<!\d){pattern}(?!\d))" for n, (pattern, _) in enumerate(_SHAPES[:-1]))
    + rf"|(?P<s{len(_SHAPES) - 1}>{_MONTH})",
    re.IGNORECASE,
)
_NUMBER = re.compile("([0-9]+)")
_EXTENSION = re.compile(r"(\.[A-Za-z]\w{0,6}){1,2}$")


def in_order(names: Collection[str], locale: str | None) -> list[str]:
    """Names that differ only in their dates are read one way, which must suit them all."""
    stems = {name: _EXTENSION.sub("", name) for name in names}  # So that `x.csv` comes before `x (1).csv`.
    series: dict[tuple[str, str], list[re.Match[str]]] = defaultdict(list)
    counters: set[str] = set()
    for stem in set(stems.values()):
        for found in _DATE.finditer(stem):
            series[_series(found)].append(found)
        counters.update(_before(found) for found in _NUMBER.finditer(stem) if not _DATE.match(stem, found.start()))
    readings = {
        # Where other names have a mere number, digits that happen to make a date are one too.
        key: None if key[1] in counters and dates[0][0].isdigit() else _reading(dates, locale)
        for key, dates in series.items()
    }

    def year_first(found: re.Match[str]) -> str:
        day = (reading := readings[_series(found)]) and _date(found, reading)
        return day.isoformat() if day else found[0]

    def key(name: str) -> tuple[list[str | int], str]:
        pieces = _NUMBER.split(_DATE.sub(year_first, stems[name]) if series else stems[name])
        return [int(piece) if n % 2 else piece for n, piece in enumerate(pieces)], name

    return sorted(names, key=key)


def _series(found: re.Match[str]) -> tuple[str, str]:
    return str(found.lastgroup), _before(found)


def _before(found: re.Match[str]) -> str:
    return _NUMBER.sub("0", found.string[: found.start()])


def _reading(dates: list[re.Match[str]], locale: str | None) -> str | None:
    """The locale settles day against month. Where it cannot, the reading that keeps the dates closest is taken."""
    spans = {}
    for reading in _SHAPES[int(str(dates[0].lastgroup)[1:])][1]:
        days = [day for found in dates if (day := _date(found, reading))]
        if len(days) == len(dates):
            spans[reading] = max(days) - min(days)
    if locale and {"dmy", "mdy"} <= set(spans) and (order := date_order(locale)):
        del spans["mdy" if order == "dmy" else "dmy"]
    return min(spans, key=spans.__getitem__, default=None)


def _date(found: re.Match[str], reading: str) -> date | None:
    texts = [text for text in found.groups() if text][1:]
    with suppress(ValueError):
        fields = {part: _MONTHS.get(text.lower()) or int(text) for part, text in zip(reading, texts, strict=True)}
        year = fields.get("y", 0)
        return date(year + 2000 if year < 100 else year, fields["m"], fields.get("d", 1))
    return None
