"""From ODCS quality rules to SodaCL."""

import re
from typing import Any

from prata.contract.document import Fields, Items, Text, UnreadableYaml, read_document
from prata.contract.writing import present
from prata.odcs.elements import Element

SODA = "soda"
_METRICS = {
    "rowCount": "row",
    "nullValues": "missing",
    "missingValues": "missing",
    "invalidValues": "invalid",
    "duplicateValues": "duplicate",
    "nullCheck": "missing",
    "duplicateCount": "duplicate",
}
_COMPARISONS = {
    "mustBe": "=",
    "mustNotBe": "!=",
    "mustBeGreaterThan": ">",
    "mustBeGreaterOrEqualTo": ">=",
    "mustBeLessThan": "<",
    "mustBeLessOrEqualTo": "<=",
    "mustBeBetween": "between",
    "mustNotBeBetween": "not between",
}


def take_valid_values(rule: Element) -> list[str] | None:
    """A list that no value may be outside of is a column's rule, and not a check."""
    if rule.peek("metric") != "invalidValues" or rule.peek("mustBe") != "0":
        return None
    values = rule.part("arguments").texts("validValues")
    if values:
        rule.carry("type", "metric", "mustBe", "unit")
    return [str(value) for value in values or ()] or None


def read_checks(rule: Element, column: str | None) -> list[Any]:
    if rule.peek("type") == "custom":
        return _as_written(rule) if (rule.peek("engine") or "").lower() == SODA else []
    metric = _METRICS.get(rule.peek("metric") or rule.peek("rule") or "")
    operator = next((name for name in _COMPARISONS if rule.fields.has(name)), None)
    limits = rule.fields.get(operator or "")
    limits = limits if isinstance(limits, Items) else [limits]
    is_percent = rule.peek("unit") == "percent"
    if not (metric and operator) or len(limits) != (2 if operator.endswith("Between") else 1):
        return []
    if not all(re.fullmatch(r"-?\d+(\.\d+)?", str(limit)) for limit in limits) or (metric == "row" and is_percent):
        return []
    arguments = rule.part("arguments")
    columns = column or (", ".join(arguments.texts("properties") or ()) if metric == "duplicate" else "")
    if metric != "row" and not columns:
        return []
    options = _options(arguments, metric)
    if metric == "invalid" and not options:
        return []
    rule.carry("type", "metric", "rule", "unit", operator)
    measure = "row_count" if metric == "row" else f"{metric}_{'percent' if is_percent else 'count'}({columns})"
    # The standard's range leaves out both ends, which SodaCL says with brackets.
    threshold = f"({limits[0]} and {limits[1]})" if limits[1:] else limits[0]
    check = f"{measure} {_COMPARISONS[operator]} {threshold}"
    options = present(name=rule.text("name") or rule.text("description")) | options
    return [{check: options} if options else check]


def _options(arguments: Element, metric: str) -> dict[str, Any]:
    if metric == "missing":
        return present(**{"missing values": arguments.texts("missingValues")})
    if metric == "invalid":
        return present(**{"valid values": arguments.texts("validValues"), "valid regex": arguments.text("pattern")})
    return {}


def _as_written(rule: Element) -> list[Any]:
    checks = rule.fields.get("implementation")
    if isinstance(checks, Text):
        try:
            checks, _ = read_document("", checks.encode())
        except UnreadableYaml:
            return []
    # A map that has a `type` is in the format of Soda's contracts, which is not SodaCL.
    if not checks or (isinstance(checks, Fields) and (len(checks) > 1 or "type" in checks)):
        return []
    rule.carry("type", "engine", "implementation")
    return list(checks) if isinstance(checks, Items) else [checks]
