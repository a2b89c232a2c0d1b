"""For orchestrators. Each function returns its result, prints nothing and never exits.

What prevents a result is raised as a `PrataError`. What the data did (a held batch, a closed gate) is in the result.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from prata.contract.load import load_project_contracts
from prata.contract.model import Contracts, Entity, refuse_errors
from prata.contract.selection import find_entity, select_entities
from prata.project import Project, open_project
from prata.support.errors import DataError, ExitStatus, PrataError, RetryableError, UsageError

if TYPE_CHECKING:
    from prata.bronze.results import IngestResult
    from prata.engines.upkeep import Upkeep
    from prata.generate.files import Generation
    from prata.operate.contract_tests import ContractTestResult
    from prata.operate.drop import Dropped
    from prata.operate.erase import ErasureResult
    from prata.operate.reprocess import Repair
    from prata.operate.run import RunResult
    from prata.operate.status import ProjectStatus
    from prata.operate.verify import Verification
    from prata.quality.gate import GateResult
    from prata.quality.scan import ScanResult

__all__ = [
    "DataError",
    "ExitStatus",
    "PrataError",
    "Project",
    "RetryableError",
    "UsageError",
    "drop",
    "erase",
    "expire",
    "gate",
    "generate",
    "ingest",
    "maintain",
    "open_project",
    "reprocess",
    "run",
    "scan",
    "selected_entities",
    "status",
    "test",
    "validate",
    "verify",
]


def validate(project: Project) -> Contracts:
    """Every problem of every contract and SodaCL file is in `problems`; those that stop a command, in `errors`."""
    from prata.operate.fixtures import fixture_problems

    contracts = _validate_for_loading(project)
    problems = (*contracts.problems, *fixture_problems(project, contracts.entities))
    return Contracts(contracts.entities, tuple(sorted(problems, key=lambda problem: problem.place)))


def _validate_for_loading(project: Project) -> Contracts:
    """Without the tests' fixtures, which need not be deployed."""
    from prata.operate.shared_bronze import shared_bronze_problems
    from prata.quality.lint import check_problems

    contracts = load_project_contracts(project)
    problems = (*contracts.problems, *check_problems(project, contracts.entities), *shared_bronze_problems(project))
    return Contracts(contracts.entities, tuple(sorted(problems, key=lambda problem: problem.place)))


def generate(project: Project, check: bool = False) -> "Generation":
    """Writes the generated files. With `check`, writes nothing, and `changed` lists those that are stale."""
    from prata.generate.files import generate_files

    return generate_files(project, _without_errors(_validate_for_loading(project)), check)


def ingest(project: Project, select: Sequence[str] = ()) -> "tuple[IngestResult, ...]":
    """Lands what is new in Bronze, for the entities or domains selected (by default, all)."""
    from prata.operate.ingest import ingest_alone
    from prata.operate.shared_bronze import shared_bronze_problems

    entities = selected_entities(project)
    for warning in shared_bronze_problems(project):
        project.progress(str(warning))
    return ingest_alone(project, entities, select_entities(entities, select))


def run(project: Project, select: Sequence[str] = (), generate: bool = True, show_dbt_log: bool = False) -> "RunResult":
    """The whole job. The result's `exit_status` is what the command would exit with."""
    from prata.operate.run import run_pipeline

    contracts = _validate_for_loading(project)
    entities = _without_errors(contracts)
    for warning in contracts.problems:
        project.progress(str(warning))
    return run_pipeline(
        project, entities, select_entities(entities, select) if select else None, generate, show_dbt_log
    )


def test(project: Project, select: Sequence[str] = ()) -> "tuple[ContractTestResult, ...]":
    """Runs the entities' `tests` aside, with no target. One that passed has no `differences`."""
    from prata.operate.contract_tests import run_tests
    from prata.operate.fixtures import fixture_problems

    entities = selected_entities(project, select)
    refuse_errors(fixture_problems(project, entities))
    return run_tests(project, entities)


def scan(project: Project, select: Sequence[str] = ()) -> "ScanResult":
    """Loads dbt's results, runs Soda, profiles, refreshes serving and raises alerts. `run` ends with this."""
    from prata.operate.lock import run_lock
    from prata.quality.scan import scan_project

    entities = selected_entities(project)
    selected = select_entities(entities, select) if select else None
    with run_lock(project):
        return scan_project(project, entities, selected)


def verify(project: Project, select: Sequence[str] = ()) -> "tuple[Verification, ...]":
    """Rebuilds each entity aside. One that equals its rebuild has no `differences`."""
    from prata.operate.verify import verify_entities

    return verify_entities(project, selected_entities(project, select))


def reprocess(
    project: Project,
    entity: str,
    reason: str,
    *,
    batch: str | None = None,
    accept: bool = False,
    all: bool = False,
    start: str | None = None,
    end: str | None = None,
    by: Literal["ingestion", "update"] | None = None,
    rule_change: bool = False,
    quarantine: Path | str | None = None,
    rebuild: bool = False,
    request_only: bool = False,
) -> "Repair":
    """Takes batches or corrected records again. The keywords are the flags; `start` and `end` are --from and --to."""
    from prata.control.requests import Batch, Corrections, Selection, Window
    from prata.operate import reprocess as repairs

    if accept and batch is None:
        raise UsageError("--accept goes with --batch ID.")
    if (start or end or by) and not (start and end):
        raise UsageError("A window needs both --from and --to.")
    if by not in (None, "ingestion", "update"):
        raise UsageError("--by is `ingestion` or `update`.")
    modes: list[Selection | None] = [
        None if batch is None else Batch(batch, accept),
        "all" if all else None,
        Window(str(start), str(end), by or "ingestion") if start and end else None,
        "rule_change" if rule_change else None,
        Corrections(Path(quarantine)) if quarantine else None,
        "rebuild" if rebuild else None,
    ]
    chosen = [mode for mode in modes if mode]
    if len(chosen) != 1:
        raise UsageError("Choose one of --batch, --all, --from with --to, --rule-change, --quarantine and --rebuild.")
    entities = selected_entities(project)
    return repairs.reprocess(project, entities, silver_entity(project, entity), chosen[0], reason, request_only)


def status(project: Project, select: Sequence[str] = ()) -> "ProjectStatus":
    """Loads, open quarantine, verdicts, versions and leftovers."""
    from prata.engines.connect import open_warehouse
    from prata.operate.leftovers import find_leftovers
    from prata.operate.status import read_status

    entities = selected_entities(project)
    with open_warehouse(project, read_only=True) as warehouse:
        found = read_status(project, warehouse, select_entities(entities, select))
        leftovers = find_leftovers(project, warehouse, entities)
    shown = {each.entity for each in found.entities}
    return replace(found, leftovers=tuple(each for each in leftovers if not select or each.renamed_to in shown))


def drop(project: Project, entity: str, reason: str, *, bronze: bool = False) -> "Dropped":
    """Removes the tables and served copies of an entity that no contract has, or of a renamed one's old name."""
    from prata.operate.drop import drop_entity

    return drop_entity(project, selected_entities(project), entity, reason, bronze)


def gate(project: Project, entity: str, max_age: timedelta | None = None) -> "GateResult":
    """`is_open` only if the entity is promotable and its checks are current and green; else `reasons` says why."""
    from prata.quality.gate import check_gate

    return check_gate(project, named_entity(project, entity), max_age)


def maintain(project: Project, keep: timedelta = timedelta(days=7)) -> "Upkeep":
    """Compacts the warehouse, and expires the snapshots that were replaced longer ago than `keep`."""
    from prata.operate.maintain import maintain_warehouse

    if keep < timedelta():
        raise UsageError("`keep` is a length of time, and cannot be negative. Zero keeps no old snapshot.")
    return maintain_warehouse(project, selected_entities(project), keep)


def erase(
    project: Project,
    subject: str,
    values: str | Sequence[str],
    reason: str = "",
    dry_run: bool = False,
    lift: bool = False,
) -> "ErasureResult":
    """Removes these people from every entity with that `subject`, and blocks them. `lift` ends the block instead."""
    from prata.operate import erase as erasing

    if dry_run and lift:
        raise UsageError("--lift has no dry run. Give one or the other.")
    entities, given = selected_entities(project), [values] if isinstance(values, str) else values
    if lift:
        return erasing.lift(project, entities, subject, given, reason)
    return erasing.erase(project, entities, subject, given, reason, dry_run)


def expire(project: Project, select: Sequence[str] = (), dry_run: bool = False) -> "ErasureResult":
    """Removes the records that are older than their entity's `retention`."""
    from prata.operate import erase as erasing

    entities = selected_entities(project)
    return erasing.expire(project, entities, select_entities(entities, select), dry_run)


def selected_entities(project: Project, selection: Sequence[str] = ()) -> tuple[Entity, ...]:
    """Reads only the contracts, so it is quick enough for a file that a scheduler parses often."""
    return select_entities(_without_errors(load_project_contracts(project)), selection)


def named_entity(project: Project, name: str) -> Entity:
    return find_entity(selected_entities(project), name)


def silver_entity(project: Project, name: str) -> Entity:
    entity = named_entity(project, name)
    if not entity.rules:
        raise UsageError(f"{entity.place}: {entity.id} stops at Bronze. `prata infer {entity.id}` drafts its rules.")
    return entity


def _without_errors(contracts: Contracts) -> tuple[Entity, ...]:
    refuse_errors(contracts.problems)
    return contracts.entities
