"""For orchestrators. Each function returns its result, prints nothing and never exits.

What prevents a result is raised as a `PrataError`. What the data did (a held batch, a closed gate) is in the result.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from prata.contract.load import load_project_contracts
from prata.contract.model import Contracts, Entity, refuse_errors
from prata.contract.selection import find_entity, select_entities
from prata.project import Project, open_project
from prata.support.errors import DataError, ExitStatus, PrataError, RetryableError, UsageError

if TYPE_CHECKING:
    from prata.bronze.results import IngestResult
    from prata.generate.files import Generation
    from prata.operate.contract_tests import ContractTestResult
    from prata.operate.run import RunResult
    from prata.operate.status import ProjectStatus
    from prata.quality.gate import GateResult
    from prata.quality.scan import ScanResult

__all__ = [
    "DataError",
    "ExitStatus",
    "PrataError",
    "Project",
    "RetryableError",
    "UsageError",
    "gate",
    "generate",
    "ingest",
    "open_project",
    "run",
    "status",
    "test",
    "validate",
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


def status(project: Project, select: Sequence[str] = ()) -> "ProjectStatus":
    """Loads, open quarantine, verdicts and versions."""
    from prata.engines.connect import open_warehouse
    from prata.operate.status import read_status

    entities = selected_entities(project, select)
    with open_warehouse(project, read_only=True) as warehouse:
        return read_status(project, warehouse, entities)


def gate(project: Project, entity: str, max_age: timedelta | None = None) -> "GateResult":
    """`is_open` only if the entity is promotable and its checks are current and green; else `reasons` says why."""
    from prata.quality.gate import check_gate

    return check_gate(project, named_entity(project, entity), max_age)


def selected_entities(project: Project, selection: Sequence[str] = ()) -> tuple[Entity, ...]:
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
