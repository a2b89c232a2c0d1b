"""`prata verify`: rebuilds aside, and names whatever differs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from prata.bronze.results import worst_status
from prata.contract.model import Entity, is_pii
from prata.dbt.macros import Macros, open_macros
from prata.engines.base import QueryError
from prata.engines.connect import open_warehouse
from prata.generate.model_rules import model_rules
from prata.generate.rules import transformation_version
from prata.project import Project
from prata.quality.privacy import without_values
from prata.serve.destinations import check_destinations
from prata.serve.rows import BOOKKEEPING
from prata.serve.sending import Problem, compare_destinations
from prata.support.errors import ExitStatus
from prata.support.plurals import counted

_JUDGED = (
    "outcome",
    "reason",
    "broken_rules",
    "is_replaced",
    "is_blocking",
    *(f"record_count_{n}" for n in ("bronze", "silver", "duplicate", "quarantine", "erased")),
)
_KINDS = {"extra": "not in the rebuild", "missing": "missing from the table", "changed": "differs in"}


@dataclass(frozen=True)
class Verification:
    entity: str
    differences: tuple[str, ...]
    """Empty if the table, its quarantine and its counts equal a rebuild."""
    pending_batches: int = 0
    """Landed since the last build, and left out of the rebuild."""
    is_bronze_at_fault: bool = False
    """Then `differences` names the damage, and a rebuild would destroy the one good copy."""
    destinations: tuple[Problem, ...] = ()
    """Those that differ from the serving copy, or are out of reach."""

    @property
    def exit_status(self) -> ExitStatus:
        own = ExitStatus.NEEDS_A_PERSON if self.differences else ExitStatus.DONE
        return worst_status([own, *(problem.status for problem in self.destinations)])


def verify_entities(project: Project, entities: Sequence[Entity]) -> tuple[Verification, ...]:
    check_destinations(project)
    with open_macros(project) as macros:
        results = tuple(_verify(project, macros, entity) for entity in entities if entity.rules)
    if not project.target_settings.serve_to:
        return results
    with open_warehouse(project, read_only=True) as warehouse:
        compared = compare_destinations(project, warehouse, entities)
    return tuple(replace(each, destinations=compared.get(each.entity, ())) for each in results)


def _verify(project: Project, macros: Macros, entity: Entity) -> Verification:
    project.progress(f"rebuilding {entity.id} aside")
    try:
        rebuild = macros.call("prata_rebuild_aside", rules=model_rules(entity), only_loaded=True)
        lost = [row["batch_id"] for row in rebuild["unmatched"] if row["is_lost"]]
        damage = (
            *(f"batch {batch_id} was loaded, and is gone from Bronze. Restore it from a backup." for batch_id in lost),
            *(f"batch {batch['batch_id']}: {batch['reason']}: {batch['message']}" for batch in rebuild["damaged"]),
        )
        differences = damage or tuple(_differences(macros, entity, rebuild))
    except QueryError as error:
        return Verification(entity.id, (f"the rebuild failed: {without_values(str(error))}",), is_bronze_at_fault=True)
    return Verification(entity.id, differences, len(rebuild["unmatched"]) - len(lost), bool(damage))


def _differences(macros: Macros, entity: Entity, rebuild: dict[str, Any]) -> Iterator[str]:
    loaded, wanted = rebuild["loaded_version"], transformation_version(entity)
    if loaded != wanted:
        state = f"was loaded under version {loaded}, and the contract is {wanted}" if loaded else "has not been built"
        yield f"the table {state}; `prata run` brings it up to date"
        return
    for table in rebuild["tables"]:
        yield from _table_differences(macros, entity, table)
    for moved in rebuild["quarantine"]:
        cause = moved["reason"] + (f" in {moved['field']}" if moved["field"] else "")
        fault = "lacks" if moved["enters"] else "has, beyond the rebuild,"
        yield f"quarantine {fault} {counted(moved['records'], 'open row')} for {cause}"
    for batch in rebuild["batches"]:
        for name in _JUDGED:
            if (stored := batch[f"former_{name}"]) != batch[name] and (stored or batch[name] or "erased" not in name):
                yield f"batch {batch['batch_id']}: {name} is {stored}, and a rebuild gives {batch[name]}"
    for miscount in rebuild["miscounts"]:
        yield (
            "the counts do not reconcile: "
            + (f"batch {miscount['batch_id']}: " if miscount["batch_id"] else "")
            + miscount["fault"]
        )


def _table_differences(macros: Macros, entity: Entity, table: dict[str, Any]) -> Iterator[str]:
    stored, rebuilt, what = table["stored_columns"], table["rebuilt_columns"], f"the {table['kind']}"
    if not stored:
        yield f"{what} is missing"
        return
    if misshapen := [name for name in rebuilt | stored if stored.get(name) != rebuilt.get(name)]:
        yield f"{what} has other columns or types than a rebuild: {', '.join(misshapen)}"
        return
    columns, named_by = [name for name in rebuilt if name not in BOOKKEEPING], _naming_columns(entity)
    compared = macros.call("prata_compare", table=table, columns=columns, named_by=named_by)
    for example in compared["examples"]:
        name = ", ".join(
            f"{column.removeprefix('_metadata_')}={example[f'name_{n}']}" for n, column in enumerate(named_by)
        )
        changed = [column for n, column in enumerate(columns) if example[f"changed_{n}"]]
        yield f"{name}: {_KINDS[example['kind']]} {', '.join(changed)}".rstrip() + (
            "" if table["kind"] == "table" else f" ({what})"
        )
    if (more := compared["totals"]["differences"] - len(compared["examples"])) > 0:
        yield f"and {counted(more, 'more row')} of {what}"


def _naming_columns(entity: Entity) -> list[str]:
    """A personal key is named by where its record came from."""
    assert entity.rules
    keys = entity.rules.keys
    is_personal = any(is_pii(entity.rules.column(name).tags) for name in keys)
    return list(keys) if keys and not is_personal else ["_metadata_source_file", "_metadata_row_number"]
