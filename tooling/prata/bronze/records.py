"""A run of records on its way from a reader to a batch."""

import binascii
import json
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import stringzilla

from prata.bronze.limits import MAX_NOTE_LINES, MIB
from prata.bronze.manifest import BronzeColumn, name_columns

HASH_LENGTH = 64
CHUNK_CELLS = 200_000
CHUNK_BYTES = 8 * MIB


class Row(NamedTuple):
    cells: Sequence[str | None]
    """From the left. Cells past the last header are dropped, and missing ones are null."""
    text: str | None = None
    """The record as it came, which is hashed; by default, its cells as a JSON array."""
    line: int | None = None
    malformed: bool = False
    typed: tuple[int, ...] = ()
    """The positions of the cells that arrived typed."""


@dataclass(eq=False)
class Table:
    """What a text file or a sheet shows around its records."""

    header_rows: Sequence[Row] = ()
    """With each blank of an upper row filled from its left."""
    fields: int = 0
    """Of a record, where `file.columns` may name only some."""
    sheet: str | None = None
    cells: dict[str, str | None] = field(default_factory=dict)
    """Those that `extra_columns` asks for."""
    set_apart: deque[int] = field(default_factory=lambda: deque(maxlen=2 * MAX_NOTE_LINES))
    """The latest lines that follow a blank one, or are merged across columns."""
    sums: Collection[int] = ()
    """The lines with a formula that adds up the column above it."""


@dataclass(frozen=True)
class Records:
    """Within a batch, later records may have more headers than earlier ones, at the end."""

    headers: Sequence[str]
    columns: Sequence[pa.Array]
    hashes: pa.Array
    lines: pa.Array | None = None
    malformed: pa.Array | None = None
    typed: pa.Array | None = None
    row_numbers: Sequence[int] | None = None
    """A decision gives those of the records decided on. Data is numbered by the batch."""
    extra: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """Text columns that are not data, such as `_quarantine_errors`."""
    table: Table | None = None

    def __len__(self) -> int:
        return len(self.hashes)

    def cells(self, index: int) -> list[str | None]:
        return [column[index].as_py() for column in self.columns]

    def slice(self, start: int, stop: int) -> "Records":
        return self if start == 0 and stop >= len(self) else self._changed(lambda array: array[start:stop])

    def without(self, indices: Collection[int]) -> "Records":
        if not indices:
            return self
        kept = pc.invert(pc.is_in(pa.arange(0, len(self)), pa.array(indices, pa.int64())))
        return self._changed(lambda array: array.filter(kept))

    def _changed(self, change: Callable[[pa.Array], pa.Array]) -> "Records":
        lines, malformed, typed = (
            None if array is None else change(array) for array in (self.lines, self.malformed, self.typed)
        )
        columns = list(map(change, self.columns))
        return Records(self.headers, columns, change(self.hashes), lines, malformed, typed, table=self.table)

    def marked(self, indices: Collection[int]) -> "Records":
        """With the records at `indices` malformed."""
        if not indices:
            return self
        marks: list[str | None] = [None] * len(self) if self.malformed is None else self.malformed.to_pylist()
        for index in indices:
            marks[index] = marks[index] or json.dumps(self.cells(index), ensure_ascii=False)
        return replace(self, malformed=pa.array(marks, pa.string()))

    def rearranged(self, headers: Sequence[str], positions: Sequence[int]) -> "Records":
        """Each of `headers` takes the column at its position, or nulls if there is none."""
        has_column = range(len(self.columns)).__contains__
        columns = [self.columns[at] if has_column(at) else pa.nulls(len(self), pa.string()) for at in positions]
        typed = self.typed
        if typed is not None:
            old, new, known = name_columns(self.headers), name_columns(headers), typed.dictionary_encode()
            marks = [
                typed_mark(new, [n for n, at in enumerate(positions) if has_column(at) and f"|{old[at].name}|" in mark])
                for mark in known.dictionary.to_pylist()
            ]
            typed = pa.array(marks, pa.string()).take(known.indices)
        return replace(self, headers=headers, columns=columns, typed=typed)

    @classmethod
    def joined(cls, chunks: Sequence["Records"]) -> "Records":
        """Of chunks with the same headers, and with line numbers."""
        if len(chunks) == 1:
            return chunks[0]
        parts = [
            [
                pa.nulls(len(chunk), pa.string()) if array is None else array
                for array in (*chunk.columns, chunk.hashes, chunk.lines, chunk.malformed, chunk.typed)
            ]
            for chunk in chunks
        ]
        *columns, hashes, lines, malformed, typed = map(pa.concat_arrays, zip(*parts, strict=True))
        return cls(chunks[0].headers, columns, hashes, lines, malformed, typed, table=chunks[0].table)

    @classmethod
    def from_rows(
        cls,
        headers: Sequence[str],
        rows: Sequence[Row],
        row_numbers: Sequence[int] | None = None,
        extra: Mapping[str, Sequence[str | None]] | None = None,
    ) -> "Records":
        cells, given_texts, lines, broken, typed = zip(*rows, strict=True) if rows else [()] * 5
        texts = [text or json.dumps(row, ensure_ascii=False) for row, text in zip(cells, given_texts, strict=True)]
        width = len(headers)
        by_column = zip_longest(*(row if len(row) <= width else row[:width] for row in cells))
        columns = [pa.array(values, pa.string()) for values in by_column]
        columns += [pa.nulls(len(rows), pa.string())] * (width - len(columns))
        named = name_columns(headers)
        marks = {positions: typed_mark(named, positions) for positions in set(typed)}
        return cls(
            tuple(headers),
            columns,
            hash_texts(pa.array(texts, pa.large_string())),
            pa.array(lines, pa.int64()),
            pa.array([text if bad else None for text, bad in zip(texts, broken, strict=True)], pa.string()),
            pa.array(map(marks.get, typed), pa.string()),
            row_numbers,
            extra or {},
        )


def typed_mark(columns: Sequence[BronzeColumn], positions: Sequence[int]) -> str | None:
    """The value of `_metadata_typed`."""
    if not positions:
        return None
    return "|" + "|".join(columns[position].name for position in positions) + "|"


def hash_texts(texts: pa.Array | stringzilla.Strs) -> pa.Array:
    """SHA-256 in hex, of many texts at once, which is five times faster than of one after another."""
    if isinstance(texts, pa.Array):  # StringZilla would read a slice from its parent's start.
        texts = stringzilla.Strs(pa.concat_arrays([texts]), view=True)
    count = len(texts)
    lanes = stringzilla.Sha256s(count).update(texts)
    digits = binascii.hexlify(lanes.digest(out=bytearray(count * HASH_LENGTH // 2)))
    offsets = pa.arange(0, len(digits) + 1, HASH_LENGTH).cast(pa.int32())
    return pa.Array.from_buffers(pa.string(), count, [None, offsets.buffers()[1], pa.py_buffer(digits)])


def in_chunks(headers: Sequence[str], rows: Iterable[Row]) -> Iterator[Records]:
    """At least one chunk, each of bounded size. `headers` may grow as the rows are read."""
    chunk: list[Row] = []
    size = 0
    for row in rows:
        chunk.append(row)
        size += len(row.text) if row.text else sum(len(cell) for cell in row.cells if cell)
        if size > CHUNK_BYTES or len(chunk) * (len(headers) + 4) > CHUNK_CELLS:
            yield Records.from_rows(headers, chunk)
            chunk, size = [], 0
    yield Records.from_rows(headers, chunk)
