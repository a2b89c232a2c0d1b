"""`prata plan`: what the contracts as they stand would do to today's Bronze. It writes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from prata.contract.model import Entity
from prata.dbt.build import downstream_models
from prata.dbt.macros import Macros, open_macros
from prata.engines.base import QueryError
from prata.generate.files import has_own_nodes
from prata.generate.model_rules import model_rules
from prata.generate.rules import transformation_version
from prata.project import Project
from prata.quality.privacy import without_values


@dataclass(frozen=True)
class Movement:
    column: str | None
    reason: str
    records: int


@dataclass(frozen=True)
class Plan:
    entity: str
    loaded_version: str | None = None
    contract_version: str | None = None
    pending_batches: int = 0
    column_changes: tuple[str, ...] = ()
    rows_added: int = 0
    rows_removed: int = 0
    rows_changed: int = 0
    changed_by_column: Mapping[str, int] = field(default_factory=dict)
    entering_quarantine: tuple[Movement, ...] = ()
    leaving_quarantine: tuple[Movement, ...] = ()
    held_batches: tuple[str, ...] = ()
    released_batches: tuple[str, ...] = ()
    needs_rule_change: bool = False
    """It would hold a batch that was accepted before, so a plain run refuses it."""
    downstream: tuple[str, ...] = ()
    warning: str | None = None
    error: str | None = None

    @property
    def changes_table(self) -> bool:
        return bool(self.column_changes or self.rows_added or self.rows_removed or self.rows_changed)


def plan_entities(project: Project, entities: Sequence[Entity]) -> tuple[Plan, ...]:
    silver = [entity for entity in entities if entity.rules]
    with open_macros(project) as macros:
        plans = [_plan(project, macros, entity) for entity in silver]
    affected = [
        entity.model_name for entity, plan in zip(silver, plans, strict=True) if plan.changes_table or plan.held_batches
    ]
    downstream = downstream_models(project, affected) if affected and has_own_nodes(project) else {}
    return tuple(
        replace(plan, downstream=downstream.get(entity.model_name, ()))
        for entity, plan in zip(silver, plans, strict=True)
    )


def _plan(project: Project, macros: Macros, entity: Entity) -> Plan:
    project.progress(f"trying the contract of {entity.id} on its Bronze")
    try:
        rebuild = macros.call("prata_rebuild_aside", rules=model_rules(entity))
        rows = _row_changes(macros, rebuild["tables"][0])
    except QueryError as error:
        return Plan(entity.id, error=without_values(str(error)))
    batches, loaded, wanted = rebuild["batches"], rebuild["loaded_version"], transformation_version(entity)
    held = [batch for batch in batches if batch.get("reason") and not batch["is_replaced"]]
    movements: dict[bool, list[Movement]] = {True: [], False: []}
    for moved in rebuild["quarantine"]:
        movements[moved["enters"]].append(Movement(moved["field"], moved["reason"], moved["records"]))
    return Plan(
        entity.id,
        loaded,
        wanted,
        pending_batches=sum(not batch["former_outcome"] for batch in batches),
        column_changes=_column_changes(rebuild["tables"][0]),
        entering_quarantine=tuple(movements[True]),
        leaving_quarantine=tuple(movements[False]),
        held_batches=tuple(f"{_name(batch)}: {batch['reason']}: {batch['message']}" for batch in held),
        released_batches=tuple(_name(b) for b in batches if b["former_reason"] and b["outcome"] == "accepted"),
        needs_rule_change=loaded != wanted and any(batch["former_outcome"] == "accepted" for batch in held),
        warning=rebuild["warning"],
        **rows,
    )


def _name(batch: Mapping[str, Any]) -> str:
    return f"{batch['_metadata_source_file']} (batch {batch['batch_id']})"


def _column_changes(table: Mapping[str, Any]) -> tuple[str, ...]:
    old, new = table["stored_columns"], table["rebuilt_columns"]
    return tuple(
        f"{name} is removed"
        if name not in new
        else f"{name} is added"
        if name not in old
        else f"{name} goes from {old[name]} to {new[name]}"
        for name in (old | new if old else ())
        if old.get(name) != new.get(name)
    )


def _row_changes(macros: Macros, table: Mapping[str, Any]) -> dict[str, Any]:
    if not table["stored_columns"]:
        return {"rows_added": macros.fetch(f"select count(*) as added from {table['rebuilt']}")[0]["added"]}
    shared = [name for name in table["rebuilt_columns"] if name in table["stored_columns"]]
    columns = [name for name in shared if not name.startswith("_metadata_") or name.startswith("_metadata_valid_")]
    totals = macros.call("prata_compare", table=table, columns=columns)["totals"]
    return {
        "rows_added": totals["missing"],
        "rows_removed": totals["extra"],
        "rows_changed": totals["changed"],
        "changed_by_column": {name: totals[f"changed_{n}"] for n, name in enumerate(columns) if totals[f"changed_{n}"]},
    }
