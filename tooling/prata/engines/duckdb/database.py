"""Silver in a DuckDB file."""

import json
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import duckdb

from prata.bronze.views import attach_bronze
from prata.contract.model import Entity
from prata.engines.base import QueryError, Table, Warehouse, records_json
from prata.engines.duckdb import profile
from prata.engines.duckdb.file_lock import when_free
from prata.project import Project
from prata.support import clock
from prata.support.errors import DataError, UsageError
from prata.support.sql_text import quoted_name, text_literal

_EXPLAIN = re.compile(
    r"(?is)(\s|--[^\n]*\n|/\*.*?\*/)*explain\b(\s+analy[sz]e\b|\s*\(\s*(analy[sz]e|format)\b[^)]*\))?"
)


class DuckWarehouse(Warehouse):
    engine = "duckdb"
    now_sql = "coalesce(cast(getvariable('prata_now') as timestamp), make_timestamp(epoch_us(now())))"

    def __init__(self, connection: duckdb.DuckDBPyConnection, unapplied: Sequence[str] = ()) -> None:
        self.connection = connection
        self._note = (
            f"\nOf profiles.yml, these failed: {', '.join(unapplied)}. `dbt debug` says why." if unapplied else ""
        )
        if clock.is_stopped():
            self.query(f"set variable prata_now = {text_literal(clock.now())}")

    def query(self, sql: str, parameters: Sequence[object] = ()) -> Table:
        try:
            result = self.connection.execute(sql, list(parameters))
            return Table(tuple(column[0] for column in result.description or ()), result.fetchall())
        except duckdb.Error as error:
            raise QueryError(f"{error}{self._note}") from None

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        if not rows:
            return
        import pyarrow

        self.connection.register("prata_new_rows", pyarrow.Table.from_pylist(list(rows)))
        try:
            self.query(f"insert into {self.relation(table)} by name select * from prata_new_rows")
        finally:
            self.connection.unregister("prata_new_rows")

    def records_sql(self, records: Sequence[Mapping[str, object]], names: Sequence[str]) -> str:
        shape = text_literal(json.dumps([dict.fromkeys(names, "varchar")]))
        return f"select unnest(from_json({text_literal(records_json(records, names))}, {shape}), recursive := true)"

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.query("begin")
        try:
            yield
        except BaseException:
            self.query("rollback")
            raise
        self.query("commit")

    def tables(self) -> set[str]:
        found = self.query(
            "select table_schema || '.' || table_name from information_schema.tables"
            " where table_catalog = current_database()"
        )
        return {name for (name,) in found.rows}

    def stored_tables(self) -> set[str]:
        found = self.query(
            "select schema_name || '.' || table_name from duckdb_tables() where database_name = current_database()"
        )
        return {name for (name,) in found.rows}

    @contextmanager
    def secret(self, text: str) -> Iterator[str]:
        import pyarrow

        name = f"prata_secret_{uuid.uuid4().hex}"
        self.connection.register(name, pyarrow.table({"value": [text]}))
        try:
            yield f"(select value from {name})"
        finally:
            self.connection.unregister(name)

    def sha256_sql(self, binary: str) -> str:
        return f"sha256({binary})"

    def write_parquet(self, sql: str, path: Path) -> None:
        self.query(f"copy ({sql}) to {text_literal(path)} (format parquet, compression zstd)")

    @contextmanager
    def in_duckdb(self, project: Project, table: str) -> Iterator[tuple[duckdb.DuckDBPyConnection, str]]:
        ((catalog,),) = self.query("select current_database()").rows
        with self.connection.cursor() as connection:
            yield connection, f"{quoted_name(catalog)}.{self.relation(table)}"

    def check_read_only(self, sql: str) -> None:
        try:
            statements = self.connection.extract_statements(sql)
        except duckdb.Error as error:
            raise QueryError(str(error)) from None
        # A PIVOT expands to a CREATE of a temporary type, with no text of its own.
        kinds = {each.type.name for each in statements if each.query.strip() or each.type.name != "CREATE"}
        if not kinds or kinds - {"SELECT", "EXPLAIN"}:
            raise QueryError("`prata query` only reads: give it a SELECT. Silver changes only through Bronze.")
        for each in statements:
            if each.type.name == "EXPLAIN":  # With ANALYZE, it runs what it explains.
                self.check_read_only(_EXPLAIN.sub("", each.query, count=1) if _EXPLAIN.match(each.query) else "")

    def attach_bronze(self, project: Project, entities: Sequence[Entity], sql: str) -> None:
        try:
            attach_bronze(self.connection, project, entities, sql)
        except duckdb.Error as error:
            raise QueryError(str(error)) from None

    def quote(self, name: str) -> str:
        return quoted_name(name)

    def close(self) -> None:
        self.connection.close()


def database_path(project: Project) -> Path:
    written = str((profile.silver_attachment(project.connection) or project.connection).get("path") or ":memory:")
    if path := profile.local_file(project.root, written):
        return path
    scheme = written.strip(":").partition(":")[0]
    raise UsageError(
        f"profiles.yml: target `{project.target}` keeps its tables in `{scheme}`, and prata"
        " needs a file or an attached DuckLake. Set its `path` to a file, such as warehouse/silver_tecnica.duckdb."
    )


def _connect(project: Project, path: Path, read_only: bool) -> DuckWarehouse:
    attached, config = profile.silver_attachment(project.connection), profile.connection_config(project)
    with ExitStack() as opened:
        if not attached:
            connection = opened.enter_context(duckdb.connect(path, read_only=read_only, config=config))
        else:
            connection = opened.enter_context(duckdb.connect(config=config))
            connection.execute(profile.attach_sql(attached, path, read_only))
            connection.execute(f"use {quoted_name(profile.catalog_name(attached))}")
        warehouse = DuckWarehouse(connection, profile.apply_profile(connection, project))
        opened.pop_all()
        return warehouse


def open_file(project: Project, read_only: bool) -> DuckWarehouse:
    """Waits for another program to let go of the file. Reading a warehouse that is not there yet finds it empty."""
    path = database_path(project)
    if read_only and not path.exists():
        connection = duckdb.connect(config=profile.connection_config(project))
        return DuckWarehouse(connection, profile.apply_profile(connection, project))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return when_free(lambda: _connect(project, path, read_only), path, project.lock_timeout, project.progress)
    except duckdb.Error as error:
        raise DataError(
            f"{path} cannot be opened: {error}. If it is damaged, move it away; `prata run` rebuilds it."
        ) from None
