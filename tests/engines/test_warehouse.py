"""What needs no running engine but DuckDB."""

import duckdb

from prata.engines.duckdb.database import DuckWarehouse


def test_records_become_a_select_of_text():
    warehouse = DuckWarehouse(duckdb.connect())
    records = [{"a": "it's \\ ? ${x} ç", "b c": 1, "left_out": 2}, {"a": None}]
    found = warehouse.query(warehouse.records_sql(records, ["b c", "a"]))
    assert (found.columns, found.rows) == (("b c", "a"), [("1", records[0]["a"]), (None, None)])
    empty = warehouse.query(warehouse.records_sql([], ["a"]))
    assert (empty.columns, empty.rows) == (("a",), [])
