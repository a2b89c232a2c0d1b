"""Gathers, for each table, all that the page says of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum

from prata.bronze.store import batch_ids
from prata.contract.model import BusinessRule, Entity
from prata.contract.personal import has_personal_data
from prata.control.tables import Row
from prata.project import Project
from prata.quality.gate import GateResult
from prata.quality.manifest import SILVER_LAYER
from prata.quality.missing import Gap
from prata.quality.privacy import without_values
from prata.quality.results import Result
from prata.quality.verdicts import FIT, UNWATCHED, Verdict
from prata.report.queries import ReportData
from prata.report.trends import Trends, draw_trends
from prata.support.language import phrase
from prata.wording.batches import explain_hold
from prata.wording.records import explain_fault

_WORST_FIRST = ("error", "fail", "warn", "pass")


class Health(Enum):
    """`veredicto` and `vigente` in one word, the most pressing first."""

    INCIDENTS = phrase("Incidents"), phrase("something went wrong")
    STALE = phrase("Not current"), phrase("passed, but not lately")
    UNWATCHED = phrase("Unwatched"), phrase("no check looks at it")
    UNSCANNED = phrase("Not scanned"), phrase("no verdict yet")
    HEALTHY = phrase("Healthy"), phrase("checked and current")
    BRONZE = phrase("Bronze only"), phrase("no rules yet")

    def __init__(self, label: str, meaning: str) -> None:
        self.label, self.meaning = label, meaning


@dataclass(frozen=True)
class Tag:
    column: str | None
    name: str
    value: str


@dataclass(frozen=True)
class TableReport:
    name: str
    layer: str
    health: Health
    owner: str | None
    description: str | None
    tags: Sequence[Tag]
    verdict: Verdict | None = None
    gate: GateResult | None = None
    """None for what is not an entity with rules."""
    conditions: Mapping[str, bool] = field(default_factory=dict)
    """As in `control.promotion`."""
    failure: str | None = None
    rows: int | None = None
    loaded_at: datetime | None = None
    waiting_batches: int = 0
    """In Bronze, and not taken to Silver."""
    gaps: Sequence[Gap] = ()
    held: Sequence[Row] = ()
    loads: Sequence[Row] = ()
    quarantine: Sequence[Row] = ()
    rules: Sequence[BusinessRule] = ()
    checks: Sequence[Result] = ()
    profile: Sequence[Row] = ()
    upstream: Sequence[str] = ()
    downstream: Sequence[str] = ()
    trends: Trends | None = None

    @property
    def checked_at(self) -> datetime | None:
        """The moment that `vigente` is judged by."""
        oldest = min((check.escaneado_en for check in self.checks), default=None)
        return (self.verdict and self.verdict.scanned_at) or oldest

    @property
    def unmet(self) -> list[str]:
        return [name for name, holds in self.conditions.items() if not holds]

    @property
    def quarantined(self) -> int:
        return sum(group["records"] for group in self.quarantine)

    @property
    def owners(self) -> set[str | None]:
        return {self.owner} | {check.responsable or self.owner for check in self.checks}


def describe_tables(project: Project, entities: Sequence[Entity], data: ReportData) -> list[TableReport]:
    """Every entity of the contracts and every asset of `meta`, the most pressing first."""
    tables = {name: _asset(name, data) for name in data.verdicts}
    tables |= {entity.id: _entity(project, entity, data, tables.get(entity.id)) for entity in entities}
    order = list(Health)
    return sorted(tables.values(), key=lambda table: (order.index(table.health), table.name))


def other_checks(tables: Sequence[TableReport], data: ReportData) -> list[Result]:
    """The checks on no table, or on one that is not an asset."""
    names = {table.name for table in tables}
    return _worst_first([check for name, checks in data.checks.items() if name not in names for check in checks])


def _asset(name: str, data: ReportData) -> TableReport:
    verdict, profile = data.verdicts.get(name), data.profiles[name]
    checks = data.checks[name]
    if any(not column["pii"] and data.personal.in_column(name, column["columna"]) for column in profile):
        # Classified since the last scan, which would have dropped the measures that are personal.
        checks = [replace(check, valor=None) for check in checks]
    return TableReport(
        name,
        layer=verdict.layer if verdict else SILVER_LAYER,
        health=_health(verdict),
        owner=verdict.owner if verdict else None,
        description=data.assets.get(name, {}).get("descripcion"),
        tags=_not_inherited([Tag(row["columna"], row["etiqueta"], row["valor"]) for row in data.tags[name]]),
        verdict=verdict,
        rows=profile[0]["filas"] if profile else None,
        loaded_at=verdict.loaded_at if verdict else None,
        checks=_worst_first(checks),
        profile=[column | {"pii": data.personal.in_column(name, column["columna"])} for column in profile],
        upstream=[source for source, target in data.edges if target == name],
        downstream=[target for source, target in data.edges if source == name],
        trends=draw_trends(name, data),
    )


def _entity(project: Project, entity: Entity, data: ReportData, asset: TableReport | None) -> TableReport:
    name, landed = entity.id, len(batch_ids(project, entity))
    tags = [Tag(None, *tag) for tag in sorted(entity.tags.items())]
    gaps = [gap for gap in data.gaps if gap.entity == name]
    if not entity.rules:
        return TableReport(
            name, "bronze", Health.BRONZE, entity.owner, entity.description, tags, waiting_batches=landed, gaps=gaps
        )
    tags += [Tag(column.name, *tag) for column in entity.rules.columns for tag in sorted(column.tags.items())]
    asset = asset or _asset(name, data)
    state, promotion = data.states.get(name, {}), data.promotion.get(name, {})
    return replace(
        asset,
        health=Health.INCIDENTS if gaps else asset.health,
        owner=entity.owner,
        description=entity.description,
        tags=_not_inherited(tags),
        gate=data.gates[name],
        conditions={key: holds for key, holds in promotion.items() if isinstance(holds, bool) and key != "ready"},
        failure=without_values(state["error_message"]) if state.get("error_message") else None,
        rows=state.get("row_count"),
        loaded_at=state.get("loaded_at"),
        waiting_batches=max(0, landed - data.batches.get(name, {}).get("taken", 0)),
        held=[
            batch
            | {"why": explain_hold(batch["reason"], batch["message"], quotes_headers=not has_personal_data(entity))}
            for batch in data.held[name]
        ],
        gaps=gaps,
        loads=data.loads[name],
        quarantine=[
            group | {"fault": explain_fault(entity, group["reason"], group["field"], group["message"] or "")}
            for group in data.quarantine[name]
        ],
        rules=entity.rules.business_rules,
        upstream=asset.upstream or [entity.bronze_table],
    )


def _health(verdict: Verdict | None) -> Health:
    if verdict is None or (verdict.is_unloaded and verdict.verdict == UNWATCHED):
        return Health.UNSCANNED
    if verdict.verdict == FIT:
        return Health.HEALTHY if verdict.current else Health.STALE
    return Health.UNWATCHED if verdict.verdict == UNWATCHED else Health.INCIDENTS


def _not_inherited(tags: Sequence[Tag]) -> list[Tag]:
    of_table = {(tag.name, tag.value) for tag in tags if tag.column is None}
    return [tag for tag in tags if tag.column is None or (tag.name, tag.value) not in of_table]


def _worst_first(checks: Sequence[Result]) -> list[Result]:
    return sorted(checks, key=lambda check: _WORST_FIRST.index(check.estado))
