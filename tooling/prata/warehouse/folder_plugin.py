"""A dbt-duckdb plugin, named in profiles.yml. DuckDB makes a missing database file, but not its folder."""

from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin


class Plugin(BasePlugin):
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        path = Path(self.creds.path if self.creds else ":memory:").expanduser()
        if ":" not in str(path).removeprefix(path.drive):  # Neither :memory: nor a URL.
            path.parent.mkdir(parents=True, exist_ok=True)
