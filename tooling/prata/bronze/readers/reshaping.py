"""The layout steps that change the records' columns, whatever the format: `unpivot` and `extra_columns`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze.cells import hash_rows
from prata.bronze.limits import Unreadable
from prata.bronze.manifest import name_columns, reduced_header
from prata.bronze.readers.extra_columns import extra_values
from prata.bronze.readers.header import PADDING
from prata.bronze.readers.pivots import position_of, refuse_totals
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import CHUNK_CELLS, Records, Row, Table
from prata.contract.keys.source import Unpivot


def with_extra_columns(chunks: Iterable[Records], request: ReadRequest, names: Sequence[str]) -> Iterator[Records]:
    for records in chunks:
        table = records.table or Table()
        values = extra_values(request.settings, names, table.sheet, table.cells)
        _refuse_twins(records.headers, values, "extra_columns")
        added = [pa.repeat(pa.scalar(value, pa.string()), len(records)) for value in values.values()]
        yield replace(
            records,
            headers=[*records.headers, *values],
            columns=[*records.columns, *added],
            hashes=hash_rows([records.hashes, *added]),
        )


def _refuse_twins(headers: Sequence[str], added: Iterable[str], key: str) -> None:
    taken = set(map(reduced_header, headers))
    if twin := next((name for name in added if reduced_header(name) in taken), None):
        raise Unreadable(f"it has a column `{twin}` already. Choose another name in `file.{key}`.")


def unpivoted(chunks: Iterable[Records], unpivot: Unpivot) -> Iterator[Records]:
    """A row for each filled cell outside `keep`, record by record and from the left."""
    missing: list[str] = []
    for records in chunks:
        levels = _levels(records, unpivot)
        kept = [position_of(name, records) for name in unpivot.keep]
        missing = [name for name, position in zip(unpivot.keep, kept, strict=True) if position is None]
        if missing and records.table:  # In JSON, it may yet show.
            break
        refuse_totals(records, kept, levels[0])
        step = max(1, CHUNK_CELLS // max(1, len(records.headers)))
        for start in range(0, len(records) or 1, step):
            yield _unpivoted(records.slice(start, start + step), unpivot, kept, levels)
    if missing:
        raise Unreadable(f"its header has no `{missing[0]}`. Correct `file.unpivot.keep`, or set `file.header_line`.")


def _levels(records: Records, unpivot: Unpivot) -> Sequence[Row]:
    """The header's row for each of `names`."""
    rows = records.table.header_rows if records.table and records.table.header_rows else [Row(records.headers)]
    if len(rows) == len(unpivot.names):
        return rows
    if len(unpivot.names) == 1:
        return [Row(records.headers)]
    raise Unreadable(
        f"`file.unpivot.names` has {len(unpivot.names)} names, and its header has {len(rows)} row(s)."
        " List one row for each name in `file.header_line`."
    )


def _unpivoted(records: Records, unpivot: Unpivot, kept: Sequence[int | None], levels: Sequence[Row]) -> Records:
    count, width = len(records), len(records.headers)
    no_text = pa.nulls(count, pa.string())
    malformed = no_text if records.malformed is None else records.malformed
    # Column after column; then one more, through which a malformed record stays one row.
    others = [position for position in range(width) if position not in kept]
    cells = pa.concat_arrays([*(records.columns[position] for position in others), no_text])
    is_sound = malformed.is_null()
    has_value = [pc.and_(is_sound, _is_filled(records.columns[position])) for position in others]
    places = pc.indices_nonzero(pa.concat_arrays([*has_value, malformed.is_valid()])).cast(pa.int64())
    rows = pc.subtract(places, pc.multiply(pc.divide(places, count or 1), count))
    order = pc.sort_indices(rows)  # Stable.
    places, rows = places.take(order), rows.take(order)
    origins = pc.divide(places, count or 1)

    columns = [(no_text if position is None else records.columns[position]).take(rows) for position in kept]
    for level in levels:
        labels = [(level.cells[position] or None) if position < len(level.cells) else None for position in others]
        columns.append(pa.array([*labels, None], pa.string()).take(origins))
    columns.append(cells.take(places))
    headers = [*unpivot.keep, *unpivot.names, unpivot.value]

    typed = None
    if records.typed is not None or any(level.typed for level in levels):
        old, new = name_columns(records.headers), name_columns(headers)
        known = (no_text if records.typed is None else records.typed).fill_null("").dictionary_encode()
        pairs = pc.add(pc.multiply(known.indices.cast(pa.int64()).take(rows), width + 1), origins).dictionary_encode()
        marks = []
        for pair in pairs.dictionary.to_pylist():
            index, origin = divmod(pair, width + 1)
            mark, source = known.dictionary[index].as_py(), [*others, None][origin]
            flags = [position is not None and f"|{old[position].name}|" in mark for position in (*kept, source)]
            flags[-1:-1] = [source in level.typed for level in levels]
            found = [column.name for column, flag in zip(new, flags, strict=True) if flag]
            marks.append(f"|{'|'.join(found)}|" if found else None)
        typed = pa.array(marks, pa.string()).take(pairs.indices)
    malformed = malformed.take(rows)
    hashes = pc.if_else(malformed.is_valid(), records.hashes.take(rows), hash_rows(columns))
    lines = None if records.lines is None else records.lines.take(rows)
    return Records(headers, columns, hashes, lines, malformed, typed, table=records.table)


def _is_filled(column: pa.Array) -> pa.Array:
    return pc.not_equal(pc.utf8_trim(column, PADDING), "").fill_null(False)
