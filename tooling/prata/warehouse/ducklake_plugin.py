"""A dbt-duckdb plugin, named in profiles.yml: loads DuckLake, waits for other writers, and uses the lake."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin

from prata.bronze.store import lend_files
from prata.engines.duckdb.ducklake import load_extensions, writer_lock

HELD = ExitStack()
"""The locks that dbt has taken. A plugin is not told of the end, so a process that outlives dbt closes this."""


class Plugin(BasePlugin):
    def configure_connection(self, conn: Any) -> None:
        assert self.creds
        lend_files(conn)
        for lake in self.creds.attach or ():
            if lake.alias == self.creds.database:
                load_extensions(conn, lake.path)
                HELD.enter_context(writer_lock(Path.cwd(), lake.path))

    def configure_cursor(self, cursor: Any) -> None:
        assert self.creds
        cursor.execute(f"use {self.creds.database}")
