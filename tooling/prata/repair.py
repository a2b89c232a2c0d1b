"""`prata reprocess` and `quarantine discard`: record what the operator decided, then build."""

from collections.abc import Sequence
from dataclasses import dataclass

from prata.contract.model import Entity
from prata.errors import ExitStatus, UsageError
from prata.pipeline import RunResult, build_and_scan, prepare_files
from prata.plurals import counted
from prata.project import Project
from prata.silver import decisions
from prata.silver.control import Control
from prata.silver.lock import run_lock
from prata.silver.requests import Selection, request_reprocess
from prata.warehouse.connect import open_warehouse


@dataclass(frozen=True)
class Repair:
    note: str
    run: RunResult | None = None
    """None if the work is left to the next build."""
    exit_status: ExitStatus = ExitStatus.DONE


def reprocess(
    project: Project,
    entities: Sequence[Entity],
    entity: Entity,
    selection: Selection,
    reason: str,
    request_only: bool = False,
) -> Repair:
    _check_reason(reason)
    with run_lock(project):
        regenerated = prepare_files(project, entities)
        request = request_reprocess(project, entity, selection, reason)
        waits = "; the next `dbt build` or `prata run` does the work" if request_only else ""
        taken = f"{entity.id}: {counted(len(request.batch_ids), 'batch', 'batches')} to take again{waits}."
        note = f"{request.note} {taken}".strip()
        return Repair(note) if request_only else _build(project, entities, entity, regenerated, note, request.batch_ids)


def discard(
    project: Project,
    entities: Sequence[Entity],
    entity: Entity,
    batch_id: str | None,
    ids: Sequence[str],
    reason: str,
    request_only: bool = False,
) -> Repair:
    _check_reason(reason)
    with run_lock(project):
        if batch_id is None:
            count = decisions.discard_records(project, entity, ids, reason)
            note = f"{entity.id}: {counted(count, 'open record')} discarded."
        else:
            is_new = decisions.discard_batch(project, entity, batch_id, reason)
            note = f"{entity.id}: batch {batch_id} {'is' if is_new else 'was already'} withdrawn."
        regenerated = prepare_files(project, entities)
        return Repair(note) if request_only else _build(project, entities, entity, regenerated, note, ())


def _check_reason(reason: str) -> None:
    if not reason.strip():
        raise UsageError("--reason is empty. Say why: it stays on the record.")


def _build(
    project: Project, entities: Sequence[Entity], entity: Entity, regenerated: bool, note: str, taken: Sequence[str]
) -> Repair:
    """Other batches that are still held are reported, but are no failure of this repair."""
    run = build_and_scan(project, entities, [entity], regenerated=regenerated)
    with open_warehouse(project, read_only=True) as warehouse:
        still_held = any(
            batch["is_blocking"] and batch["batch_id"] in taken for batch in Control(warehouse).batches()[entity.id]
        )
    failed = any(node.failed and not node.name.startswith("prata_no_held_batch") for node in run.nodes)
    return Repair(note, run, ExitStatus.NEEDS_A_PERSON if still_held or failed else ExitStatus.DONE)
