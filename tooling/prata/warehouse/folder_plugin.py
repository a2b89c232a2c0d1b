"""A dbt-duckdb plugin, named in profiles.yml: makes a missing database file's folder, and sets the file's format."""

from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin

from prata.project import NEW_FILE_CONFIG


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        path = Path(self.creds.path if self.creds else ":memory:").expanduser()
        if ":" not in str(path).removeprefix(path.drive):  # Neither :memory: nor a URL.
            path.parent.mkdir(parents=True, exist_ok=True)

    def update_connection_config(self, creds: Any, config: dict[str, Any]) -> None:
        config.update(NEW_FILE_CONFIG | config)
