"""From one of Soda's checks to a row of `meta.calidad`."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial
from numbers import Number
from typing import Any

from prata.quality.inventory import Inventory, unquoted
from prata.quality.meta import digest
from prata.quality.results import DIMENSIONS, Result
from prata.quality.sodacl.advice import attributes
from prata.quality.sodacl.context import ScanContext
from prata.quality.sodacl.files import project_path
from prata.quality.sodacl.internals import measured_metrics

_DIMENSIONS = {
    "FreshnessCheck": "frescura",
    "ReferenceCheck": "consistencia",
    "RowCountComparisonCheck": "consistencia",
    "SchemaCheck": "consistencia",
    "GroupEvolutionCheck": "consistencia",
    "UserDefinedFailedRowsCheck": "validez",
    "UserDefinedFailedRowsExpressionCheck": "validez",
    "row": "completitud",
    "missing": "completitud",
    "duplicate": "unicidad",
    "invalid": "validez",
    "valid": "validez",
}
_COUNTS_OF_FAULTS = ("missing_count", "invalid_count", "duplicate_count")
_CHECKS_THAT_COUNT_FAULTS = ("ReferenceCheck", "UserDefinedFailedRows", "GroupByCheck")
_SAYS_NOTHING_OF_VALUES = re.compile(r"(row|missing|invalid|valid|duplicate)_(count|percent)|(min|max|avg)_length")


def kind(check: Any) -> str:
    return type(check).__name__


def table_of(check: Any, inventory: Inventory) -> str | None:
    return inventory.resolve(check.partition.table.table_name) if check.partition else None


def asset_of(check: Any, inventory: Inventory) -> str | None:
    """Whose verdict the check counts for."""
    declared = attributes(check.check_cfg).get("asset")
    return inventory.resolve(str(declared)) if declared else table_of(check, inventory)


def column_of(check: Any) -> str | None:
    return unquoted(str(check.column.column_name)) if check.column else None


def is_personal(check: Any, inventory: Inventory) -> bool:
    """Whether what the check measures may be, or give away, a personal value."""
    config, table, column = check.check_cfg, table_of(check, inventory), column_of(check)
    if kind(check).startswith("Group"):
        return inventory.personal.in_query(config.query, table, gives_rows=True)
    if query := getattr(config, "metric_query", None):
        return inventory.personal.in_query(query, table if "${" in query else None)
    if expression := getattr(config, "metric_expression", None):
        return inventory.personal.in_query(expression, table)
    metric = "max" if kind(check) == "FreshnessCheck" else getattr(config, "metric_name", None)
    if not (table and column and metric) or _SAYS_NOTHING_OF_VALUES.fullmatch(metric):
        return False
    return inventory.personal.in_column(table, column)


def to_results(checks: Sequence[Any], errors: Mapping[Any, str], context: ScanContext) -> Iterator[tuple[Result, bool]]:
    """Each result, and whether its value is withheld. A check with no outcome and no error is waiting for history."""
    seen: Counter[str] = Counter()
    for check in sorted(checks, key=lambda each: each.check_cfg.location.line or 0):
        config, declared = check.check_cfg, attributes(check.check_cfg)
        asset, file = asset_of(check, context.inventory), project_path(context.project.root, config.location.file_path)
        column = column_of(check) if asset == table_of(check, context.inventory) else None
        as_before = partial(context.inventory.as_first_named, asset)
        identity = digest(as_before(file), asset and as_before(asset), column, as_before(str(_control(check))))
        seen[identity] += 1
        if check.outcome is None and check not in errors:
            continue
        resolve = check.data_source_scan.scan.jinja_resolve
        withheld = is_personal(check, context.inventory)
        measured = check not in errors
        result = Result(
            activo=asset,
            columna=column,
            control=str(resolve(_control(check))),
            estado=check.outcome.value if measured else "error",
            herramienta="soda",
            dimension=str(declared["dimension"]) if declared.get("dimension") in DIMENSIONS else _dimension(check),
            responsable=str(resolve(declared.get("owner")) or "") or context.inventory.owners.get(asset or ""),
            escaneado_en=context.now,
            origen=file,
            control_id=digest(identity, seen[identity]),
            fallos=_faults(check) if measured else None,
            valor=_value(check) if measured and not withheld else None,
            detalle=_detail(check, context.inventory) if measured else errors[check],
            bloquea=declared.get("blocking") is not False,
        )
        yield result, withheld


def _control(check: Any) -> str:
    config = check.check_cfg
    settings = config.source_configurations or {}
    if settings.get("name"):
        return str(config.name)
    thresholds = [f"{level} {settings[level]}" for level in ("warn", "fail") if isinstance(settings.get(level), str)]
    partition = [f"[{check.partition.partition_name}]"] if check.partition and check.partition.partition_name else []
    return " ".join([config.source_line, *thresholds, *partition])


def _dimension(check: Any) -> str:
    family = getattr(check.check_cfg, "metric_name", "").partition("_")[0]
    return _DIMENSIONS.get(kind(check)) or _DIMENSIONS.get(family, "exactitud")


def _value(check: Any) -> float | None:
    if kind(check) == "FreshnessCheck":
        age = check.freshness_values.get("freshness")
        return None if age is None else round(age / timedelta(hours=1), 4)
    value: Any = getattr(check, "check_value", None)
    return float(value) if isinstance(value, Number) and math.isfinite(value) else None  # type: ignore[arg-type]


def _faults(check: Any) -> int | None:
    if kind(check).startswith(_CHECKS_THAT_COUNT_FAULTS):
        return int(check.check_value)
    return next((int(metric.value) for metric in measured_metrics(check) if metric.name in _COUNTS_OF_FAULTS), None)


def _detail(check: Any, inventory: Inventory) -> str | None:
    if kind(check) == "SchemaCheck":
        changes = check.get_log_diagnostic_lines()[:-1]  # The last line is the whole schema.
        changes = [re.sub(r"^(warn|fail)_", "", change) for change in changes]
        if any(change.startswith(("column_additions", "column_deletions")) for change in changes):
            # Every later column moves with it, which is no news.
            changes = [change for change in changes if not change.startswith("column_index_changes")]
        if inventory.personal.may_be_named_by_data(table_of(check, inventory) or ""):
            changes = [re.split(r"\W", change)[0] + " (the names may be personal)" for change in changes]
        detail = "; ".join(changes)
        return f"{detail[:399]}…" if detail[400:] else detail or None
    if kind(check) == "FreshnessCheck" and check.freshness_values.get("freshness") is None:
        return "there is no date to judge"
    return None
