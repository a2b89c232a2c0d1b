"""A dbt-duckdb plugin, named in profiles.yml: makes the database file with its folder, or waits its turn at it.

It also lets DuckDB read a Bronze in object storage.
"""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt.adapters.events.logging import AdapterLogger

from prata.bronze.store import lend_files
from prata.engines.duckdb.file_lock import when_free
from prata.engines.duckdb.profile import local_file
from prata.project import NEW_FILE_CONFIG
from prata.support.errors import RetryableError

_WAIT_SECONDS = 3600


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._timeout, self._turn = float(plugin_config.get("lock_timeout", _WAIT_SECONDS)), ExitStack()
        self._file = local_file(Path.cwd(), self.creds.path if self.creds else "")
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)

    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        """dbt connects next. Its own retries double their pause, so among many tasks it would miss every gap."""
        config.update(NEW_FILE_CONFIG | config)
        if not self._file:
            return
        with suppress(duckdb.Error, RetryableError):  # dbt meets the same fault, and reports it.
            say = AdapterLogger("DuckDB").info
            turn = when_free(lambda: duckdb.connect(creds.path, config=config), self._file, self._timeout, say)
            self._turn.enter_context(turn)
        if creds.plugins[-1].module != __name__:  # It may change the config, which all connections must share.
            self._turn.close()

    def configure_connection(self, conn: Any) -> None:
        self._turn.close()
        lend_files(conn)
