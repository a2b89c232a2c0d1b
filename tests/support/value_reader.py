"""Reads cells with the value macros: dbt renders them, and DuckDB runs the SQL."""

from dataclasses import dataclass

import duckdb
import pyarrow

PT_BR = {"decimal_mark": ",", "date_order": "dmy", "timezone": "America/Sao_Paulo", "has_typed_cells": True}
EN_US = {"decimal_mark": ".", "date_order": "mdy", "timezone": "America/New_York", "has_typed_cells": True}
NO_LOCALE = {"decimal_mark": None, "date_order": None, "timezone": "UTC", "has_typed_cells": True}


class Typed(str):
    """A cell that arrived typed."""


@dataclass(frozen=True)
class Error:
    rule: str


class ValueReader:
    def __init__(self, macros):
        self.call = macros.call
        self.connection = duckdb.connect(config={"threads": 1})
        self.connection.execute("set timezone = 'Asia/Tokyo'")  # No result may depend on the session's zone.

    def scalar(self, sql):
        return self.connection.execute(f"select {sql}").fetchall()[0][0]

    def batches(self, column, batches, reading=PT_BR):
        """Each batch's cells as values or Errors."""
        cells = [(str(origin), cell) for origin, batch in enumerate(batches) for cell in batch]
        table = {
            "n": range(len(cells)),
            "_origin": [origin for origin, _ in cells],
            "raw_0": pyarrow.array([cell for _, cell in cells], pyarrow.string()),
            "typed_0": [isinstance(cell, Typed) for _, cell in cells],
        }
        self.connection.from_arrow(pyarrow.table(table)).create_view("cells")
        read = [[] for _ in batches]
        for origin, value, error in self.rows([{"name": "x", **column}], reading, "_origin, value_0, error_0"):
            assert value is None or error is None
            read[int(origin)].append(Error(error) if error else value)
        return read

    def read(self, column, cells, reading=PT_BR):
        """One batch, as {cell: value or Error}."""
        return dict(zip(cells, self.batches(column, [list(cells)], reading)[0], strict=True))

    def rows(self, columns, reading, outputs):
        """Reads the relation `cells`, in the order of its column `n`."""
        arguments = {"columns": columns, "reading": reading, "rows": "cells"}
        evidence = self.call("prata_evidence_sql", **arguments)
        if evidence:
            self.connection.execute(f"create or replace table evidence as {evidence}")
        sql = self.call("prata_values_sql", **arguments, evidence=evidence and "evidence", keep=["n", "_origin"])
        return self.connection.execute(f"select {outputs} from ({sql}) order by n").fetchall()
