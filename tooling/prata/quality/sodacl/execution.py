"""One run of Soda on the warehouse: it measures, judges, and stores the results."""

import functools
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time
from numbers import Number
from typing import Any
from zoneinfo import ZoneInfo

from prata.quality.results import Result, forget_values, store_results
from prata.quality.sodacl.context import ScanContext
from prata.quality.sodacl.history import History, days_needed
from prata.quality.sodacl.internals import (
    CheckOutcome,
    SourceScan,
    judge_through,
    measure,
    measured_metrics,
    withhold_value,
)
from prata.quality.sodacl.outcomes import asset_of, column_of, is_personal, kind, table_of, to_results
from prata.quality.sodacl.parsed import has_freshness_threshold

_NOT_REACHED = "Soda stopped before this check"


class CheckRun(SourceScan):
    def __init__(self, scan: Any, config: Any, data_source: Any, context: ScanContext) -> None:
        super().__init__(scan, config, data_source, context.now)
        self.context = context
        self.checks: list[Any] | None = None
        """None until Soda has got as far as measuring."""
        self._errors: dict[Any, str] = {}
        self._days = 0

    def resolve_metric(self, metric: Any) -> Any:
        if metric.partition and metric.partition.table:
            inventory, table = self.context.inventory, str(metric.partition.table.table_name)
            first = inventory.as_first_named(inventory.resolve(table), table)
            metric.identity = metric.identity.replace(f"-{table}-", f"-{first}-", 1)
        return super().resolve_metric(metric)

    def execute_queries(self) -> None:
        scope, inventory = self.context.scope, self.context.inventory
        self.all_checks[:] = [each for each in self.all_checks if scope is None or asset_of(each, inventory) in scope]
        self.checks = [check for check in self.all_checks if check.data_source_scan is self]
        self._errors = dict.fromkeys(self.checks, _NOT_REACHED)
        failures = measure(self, self.checks)
        for check in self.checks:
            causes = [failures[metric.identity] for metric in measured_metrics(check) if metric.identity in failures]
            self._errors[check] = causes[0] if causes else _NOT_REACHED
            judge_through(check, self._judge)
            for descriptor in check.historic_descriptors.values():
                self._days = max(self._days, days_needed(descriptor.change_over_time_cfg))

    @functools.cached_property
    def history(self) -> History:
        return History(self.context.warehouse, self.context.now, self._days)

    def store(self, retire: Callable[[Result], bool]) -> None:
        """`retire` picks the earlier Soda results that this run speaks for, should their checks have no result now."""
        checks, warehouse = self.checks or [], self.context.warehouse
        results = list(to_results(checks, self._errors, self.context))
        withheld = {result.control_id for result, is_withheld in results if is_withheld}
        with warehouse.transaction():
            forget_values(warehouse, withheld)
            fresh = [result for result, _ in results]
            store_results(warehouse, fresh, lambda result: result.herramienta == "soda" and retire(result))
            self.history.add(
                {
                    metric.identity: _storable(metric)
                    for check in checks
                    if check.historic_descriptors and check not in self._errors
                    for metric in check.metrics.values()
                    if metric.value is not None
                }
            )

    def _judge(self, check: Any, evaluate: Callable[..., None], metrics: Mapping[str, Any]) -> None:
        """Soda passes a percentage whose query failed, and says nothing of a null. Here both are errors."""
        if self._errors[check] == _NOT_REACHED:
            try:
                cause = self._evaluate(check, evaluate, metrics)
            except Exception as error:  # Its text may quote a value.
                cause = f"Soda could not judge what it measured ({type(error).__name__})"
            if cause is None:
                del self._errors[check]
            else:
                self._errors[check] = cause
        if check in self._errors:
            check.outcome = None
            check.logs.error(f"{check.name}: {self._errors[check]}", location=check.check_cfg.location)
        if is_personal(check, self.context.inventory):
            withhold_value(check)

    def _evaluate(self, check: Any, evaluate: Callable[..., None], metrics: Mapping[str, Any]) -> str | None:
        """Sets the check's outcome, or leaves it None for want of history, or returns why it cannot be judged."""
        metric = next(iter(metrics.values()))
        if kind(check) == "FreshnessCheck":
            if not has_freshness_threshold(check.check_cfg):
                return "its threshold is no length of time"
            if not isinstance(metric.value, date | None):
                return "the column is neither a date nor a timestamp"
            metric.value = self._instant(check, metric.value)
        elif kind(check).endswith("MetricCheck"):
            if metric.value is None:
                return None if check.attributes.get("needs_history") else "it measured null: there is no value to judge"
            if not isinstance(metric.value, Number):
                return "it measured something that is not a number"
        elif kind(check) == "GroupEvolutionCheck":
            metric.value = _storable(metric)
        groups_from = len(self.all_checks)
        evaluate(metrics, {key: self._historic(check, each) for key, each in check.historic_descriptors.items()})
        return self._sum_up_groups(check, groups_from) if kind(check) == "GroupByCheck" else None

    def _historic(self, check: Any, descriptor: Any) -> dict[str, Any]:
        has_window = " last " in check.check_cfg.source_line.partition(" for ")[0]
        identity, change = descriptor.metric_identity, descriptor.change_over_time_cfg
        value = self.history.baseline(identity, change) if has_window else self.history.previous(identity)
        return {"measurements": {"results": [] if value is None else [{"value": value}]}}

    def _instant(self, check: Any, latest: date | None) -> datetime | None:
        """Timestamps are stored as wall-clock time. A date is fresh until its day ends."""
        if latest is None or (isinstance(latest, datetime) and latest.tzinfo):
            return latest
        wall_clock = latest if isinstance(latest, datetime) else datetime.combine(latest, time.max)
        zone = self.context.inventory.timezone(table_of(check, self.context.inventory) or "", column_of(check) or "")
        # The first and last days of the calendar overflow in a change of zone.
        return wall_clock.replace(tzinfo=ZoneInfo(zone) if date.min.year < latest.year < date.max.year else UTC)

    def _sum_up_groups(self, check: Any, groups_from: int) -> str | None:
        """One result for all groups: their names are data, and they come and go."""
        outcomes = [group.outcome for group in self.all_checks[groups_from:]]
        if is_personal(check, self.context.inventory):
            del self.all_checks[groups_from:]
        check.check_value = sum(outcome is not CheckOutcome.PASS for outcome in outcomes)
        if check.outcome is CheckOutcome.PASS and CheckOutcome.WARN in outcomes:
            check.outcome = CheckOutcome.WARN
        return "a group has no value to judge" if None in outcomes else None


def _storable(metric: Any) -> Any:
    if metric.name == "schema":
        return metric.get_dict()["value"]
    return [str(group) for group in metric.value] if isinstance(metric.value, list) else metric.value
