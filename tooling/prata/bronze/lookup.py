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
    ours = pa.chunked_array(hashes, pa.string())
    count = len(ours) - but_last
    is_compared = (pc.field("_metadata_row_number") <= count) & (pc.field(HASH_COLUMN) != BLANKED)
    numbers, theirs, _ = _hashed(parts).filter(is_compared).columns
    return bool(len(numbers) and count <= record_count and theirs.equals(ours.take(pc.subtract(numbers, 1))))


def is_within(parts: Iterable[str], hashes: Sequence[pa.Array], has_blanked: bool) -> bool:
    """Whether the batch has sound records, and these hashes have them all. A row of totals may have changed.

    Blanked records have no hash to compare: `has_blanked` says that they are known to be there."""
    is_sound = pc.field("_metadata_malformed").is_null() & (pc.field(HASH_COLUMN) != BLANKED)
    theirs, ours = _hashed(parts).filter(is_sound)[HASH_COLUMN], pa.chunked_array(hashes, pa.string())
    has_all = pc.all(pc.is_in(theirs, ours), min_count=0 if has_blanked else 1).as_py()
    return len(theirs) <= len(ours) and bool(has_all)


def is_the_rest(parts: Iterable[str], hashes: Sequence[pa.Array]) -> bool:
    """Whether these are the hashes of just the records that erasure has left whole, in their order."""
    rest = _hashed(parts).filter(pc.field(HASH_COLUMN) != BLANKED)[HASH_COLUMN]
    return bool(len(rest) and rest.equals(pa.chunked_array(hashes, pa.string())))


def blanked_numbers(parts: Iterable[str]) -> list[int]:
    return list(_hashed(parts).filter(pc.field(HASH_COLUMN) == BLANKED)["_metadata_row_number"].to_pylist())


def _hashed(parts: Iterable[str]) -> pa.Table:
    schema = pa.schema(
        {"_metadata_row_number": pa.int64(), HASH_COLUMN: pa.string(), "_metadata_malformed": pa.string()}
    )
    tables = [schema.empty_table()]
    for part in parts:
        with store.open_part(part) as file:
            tables.append(pq.read_table(file, columns=schema.names, use_threads=False).cast(schema))
    return pa.concat_tables(tables)


def _rows(part: str, row_numbers: Collection[int] | None) -> list[dict[str, Any]]:
    filters = None if row_numbers is None else [("_metadata_row_number", "in", list(row_numbers))]
    try:
        with store.open_part(part) as file:
            table = pq.read_table(file, filters=filters, use_threads=False)
    except ValueError:
        raise DataError(f"{part} is damaged. Restore it from a backup, or discard its batch.") from None
    return list(table.to_pylist())
