"""The geometry of a plot over days. In a path, x counts days and y is a percentage of the height, upwards."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from prata.report.wording import tick

Series = Mapping[date, float]

_FEWEST_DAYS = 7
_MOST_SPACED_BARS = 62
_MOST_DAYS_BY_DAY = 92
_MOST_LABELS = 4
_LEAST_VISIBLE = 2


@dataclass(frozen=True)
class Tick:
    position: float
    """A percentage of the axis."""
    label: str


@dataclass(frozen=True)
class Days:
    first: date
    length: int

    @classmethod
    def around(cls, days: Collection[date], today: date) -> "Days":
        """Runs on to today, so that a silence shows, unless that would squeeze the data into a corner."""
        first, last = min(days), max(days)
        if last < today and (today - last).days <= max((last - first).days, 2 * _FEWEST_DAYS):
            last = today
        length = min(max((last - first).days + 1, _FEWEST_DAYS), last.toordinal())
        return cls(last - timedelta(days=length - 1), length)

    @property
    def is_spaced(self) -> bool:
        return self.length <= _MOST_SPACED_BARS

    def ticks(self, today: date) -> list[Tick]:
        """Days, or over a long time the starts of months. The year is named where it is not plain."""
        days = [self.first + timedelta(days=x) for x in range(self.length)]
        by_month = self.length > _MOST_DAYS_BY_DAY
        marks = [day for day in days if day.day == 1] if by_month else days
        ticks, year = [], today.year
        for day in marks[:: -math.ceil(len(marks) / _MOST_LABELS)][::-1]:
            label = tick(day, with_day=not by_month, with_year=day.year != year)
            ticks.append(Tick(round(100 * ((day - self.first).days + 0.5) / self.length, 1), label))
            year = day.year
        return ticks

    def place(self, series: Series, scale: "Scale") -> dict[int, int]:
        heights = {(day - self.first).days: scale.height(value) for day, value in series.items()}
        return {x: y for x, y in heights.items() if 0 <= x < self.length}


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def from_zero(cls, most: float) -> "Scale":
        """Its top and its middle are round, whole numbers."""
        power = 10 ** math.floor(math.log10(max(most, 1)))
        tops = (step * power for step in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10))
        return cls(0, next(top for top in tops if top >= most and top % 2 == 0))

    @classmethod
    def up_to_hundred(cls, least: float) -> "Scale":
        return cls(next((low for low in (98, 96, 90, 80, 60) if low < least), 0), 100)

    @property
    def marks(self) -> tuple[float, float, float]:
        return self.low, (self.low + self.high) / 2, self.high

    def height(self, value: float) -> int:
        """One bad record in a million still shows."""
        return max(round(100 * (value - self.low) / (self.high - self.low)), _LEAST_VISIBLE) if value > self.low else 0


def bars(series: Series, days: Days, scale: Scale) -> str:
    """Where bars are too thin to stand apart, their outline takes a fraction of the bytes."""
    heights = days.place(series, scale)
    if not any(heights.values()):
        return ""
    if days.is_spaced:
        return "".join(f"M{x}.15 0V{y}h.7V0" for x, y in heights.items() if y)
    runs = groupby(heights.get(x, 0) for x in range(days.length))
    return "M0 0" + "".join(f"V{y}h{len(list(run))}" for y, run in runs) + "V0"


def line(series: Series, days: Days, scale: Scale) -> str:
    points = list(days.place(series, scale).items())
    corners = (
        f"{x} {y}"
        for n, (x, y) in enumerate(points)
        if n in (0, len(points) - 1) or not points[n - 1][1] == y == points[n + 1][1]
    )
    return "M" + " ".join(corners)


def dots(series: Series, days: Days, scale: Scale) -> list[tuple[float, int]]:
    """Each as percentages, from the left and from the top. Among many days, only the last has one."""
    points = [(round(100 * (x + 0.5) / days.length, 1), 100 - y) for x, y in days.place(series, scale).items()]
    return points if days.length <= _MOST_SPACED_BARS / 2 else points[-1:]
