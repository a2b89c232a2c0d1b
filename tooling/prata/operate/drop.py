"""`prata drop`: removes a leftover from one target. What shows it goes last, so a killed drop can be repeated."""

from collections.abc import Sequence
from dataclasses import dataclass

from prata.bronze import store
from prata.contract.model import Entity
from prata.contract.suggest import suggestion
from prata.control.names import StoredNames
from prata.control.tables import Control
from prata.engines.base import Warehouse
from prata.engines.connect import open_warehouse
from prata.operate.leftovers import Leftover, find_leftovers
from prata.operate.lock import run_lock
from prata.operate.reprocess import check_reason
from prata.operate.run import prepare_files
from prata.project import Project
from prata.quality.assets import own_models
from prata.quality.inventory import refresh_inventory
from prata.quality.meta import has_meta
from prata.quality.serving import drop_served_copies
from prata.serve.sending import drop_from_destinations
from prata.support import clock
from prata.support.errors import DataError, ExitStatus, RetryableError, UsageError

_RECORD = "control.drops"
_STATE = ("quarantine.records", "control.batches", "control.reprocess_requests", "control.leases", "control.entities")


@dataclass(frozen=True)
class Dropped:
    entity: str
    removed: tuple[str, ...]
    kept_bronze: tuple[str, ...] = ()
    """Folders that no contract reads."""


def drop_entity(project: Project, entities: Sequence[Entity], name: str, reason: str, bronze: bool = False) -> Dropped:
    """`entities` is all of them."""
    check_reason(reason)
    name = name.lower()
    with run_lock(project), open_warehouse(project) as warehouse:
        leftovers, names = find_leftovers(project, warehouse, entities), StoredNames(Control(warehouse))
        if bronze:
            _check_bronze_is_free(project, entities, name, leftovers)
        leftover = _chosen(name, leftovers, entities, names)
        if not (leftover.has_tables or bronze):
            raise UsageError(f"Only Bronze is left of {name}: {', '.join(leftover.bronze)}. --bronze deletes it.")
        prepare_files(project, entities)  # Or a stale model would make the table again.
        if has_meta(warehouse):
            refresh_inventory(project, warehouse, entities)
        _record(warehouse, name, reason, leftover.bronze if bronze else ())
        removed: list[str] = []
        if leftover.has_tables:
            # An entity that is gone takes its old names along.
            old_names = [each.name for each in leftovers if each.renamed_to == name and not leftover.renamed_to]
            for old in [name] if leftover.renamed_to else old_names:
                removed += _drop_copies(project, warehouse, old, with_table=old not in names.rows)
            if not leftover.renamed_to:
                removed += _drop_copies(project, warehouse, name, with_table=True)
                _forget(warehouse, name)
        for folder in leftover.bronze if bronze else ():
            store.remove_folder(project, folder)
            removed.append(f"Bronze {folder}")
    return Dropped(name, tuple(removed), () if bronze else leftover.bronze)


def _check_bronze_is_free(
    project: Project, entities: Sequence[Entity], name: str, leftovers: Sequence[Leftover]
) -> None:
    if project.target_settings.bronze_read_only:
        raise UsageError(f"Target `{project.target}` only reads Bronze. Leave out --bronze, or choose its owner.")
    has_its_own = any(each.name == name and each.bronze for each in leftovers)
    for entity in () if has_its_own else entities:
        if name in (entity.id, entity.bronze_folder, *entity.origin.former):
            fix = "Remove it from the contract first" if name == entity.id else "Leave out --bronze"
            raise UsageError(f"{entity.place}: {entity.id} reads the Bronze of {name}, so nothing was dropped. {fix}.")


def _chosen(name: str, leftovers: Sequence[Leftover], entities: Sequence[Entity], names: StoredNames) -> Leftover:
    if found := next((each for each in leftovers if each.name == name), None):
        return found
    for entity in entities:
        if names.by_first_name.get(entity.origin.id) == name and (unmet := names.unmet(entity)):
            raise UsageError(f"{unmet} Drop the old name after that.")
    for entity in entities:
        if entity.id == name:
            raise UsageError(f"{entity.place}: a contract still has {name}. Remove it there first.")
    hint = suggestion(name, [each.name for each in leftovers]) or "It has no leftovers."
    raise UsageError(f"This target has nothing left of `{name}`. {hint}")


def _record(warehouse: Warehouse, name: str, reason: str, folders: Sequence[str]) -> None:
    warehouse.query("create schema if not exists control")
    warehouse.query(
        f"create table if not exists {_RECORD} (name string, reason string, bronze string, dropped_at timestamp)"
    )
    row = {"name": name, "reason": reason, "bronze": " ".join(folders) or None, "dropped_at": clock.now()}
    warehouse.insert(_RECORD, [row])


def _drop_copies(project: Project, warehouse: Warehouse, name: str, with_table: bool) -> list[str]:
    sending = drop_from_destinations(project, name)
    if sending.problems:
        error = RetryableError if sending.exit_status == ExitStatus.RETRY else DataError
        raise error("\n".join(problem.message for problem in sending.problems))
    removed = [*sending.changed, *drop_served_copies(project, warehouse, name)]
    tables = (f"control.shadow__{name.replace('.', '__')}", name) if with_table else ()
    for table in sorted(warehouse.tables().intersection(tables) - own_models(warehouse), key=tables.index):
        warehouse.query(f"drop table {warehouse.relation(table)}")
        removed.append(table)
    return removed


def _forget(warehouse: Warehouse, name: str) -> None:
    """The attempts and the quality record stay. They hold no rows' values."""
    existing = warehouse.tables()
    with warehouse.transaction():
        if "meta.perfil" in existing:
            warehouse.query("delete from meta.perfil where activo = ?", [name])
        for table in filter(existing.__contains__, _STATE):
            warehouse.query(f"delete from {table} where domain = ? and entity = ?", name.split("."))
