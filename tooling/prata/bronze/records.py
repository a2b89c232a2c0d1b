"""A run of records on its way from a reader to a batch."""

import binascii
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import zip_longest
from typing import NamedTuple

import pyarrow as pa

from prata.bronze.limits import MIB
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

    def __len__(self) -> int:
        return len(self.hashes)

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
            hash_texts(map(str.encode, texts)),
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


def hash_texts(texts: Iterable[bytes | memoryview]) -> pa.Array:
    """SHA-256 in hex. The array is made from one buffer, as a string for each row costs half as much again."""
    digests, fresh = [], sha256().copy  # A fifth faster than setting up OpenSSL for each text.
    for text in texts:
        state = fresh()
        state.update(text)
        digests.append(state.digest())
    digits = binascii.hexlify(b"".join(digests))
    count = len(digits) // HASH_LENGTH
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
