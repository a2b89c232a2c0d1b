"""What one run of Soda works with, whether `prata scan` or plain `soda scan` started it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from prata.contract.load import load_project_contracts
from prata.contract.model import refuse_errors
from prata.engines.base import Warehouse
from prata.engines.connect import open_warehouse
from prata.project import Project, open_project
from prata.quality.inventory import Inventory, refresh_inventory
from prata.settings import SETTINGS_FILE
from prata.support import clock


@dataclass(frozen=True)
class ScanContext:
    project: Project
    warehouse: Warehouse
    inventory: Inventory
    now: datetime
    scope: set[str] | None = None
    """The tables whose checks are to run; None for all."""


@contextmanager
def open_context(check_files: Iterable[str]) -> Iterator[ScanContext]:
    """For plain `soda scan`: the project is the one that holds the check files, else the current folder."""
    starts = [*(Path(file).resolve().parent for file in sorted(check_files)), Path.cwd()]
    folders = (folder for start in starts for folder in (start, *start.parents))
    project = open_project(next((folder for folder in folders if (folder / SETTINGS_FILE).is_file()), Path.cwd()))
    contracts = load_project_contracts(project)
    refuse_errors(contracts.problems)  # The contracts say which columns are PII.
    with open_warehouse(project) as warehouse:
        yield ScanContext(project, warehouse, refresh_inventory(project, warehouse, contracts.entities), clock.now())
