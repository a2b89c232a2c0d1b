"""An entity's serving copy, which is all that a destination is ever given."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property

import duckdb

from prata.contract.model import Entity
from prata.engines.base import Warehouse
from prata.project import Project
from prata.serve.rows import BOOKKEEPING, Columns, Rows
from prata.support.sql_text import quoted_name

_SPARK_TYPES = {"string": "varchar", "timestamp_ntz": "timestamp", "int": "integer"}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def serving_table(entity: Entity) -> str:
    return f"serving.{entity.model_name}"


@dataclass
class Served:
    project: Project
    warehouse: Warehouse
    entity: Entity
    masks: str
    """Changes whenever they do."""
    _held: ExitStack

    @cached_property
    def columns(self) -> Columns:
        found = self.warehouse.columns(serving_table(self.entity))
        return {name: _SPARK_TYPES.get(kind, kind) for name, kind in found.items()}

    @cached_property
    def descriptions(self) -> dict[str, str]:
        return {each.name: each.description for each in self.entity.columns if each.description}

    @cached_property
    def shape(self) -> str:
        """When this changes, every row is sent again."""
        return digest(sorted(self.columns.items()), self.entity.timezone, self.masks)

    @cached_property
    def fingerprint(self) -> str:
        """Of the content, so that it holds across rebuilds, erasures and runners."""
        names = ", ".join(self.warehouse.quote(name) for name in sorted(self.columns) if name not in BOOKKEEPING)
        table = self.warehouse.relation(serving_table(self.entity))
        return digest(self.shape, self.warehouse.query(f"select count(*), sum(hash({names})) from {table}").rows[0][:])

    def rows(self, converted: Callable[[str, str], str | None] = lambda name, kind: None) -> Rows:
        """`converted` gives the SQL of a column that a destination cannot hold as it is."""
        connection, table = self._in_duckdb
        values = (
            f"{converted(name, kind) or quoted_name(name)} as {quoted_name(name)}"
            for name, kind in self.columns.items()
        )
        return Rows(connection, f"select {', '.join(values)} from {table}", self.columns)

    @cached_property
    def _in_duckdb(self) -> tuple[duckdb.DuckDBPyConnection, str]:
        return self._held.enter_context(self.warehouse.in_duckdb(self.project, serving_table(self.entity)))


@contextmanager
def open_served(project: Project, warehouse: Warehouse, entity: Entity, masks: str) -> Iterator[Served]:
    with ExitStack() as held:
        yield Served(project, warehouse, entity, masks, held)
