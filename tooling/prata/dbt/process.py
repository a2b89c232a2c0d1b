"""What dbt needs of this process while it runs inside it, and how it is made to let go afterwards."""

import contextlib
import logging
import os
import sys
import threading
from collections.abc import Iterator

from prata.dbt import internals
from prata.dbt.jinja_cache import caching_jinja
from prata.engines.connect import open_warehouse
from prata.project import Project

# dbt's flags and adapters are global, and so is the current folder.
_ONE_AT_A_TIME = threading.RLock()


@contextlib.contextmanager
def hosting_dbt(project: Project, connects: bool = True) -> Iterator[None]:
    """Runs in the project's folder, since a profile's paths and Bronze's root are relative to it."""
    with _ONE_AT_A_TIME, contextlib.chdir(project.root):
        os.environ.setdefault("DBT_SEND_ANONYMOUS_USAGE_STATS", "false")
        if connects:  # dbt's own wait for the file is silent and knows nothing of --lock-timeout.
            with open_warehouse(project):
                pass
        # On a full disk, each line that dbt's log cannot take would print a traceback.
        reports_log_errors, logging.raiseExceptions = logging.raiseExceptions, False
        try:
            with caching_jinja():
                yield
        finally:
            logging.raiseExceptions = reports_log_errors
            internals.close_duckdb()
            internals.close_log()
            if lake_plugin := sys.modules.get("prata.warehouse.ducklake_plugin"):
                lake_plugin.HELD.close()
