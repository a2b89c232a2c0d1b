"""Carries decisions over to a file that has grown or is read again, for the records that are as they were."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from prata.bronze import store
from prata.bronze.erasures import BLANKED
from prata.bronze.landed import Landed
from prata.bronze.manifest import Manifest

if TYPE_CHECKING:
    from prata.bronze.writer import BatchWriter

_HASH = "_metadata_source_record_hash"
_OF_THE_RECORD = (_HASH, "_metadata_malformed", "_metadata_typed")


def uncarried(landed: Landed, batch: Manifest) -> list[Manifest]:
    """The decisions on the batches that it extends, of which it has no copy. A discarded batch hands on none."""
    sources = []
    heir = batch
    while heir.keeps_decisions and (parent := landed.batches.get(heir.parent_batch_id or "")):
        if parent.batch_id not in landed.discarded:
            sources += [item for item in landed.decisions.get(parent.batch_id, ()) if not item.copy_of]
        heir = parent
    copied = {item.copy_of for item in landed.decisions.get(batch.batch_id, ())}
    return sorted((item for item in sources if item.batch_id not in copied), key=lambda item: item.batch_id)


def left_behind(landed: Landed) -> list[Manifest]:
    """The newest batches that lack a decision taken after they landed, as on the batch before one that is held."""
    decided = (landed.batches.get(batch_id or "") for batch_id in landed.decisions)
    newest = {(last := landed.slot(batch)[-1]).batch_id: last for batch in decided if batch}
    return [batch for batch in newest.values() if batch.batch_id not in landed.discarded and uncarried(landed, batch)]


def carry(writer: "BatchWriter", landed: Landed, batch: Manifest, parts: Sequence[str]) -> None:
    """A copy is written even if no record is left for it, so that it is not tried again."""
    import pyarrow as pa

    from prata.bronze.lookup import rows_of
    from prata.bronze.records import Records, Row

    def stored(batch_id: str | None) -> list[str]:
        return store.parts(writer.project, writer.entity, batch_id or "")

    def has_same_rows(decision: Manifest) -> bool:
        return bool(batch.growth) or batch.record_count == landed.batches[decision.parent_batch_id or ""].record_count

    for decision in uncarried(landed, batch):
        decided = {row["_metadata_row_number"]: row for row in rows_of(stored(decision.batch_id))}
        before, now = (
            {row["_metadata_row_number"]: _record(row) for row in rows_of(files, decided)} if decided else {}
            for files in (stored(decision.parent_batch_id), parts)
        )
        # A blanked record has nothing to compare, and is known by its place.
        blanked = {number for number, row in decided.items() if row[_HASH] == BLANKED and has_same_rows(decision)}
        kept = {n: row for n, row in decided.items() if n in now and (n in blanked or now[n] == before.get(n))}
        names = [column.name for column in decision.columns]
        copies = [name for name in next(iter(kept.values()), ()) if name.startswith("_quarantine_")]
        records = Records.from_rows(
            [column.header for column in decision.columns],
            [
                Row([row[name] for name in names], line=row["_metadata_source_line"], typed=_typed(row, names))
                for row in kept.values()
            ],
            row_numbers=list(kept),
            extra={name: [row[name] for row in kept.values()] for name in copies},
        )
        hashes = [BLANKED if n in blanked else text for n, text in zip(kept, records.hashes.to_pylist(), strict=True)]
        copy = writer.append(
            replace(records, hashes=pa.array(hashes, pa.string())),
            f"{decision.kind} of {batch.batch_id}",
            kind=decision.kind,
            parent_batch_id=batch.batch_id,
            copy_of=decision.batch_id,
            reason=decision.reason,
            accepted_invalid_count=decision.accepted_invalid_count,
        )
        landed.add(copy)


def _record(row: dict[str, Any]) -> dict[str, Any]:
    """Without its nulls, as later records may have brought more columns."""
    own = (name for name in row if name in _OF_THE_RECORD or not name.startswith("_metadata_"))
    return {name: row[name] for name in own if row[name] is not None}


def _typed(row: dict[str, Any], names: Sequence[str]) -> tuple[int, ...]:
    return tuple(position for position, name in enumerate(names) if f"|{name}|" in (row["_metadata_typed"] or ""))
