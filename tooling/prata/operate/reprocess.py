"""`prata reprocess` and `quarantine discard`: record what the operator decided, then build."""

from collections.abc import Sequence
from dataclasses import dataclass

from prata.contract.model import Entity
from prata.control import decisions
from prata.control.names import refuse_unmet_renames
from prata.control.requests import Selection, request_reprocess
from prata.engines.connect import open_warehouse
from prata.operate.lock import run_lock
from prata.operate.run import RunResult, build_and_scan, prepare_files
from prata.privacy.screening import screen
from prata.project import Project
from prata.support.errors import ExitStatus, UsageError
from prata.support.plurals import counted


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
    check_reason(reason)
    with run_lock(project):
        _check_name(project, entity)
        regenerated = prepare_files(project, entities)
        request = request_reprocess(project, entity, selection, reason)
        waits = "; the next `dbt build` or `prata run` does the work" if request_only else ""
        taken = f"{entity.id}: {counted(len(request.batch_ids), 'batch', 'batches')} to take again{waits}."
        note = f"{request.note} {taken}".strip()
        if request_only:
            for problem in screen(project, [entity]).get(entity.id, ()):  # A plain dbt build would not.
                if problem.status:
                    return Repair(f"{note} {problem.message}", exit_status=problem.status)
            return Repair(note)
        run = build_and_scan(project, entities, [entity], regenerated=regenerated)
        return Repair(note, run, run.exit_status)


def discard(
    project: Project,
    entities: Sequence[Entity],
    entity: Entity,
    batch_id: str | None,
    ids: Sequence[str],
    reason: str,
    request_only: bool = False,
) -> Repair:
    check_reason(reason)
    with run_lock(project):
        _check_name(project, entity)
        if batch_id is None:
            count = decisions.discard_records(project, entity, ids, reason)
            note = f"{entity.id}: {counted(count, 'open record')} discarded."
        else:
            is_new = decisions.discard_batch(project, entity, batch_id, reason)
            note = f"{entity.id}: batch {batch_id} {'is' if is_new else 'was already'} withdrawn."
        regenerated = prepare_files(project, entities)
        if request_only:
            return Repair(note)
        run = build_and_scan(project, entities, [entity], regenerated=regenerated)
    # Held batches are discarded one by one, so those that remain are no failure of this call.
    failed = any(node.failed and not node.name.startswith("prata_no_held_batch") for node in run.nodes)
    return Repair(note, run, ExitStatus.NEEDS_A_PERSON if failed else run.scan.exit_status)


def _check_name(project: Project, entity: Entity) -> None:
    with open_warehouse(project, read_only=True) as warehouse:
        refuse_unmet_renames(warehouse, [entity])


def check_reason(reason: str) -> None:
    if not reason.strip():
        raise UsageError("--reason is empty. Say why: it stays on the record.")
