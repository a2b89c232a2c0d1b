"""A DuckDB of `infer`'s own, in which the value macros can be tried."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from prata.contract.locales import date_order, decimal_mark
from prata.contract.model import DataType
from prata.dbt.macros import Macros
from prata.dbt.scratch import open_scratch_macros, with_scratch_bronze
from prata.project import Project

Reading = Mapping[str, str | None]
"""`decimal_mark`, `date_order` and `timezone`, as the macros take them."""


def reading_of(locale: str | None, timezone: str) -> Reading:
    return {
        "decimal_mark": locale and decimal_mark(locale),
        "date_order": locale and date_order(locale),
        "timezone": timezone,
    }


class Trials(ExitStack):
    """One serves all the entities of a command, as the macros take seconds to open."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project

    def _new_folder(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="prata-infer-")))

    def with_new_bronze(self) -> Project:
        return with_scratch_bronze(self._project, self._new_folder())

    @cached_property
    def _macros(self) -> Macros:
        return self.enter_context(open_scratch_macros(self._new_folder(), ("values", "engines")))

    @cached_property
    def database(self) -> duckdb.DuckDBPyConnection:
        own = {"temp_directory": str(self._new_folder()), "preserve_insertion_order": False}
        return self.enter_context(duckdb.connect(config=self._project.duckdb_config | own))

    def fetch(self, sql: str) -> list[dict[str, Any]]:
        result = self.database.execute(sql)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def read(self, rows: str, types: Sequence[DataType], reading: Reading, keep: list[str]) -> None:
        """Reads `raw_i` and `typed_i` of a query into `value_i` and `error_i` of the table `trial`."""
        columns = [
            {"name": f"c{i}", "type": item.kind, "precision": item.precision, "scale": item.scale}
            for i, item in enumerate(types)
        ]
        self.read_columns(rows, columns, reading, keep)

    def read_columns(self, rows: str, columns: Sequence[object], reading: Reading, keep: list[str]) -> None:
        common = {
            "columns": columns,
            "reading": {key: value for key, value in reading.items() if value},
            "rows": "cells",
        }
        self.database.execute(f"create or replace view cells as {rows}")
        if evidence := self._macros.call("prata_evidence_sql", **common):
            self.database.execute(f"create or replace table evidence as {evidence}")
        values = self._macros.call("prata_values_sql", **common, evidence="evidence" if evidence else None, keep=keep)
        self.database.execute(f"create or replace table trial as {values}")
