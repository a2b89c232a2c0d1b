"""Acceptances, discards and corrections. Each is appended to Bronze, and the next build applies it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from prata.bronze.erasures import Seals
from prata.bronze.manifest import BatchKind
from prata.bronze.records import Records, Row
from prata.bronze.store import data_batches, read_manifests, withdrawn_batches
from prata.bronze.writer import open_writer
from prata.contract.model import Entity
from prata.contract.suggest import suggestion
from prata.control.names import refuse_unmet_renames
from prata.control.tables import DISCARDED, OPEN, Control
from prata.engines.connect import open_warehouse
from prata.project import Project
from prata.support.errors import UsageError

Quarantined = dict[str, Any]
"""A row of quarantine.records."""

_KEPT = ("record_original", "record_normalizado_parcial", "erro_detectado", "campo_com_erro", "regra_violada", "errors")


@dataclass(frozen=True)
class Correction:
    quarantined: Quarantined
    headers: tuple[str, ...]
    cells: tuple[str | None, ...]
    typed: tuple[int, ...] = ()


def read_quarantine(project: Project, entity: Entity, condition: str = "true", *values: object) -> list[Quarantined]:
    with open_warehouse(project, read_only=True) as warehouse:
        refuse_unmet_renames(warehouse, [entity])
        return Control(warehouse).rows(
            f"select * from quarantine.records where domain = ? and entity = ? and {condition}"
            " order by batch_id, source_row_number",
            [entity.schema, entity.name, *values],
        )


def find_quarantined(project: Project, entity: Entity, places: dict[str, str]) -> dict[str, Quarantined]:
    """`places` says, for each id, where the user gave it."""
    known = {row["quarantine_id"]: row for row in read_quarantine(project, entity)}
    if unknown := [name for name in places if name not in known]:
        with open_warehouse(project, read_only=True) as warehouse:
            elsewhere = Control(warehouse).by_entity(
                "select * from quarantine.records where quarantine_id = ?", unknown[:1]
            )
        cause = (
            f"is of another entity, {next(iter(elsewhere))}"
            if elsewhere
            else f"is not in the quarantine of {entity.id}. Give it whole, as `prata quarantine export` writes it"
        )
        more = f" {len(unknown) - 1} more are unknown too." if unknown[1:] else ""
        raise UsageError(f"{places[unknown[0]]}: the quarantine_id {cause}.{more} Nothing was changed.")
    return {name: known[name] for name in places}


def check_batch(project: Project, entity: Entity, batch_id: str) -> None:
    known = data_batches(project, entity)
    if batch_id not in known:
        listing = f"`prata query \"select * from control.batches where entity = '{entity.name}'\"` lists them."
        raise UsageError(
            f"--batch: {entity.id} has no batch `{batch_id}`. {suggestion(batch_id, known[-500:], listing)}"
        )


def accept_batch(project: Project, entity: Entity, batch_id: str, reason: str) -> None:
    """Lifts what holds the batch now: the rules that it breaks, or the reject limit for as many invalid records."""
    check_batch(project, entity, batch_id)
    with open_warehouse(project, read_only=True) as warehouse:
        batch = next((row for row in Control(warehouse).batches()[entity.id] if row["batch_id"] == batch_id), None)
    if batch is None:
        raise UsageError(
            f"--accept: batch {batch_id} has not been judged yet. `prata run` shows what is wrong with it."
        )
    if batch["outcome"] == "accepted":
        return
    if batch["reason"] == "broken_rule":
        name, lifted = "accepted_rules", json.loads(batch["broken_rules"])
    elif batch["reason"] == "reject_limit_exceeded":
        name, lifted = "accepted_invalid_count", batch["record_count_invalid"]
    else:
        raise UsageError(
            f"--accept only lifts the reject limit and `hold` rules, and batch {batch_id} is held for"
            f" {batch['reason']}: {batch['message']}"
        )
    earlier = [
        getattr(m, name)
        for m in read_manifests(project, entity)
        if m.parent_batch_id == batch_id and m.kind == "acceptance"
    ]
    if earlier[-1:] != [lifted]:
        own_row = read_quarantine(project, entity, "batch_id = ? and source_row_number = 0", batch_id)
        _append(project, entity, "acceptance", batch_id, _bare(own_row), reason, **{name: lifted})


def discard_batch(project: Project, entity: Entity, batch_id: str, reason: str) -> bool:
    """False if it was withdrawn already."""
    check_batch(project, entity, batch_id)
    if batch_id in withdrawn_batches(project, entity):
        return False
    still_open = read_quarantine(project, entity, "batch_id = ? and status = ?", batch_id, OPEN)
    _append(project, entity, "discard", batch_id, _bare(still_open), reason, whole_batch=True)
    return True


def discard_records(project: Project, entity: Entity, ids: Sequence[str], reason: str) -> int:
    """Returns how many were open. A held batch's own row stands for the whole batch."""
    rows = find_quarantined(project, entity, {name: f"--id {name}" for name in ids}).values()
    if settled := next((row for row in rows if row["status"] not in (OPEN, DISCARDED)), None):
        raise UsageError(
            f"--id {settled['quarantine_id']}: it is {settled['status']}, no longer open. Nothing was changed."
        )
    still_open = [row for row in rows if row["status"] == OPEN]
    by_batch = defaultdict(list)
    for row in still_open:
        by_batch[row["batch_id"]].append(row)
    for batch_id, listed in by_batch.items():
        if any(row["source_row_number"] == 0 for row in listed):
            discard_batch(project, entity, batch_id, reason)
        else:
            _append(project, entity, "discard", batch_id, _bare(listed), reason)
    return len(still_open)


def correct_records(project: Project, entity: Entity, corrections: Iterable[Correction], reason: str) -> list[str]:
    """Returns the batches that have a new correction."""
    groups = defaultdict(list)
    for correction in corrections:
        groups[correction.quarantined["batch_id"], correction.headers].append(correction)
    for (batch_id, _), listed in groups.items():
        _append(project, entity, "correction", batch_id, listed, reason)
    return sorted({batch_id for batch_id, _ in groups})


def _bare(rows: Iterable[Quarantined]) -> list[Correction]:
    return [Correction(row, (), ()) for row in rows]


def _append(
    project: Project,
    entity: Entity,
    kind: BatchKind,
    batch_id: str,
    decided: Sequence[Correction],
    reason: str,
    **fields: Any,
) -> None:
    quarantined = [each.quarantined for each in decided]
    records = Records.from_rows(
        decided[0].headers if decided else (),
        [Row(each.cells, line=each.quarantined["source_line"], typed=each.typed) for each in decided],
        row_numbers=[row["source_row_number"] for row in quarantined],
        extra={f"_quarantine_{name}": [row[name] for row in quarantined] for name in _KEPT},
    )
    with open_writer(project, entity) as writer:
        Seals(project, entity, read_manifests(project, entity)).require_key()
        writer.append(records, f"{kind} of {batch_id}", kind=kind, parent_batch_id=batch_id, reason=reason, **fields)
