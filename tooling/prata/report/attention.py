"""What needs attention, and whose it is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from prata.quality.results import Result
from prata.report.tables import Standing, TableReport
from prata.report.wording import measure

_CHECK_LABELS = {"fail": "Check fails", "warn": "Check warns", "error": "Check did not run"}
_UNMET = {
    "loads_processed": "No batch is accepted yet, or a load has not ended",
    "quality_score_approved": "The latest delivery scores under min_quality_score",
}
_HELD_BATCH_TEST = "prata_no_held_batch__"


@dataclass(frozen=True)
class Finding:
    owner: str | None
    label: str
    text: str
    remark: str | None = None
    since: datetime | None = None
    is_warning: bool = False


@dataclass(frozen=True)
class Gap:
    """What tends to befall many tables at once, and so is said once for all of them."""

    label: str
    advice: str
    command: str | None = None


_WAITING = Gap("Batches waiting", "Landed in Bronze, and not taken to Silver.", "prata run")
_GAPS = {
    Standing.STALE: Gap("Not current", "The checks passed, but too long ago or before the last load.", "prata run"),
    Standing.UNWATCHED: Gap("Unwatched", "Nothing would tell if the data went wrong. Add a dbt test or a Soda check."),
    Standing.UNSCANNED: Gap("Not scanned", "No check has run yet.", "prata run"),
}


@dataclass(frozen=True)
class Desk:
    """All that waits for one owner."""

    owner: str | None
    findings: dict[str, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    gaps: dict[Gap, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def subjects(self) -> set[str]:
        return set(self.findings).union(*self.gaps.values())


def desks(tables: Sequence[TableReport], loose_checks: Sequence[Result]) -> list[Desk]:
    """Stopped loads come first within a desk, and the fullest desk comes first."""
    found: dict[str | None, Desk] = {}

    def desk_of(owner: str | None) -> Desk:
        return found.setdefault(owner, Desk(owner))

    for table in sorted(tables, key=lambda table: not (table.held or table.failure)):
        for finding in findings(table):
            desk_of(finding.owner).findings[table.name].append(finding)
        for gap in gaps(table):
            desk_of(table.owner).gaps[gap].append(table.name)
    for check in loose_checks:
        if check.is_incident:
            desk_of(check.responsable).findings[check.activo or check.origen].append(_of_check(check, None))
    return sorted(found.values(), key=lambda desk: (-len(desk.findings), -len(desk.subjects), desk.owner or ""))


def findings(table: TableReport) -> Iterator[Finding]:
    if table.failure:
        yield Finding(table.owner, "Load failed", table.failure, f"prata status {table.name} has the whole message")
    for batch in table.held:
        yield Finding(
            table.owner,
            f"Batch {batch['outcome']}",
            f"{batch['source_file'] or batch['batch_id']}: {batch['reason']}",
            batch["message"] or f"prata status {table.name} names the columns",
            batch["ingestion_at"],
        )
    for check in table.checks:
        if check.is_incident and not (table.held and check.control.startswith(_HELD_BATCH_TEST)):
            yield _of_check(check, table.owner)
    if table.unmet and not (table.held or table.failure):
        # With nothing loaded, the other conditions are false for want of data.
        for name in ["loads_processed"] if "loads_processed" in table.unmet else table.unmet:
            yield Finding(table.owner, "Not promotable", _UNMET.get(name, f"{name} is false"), is_warning=True)


def gaps(table: TableReport) -> Iterator[Gap]:
    if table.standing in _GAPS:
        yield _GAPS[table.standing]
    if table.waiting_batches and table.standing is not Standing.BRONZE:
        yield _WAITING


def _of_check(check: Result, table_owner: str | None) -> Finding:
    return Finding(
        check.responsable or table_owner,
        _CHECK_LABELS[check.estado],
        check.control,
        check.detalle or measure(check),
        check.fallando_desde,
        is_warning=check.estado == "warn",
    )
