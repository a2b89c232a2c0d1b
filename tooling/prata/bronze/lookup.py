"""Single records of a landed batch, by row number."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prata.bronze import store
from prata.bronze.erasures import BLANKED
from prata.bronze.manifest import Manifest
from prata.bronze.parts import HASH_COLUMN
from prata.contract.model import Entity
from prata.project import Project
from prata.support.errors import DataError


@dataclass(frozen=True)
class LandedRecord:
    manifest: Manifest
    cells: Mapping[str, str | None]
    """By Bronze column name."""
    typed: frozenset[str]
    malformed: str | None


def look_up(
    project: Project, entity: Entity, manifest: Manifest, row_numbers: Collection[int]
) -> dict[int, LandedRecord]:
    found = {}
    for row in rows_of(store.parts(project, entity, manifest.batch_id), row_numbers):
        cells = {column.name: row[column.name] for column in manifest.columns}
        typed = frozenset((row["_metadata_typed"] or "").split("|"))
        found[row["_metadata_row_number"]] = LandedRecord(manifest, cells, typed, row["_metadata_malformed"])
    return found


def rows_of(parts: Iterable[str], row_numbers: Collection[int] | None = None) -> list[dict[str, Any]]:
    """With all their stored columns."""
    return [row for part in parts for row in _rows(part, row_numbers)]


def starts_with(parts: Iterable[str], hashes: Sequence[pa.Array], but_last: bool, record_count: int) -> bool:
    """Whether the batch's first records have these hashes, as far as erasure has left any to compare."""
    stored = []
    for part in parts:
        with store.open_part(part) as file:
            stored.append(pq.read_table(file, columns=["_metadata_row_number", HASH_COLUMN], use_threads=False))
    ours = pa.chunked_array(hashes, pa.string())
    count = len(ours) - but_last
    is_compared = (pc.field("_metadata_row_number") <= count) & (pc.field(HASH_COLUMN) != BLANKED)
    numbers, theirs = pa.concat_tables(stored).filter(is_compared).columns if stored else ([], None)
    return bool(len(numbers) and count <= record_count and theirs.equals(ours.take(pc.subtract(numbers, 1))))


def is_within(parts: Iterable[str], hashes: Sequence[pa.Array]) -> bool:
    """Whether the batch has sound records, and these hashes have them all. A row of totals may have changed."""
    sound = []
    for part in parts:
        with store.open_part(part) as file:
            table = pq.read_table(file, columns=[HASH_COLUMN, "_metadata_malformed"], use_threads=False)
        sound += table[0].filter(table[1].is_null()).chunks
    theirs, ours = (pa.chunked_array(each, pa.string()) for each in (sound, hashes))
    return len(theirs) <= len(ours) and bool(pc.all(pc.is_in(theirs, ours)).as_py())


def _rows(part: str, row_numbers: Collection[int] | None) -> list[dict[str, Any]]:
    filters = None if row_numbers is None else [("_metadata_row_number", "in", list(row_numbers))]
    try:
        with store.open_part(part) as file:
            table = pq.read_table(file, filters=filters, use_threads=False)
    except ValueError:
        raise DataError(f"{part} is damaged. Restore it from a backup, or discard its batch.") from None
    return list(table.to_pylist())
