"""What a database declares of its tables, and the first rows of each."""

import fnmatch
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow.compute as pc
import sqlalchemy as sa

from prata.bronze.databases.extract import select
from prata.bronze.databases.failures import is_passing, query_cause
from prata.bronze.limits import Unreadable
from prata.bronze.manifest import BronzeColumn, name_columns
from prata.contract.naming import snake_case
from prata.contract.passwords import VARIABLE
from prata.contract.suggest import suggestion
from prata.infer.catalog_types import Declared, declared_type
from prata.support.errors import UsageError

SAMPLE_ROWS = 1_000
_LONGEST_VALUE = 200
_FIRST_ROWS = {
    "mssql": "select top {rows} * from {table}",
    "oracle": "select * from {table} fetch first {rows} rows only",
}
_PARTITIONS = sa.text(
    "select relname from pg_class join pg_namespace n on n.oid = relnamespace"
    " where relispartition and nspname = :schema"
)
_SQLITE_TYPES = sa.text("select name, type from pragma_table_xinfo(:table)")


@dataclass(frozen=True)
class SourceColumn:
    bronze: BronzeColumn
    values: Counter[tuple[str, bool]]
    """The sample's texts, each with whether it arrived typed."""
    declared: Declared = field(default_factory=Declared)
    is_not_null: bool = False
    comment: str | None = None


@dataclass(frozen=True)
class ForeignKey:
    headers: tuple[str, ...]
    table: str
    """With its schema, if that is another."""
    targets: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    name: str
    query: str
    rows: int
    """In the sample."""
    columns: tuple[SourceColumn, ...]
    keys: tuple[tuple[str, ...], ...] = ()
    """Headers: the primary key, then those that are unique and not null."""
    foreign_keys: tuple[ForeignKey, ...] = ()
    comment: str | None = None


class LeftOut(Exception):
    """Why a table gets no draft."""


class Catalog:
    def __init__(self, connection: sa.Connection, schema: str | None) -> None:
        self._connection, self._inspector, self._dialect = connection, sa.inspect(connection), connection.dialect
        self._schema = schema
        with self._reading():
            self.schemas = [name for name in self._inspector.get_schema_names() if name != "information_schema"]
        if schema and schema not in self.schemas:
            raise UsageError(f"--schema: the database has no `{schema}`. {suggestion(schema, self.schemas)}")
        self.schema = schema or self._inspector.default_schema_name
        if self.schema is None:
            raise UsageError(f"The URL names no database. Give --schema. {suggestion('', self.schemas)}")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A transaction each, so that a table's refusal spoils nothing, and no lock is kept."""
        with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning), self._connection.begin() as begun:
            try:
                yield
            except Exception:
                self._connection.invalidate()  # It may be in the middle of a result. The next use connects again.
                raise
            begun.rollback()

    def names(self, patterns: Sequence[str] = ()) -> list[str]:
        """Tables and views. A partition's rows are its parent's."""
        with self._reading():
            found = {*self._inspector.get_table_names(self._schema), *self._inspector.get_view_names(self._schema)}
            if self._dialect.name == "postgresql":
                found |= {*self._inspector.get_materialized_view_names(self._schema)}
                found -= set(self._connection.scalars(_PARTITIONS, {"schema": self.schema}))
        names = sorted(found, key=lambda name: (name.lower(), name))
        chosen = {name for pattern in patterns for name in _matching(names, pattern)}
        return [name for name in names if name in chosen or not patterns]

    def query(self, name: str) -> str:
        return f"select * from {self._quoted(name)}"

    def _quoted(self, name: str) -> str:
        """Not by SQLAlchemy, which would double each `%`."""
        preparer, parts = self._dialect.identifier_preparer, filter(None, (self._schema, name))
        stored = (self._dialect.denormalize_name(p) if self._dialect.requires_name_normalize else p for p in parts)
        start, end = preparer.initial_quote, preparer.final_quote
        return ".".join(f"{start}{str(part).replace(end, end * 2)}{end}" for part in stored)

    def table(self, name: str) -> Table:
        if VARIABLE.search(name):
            raise LeftOut("a query would take its name for a variable. Give it a view of another name")
        try:
            with self._reading():
                sampled = self._sampled(name)
        except Unreadable as error:
            raise LeftOut(str(error).rstrip(".")) from None
        except Exception as error:
            if is_passing(error, self._dialect):
                raise
            raise LeftOut(
                f"it cannot be read ({query_cause(error, self._dialect, self._connection.engine.url)})"
            ) from None
        try:
            with self._reading():
                return self._described(sampled)
        except sa.exc.SQLAlchemyError as error:  # MySQL describes a view only to those who may see its text.
            if is_passing(error, self._dialect):
                raise
            return sampled

    def _sampled(self, name: str) -> Table:
        form = _FIRST_ROWS.get(self._dialect.name, "select * from {table} limit {rows}")
        columns: list[SourceColumn] = []
        rows = 0
        for records in select(self._connection, form.format(table=self._quoted(name), rows=SAMPLE_ROWS), None).chunks:
            columns = columns or [SourceColumn(column, Counter()) for column in name_columns(records.headers)]
            rows += len(records)
            for column, cells in zip(columns, records.columns, strict=True) if len(records) else ():
                texts = pc.utf8_slice_codeunits(cells, 0, _LONGEST_VALUE).fill_null("")
                typed = pc.match_substring(records.typed, f"|{column.bronze.name}|").fill_null(False)
                column.values.update(zip(texts.to_pylist(), typed.to_pylist(), strict=True))
        if not columns:
            raise Unreadable("it has no columns")
        return Table(name, self.query(name), rows, tuple(columns))

    def _described(self, table: Table) -> Table:
        def ask(what: Callable[[str, str | None], Any]) -> Any:
            try:
                return what(table.name, self._schema)
            except NotImplementedError:
                return {}

        inspector, is_sqlite = self._inspector, self._dialect.name == "sqlite"
        listed = {column["name"]: column for column in ask(inspector.get_columns)}
        as_typed = self._connection.execute(_SQLITE_TYPES, {"table": table.name}) if is_sqlite else ()
        written = {row.name: row.type for row in as_typed}
        columns = [
            replace(
                column,
                declared=declared_type(found["type"], written.get(found["name"]), self._dialect),
                is_not_null=not found["nullable"] and not _is_blank(found.get("default")),
                comment=found.get("comment"),
            )
            if (found := listed.get(column.bronze.header))
            else column
            for column in table.columns
        ]
        not_null = {name for name, column in listed.items() if not column["nullable"]}
        indexes = [index for index in ask(inspector.get_indexes) if index["unique"] and not _is_partial(index)]
        unique = (tuple(item["column_names"]) for item in (*ask(inspector.get_unique_constraints), *indexes))
        primary = tuple(ask(inspector.get_pk_constraint).get("constrained_columns", ()))
        keys = [primary, *sorted((key for key in unique if not_null >= set(key)), key=len)]
        return replace(
            table,
            columns=tuple(columns),
            keys=tuple(filter(None, keys)),
            foreign_keys=tuple(map(self._foreign_key, ask(inspector.get_foreign_keys))),
            comment=ask(inspector.get_table_comment).get("text"),
        )

    def _foreign_key(self, found: Mapping[str, Any]) -> ForeignKey:
        schema = found["referred_schema"] or self._inspector.default_schema_name
        table = found["referred_table"] if schema == self.schema else f"{schema}.{found['referred_table']}"
        return ForeignKey(tuple(found["constrained_columns"]), table, tuple(found["referred_columns"]))


def _matching(names: Sequence[str], pattern: str) -> list[str]:
    if pattern in names:
        return [pattern]
    if "," in pattern:
        return [name for part in pattern.split(",") if part.strip() for name in _matching(names, part.strip())]
    found = [name for name in names if fnmatch.filter((name.lower(), snake_case(name)), pattern.lower())]
    if not found:
        raise UsageError(f"--tables: no table matches `{pattern}`. {suggestion(pattern, names)}")
    return found


def _is_blank(default: str | None) -> bool:
    """Such a column is `not null` only in name: prata reads these as no value."""
    return bool(default and re.match(r"\(*N?'( *|0000-00-00[ 0:]*)'", default))


def _is_partial(index: Mapping[str, Any]) -> bool:
    return any(name.endswith("_where") for name in index.get("dialect_options", ()))
