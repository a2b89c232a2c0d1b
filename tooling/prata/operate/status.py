"""`prata status`: where each entity stands. It reads `control.promotion` and `meta.veredictos`, and decides nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from prata.bronze.store import batch_ids
from prata.contract.model import Entity
from prata.control.names import StoredNames
from prata.control.tables import LOADS, Control, Row
from prata.control.work import Work, find_work
from prata.engines.base import Warehouse
from prata.generate.files import generated_version
from prata.generate.rules import transformation_version
from prata.operate.leftovers import Leftover
from prata.privacy.retention import overdue_note
from prata.project import Project
from prata.quality.meta import default_max_age
from prata.quality.missing import find_pending, gaps_in
from prata.quality.privacy import shown_failure
from prata.quality.verdicts import long_failing_checks, read_incidents, read_verdicts, unwatched_tables, with_gaps
from prata.support.plurals import counted

PENDING = "PENDING_SILVER_TECH"
BRONZE_ONLY = "BRONZE_PROCESSED"


@dataclass(frozen=True)
class EntityStatus:
    entity: str
    status: str | None
    """What most needs attention, else the latest attempt's status. None before anything has landed."""
    rows: int | None = None
    loaded_at: datetime | None = None
    pending_batches: int = 0
    held_batches: int = 0
    open_quarantine: int = 0
    ready: bool = False
    verdict: str | None = None
    current: bool = False
    contract_version: str | None = None
    model_version: str | None = None
    table_version: str | None = None
    problems: tuple[str, ...] = ()
    """What stops the entity until a person acts."""
    notes: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    """What could not land, or has waited in Bronze for too long."""


@dataclass(frozen=True)
class ProjectStatus:
    entities: tuple[EntityStatus, ...]
    unwatched: tuple[str, ...]
    long_failing: tuple[str, ...]
    leftovers: tuple[Leftover, ...] = ()


def read_status(project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> ProjectStatus:
    facts = _Facts(project, warehouse, entities)
    statuses = tuple(map(facts.status, entities))
    return ProjectStatus(statuses, facts.unwatched, tuple(map(str, long_failing_checks(warehouse))))


class _Facts:
    """Everything is read once, whatever the number of entities."""

    def __init__(self, project: Project, warehouse: Warehouse, entities: Sequence[Entity]) -> None:
        control = Control(warehouse)
        self.project, self.control = project, control
        self.names = StoredNames(control)
        self.states, self.promotion = self.names.rows, control.one_each("control.promotion")
        self.held, self.quarantine = control.batches("is_blocking"), control.open_quarantine()
        self.latest = control.one_each(
            "(select domain, entity, status from (select *, row_number() over (partition by domain, entity"
            f" order by finished_at desc nulls first, batch_id desc) as place from {LOADS}"
            " where finished_at is null or status in ('SILVER_TECH_PROCESSED', 'SILVER_TECH_REPROCESSED')) as ranked"
            " where place = 1) as latest"
        )
        self.gaps = gaps_in(find_pending(project, warehouse, entities), default_max_age(project))
        scanned, self.incidents = read_verdicts(warehouse), read_incidents(warehouse)
        self.verdicts, self.unwatched = with_gaps(scanned, self.gaps), unwatched_tables(scanned)

    def status(self, entity: Entity) -> EntityStatus:
        missing = tuple(gap.text[0].upper() + gap.text[1:] for gap in self.gaps if gap.entity == entity.id)
        if not entity.rules:
            note = f"It has no technical keys, so it stops at Bronze. `prata infer {entity.id}` drafts them."
            headline = BRONZE_ONLY if batch_ids(self.project, entity) else None
            return EntityStatus(entity.id, headline, notes=(note,), missing=missing)
        state, held = self.states.get(entity.id, {}), self.held[entity.id]
        work = find_work(self.project, self.control, entity)
        verdict = self.verdicts.get(entity.id)
        versions = (
            transformation_version(entity),
            generated_version(self.project, entity),
            state.get("transformation_version"),
        )
        failure = state.get("error_message")
        return EntityStatus(
            entity.id,
            _headline(failure, held, work, self.latest.get(entity.id, {}).get("status")),
            rows=state.get("row_count"),
            loaded_at=state.get("loaded_at"),
            pending_batches=work.new_batches,
            held_batches=len(held),
            open_quarantine=sum(group["records"] for group in self.quarantine[entity.id] if not group["held_batch"]),
            ready=self.promotion.get(entity.id, {}).get("ready", False),
            verdict=verdict.verdict if verdict else None,
            current=verdict.current if verdict else False,
            contract_version=versions[0],
            model_version=versions[1],
            table_version=versions[2],
            problems=(
                *([f"The load failed: {shown_failure(entity, failure)}"] if failure else []),
                *map(_held_sentence, held),
            ),
            notes=(*_version_notes(*versions), *self._notes(entity, state)),
            missing=missing,
        )

    def _notes(self, entity: Entity, state: Row) -> Iterator[str]:
        if not state.get("error_message") and (unmet_rename := self.names.unmet(entity)):
            yield unmet_rename
        if state.get("warning"):
            yield f"Warning: {state['warning']}"
        if overdue := overdue_note(self.project, self.control.warehouse, entity, entity.id in self.control.tables):
            yield overdue
        if groups := [group for group in self.quarantine[entity.id] if not group["held_batch"]]:
            causes = [f"{g['records']:,} {g['reason']}" + (f" in {g['field']}" if g["field"] else "") for g in groups]
            more = f", and {counted(len(causes) - 4, 'more cause')}" if causes[4:] else ""
            yield f"In quarantine: {', '.join(causes[:4])}{more}. See `prata quarantine list {entity.id}`."
        promotion = self.promotion.get(entity.id, {})
        if unmet := [name for name, holds in promotion.items() if holds is False and name != "ready"]:
            yield f"Not ready for promotion. Unmet: {', '.join(unmet)}. `prata gate {entity.id}` says why."
        yield from (str(each) for each in self.incidents if each.activo == entity.id and each.herramienta == "soda")


def _headline(failure: str | None, held: Sequence[Row], work: Work, latest: str | None) -> str | None:
    if latest in ("SILVER_TECH_RUNNING", "SILVER_TECH_REPROCESS_REQUESTED"):
        return latest
    if failure or any(batch["outcome"] == "failed" for batch in held):
        return "SILVER_TECH_FAILED"
    return "SILVER_TECH_QUARANTINED" if held else PENDING if work.new_batches or (latest and work.has_work) else latest


def _held_sentence(batch: Row) -> str:
    name = f"{batch['source_file'] or 'A file'} (batch {batch['batch_id']})"
    return f"{name} is {batch['outcome']}: {batch['reason']}: {batch['message']}"


def _version_notes(contract: str, model: str | None, table: str | None) -> Iterator[str]:
    if model != contract:
        state = f"is under other rules ({model}) than the contract ({contract})" if model else "is missing"
        yield f"The generated model {state}. Run `prata generate`, or `prata run`, which includes it."
    if table and table != contract:
        yield f"The table was loaded under other rules ({table}). See `prata plan`, then `prata run`."
