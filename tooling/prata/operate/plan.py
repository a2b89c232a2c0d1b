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
from prata.operate.trial import Trial, reading_again
from prata.project import Project
from prata.quality.privacy import without_values

_SHOWN_METADATA = ("_metadata_valid_", "_metadata_warnings")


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
    read_again: tuple[str, ...] = ()
    """The files that changed `file` settings would land again. All the other figures are with them."""
    unreadable: tuple[str, ...] = ()
    rows_with_warnings: Mapping[str, int] = field(default_factory=dict)
    """By rule, in the table as it would be."""

    @property
    def changes_table(self) -> bool:
        return bool(self.column_changes or self.rows_added or self.rows_removed or self.rows_changed)


def plan_entities(project: Project, entities: Sequence[Entity]) -> tuple[Plan, ...]:
    silver = [entity for entity in entities if entity.rules]
    plans = []
    with open_macros(project) as macros:
        for entity in silver:
            with reading_again(project, entity) as trial:
                plans.append(_plan(project, macros, entity, trial))
    affected = [
        entity.model_name for entity, plan in zip(silver, plans, strict=True) if plan.changes_table or plan.held_batches
    ]
    downstream = downstream_models(project, affected) if affected and has_own_nodes(project) else {}
    return tuple(
        replace(plan, downstream=downstream.get(entity.model_name, ()))
        for entity, plan in zip(silver, plans, strict=True)
    )


def _plan(project: Project, macros: Macros, entity: Entity, trial: Trial) -> Plan:
    project.progress(f"trying the contract of {entity.id} on its Bronze")
    try:
        rebuild = macros.call("prata_rebuild_aside", rules=model_rules(entity) | {"trial_bronze": trial.bronze_root})
        rows = _row_changes(macros, rebuild["tables"][0], trial)
    except QueryError as error:
        return Plan(entity.id, error=without_values(str(error)))
    batches, loaded, wanted = rebuild["batches"], rebuild["loaded_version"], transformation_version(entity)
    held = [batch for batch in batches if batch.get("reason") and not batch["is_replaced"]]
    movements = _movements(rebuild["quarantine"], as_balance=bool(trial.files))
    return Plan(
        entity.id,
        loaded,
        wanted,
        pending_batches=sum(not batch["former_outcome"] for batch in batches) - len(trial.files),
        column_changes=_column_changes(rebuild["tables"][0]),
        entering_quarantine=tuple(movements[True]),
        leaving_quarantine=tuple(movements[False]),
        held_batches=tuple(f"{_name(batch)}: {batch['reason']}: {batch['message']}" for batch in held),
        released_batches=tuple(
            _name(b) for b in batches if b["former_reason"] and (b["outcome"] == "accepted" or _gives_way(b))
        ),
        read_again=trial.files,
        unreadable=trial.problems,
        needs_rule_change=loaded != wanted and any(batch["former_outcome"] == "accepted" for batch in held),
        warning=rebuild["warning"],
        rows_with_warnings={name: count for name, count in rebuild["warned"] if count},
        **rows,
    )


def _gives_way(batch: Mapping[str, Any]) -> bool:
    return bool(batch["is_replaced"] and not batch["former_is_replaced"])


def _movements(counts: Sequence[Mapping[str, Any]], as_balance: bool) -> dict[bool, list[Movement]]:
    """A record that is read again and is as wrong as before leaves under one id and enters under another."""
    records = {(item["enters"], item["field"], item["reason"]): item["records"] for item in counts}
    movements: dict[bool, list[Movement]] = {True: [], False: []}
    for (enters, column, reason), count in records.items():
        if (moved := count - (records.get((not enters, column, reason), 0) if as_balance else 0)) > 0:
            movements[enters].append(Movement(column, reason, moved))
    return movements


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


def _row_changes(macros: Macros, table: Mapping[str, Any], trial: Trial) -> dict[str, Any]:
    if not table["stored_columns"]:
        return {"rows_added": macros.fetch(f"select count(*) as added from {table['rebuilt']}")[0]["added"]}
    shared = [name for name in table["rebuilt_columns"] if name in table["stored_columns"]]
    columns = [name for name in shared if not name.startswith("_metadata_") or name.startswith(_SHOWN_METADATA)]
    if trial.stands_for:
        table = {**table, "rebuilt": macros.call("prata_under_stored_ids", table=table, stands_for=trial.stands_for)}
    totals = macros.call("prata_compare", table=table, columns=columns)["totals"]
    return {
        "rows_added": totals["missing"],
        "rows_removed": totals["extra"],
        "rows_changed": totals["changed"],
        "changed_by_column": {name: totals[f"changed_{n}"] for n, name in enumerate(columns) if totals[f"changed_{n}"]},
    }
