"""A dbt-duckdb plugin, named in profiles.yml: loads DuckLake, waits for other writers, and uses the lake."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin

from prata.bronze.store import lend_files
from prata.engines.duckdb.catalog_lock import CatalogLock
from prata.engines.duckdb.ducklake import check_before_commit, load_extensions, writer_lock
from prata.locking import Lock

HELD = ExitStack()
"""The locks that dbt has taken. A plugin is not told of the end, so a process that outlives dbt closes this."""


class Plugin(BasePlugin):
    _lock: Lock | None = None

    def configure_connection(self, conn: Any) -> None:
        assert self.creds
        lend_files(conn)
        for lake in self.creds.attach or ():
            if lake.alias == self.creds.database:
                load_extensions(conn, lake.path)
                self._lock = writer_lock(Path.cwd(), vars(lake), self.creds.secrets or ())
                self._lock.acquire()
                HELD.callback(self._lock.release)

    def configure_cursor(self, cursor: Any) -> None:
        assert self.creds
        cursor.execute(f"use {self.creds.database}")

    def modify_cursor(self, cursor: Any) -> Any:
        return _Checked(cursor, self._lock) if isinstance(self._lock, CatalogLock) else cursor


class _Checked:
    """A cursor that commits only while the lock is held."""

    def __init__(self, cursor: Any, lock: Lock) -> None:
        self._cursor, self._lock = cursor, lock

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def execute(self, sql: str, *bindings: Any) -> Any:
        check_before_commit(self._lock, sql)
        return self._cursor.execute(sql, *bindings)
