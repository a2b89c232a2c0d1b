"""DuckLake's maintenance functions, in the order in which they leave no deleted byte."""

import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from prata.engines.base import Warehouse
from prata.engines.duckdb.catalog_lock import CatalogLock, catalog_lock
from prata.engines.duckdb.ducklake import catalog_file, open_lake
from prata.engines.duckdb.file_upkeep import remove_spill
from prata.engines.upkeep import Scope, Upkeep
from prata.project import Project
from prata.support.errors import RetryableError
from prata.support.sql_text import quoted_name, text_literal

_DELETED_SHARE = 0.1
_READER_GRACE = timedelta(hours=1)
_VACUUM = """
import sqlite3, sys
catalog = sqlite3.connect(sys.argv[1], timeout=30)
catalog.execute("vacuum")
is_busy = catalog.execute("pragma wal_checkpoint(truncate)").fetchone()[0]
catalog.close()
sys.exit(is_busy)"""
# DuckLake narrows a table's bounds only when it rewrites a file, and never rewrites one for a dropped column.
_WITH_STALE_VALUES = """
    with live as (
        select s.* from {0}.ducklake_file_column_stats s join {0}.ducklake_data_file f using (data_file_id)
        where f.end_snapshot is null
    ), stale as (
        select table_id from (
            select table_id, column_id, unnest([min_value, max_value]) as bound from {0}.ducklake_table_column_stats
        ) anti join (
            select table_id, column_id, unnest([min_value, max_value]) as bound from live
        ) using (table_id, column_id, bound)
        where bound is not null
        union
        select table_id from live
        anti join (select * from {0}.ducklake_column where end_snapshot is null) using (table_id, column_id)
    )
    select schema_name || '.' || table_name from {0}.ducklake_table t join {0}.ducklake_schema s using (schema_id)
    where t.end_snapshot is null and s.end_snapshot is null and table_id in (from stale)"""


def keep_up_lake(project: Project, lake: Mapping[str, Any], scope: Scope) -> Upkeep:
    name, catalog = text_literal(lake["alias"]), catalog_file(project.root, lake["path"])
    if catalog and not catalog.exists():
        return Upkeep()
    with closing(open_lake(project, lake, read_only=False)) as warehouse:
        files, size = _measure(warehouse, name)
        warehouse.query(f"call ducklake_flush_inlined_data({name})")
        share = 0 if scope.keeps_nothing else _DELETED_SHARE
        warehouse.query(f"call ducklake_rewrite_data_files({name}, delete_threshold => {share})")
        if scope.keeps_nothing:
            stale = {table for (table,) in warehouse.query(_WITH_STALE_VALUES.format(_metadata(lake))).rows}
            for table in sorted(stale & set(scope.tables)):
                _make_again(warehouse, table)
            warehouse.query(f"call ducklake_flush_inlined_data({name})")
        else:
            warehouse.query(f"call ducklake_merge_adjacent_files({name})")
        expired = _expire(warehouse, name, scope)
        warehouse.query(f"call ducklake_cleanup_old_files({name}, {_older_than(min(scope.keep, _READER_GRACE))})")
        passed_over = list(_remove_stray_files(project, warehouse, lake, scope))
        files_after, size_after = _measure(warehouse, name)
        if scope.keeps_nothing:
            remove_spill(project.root / ".tmp")
            passed_over += _vacuum_catalog(project, lake, catalog)
    return Upkeep(files, files_after, size, size_after, expired, tuple(passed_over))


def _measure(warehouse: Warehouse, name: str) -> tuple[int, int]:
    ((files, size),) = warehouse.query(
        "select sum(file_count + delete_file_count), sum(file_size_bytes + delete_file_size_bytes)"
        f" from ducklake_table_info({name})"
    ).rows
    return int(files or 0), int(size or 0)


def _metadata_catalog(lake: Mapping[str, Any]) -> str:
    return str((lake.get("options") or {}).get("metadata_catalog") or f"__ducklake_metadata_{lake['alias']}")


def _metadata(lake: Mapping[str, Any]) -> str:
    schema = (lake.get("options") or {}).get("metadata_schema")
    return ".".join(quoted_name(name) for name in (_metadata_catalog(lake), schema) if name)


def _make_again(warehouse: Warehouse, table: str) -> None:
    relation = warehouse.relation(table)
    own = "where database_name = current_database() and schema_name || '.' || table_name = ? and comment is not null"
    comments = warehouse.query(
        f"select null, comment from duckdb_tables() {own}"
        f" union all select column_name, comment from duckdb_columns() {own}",
        [table, table],
    )
    with warehouse.transaction():
        warehouse.query(f"create or replace table {relation} as select * from {relation}")
        for column, comment in comments.rows:
            what = f"column {relation}.{quoted_name(column)}" if column else f"table {relation}"
            warehouse.query(f"comment on {what} is {text_literal(comment)}")


def _older_than(age: timedelta) -> str:
    return f"older_than => timestamptz {text_literal(datetime.now(UTC) - age)}" if age else "cleanup_all => true"


def _expire(warehouse: Warehouse, name: str, scope: Scope) -> int:
    """A snapshot was the lake's state until the next one came, so it is the next one's age that counts."""
    found = warehouse.query(
        f"select snapshot_id from ducklake_snapshots({name})"
        " qualify lead(snapshot_time) over (order by snapshot_id) <= cast(? as timestamptz)",
        ["infinity" if scope.keeps_nothing else str(datetime.now(UTC) - scope.keep)],
    )
    if versions := [version for (version,) in found.rows]:
        warehouse.query(f"select count(*) from ducklake_expire_snapshots({name}, versions => {versions})")
    return len(versions)


def _remove_stray_files(project: Project, warehouse: Warehouse, lake: Mapping[str, Any], scope: Scope) -> Iterator[str]:
    """Those of killed writes. DuckLake takes any Parquet file under its folder for one, be it Bronze's."""
    name = text_literal(lake["alias"])
    strays = f"select path from ducklake_delete_orphaned_files({name}, {_older_than(scope.stray_file_age)}"
    if not (found := warehouse.query(f"{strays}, dry_run => true)").rows):
        return
    ((folder,),) = warehouse.query(f"select data_path from ducklake_settings({name})").rows
    is_ours = re.compile(re.escape(folder) + r"[^/\\]+[/\\][^/\\]+[/\\]([^/\\]+=[^/\\]*[/\\])*ducklake-[^/\\]+")
    if all(is_ours.fullmatch(path) for (path,) in found) and not _shares_its_folder(project, lake):
        warehouse.query(f"{strays})")
    else:
        yield (
            f"Files in {folder} that the lake does not list, as that folder is not the lake's alone."
            " Give the lake a `data_path` of its own."
        )


def _shares_its_folder(project: Project, lake: Mapping[str, Any]) -> bool:
    """As profiles.yml has it written, since another target's variables may not be set."""
    lakes = [
        (target, entry.get("path"), (entry.get("options") or {}).get("data_path"))
        for target, output in project.profile["outputs"].items()
        for entry in output.get("attach") or ()
        if target != project.target or entry.get("alias") == lake["alias"]
    ]
    own = [(catalog, folder) for target, catalog, folder in lakes if target == project.target and folder]
    return any(folder == ours[1] and catalog != ours[0] for _, catalog, folder in lakes for ours in own)


def _vacuum_catalog(project: Project, lake: Mapping[str, Any], catalog: Path | None) -> Iterator[str]:
    """The catalog held small tables whole, and the bounds of every file."""
    if catalog:
        # In a process of its own: two copies of SQLite in one process do not see each other's locks.
        done = subprocess.run([sys.executable, "-I", "-c", _VACUUM, catalog], capture_output=True, check=False)
        if done.returncode:
            raise RetryableError(f"{catalog} could not be vacuumed. Close what is reading the lake, and run again.")
    elif lock := catalog_lock(lake, project.connection.get("secrets") or (), "writer"):
        _vacuum_postgres(lock, (lake.get("options") or {}).get("metadata_schema") or "public", project.lock_timeout)
        yield "The write-ahead log of the PostgreSQL that holds the lake's catalog, until it is recycled."
    else:
        yield "The free space of the lake's catalog, which is neither SQLite nor PostgreSQL."


def _vacuum_postgres(lock: CatalogLock, schema: str, timeout: float) -> None:
    """Not through DuckDB, each of whose statements reads the catalog and so would keep its own vacuum waiting."""
    import psycopg
    from psycopg import sql

    listing = "select tablename from pg_tables where starts_with(tablename, 'ducklake_') and schemaname = %s"
    try:
        lock.session.execute("select set_config('lock_timeout', %s, false)", [f"{max(timeout, 1):.0f}s"])
        for (table,) in lock.session.execute(listing, [schema]).fetchall():
            lock.session.execute(sql.SQL("vacuum (full, analyze) {}").format(sql.Identifier(schema, table)))
    except psycopg.Error as error:
        cause = type(error).__name__
        raise RetryableError(
            f"The lake's catalog could not be vacuumed ({cause}). Run again when it is idle."
        ) from None
