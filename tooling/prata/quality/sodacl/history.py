"""Earlier measurements, which Soda would ask its cloud for, kept in `meta.mediciones`."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import fmean
from typing import Any

from prata.engines.base import Warehouse

_A_WEEK = 7
_LONGEST_WINDOW_DAYS = 36_500


@dataclass(frozen=True)
class _Measurement:
    value: Any
    moment: datetime


def days_needed(change: Any) -> int:
    """How far back a `change` check looks. One with no window looks at the last measurement, however old."""
    return _A_WEEK + 1 if change.same_day_last_week else min(change.last_measurements or 0, _LONGEST_WINDOW_DAYS)


class History:
    def __init__(self, warehouse: Warehouse, now: datetime, days: int) -> None:
        self._warehouse, self._now = warehouse, now
        found = warehouse.query(
            "select metrica, valor, estructura, medido_en from ("
            " select *, row_number() over (partition by metrica order by medido_en desc) as place from meta.mediciones"
            ") ranked where place = 1 or medido_en >= ? order by medido_en",
            [self._midnight(days)],
        )
        self._by_metric: dict[str, list[_Measurement]] = defaultdict(list)
        for metric, number, structure, moment in found.rows:
            self._by_metric[metric].append(_Measurement(json.loads(structure) if structure else number, moment))

    def previous(self, metric: str) -> Any:
        measurements = self._by_metric.get(metric)
        return measurements[-1].value if measurements else None

    def baseline(self, metric: str, change: Any) -> float | None:
        """`last 7` is today and the seven days before. Each day weighs the same, however often it was scanned."""
        by_day: dict[date, list[float]] = defaultdict(list)
        for measurement in self._by_metric.get(metric, ()):
            if measurement.moment >= self._midnight(days_needed(change)):
                by_day[measurement.moment.date()].append(measurement.value)
        if change.same_day_last_week:
            values = by_day.get(self._midnight(_A_WEEK).date())
            return values[-1] if values else None
        if not by_day:
            return None
        aggregate: Any = {"avg": fmean, "min": min, "max": max}[change.last_aggregation]
        return float(aggregate([aggregate(values) for values in by_day.values()]))

    def add(self, values: Mapping[str, Any]) -> None:
        """A schema or a list of groups is stored only when it changes."""
        rows = []
        for metric, value in values.items():
            is_structure = isinstance(value, list)
            if not (is_structure and value == self.previous(metric)):
                earlier = self._by_metric.get(metric)
                after_the_last = earlier[-1].moment + timedelta(microseconds=1) if earlier else self._now
                rows.append(
                    {
                        "metrica": metric,
                        "valor": None if is_structure else float(value),
                        "estructura": json.dumps(value) if is_structure else None,
                        "medido_en": max(self._now, after_the_last),
                    }
                )
        self._warehouse.insert("meta.mediciones", rows)

    def _midnight(self, days_ago: int) -> datetime:
        return datetime.combine(self._now.date() - timedelta(days=days_ago), datetime.min.time())
