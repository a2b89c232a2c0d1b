"""What prata's Python needs of an engine."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from prata.contract.model import Entity
from prata.project import Project
from prata.support.errors import PrataError
from prata.support.sql_text import text_literal


class QueryError(PrataError):
    """The engine refused a statement. The message is the engine's, and may quote data."""


def without_jvm_stack(message: str) -> str:
    """Spark's errors come with hundreds of lines of it."""
    message = re.sub(r"An error occurred while calling \S+\n\s*: ", "", message)
    return re.split(r"\n *\tat |\n\s*JVM stacktrace", message)[0]


def records_json(records: Sequence[Mapping[str, object]], names: Sequence[str]) -> str:
    """Each value as text, or null."""
    return json.dumps([{name: str(each[name]) for name in names if each.get(name) is not None} for each in records])


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: Sequence[tuple[Any, ...]]

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


class Warehouse(ABC):
    """Silver's catalog is the default one. SQL is standard, with `?` for each parameter."""

    engine: str
    now_sql: str
    """The clock's time (UTC, no zone), as an expression that a view can keep."""

    @abstractmethod
    def query(self, sql: str, parameters: Sequence[object] = ()) -> Table:
        """Runs any statement, and returns its rows if it has some."""

    @abstractmethod
    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Appends rows by column name, in one write."""

    @abstractmethod
    def records_sql(self, records: Sequence[Mapping[str, object]], names: Sequence[str]) -> str:
        """A select of these records, as text columns. One JSON literal is read far faster than a long VALUES."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing where the engine can; elsewhere each write stands alone, so order them with care."""

    @abstractmethod
    def tables(self) -> set[str]:
        """Every table and view, as `schema.name`."""

    @abstractmethod
    def stored_tables(self) -> set[str]:
        """The same, without the views."""

    @abstractmethod
    def secret(self, text: str) -> AbstractContextManager[str]:
        """An expression that gives the text inside the block, so that no statement, plan or log holds it."""

    @abstractmethod
    def sha256_sql(self, binary: str) -> str:
        """In lower-case hex."""

    @abstractmethod
    def write_parquet(self, sql: str, path: Path) -> None:
        """Writes a query's rows as one Parquet file."""

    @abstractmethod
    def check_read_only(self, sql: str) -> None:
        """Raises QueryError if the text would do anything but read."""

    @abstractmethod
    def attach_bronze(self, project: Project, entities: Sequence[Entity], sql: str) -> None:
        """Makes what `sql` reads of the catalog `bronze` available."""

    @abstractmethod
    def quote(self, name: str) -> str: ...

    @abstractmethod
    def close(self) -> None: ...

    def overwrite(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Call it inside a transaction. An engine that has none overrides it with a single write."""
        self.query(f"delete from {self.relation(table)}")
        self.insert(table, rows)

    @contextmanager
    def in_duckdb(self, project: Project, table: str) -> Iterator[tuple[duckdb.DuckDBPyConnection, str]]:
        """A connection of the caller's own, and what the table is called there."""
        draft = project.root / "warehouse" / "sending" / project.target / "table.parquet"
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            self.write_parquet(f"select * from {self.relation(table)}", draft)
            spill = {"temp_directory": str(draft.with_suffix(".tmp"))}
            with duckdb.connect(config=project.duckdb_config | spill) as connection:
                yield connection, f"read_parquet({text_literal(draft)}, hive_partitioning = false)"
        finally:
            draft.unlink(missing_ok=True)

    def relation(self, table: str) -> str:
        """`schema.name`, quoted."""
        return ".".join(map(self.quote, table.split(".", 1)))

    def columns(self, table: str) -> dict[str, str]:
        """Each column's name and lower-case type, in order."""
        return {row[0]: row[1].lower() for row in self.query(f"describe {self.relation(table)}").rows}
