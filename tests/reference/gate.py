"""Which batches get in, which stand, and which still block."""

from dataclasses import dataclass

from reference.inputs import Batch
from reference.rows import Row, grouped, read_batch, winners


@dataclass(eq=False)
class Verdict:
    batch: Batch
    rows: list[Row]
    """Empty if the batch's schema kept it from being read."""
    outcome: str
    reason: str | None
    is_replaced: bool = False
    is_blocking: bool = False

    @property
    def is_live(self):
        return self.outcome != "withdrawn" and not self.is_replaced

    @property
    def is_accepted(self):
        return self.outcome == "accepted"

    @property
    def invalid(self):
        return [row for row in self.rows if row.errors and not row.record.is_discarded]


@dataclass
class Delivery:
    """A snapshot or, in an incremental load, one batch."""

    time: tuple
    parts: list[Verdict]
    is_whole: bool

    @property
    def rows(self):
        return [row for part in self.parts if part.is_accepted for row in part.rows]


def judge(contract, batches):
    """`batches` are in landing order."""
    verdicts = [_judge(contract, batch, batches[:position]) for position, batch in enumerate(batches)]
    for position, verdict in enumerate(verdicts):
        resends = [later for later in verdicts[position + 1 :] if later.batch.file == verdict.batch.file]
        verdict.is_replaced = contract.is_dated and any(resend.is_accepted for resend in resends)
    found = deliveries(contract, verdicts)
    is_superseding = not contract.keeps_history and (contract.is_full or contract.strategy == "overwrite")
    for delivery in found:
        is_superseded = is_superseding and any(other.is_whole and other.time > delivery.time for other in found)
        for part in delivery.parts:
            part.is_blocking = not part.is_accepted and not is_superseded
    return verdicts


def _judge(contract, batch, earlier):
    if batch.is_discarded:
        return Verdict(batch, [], "withdrawn", None)
    if not _schema_fits(contract, batch, earlier):
        return Verdict(batch, [], "held", "incompatible_schema")
    if not batch.records and (contract.is_full or contract.strategy == "overwrite"):
        return Verdict(batch, [], "held", "empty_snapshot")
    verdict = Verdict(batch, read_batch(contract, batch), "accepted", None)
    invalid, judged = len(verdict.invalid), sum(not record.is_discarded for record in batch.records)
    fails = contract.on_invalid_record == "fail"
    is_over = invalid > 0 if fails else 100 * invalid > contract.max_reject_percent * judged
    if is_over and invalid > (batch.accepted_invalid_count or 0):
        verdict.outcome, verdict.reason = "failed" if fails else "held", "reject_limit_exceeded"
    return verdict


def _schema_fits(contract, batch, earlier):
    header, declared = set(batch.header), set(contract.types)
    if not header >= set(contract.required):
        return False
    seen = {name for other in earlier if not other.is_discarded for name in other.header}
    lost = (declared & seen) - header - ({"note"} if contract.note_may_be_absent else set())
    return contract.on_schema_drift != "block" or not ((lost and not contract.partial_updates) or header - declared)


def deliveries(contract, verdicts):
    """Oldest first."""

    def time(verdict):
        return (verdict.batch.as_of,) if contract.is_full else (verdict.batch.as_of, verdict.batch.ingestion_at)

    found = []
    for parts in grouped([verdict for verdict in verdicts if verdict.is_live], time):
        standing = {part.batch.file for part in parts if part.is_accepted}
        found.append(Delivery(time(parts[0]), parts, all(part.batch.file in standing for part in parts)))
    return sorted(found, key=lambda delivery: delivery.time)


def counts(contract, verdict):
    """Bronze, silver, duplicate and quarantine."""
    total = len(verdict.batch.records)
    if not verdict.is_accepted:
        return total, 0, 0, total
    valid = [row for row in verdict.rows if row.competes]
    kept = len(winners(contract, valid))
    return total, kept, len(valid) - kept, total - len(valid)


def open_quarantine(verdicts):
    """The reasons by batch and row number. Row 0 is a held batch's own."""
    live = [verdict for verdict in verdicts if verdict.is_live]
    records = {(each.batch.id, row.record.number): sorted(row.errors) for each in live for row in each.invalid}
    return records | {(each.batch.id, 0): [each.reason] for each in live if not each.is_accepted}
