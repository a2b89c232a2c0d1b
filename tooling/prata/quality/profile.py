"""A dated profile of each column: rows, nulls, distinct values and range."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from prata.control.tables import Control
from prata.engines.base import QueryError, Warehouse
from prata.quality.inventory import Inventory
from prata.quality.privacy import without_values

EXACT_UP_TO_ROWS = 200_000
DAILY_FROM_ROWS = 1_000_000
_NOTABLE_GROWTH = 0.05
_LONGEST_VALUE = 80
_COLUMNS_AT_ONCE = 32  # The cost of a query's distinct counts grows with the square of their number.
_NESTED_TYPES = ("struct", "map", "array", "union", "blob", "binary", "variant")
LATEST_PROFILES = """
    select distinct p.* from meta.perfil p
    join (select activo, max(escaneado_en) as escaneado_en from meta.perfil group by activo) latest
        on latest.activo = p.activo and latest.escaneado_en = p.escaneado_en"""

Row = dict[str, Any]


def profile_tables(warehouse: Warehouse, inventory: Inventory, assets: Collection[str], now: datetime) -> list[str]:
    """Returns a sentence for each table that could not be read."""
    tables = sorted(set(assets) & inventory.existing)
    counts = _row_counts(warehouse, tables)
    previous = _latest_profiles(warehouse)
    loads = {name: row["loaded_at"] for name, row in Control(warehouse).one_each("control.entities").items()}
    _forget_ranges(warehouse, inventory)
    rows: list[Row] = []
    problems = []
    for table in tables:
        last = previous.get(table, [])
        try:
            if not _still_holds(inventory, last, counts.get(table), loads.get(table)):
                count = counts.get(table, 0)
                last = _recount(warehouse, inventory, last, count, now) or _measure(
                    warehouse, inventory, table, count, now
                )
            rows += [row | {"escaneado_en": now} for row in last]
        except QueryError as error:
            problems.append(f"{table} could not be profiled: {without_values(str(error))}")
    warehouse.insert("meta.perfil", rows)
    return problems


def _row_counts(warehouse: Warehouse, tables: Sequence[str]) -> dict[str, int]:
    """In one statement; halved until a broken view stands alone, and left out."""
    if not tables:
        return {}
    counts = (f"select {n}, count(*) from {warehouse.relation(table)}" for n, table in enumerate(tables))
    try:
        return {tables[n]: count for n, count in warehouse.query(" union all ".join(counts)).rows}
    except QueryError:
        half = len(tables) // 2
        return _row_counts(warehouse, tables[:half]) | _row_counts(warehouse, tables[half:]) if half else {}


def _latest_profiles(warehouse: Warehouse) -> dict[str, list[Row]]:
    profiles = defaultdict(list)
    for row in warehouse.query(LATEST_PROFILES).dicts():
        profiles[row["activo"]].append(row)
    return profiles


def _still_holds(inventory: Inventory, last: Sequence[Row], count: int | None, loaded_at: datetime | None) -> bool:
    """Only prata writes to an entity. A user's view may change with no load and no new row."""
    return bool(last) and all(
        row["activo"] in inventory.entities
        and row["filas"] == count
        and loaded_at is not None
        and row["medido_en"] > loaded_at
        and row["pii"] == inventory.personal.in_column(row["activo"], row["columna"])
        for row in last
    )


def _forget_ranges(warehouse: Warehouse, inventory: Inventory) -> None:
    """A column that is personal today loses the ranges that were stored before, under any name that it has had."""
    shown = "select distinct activo, columna from meta.perfil where not pii"
    for row in warehouse.query(shown).dicts() if inventory.personal.exists else ():
        if inventory.personal.in_column(row["activo"], row["columna"]):
            warehouse.query(
                "update meta.perfil set minimo = null, maximo = null, pii = true where activo = ? and columna = ?",
                [row["activo"], row["columna"]],
            )


def _columns(warehouse: Warehouse, table: str) -> dict[str, str]:
    return {name: kind for name, kind in warehouse.columns(table).items() if not name.startswith("_metadata_")}


def _recount(warehouse: Warehouse, inventory: Inventory, last: Sequence[Row], count: int, now: datetime) -> list[Row]:
    """A large table that has barely grown keeps the day's distinct counts and ranges. Rows and nulls cost little."""
    if count < DAILY_FROM_ROWS or not last or now - last[0]["medido_en"] >= timedelta(days=1):
        return []
    table = last[0]["activo"]
    columns = {
        (name, kind, inventory.personal.in_column(table, name)) for name, kind in _columns(warehouse, table).items()
    }
    measured = warehouse.query(
        "select max(filas) from meta.perfil where activo = ? and escaneado_en = ?", [table, last[0]["medido_en"]]
    ).rows[0][0]
    is_same_shape = sorted(columns) == sorted((row["columna"], row["tipo"], row["pii"]) for row in last)
    if not is_same_shape or abs(count - (measured or 0)) > _NOTABLE_GROWTH * count:
        return []
    counts = ", ".join(f"count({warehouse.quote(row['columna'])})" for row in last)
    filled = warehouse.query(f"select {counts} from {warehouse.relation(table)}").rows[0]
    return [row | {"filas": count, "nulos": count - each} for row, each in zip(last, filled, strict=True)]


def _measure(warehouse: Warehouse, inventory: Inventory, table: str, count: int, now: datetime) -> list[Row]:
    columns = _columns(warehouse, table)
    approximate = count > EXACT_UP_TO_ROWS
    personal = {name: inventory.personal.in_column(table, name) for name in columns}
    # On Spark, an estimate or the range of a text slows down every other aggregate of its query.
    are_apart = approximate and warehouse.engine == "spark"
    queries: dict[tuple[int, str], dict[tuple[str, str], str]] = defaultdict(dict)
    for position, (name, kind) in enumerate(columns.items()):
        for measure, sql in _measures(warehouse.quote(name), kind, approximate, personal[name]).items():
            query = {"count": "", "distinct": "estimates"}.get(measure, "texts" if kind == "string" else "")
            queries[position // _COLUMNS_AT_ONCE, query if are_apart else ""][name, measure] = sql
    total, found = count, dict[tuple[str, str], Any]()
    for selected in queries.values():
        sql = f"select count(*), {', '.join(selected.values())} from {warehouse.relation(table)}"
        total, *values = warehouse.query(sql).rows[0]
        found |= zip(selected, values, strict=True)
    rows = []
    for position, (name, kind) in enumerate(columns.items()):
        filled = found[name, "count"]
        distinct_count, lowest, highest = (found.get((name, measure)) for measure in ("distinct", "min", "max"))
        rows.append(
            {
                "activo": table,
                "columna": name,
                "posicion": position + 1,
                "tipo": kind,
                "filas": total,
                "nulos": total - filled,
                "distintos": None if distinct_count is None else min(distinct_count, filled),
                "distintos_aproximados": approximate,
                "minimo": lowest and lowest[:_LONGEST_VALUE],
                "maximo": highest and highest[:_LONGEST_VALUE],
                "pii": personal[name],
                "medido_en": now,
            }
        )
    return rows


def _measures(column: str, kind: str, approximate: bool, is_personal: bool) -> dict[str, str]:
    measures = {"count": f"count({column})"}
    if kind.startswith(_NESTED_TYPES) or kind.endswith("]"):
        return measures
    measures["distinct"] = f"approx_count_distinct({column})" if approximate else f"count(distinct {column})"
    return measures if is_personal else measures | {end: f"cast({end}({column}) as string)" for end in ("min", "max")}
