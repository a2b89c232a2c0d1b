"""What one run of Soda works with, whether `prata scan` or plain `soda scan` started it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from prata import clock
from prata.contract.load import load_contracts
from prata.errors import UsageError
from prata.project import SETTINGS_FILE, Project, open_project
from prata.quality.catalog import Catalog, refresh_catalog
from prata.warehouse.base import Warehouse
from prata.warehouse.connect import open_warehouse


@dataclass(frozen=True)
class Watch:
    project: Project
    warehouse: Warehouse
    catalog: Catalog
    now: datetime
    scope: set[str] | None = None
    """The tables whose checks are to run; None for all."""


@contextmanager
def open_watch(check_files: Iterable[str]) -> Iterator[Watch]:
    """For plain `soda scan`: the project is the one that holds the check files, else the current folder."""
    starts = [*(Path(file).resolve().parent for file in sorted(check_files)), Path.cwd()]
    folders = (folder for start in starts for folder in (start, *start.parents))
    project = open_project(next((folder for folder in folders if (folder / SETTINGS_FILE).is_file()), Path.cwd()))
    contracts = load_contracts(project.root, project.settings.locale, project.settings.timezone)
    if contracts.errors:  # They say which columns are PII.
        raise UsageError("\n".join(map(str, contracts.errors)))
    with open_warehouse(project) as warehouse:
        yield Watch(project, warehouse, refresh_catalog(project, warehouse, contracts.entities), clock.now())
