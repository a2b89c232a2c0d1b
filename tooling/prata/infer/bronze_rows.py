"""Landed rows in a DuckDB of their own, where the value macros can be tried on them."""

import glob
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb

from prata.contract.model import DataType
from prata.dbt.macros import Macros
from prata.support.sql_text import quoted_name

Reading = Mapping[str, str | None]
"""`decimal_mark`, `date_order` and `timezone`, as the macros take them."""
Trial = tuple[str, DataType]
"""A Bronze column, and the type to read it as."""
SAMPLE_VALUES = 1_000
_SAMPLE_ROWS = 50_000


class BronzeRows:
    def __init__(self, database: duckdb.DuckDBPyConnection, macros: Macros, files: Sequence[str]) -> None:
        self._database, self._macros = database, macros
        paths = [glob.escape(path) for path in files]
        database.read_parquet(paths, union_by_name=True, hive_partitioning=False).create_view("landed")
        database.execute("create view records as from landed where _metadata_malformed is null")

    def fetch(self, sql: str) -> list[dict[str, Any]]:
        result = self._database.execute(sql)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def count(self, relation: str) -> int:
        return int(self.fetch(f"select count(*) as n from {relation}")[0]["n"])

    def read_sample(self, names: Sequence[str], types: Sequence[DataType]) -> None:
        """Reads some values of every column as each type, with no locale, into `trial`. `_origin` is the column."""
        cells = ", ".join(
            f"{{'name': {n}, 'raw': {quoted_name(name)}, 'typed': {_is_typed(name)}}}" for n, name in enumerate(names)
        )
        rows = max(SAMPLE_VALUES, min(_SAMPLE_ROWS, 2_000_000 // len(names)))
        self._database.execute(f"""
            create or replace table sample as
            with chosen as (from records order by _metadata_source_record_hash limit {rows})
            select name as _origin, raw, typed, count(*) as weight
            from (select unnest([{cells}], recursive := true) from chosen) where raw <> '' group by name, raw, typed
            qualify row_number() over (partition by name order by hash(raw), typed) <= {SAMPLE_VALUES}
        """)
        copies = ", ".join(f"raw as raw_{i}, typed as typed_{i}" for i in range(len(types)))
        self._read(f"select *, {copies} from sample", types, {}, ["_origin", "raw", "weight"])

    def read_all(self, trials: Sequence[Trial], reading: Reading) -> None:
        """Reads every record as a load would, into `trial`. `_origin` is the batch."""
        cells = [
            f"{quoted_name(name)} as raw_{i}, {_is_typed(name)} as typed_{i}" for i, (name, _) in enumerate(trials)
        ]
        origin = "_metadata_batch_id as _origin, _metadata_source_record_hash as _record"
        rows = f"select {origin}, {', '.join(cells)} from records"
        keep = ["_origin", "_record", *(f"{part}_{i}" for i in range(len(trials)) for part in ("raw", "typed"))]
        self._read(rows, [data_type for _, data_type in trials], reading, keep)

    def read_identifiers(self, column: str | int, options: Sequence[Sequence[str]]) -> None:
        """Reads each distinct value as each list of identifiers, into `trial`. A number is a column of the sample."""
        values = (
            f"select raw, typed, weight from sample where _origin = {column}"
            if isinstance(column, int)
            else f"select {quoted_name(column)} as raw, {_is_typed(column)} as typed, count(*) as weight"
            " from records group by 1, 2"
        )
        copies = ", ".join(f"raw as raw_{i}, typed as typed_{i}" for i in range(len(options)))
        columns = [{"name": "c", "type": "string", "identifiers": list(option)} for option in options]
        self._read_columns(f"select weight, {copies} from ({values})", columns, {}, ["weight"])

    def _read(self, rows: str, types: Sequence[DataType], reading: Reading, keep: list[str]) -> None:
        columns = [
            {"name": f"c{i}", "type": item.kind, "precision": item.precision, "scale": item.scale}
            for i, item in enumerate(types)
        ]
        self._read_columns(rows, columns, reading, keep)

    def _read_columns(self, rows: str, columns: Sequence[object], reading: Reading, keep: list[str]) -> None:
        common = {
            "columns": columns,
            "reading": {key: value for key, value in reading.items() if value},
            "rows": "cells",
        }
        self._database.execute(f"create or replace view cells as {rows}")
        if evidence := self._macros.call("prata_evidence_sql", **common):
            self._database.execute(f"create or replace table evidence as {evidence}")
        values = self._macros.call("prata_values_sql", **common, evidence="evidence" if evidence else None, keep=keep)
        self._database.execute(f"create or replace table trial as {values}")


def _is_typed(name: str) -> str:
    """A Bronze column's name has only letters, digits and underscores."""
    return f"coalesce(contains(_metadata_typed, '|{name}|'), false)"
