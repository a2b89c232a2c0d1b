"""What needs attention, and whose it is."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from prata.quality.missing import Gap
from prata.quality.results import Result
from prata.report.tables import Health, TableReport
from prata.support.language import capitalized, composed, phrase
from prata.wording.checks import CONDITIONS, check_detail

_CHECK_LABELS = {"fail": phrase("Check fails"), "warn": phrase("Check warns"), "error": phrase("Check did not run")}
_UNREAD_FILE = re.compile(r"(.+?) (?:cannot be read|has waited for|landed before|links to a file)")
_HELD_BATCH_TEST = "prata_no_held_batch__"


@dataclass(frozen=True)
class Finding:
    owner: str | None
    label: str
    text: str
    remark: str | None = None
    since: datetime | None = None
    is_warning: bool = False
    technical: str | None = None
    """For an engineer: in English, and folded away."""


@dataclass(frozen=True)
class SharedFinding:
    """What tends to befall many tables at once, and so is said once for all of them."""

    label: str
    advice: str
    command: str | None = None


_WAITING = SharedFinding(phrase("Batches waiting"), phrase("Landed in Bronze, and not taken to Silver."), "prata run")
_BY_HEALTH = {
    Health.STALE: SharedFinding(
        phrase("Not current"), phrase("The checks passed, but too long ago or before the last load."), "prata run"
    ),
    Health.UNWATCHED: SharedFinding(
        phrase("Unwatched"), phrase("Nothing would tell if the data went wrong. Add a dbt test or a Soda check.")
    ),
    Health.UNSCANNED: SharedFinding(phrase("Not scanned"), phrase("No check has run on its data yet."), "prata run"),
}


@dataclass(frozen=True)
class OwnerSection:
    """All that waits for one owner."""

    owner: str | None
    findings: dict[str, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    shared_findings: dict[SharedFinding, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def subjects(self) -> set[str]:
        return set(self.findings).union(*self.shared_findings.values())


def owner_sections(tables: Sequence[TableReport], other_checks: Sequence[Result]) -> list[OwnerSection]:
    """Stopped loads come first within a section, and the fullest section comes first."""
    found: dict[str | None, OwnerSection] = {}

    def section_of(owner: str | None) -> OwnerSection:
        return found.setdefault(owner, OwnerSection(owner))

    for table in sorted(tables, key=lambda table: not (table.held or table.failure or table.gaps)):
        for finding in findings(table):
            section_of(finding.owner).findings[table.name].append(finding)
        for shared in shared_findings(table):
            section_of(table.owner).shared_findings[shared].append(table.name)
    for check in other_checks:
        if check.is_incident:
            section_of(check.responsable).findings[check.activo or check.origen].append(_of_check(check, None))
    return sorted(
        found.values(), key=lambda section: (-len(section.findings), -len(section.subjects), section.owner or "")
    )


def findings(table: TableReport) -> Iterator[Finding]:
    if table.failure:
        text = phrase("The latest load ended in an error. `prata status {entity}` says more.", entity=table.name)
        yield Finding(table.owner, phrase("Load failed"), text, technical=table.failure)
    for gap in table.gaps:
        yield Finding(table.owner, phrase("Data missing"), _of_gap(gap), since=gap.since, technical=gap.cause)
    for batch in table.held:
        yield Finding(
            table.owner,
            phrase("Batch failed") if batch["outcome"] == "failed" else phrase("Batch held"),
            composed("{file}: {why}", file=batch["source_file"] or batch["batch_id"], why=batch["why"]),
            composed("`{reason}`", reason=batch["reason"]) if batch["reason"] else None,
            batch["ingestion_at"],
        )
    for check in table.checks:
        if check.is_incident and not (table.held and check.control.startswith(_HELD_BATCH_TEST)):
            yield _of_check(check, table.owner)
    if table.unmet and not (table.held or table.failure):
        # With nothing loaded, the other conditions are false for want of data.
        for name in ["loads_processed"] if "loads_processed" in table.unmet else table.unmet:
            yield Finding(table.owner, phrase("Not promotable"), capitalized(CONDITIONS[name][1]), is_warning=True)


def shared_findings(table: TableReport) -> Iterator[SharedFinding]:
    if table.health in _BY_HEALTH:
        yield _BY_HEALTH[table.health]
    if table.waiting_batches and table.health is not Health.BRONZE and all(g.kind != "espera" for g in table.gaps):
        yield _WAITING


def _of_gap(gap: Gap) -> str:
    if gap.cause is None:
        return capitalized(gap.text)
    if file := _UNREAD_FILE.match(gap.cause):
        return phrase("The file {file} could not be taken in", file=file[1])
    return phrase("A delivery could not be taken in")


def _of_check(check: Result, table_owner: str | None) -> Finding:
    detail = check_detail(check.detalle)
    return Finding(
        check.responsable or table_owner,
        _CHECK_LABELS[check.estado],
        check.name,
        detail or check.measure,
        check.fallando_desde,
        is_warning=check.estado == "warn" or not check.bloquea,
        technical=None if detail else check.detalle,
    )
