"""`prata run`: generate, ingest, build and scan, with one outcome for each entity."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from prata.bronze.ingest import ingest_entities
from prata.bronze.results import IngestResult, worst_status
from prata.contract.model import Entity
from prata.control.names import StoredNames
from prata.control.tables import LOADS, Control, Row
from prata.control.work import find_work
from prata.dbt import head_start
from prata.dbt.build import NodeResult, dbt_build, importing_ahead, parse_ahead
from prata.engines.base import Warehouse
from prata.engines.connect import open_warehouse
from prata.generate.files import generate_files, has_own_nodes
from prata.operate.ingest import tell_meta
from prata.operate.lock import run_lock
from prata.operate.status import EntityStatus, read_status
from prata.privacy.purge import Purged
from prata.privacy.register import follow_up
from prata.privacy.screening import screen, with_problems
from prata.project import Project
from prata.quality.artifacts import entities_with_current_green_tests, load_dbt_artifacts
from prata.quality.dbt_errors import without_personal_values
from prata.quality.scan import ScanResult, import_soda, scan_project
from prata.serve.destinations import check_destinations
from prata.support.errors import ExitStatus, PrataError, UsageError
from prata.support.object_storage import StorageDown, StorageRefused

_COUNTS = ("bronze", "silver", "duplicate", "quarantine")


@dataclass(frozen=True)
class Work:
    """What one run's attempts at an entity's batches add up to."""

    batches: int = 0
    bronze: int = 0
    silver: int = 0
    duplicate: int = 0
    quarantine: int = 0


@dataclass(frozen=True)
class EntityOutcome:
    status: EntityStatus
    work: Work


@dataclass(frozen=True)
class RunResult:
    entities: tuple[EntityOutcome, ...]
    ingested: tuple[IngestResult, ...]
    nodes: tuple[NodeResult, ...]
    """All that dbt ran or skipped."""
    scan: ScanResult
    purged: Purged | None = None
    """If the run had an erasure or an expiry to finish."""

    @property
    def exit_status(self) -> ExitStatus:
        is_stopped = any(each.status.problems for each in self.entities) or any(node.failed for node in self.nodes)
        statuses = [*(result.status for result in self.ingested), self.scan.exit_status]
        statuses += [ExitStatus.RETRY] if self.purged and self.purged.unfinished else []
        return worst_status([*statuses, ExitStatus.NEEDS_A_PERSON if is_stopped else ExitStatus.DONE])


def run_pipeline(
    project: Project,
    entities: Sequence[Entity],
    selected: Sequence[Entity] | None = None,
    generate: bool = True,
    show_dbt_log: bool = False,
) -> RunResult:
    """`entities` is all of them; `selected` None is the whole project, users' own models included."""
    check_destinations(project)
    with run_lock(project), _minding_the_store(project, entities):
        regenerated = prepare_files(project, entities, generate)
        if regenerated:
            parse_ahead()
        chosen = entities if selected is None else selected
        earlier = screen(project, chosen)  # Or the files of a restored batch would not be recognised.
        ingested = with_problems(ingest_entities(project, chosen), earlier)
        try:
            return build_and_scan(project, entities, selected, ingested, regenerated, show_dbt_log)
        except (PrataError, OSError):
            # There will be no result to carry these.
            for problem in (problem for result in ingested for problem in result.problems):
                project.progress(problem.message)
            raise


@contextmanager
def _minding_the_store(project: Project, entities: Sequence[Entity]) -> Iterator[None]:
    """Without Bronze there will be no scan, and the verdicts must not stay green."""
    try:
        yield
    except (StorageDown, StorageRefused):
        with suppress(PrataError, OSError):
            tell_meta(project, entities, has_run_lock=True)
        raise


def prepare_files(project: Project, entities: Sequence[Entity], generate: bool = True) -> bool:
    """Whether any generated file changed."""
    changed = generate_files(project, entities, check=not generate).changed
    if changed and not generate:
        raise UsageError("These generated files are stale. Run `prata generate`.\n  " + "\n  ".join(changed))
    return bool(changed)


def build_and_scan(
    project: Project,
    entities: Sequence[Entity],
    selected: Sequence[Entity] | None,
    ingested: Sequence[IngestResult] = (),
    regenerated: bool = False,
    show_dbt_log: bool = False,
) -> RunResult:
    """For the holder of the run lock."""
    chosen = entities if selected is None else selected
    silver = [entity for entity in chosen if entity.rules]
    problems = screen(project, silver)
    ingested = with_problems(ingested, problems)
    with open_warehouse(project) as warehouse, importing_ahead(warehouse):
        load_dbt_artifacts(project, warehouse)  # Of a plain `dbt build`, before this one overwrites them.
        control, green = Control(warehouse), entities_with_current_green_tests(warehouse)
        green -= {result.entity for result in ingested if result.landed}
        # Leaving these out saves dbt's cost for each node.
        idle = {each.id for each in silver if each.id in green and not find_work(project, control, each).has_work}
        # What has not been checked against the erasures must not be loaded.
        idle |= {name for name, found in problems.items() if any(problem.status for problem in found)}
        earlier, stored = _totals(warehouse), StoredNames(control).by_first_name
        earlier = {each.id: earlier[stored.get(each.origin.id, "")] for each in chosen}

    nodes: tuple[NodeResult, ...] = ()
    if (selected is None or silver) and (len(idle) < len(silver) or regenerated or has_own_nodes(project)):
        project.progress("starting dbt")
        select = [] if selected is None else [f"tag:{entity.model_name}+" for entity in silver]
        exclude = [f"tag:{entity.model_name}" for entity in silver if entity.id in idle]
        built = dbt_build(project, select, exclude, show_dbt_log, meanwhile=_beside_dbt(project))
        nodes = without_personal_values(project, entities, built)
    head_start.dismiss()

    purged = follow_up(project, entities)
    scan = scan_project(project, entities, selected)
    with open_warehouse(project, read_only=True) as warehouse:
        totals = _totals(warehouse)
        statuses = read_status(project, warehouse, chosen).entities
    outcomes = tuple(EntityOutcome(status, _work(totals[status.entity], earlier[status.entity])) for status in statuses)
    return RunResult(outcomes, tuple(ingested), nodes, scan, purged)


def _beside_dbt(project: Project) -> Iterator[None]:
    from prata.engines.duckdb.write_behind import writing_behind  # DuckDB must not be imported before the fork.

    import_soda()
    yield from writing_behind(project)


def _totals(warehouse: Warehouse) -> dict[str, list[Row]]:
    """Of all the attempts that ever ended in an outcome."""
    sums = ", ".join(f"sum(record_count_{name}) as {name}" for name in _COUNTS)
    return Control(warehouse).by_entity(
        f"select domain, entity, count(*) as batches, {sums} from {LOADS}"
        " where record_count_silver is not null group by domain, entity"
    )


def _work(now: Sequence[Row], earlier: Sequence[Row]) -> Work:
    return Work(*(sum(row[name] for row in now) - sum(row[name] for row in earlier) for name in ("batches", *_COUNTS)))
