"""Whether an entity may move on: promotable, with checks that are current and green."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from prata.contract.durations import format_duration
from prata.contract.model import Entity
from prata.engines.base import Warehouse
from prata.engines.connect import open_warehouse
from prata.project import Project
from prata.quality.meta import default_max_age, read_rows
from prata.quality.missing import Gap, find_pending, gaps_in
from prata.quality.verdicts import FIT, UNWATCHED, Verdict, read_incidents, read_verdicts
from prata.support import clock
from prata.support.language import Phrase, composed, phrase, reworded
from prata.wording.batches import explain_hold
from prata.wording.checks import CONDITIONS

_UNMET = {
    "loads_processed": "no batch is accepted yet, a batch is held, or the latest build failed or did not end",
    "schema_valid": "a held batch has an incompatible schema",
    "types_converted": "a column lacks the contract's type",
    "deduplication_applied": "a key stands twice",
    "metadata_preserved": "a row or a batch lacks its metadata",
    "counts_reconciled": "a batch's counts do not add up",
    "quarantine_within_limit": "a batch is over max_reject_percent",
    "quality_score_approved": "the latest batch's score is under min_quality_score",
    "contract_met": "a required column has a null, or the table is under older rules",
}


@dataclass(frozen=True)
class GateResult:
    entity: str
    is_open: bool
    reasons: tuple[str, ...]
    """What keeps it closed, in English. `project.language.translated` gives each as an owner reads it."""


@dataclass(frozen=True)
class HeldBatch:
    entity: str
    batch_id: str
    source_file: str | None
    reason: str | None
    message: str | None

    @property
    def summary(self) -> Phrase:
        why = explain_hold(self.reason, self.message)
        return phrase(
            "batch {batch} ({file}) is held: {reason}",
            batch=self.batch_id,
            file=self.source_file or phrase("no file"),
            reason=_coded(self.reason, self.reason, why) if self.reason else why,
        )


def _coded(stored: str, code: str, meaning: str) -> Phrase:
    """The code stays in sight, since the runbook goes by it."""
    return reworded(stored, composed("{meaning} ({code})", meaning=meaning, code=code))


def check_gate(project: Project, entity: Entity, max_age: timedelta | None = None) -> GateResult:
    """`max_age` takes the place of the project's."""
    if entity.rules is None:
        reason = phrase("it stops at Bronze; `prata infer {entity}` drafts its rules", entity=entity.id)
        return GateResult(entity.id, False, (reason,))
    usual = default_max_age(project)
    max_age = usual if max_age is None else max_age
    with open_warehouse(project, read_only=True) as warehouse:
        # The verdict goes by the project's, so a longer one cannot excuse a batch that waits.
        gaps = gaps_in(find_pending(project, warehouse, [entity]), min(usual, max_age))
        return read_gates(warehouse, [entity.id], max_age, gaps)[entity.id]


def read_gates(
    warehouse: Warehouse, entities: Iterable[str], max_age: timedelta, gaps: Sequence[Gap]
) -> dict[str, GateResult]:
    has_control = "control.promotion" in warehouse.tables()
    promotion = {
        f"{row['domain']}.{row['entity']}": row
        for row in (read_rows(warehouse, "control.promotion") if has_control else ())
    }
    verdicts, incidents, held = read_verdicts(warehouse), read_incidents(warehouse), held_batches(warehouse)
    gates = {}
    for name in entities:
        verdict = verdicts.get(name)
        reasons = (
            *(gap.text for gap in gaps if gap.entity == name),
            *(batch.summary for batch in held if batch.entity == name),
            *_promotion_reasons(promotion.get(name)),
            *(incident.summary for incident in incidents if incident.activo == name and incident.bloquea),
            *_currency_reasons(verdict, max_age),
        )
        if not reasons and verdict and verdict.verdict != FIT:
            reasons = (
                phrase("the last scan left the verdict `{code}`; `prata scan` judges it again", code=verdict.verdict),
            )
        gates[name] = GateResult(name, not reasons, reasons)
    return gates


def held_batches(warehouse: Warehouse) -> list[HeldBatch]:
    if "control.batches" not in warehouse.tables():
        return []
    found = warehouse.query(
        "select domain || '.' || entity, batch_id, source_file, reason, message from control.batches"
        " where is_blocking order by 1, 2"
    )
    return [HeldBatch(*row) for row in found.rows]


def _promotion_reasons(row: Mapping[str, Any] | None) -> Iterator[str]:
    if row is None:
        yield phrase("it has not been loaded; `prata run` does that")
    elif not row["ready"]:
        unmet = [
            _coded(f"{name} is false: {meaning}", name, CONDITIONS[name][1])
            for name, meaning in _UNMET.items()
            if not row.get(name, True)
        ]
        yield from unmet or [phrase("control.promotion says that it is not ready")]


def _currency_reasons(verdict: Verdict | None, max_age: timedelta) -> Iterator[str]:
    if verdict is None or (verdict.verdict == UNWATCHED and not verdict.checks):
        yield phrase("no check has a result yet (sin vigilancia); `prata scan` runs them")
    elif not verdict.covers_last_load:
        yield phrase(
            "the checks are not current: some have not run since the last load; `prata scan` or `prata run` does that"
        )
    elif verdict.scanned_at and verdict.scanned_at < clock.now() - max_age:
        yield phrase(
            "the checks are not current: they ran at {moment} UTC, longer ago than the maximum age ({age});"
            " `prata scan` runs them again",
            moment=reworded(f"{verdict.scanned_at:%Y-%m-%d %H:%M:%S}", verdict.scanned_at),
            age=format_duration(max_age),
        )
