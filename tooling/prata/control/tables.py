"""Reads the control and quarantine tables. A warehouse that has none yet reads as empty."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from prata.engines.base import Warehouse

Row = dict[str, Any]
OPEN = "SILVER_TECH_QUARANTINED"
DISCARDED = "SILVER_TECH_DISCARDED"
LOADS = "control.control_silver_technical_loads"


class Control:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.tables = warehouse.tables()

    @cached_property
    def format(self) -> int:
        if "control.format" not in self.tables:
            return int("control.promotion" in self.tables)
        return int(self.warehouse.query("select format_version from control.format").rows[0][0])

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        return self.warehouse.query(sql, parameters).dicts() if "control.promotion" in self.tables else []

    def by_entity(self, sql: str, parameters: Sequence[object] = ()) -> defaultdict[str, list[Row]]:
        """The query's rows, grouped by their `domain` and `entity`."""
        grouped = defaultdict(list)
        for row in self.rows(sql, parameters):
            grouped[f"{row['domain']}.{row['entity']}"].append(row)
        return grouped

    def one_each(self, table: str) -> dict[str, Row]:
        return {name: rows[0] for name, rows in self.by_entity(f"select * from {table}").items()}

    def batches(self, condition: str = "true") -> defaultdict[str, list[Row]]:
        return self.by_entity(f"select * from control.batches where {condition} order by batch_id")

    def open_quarantine(self) -> defaultdict[str, list[Row]]:
        """Counts of open rows by reason and column, the largest first. A held batch's own row stands alone."""
        return self.by_entity(
            "select domain, entity, regra_violada as reason, campo_com_erro as field, count(*) as records,"
            " min(erro_detectado) as message, held_batch"
            " from (select *, case when source_row_number = 0 then batch_id end as held_batch"
            " from quarantine.records) as records"
            f" where status = '{OPEN}'"
            " group by domain, entity, regra_violada, campo_com_erro, held_batch order by records desc, reason, field"
        )
