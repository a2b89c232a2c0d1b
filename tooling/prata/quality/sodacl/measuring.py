"""Runs Soda's queries so that one that fails takes no other metric with it, and none fetches rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from soda.common.undefined_instance import undefined
from soda.execution.query.aggregation_query import AggregationQuery
from soda.execution.query.user_defined_failed_rows_query import UserDefinedFailedRowsQuery


def measured_metrics(check: Any) -> Iterator[Any]:
    """A percentage is not measured, but the two counts behind it are."""
    for metric in check.metrics.values():
        formula = getattr(metric, "derived_formula", None)
        yield from formula.metric_dependencies.values() if formula else [metric]


def measure(source_scan: Any, checks: Sequence[Any]) -> dict[str, str]:
    """Sets the value of the checks' metrics. Returns why each of the others has none, by its identity."""
    wanted = {metric.identity: metric for check in checks for metric in measured_metrics(check)}
    for metric in wanted.values():
        metric.samples_limit = 0
    partitions = [partition for table in source_scan.tables.values() for partition in table.partitions.values()]
    failures: dict[str, str] = {}
    for query in [*(query for partition in partitions for query in partition.collect_queries()), *source_scan.queries]:
        if isinstance(query, AggregationQuery):
            pairs = zip(query.select_expressions, query.metrics, strict=True)
            failures |= _aggregate(query.partition, [pair for pair in pairs if pair[1].identity in wanted])
        elif query.metric.identity in wanted and (cause := _run(query)):
            failures[query.metric.identity] = cause
    unmeasured = {name: "Soda cannot measure this metric" for name, each in wanted.items() if each.value is undefined}
    return unmeasured | failures


def _aggregate(partition: Any, pairs: Sequence[tuple[str, Any]]) -> dict[str, str]:
    """All in one pass over the table; halved for as long as it fails."""
    if not pairs:
        return {}
    query = AggregationQuery(partition, 0)
    for expression, metric in pairs:
        query.add_metric(expression, metric)
    cause = _run(query)
    if cause is None:
        return {}
    if half := len(pairs) // 2:
        return _aggregate(partition, pairs[:half]) | _aggregate(partition, pairs[half:])
    return {pairs[0][1].identity: cause}


def _run(query: Any) -> str | None:
    query.samples_limit = 0
    try:
        if isinstance(query, UserDefinedFailedRowsQuery):
            query.sql = f"select count(*) from (\n{query.sql.rstrip().rstrip(';')}\n) failed_rows"
            query.fetchone()
            query.metric.set_value(query.row[0])
        else:
            query.execute()
    except (TypeError, ValueError):  # Soda reads on after a failed query; and this error would quote the value.
        return str(query.exception or "the query does not give a number")
    if query.exception:
        return str(query.exception)
    if hasattr(query, "metric") and query.metric.value is undefined:
        query.metric.set_value(None)
    return None
