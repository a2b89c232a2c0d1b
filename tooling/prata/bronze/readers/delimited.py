"""CSV, TSV and their kin. `regular` reads the lines that it can vouch for, and `fields` all others."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, compress, pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze.limits import MAX_COLUMNS, MIB
from prata.bronze.readers.dialect import Dialect, find_dialect
from prata.bronze.readers.fields import NO_DELIMITER, Record, Splitter
from prata.bronze.readers.header import PADDING, filled, repeats_header
from prata.bronze.readers.regular import RegularLines
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.text import utf8_chunks
from prata.bronze.records import Records, Row, in_chunks

_SAMPLE_BYTES = MIB
_DOS_END_OF_FILE = b"\x1a"


def read_delimited(path: Path, request: ReadRequest) -> Iterator[Records]:
    blocks = utf8_chunks(path, request)
    first = b""
    for chunk in blocks:
        first += chunk
        if len(first) >= _SAMPLE_BYTES:
            break
    dialect = find_dialect(_sample(first), request)
    if dialect is None:
        return
    request.found["header_line"] = dialect.header.line
    if dialect.delimiter != NO_DELIMITER:
        request.found["delimiter"] = dialect.delimiter
    body = _Body(dialect)
    for block, following in pairwise(chain([_after_lines(first, dialect.first_data_line - 1)], blocks, [None])):
        assert block is not None
        yield from body.read(block if following else block.rstrip(_DOS_END_OF_FILE), is_last=following is None)


def _sample(start: bytes) -> str:
    """Whole lines, and not too many: the sample is parsed once for each likely delimiter."""
    cut = max(start.rfind(b"\n", 0, _SAMPLE_BYTES), start.rfind(b"\r", 0, _SAMPLE_BYTES)) + 1
    return (start[:cut] if len(start) > _SAMPLE_BYTES and start[:cut].strip() else start).decode()


def _after_lines(block: bytes, count: int) -> bytes:
    skipped = re.match(rb"(?:[^\r\n]*+(?:\r\n|\r|\n|\Z)){%d}" % count, block)
    assert skipped
    return block[skipped.end() :]


class _Body:
    """The lines below the header, block by block."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._headers = dialect.header.cells[: max(dialect.named_width, MAX_COLUMNS)]
        self._regular = RegularLines(dialect, self._headers)
        self._splitter = Splitter(dialect.delimiter, dialect.fits)
        self._splitter.next_line = dialect.first_data_line

    def read(self, block: bytes, is_last: bool) -> Iterator[Records]:
        splitter = self._splitter
        block, splitter.rest = splitter.rest.encode() + block, ""
        if records := self._regular.read_block(block, splitter.next_line):
            splitter.next_line += len(records)
            yield records
            return
        lines = block.splitlines(keepends=True)
        irregular = self._regular.irregular(pa.array(lines, pa.binary()))
        if irregular is None or len(irregular) >= len(lines) / 2:
            yield from in_chunks(self._headers, self._rows(splitter.records(block.decode(), is_last)))
        else:
            yield self._read_mixed(block.decode(), lines, irregular, is_last)

    def _read_mixed(self, text: str, lines: list[bytes], irregular: list[int], is_last: bool) -> Records:
        """A record that starts on an irregular line may go on over lines that look regular."""
        splitter, first_line = self._splitter, self._splitter.next_line
        ends = pc.cumulative_sum(pc.utf8_length(pa.array(lines, pa.string()))).to_pylist()
        is_regular, found = [True] * len(lines), []
        for index in irregular:
            if not is_regular[index]:
                continue
            splitter.next_line = first_line + index
            record = next(splitter.records(text, is_last, ends[index - 1] if index else 0), None)
            if record is None:
                del is_regular[index:]
                break
            found.append(record)
            stop = min(splitter.next_line - first_line, len(lines))
            is_regular[index:stop] = [False] * (stop - index)
        splitter.next_line = first_line + len(is_regular)
        exact = Records.from_rows(self._headers, list(self._rows(found)))
        if not any(is_regular):
            return exact
        numbers = pa.arange(first_line, splitter.next_line).filter(pa.array(is_regular))
        return _interleaved(self._regular.read_lines(list(compress(lines, is_regular)), numbers), exact)

    def _rows(self, records: Iterable[Record]) -> Iterator[Row]:
        names, fits = filled(self._headers), self._dialect.fits
        first_cells = {"", names[0]}
        for cells, raw, line, is_doubtful in records:
            is_header = False
            if cells[0].strip(PADDING) in first_cells:
                if not filled(cells):
                    continue
                is_header = repeats_header(cells, names)
            yield Row(cells, raw, line, is_header or is_doubtful or not fits(cells))


def _interleaved(regular: Records, exact: Records) -> Records:
    order = pc.sort_indices(pa.concat_arrays([regular.lines, exact.lines]))

    def merged(*arrays: pa.Array) -> pa.Array:
        return pa.concat_arrays(arrays).take(order)

    return Records(
        regular.headers,
        list(map(merged, regular.columns, exact.columns)),
        merged(regular.hashes, exact.hashes),
        merged(regular.lines, exact.lines),
        merged(pa.nulls(len(regular), pa.string()), exact.malformed),
    )
