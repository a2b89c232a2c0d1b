"""`prata maintain`: compacts the warehouse, and expires its old snapshots."""

from collections.abc import Sequence
from datetime import timedelta

from prata.contract.model import Entity
from prata.engines.connect import open_warehouse
from prata.engines.upkeep import Scope, Upkeep, keep_up
from prata.operate.lock import run_lock
from prata.project import Project
from prata.quality.assets import read_owners
from prata.quality.meta import has_meta

_OWN_SCHEMAS = ("control", "meta", "quarantine", "serving")


def maintain_warehouse(project: Project, entities: Sequence[Entity], keep: timedelta) -> Upkeep:
    with run_lock(project):
        with open_warehouse(project, read_only=True) as warehouse:
            tables = {name for name in warehouse.tables() if name.partition(".")[0] in _OWN_SCHEMAS}
            tables |= {entity.id for entity in entities} | set(read_owners(warehouse) if has_meta(warehouse) else ())
        return keep_up(project, Scope(tables, keep))
