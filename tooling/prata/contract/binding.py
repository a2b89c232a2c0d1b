"""Tries a contract's SQL on empty tables of its columns, in a DuckDB that reaches no file and no network."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

import duckdb

from prata.contract.document import Text
from prata.contract.findings import Findings
from prata.contract.literals import without_errors
from prata.contract.model import BusinessRule, Rules
from prata.contract.suggest import suggestion
from prata.support.sql_text import quoted_name

Types = Mapping[str, str]
Node = dict[str, Any]

_METADATA = {
    **dict.fromkeys(("_metadata_as_of", "_metadata_ingestion_at"), "timestamp"),
    **dict.fromkeys(("_metadata_source_file", "_metadata_batch_id"), "string"),
    "_metadata_row_number": "bigint",
}
_OF_A_RECORD = {"_metadata_row_number": "bigint", "_metadata_source_record_hash": "string"}
_CLOCK_OR_SESSION = re.compile(r"(get_)?current_\w+|localtime(stamp)?|(session_)?user|pg_\w+|ago|version")
_IN_THE_SESSIONS_ZONE = re.compile(r"timestamptz|timetz|with time zone|^(to_timestamp|timezone)$", re.IGNORECASE)
_ORDER_MATTERS = re.compile(
    r"first|last|any_value|arbitrary|list|array_agg|string_agg|group_concat|listagg|mode|approx_\w+|reservoir_quantile"
)
_NOT_IN_A_RULE = {
    "SUBQUERY": "has a subquery, and another table could differ in a rebuild. Use `references` or `checks` for that",
    "WINDOW": "has a window function. To compare the records of a batch, use an aggregate and `on_fail: hold`",
    "STAR": "has `*` for its columns. Name them",
    "POSITIONAL_REFERENCE": "gives a column by its place. Name it",
    "PARAMETER": "has a parameter. Write the value",
}


@cache
def _database() -> duckdb.DuckDBPyConnection:
    closed = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
    return duckdb.connect(config={**dict.fromkeys(closed, False), "threads": 1})


def _type_of(select: str, types: Types, where: str = "true") -> str:
    """Binds, and runs nothing."""
    columns = ", ".join(f"cast(null as {kind}) as {quoted_name(name)}" for name, kind in types.items())
    with _database().cursor() as cursor:
        query = f"describe select ({select}\n) from (select {columns}) as _records where ({where}\n)"
        return str(cursor.execute(query).fetchall()[0][1])


def _column_types(rules: Rules) -> dict[str, str]:
    return {column.name: str(column.type).replace("integer", "bigint") for column in rules.columns}


def _unknown_column(error: duckdb.Error) -> str | None:
    found = re.search(r'Referenced column "(.+?)" (?:was )?not found', str(error))
    return found[1] if found else None


def _cause(error: duckdb.Error) -> str:
    return re.sub(r"^\w+ Error: ", "", str(error).splitlines()[0]).rstrip(".!")


def _no_column(key: str, name: str, rules: Rules) -> str:
    fix = suggestion(name, _column_types(rules), "Add it to `data_types`, or put text in single quotes.")
    return f"`{key}` reads `{name}`, and there is no such column. {fix}"


def bind_transform(sql: Text, findings: Findings, is_on_duckdb: Callable[[], bool]) -> None:
    try:
        _type_of(f"try({without_errors(sql)}\n)", {"value": "string", **_OF_A_RECORD})
    except duckdb.Error as error:
        if name := _unknown_column(error):
            fix = "Call the cell `value`, and put text in single quotes. `rules` can compare columns."
            findings.error(sql.place, f"`transform` sees only its own cell, and not `{name}`. {fix}")
        else:
            _report("transform", sql, error, findings, is_on_duckdb)


def bind_delete_when(sql: Text, rules: Rules, findings: Findings, is_on_duckdb: Callable[[], bool]) -> None:
    try:
        kind = _type_of(f"try({sql}\n)", _column_types(rules) | _METADATA | _OF_A_RECORD)
    except duckdb.Error as error:
        if not (name := _unknown_column(error)):
            _report("delete_when", sql, error, findings, is_on_duckdb)
        else:
            may_come = rules.on_schema_drift == "evolve"
            (findings.warn if may_come else findings.error)(sql.place, _no_column("delete_when", name, rules))
        return
    # DuckDB takes a number for a condition.
    if not re.match("BOOLEAN|DECIMAL|DOUBLE|FLOAT|[A-Z]*INT(EGER)?$", kind):
        findings.error(sql.place, f"`delete_when` gives {kind}, not true or false. Write a condition, like op = 'D'.")


def _report(key: str, sql: Text, error: duckdb.Error, findings: Findings, is_on_duckdb: Callable[[], bool]) -> None:
    """The warehouse may have macros and extensions of its own, and Spark runs some SQL that DuckDB does not."""
    if isinstance(error, duckdb.CatalogException) or not is_on_duckdb():
        findings.warn(
            sql.place, f"`{key}` could not be checked: {_cause(error)}. The load fails unless the engine runs it."
        )
    else:
        findings.error(sql.place, f"`{key}` cannot run: {_cause(error)}. Mend it, in DuckDB's SQL.")


def bind_rule(rule: BusinessRule, sql: Text, rules: Rules, findings: Findings) -> None:
    types = _column_types(rules) | _METADATA
    nodes = list(_nodes(_parsed(rule.expect)))
    columns = {name.lower() for name in types}
    fault = next(filter(None, (_unrepeatable(node, columns) for node in nodes)), None)
    try:
        fault = fault or _misfit(rule, types)
    except duckdb.Error as error:
        if name := _unknown_column(error):
            findings.error(sql.place, _no_column("expect", name, rules))
            return
        fault = f"cannot run: {_cause(error)}. Mend it, in DuckDB's SQL"
        if "GROUP BY" in fault:
            fault = "has a column outside its aggregates. Put each inside one, like max(total), with `on_fail: hold`"
    if fault:
        findings.error(sql.place, f"the rule `{rule.name}` {fault}.")
    elif name := _summed_double(nodes, rules):
        message = f"a sum of doubles depends on their order, so the rule `{rule.name}` could differ in a rebuild."
        findings.warn(sql.place, f"{message} Make `{name}` a decimal, or allow a margin.")


def _misfit(rule: BusinessRule, types: Types) -> str | None:
    if (kind := _type_of(rule.expect, types)) != "BOOLEAN":
        return f"gives {kind}, not true or false. Write a condition, like valor > 0"
    try:
        _type_of("1", types, where=rule.expect)
    except duckdb.BinderException:
        return None if rule.on_fail == "hold" else "has an aggregate, which judges a whole batch. Set `on_fail: hold`"
    if rule.on_fail == "hold":
        return "holds a whole batch, and so needs an aggregate. For a condition on each record, put it in bool_and(…)"
    _type_of(f"try({rule.expect}\n)", types)
    return None


def _parsed(expression: str) -> Any:
    """DuckDB's own tree. It has no nodes for what does not parse, which binding then reports."""
    with _database().cursor() as cursor:
        return json.loads(cursor.execute("select json_serialize_sql(?)", [f"select ({expression}\n)"]).fetchall()[0][0])


def _nodes(tree: Any) -> Iterator[Node]:
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(branch)


@cache
def _unstable_functions() -> set[str]:
    listed = "select function_name from duckdb_functions() group by 1 having bool_and(stability <> 'CONSISTENT')"
    with _database().cursor() as cursor:
        return {name for (name,) in cursor.execute(listed).fetchall()}


def _unrepeatable(node: Node, columns: set[str]) -> str | None:
    """Why a rebuild could judge the same records otherwise."""
    if node["class"] in _NOT_IN_A_RULE:
        return _NOT_IN_A_RULE[node["class"]]
    function = node.get("function_name", "").lower()
    # Words such as current_date parse as columns.
    word = function or next((name for name in map(str.lower, node.get("column_names", ())) if name not in columns), "")
    cast_to = json.dumps(node.get("type_expr") or node.get("cast_type"))
    if function == "error":
        return "calls error(). Write a condition that is false for such a record, and put the text in `message`"
    if _IN_THE_SESSIONS_ZONE.search(function) or _IN_THE_SESSIONS_ZONE.search(cast_to):
        return "depends on the session's time zone, which could differ in a rebuild. Use plain timestamps"
    is_age_today = function == "age" and len(node.get("arguments") or node.get("children") or ()) == 1
    if _CLOCK_OR_SESSION.fullmatch(word) or is_age_today or (function and function in _unstable_functions()):
        return f"uses `{word}`, which could differ in a rebuild. Remove it; the delivery's time is `_metadata_as_of`"
    if _ORDER_MATTERS.fullmatch(function) and not node.get("order_bys", {}).get("orders"):
        return f"uses `{function}`, which depends on the order of reading and could differ in a rebuild. Use min or max"
    return None


def _summed_double(nodes: list[Node], rules: Rules) -> str | None:
    """Only where the sum is compared exactly."""
    doubles = {column.name.lower() for column in rules.columns if column.type.kind == "double"}
    sides = (node[side] for node in nodes if node["type"] == "COMPARE_EQUAL" for side in ("left", "right"))
    for side in sides:
        if side.get("function_name") in ("sum", "avg"):
            names = (name for node in _nodes(side) for name in node.get("column_names", ()))
            if name := next((name for name in names if name.lower() in doubles), None):
                return str(name)
    return None
