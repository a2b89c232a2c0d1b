"""CSV, TSV and their kin. `regular` reads the lines that it can vouch for, and `fields` all others."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress, count, islice, pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze.limits import MAX_COLUMNS, MAX_RECORD_BYTES, MIB, Unreadable
from prata.bronze.readers.body import only_records
from prata.bronze.readers.dialect import GUARDED, SEP_LINE, Dialect, find_dialect, unguarded
from prata.bronze.readers.escapes import uses_escapes
from prata.bronze.readers.extra_columns import wanted_cells
from prata.bronze.readers.fields import NO_DELIMITER, NO_QUOTE, Record, Splitter
from prata.bronze.readers.given_columns import picked
from prata.bronze.readers.header import PADDING, filled, repeats_header, stacked
from prata.bronze.readers.regular import RegularLines
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.text import utf8_chunks
from prata.bronze.records import Records, Row, Table, in_chunks

_SAMPLE_BYTES = MIB
_DOS_END_OF_FILE = b"\x1a"


def read_delimited(path: Path, request: ReadRequest) -> Iterator[Records]:
    blocks = utf8_chunks(path, request)
    first = b""
    for chunk in blocks:
        first += chunk
        if len(first) >= _SAMPLE_BYTES:
            break
    sample, cut_line = _sample(first)
    dialect = find_dialect(sample, request)
    if dialect is None:
        return
    if any(row.line == cut_line for row in dialect.header_rows):
        raise Unreadable("its header does not end within the first MiB, which is the limit. Check its line ends.")
    _note_dialect(dialect, request)
    rows = [Row(record.cells) for record in dialect.header_rows]
    table = Table(stacked(rows, request.known_names, False)[1] if rows else (), dialect.width if dialect.places else 0)
    table.cells = _wanted_cells(path, dialect, request)
    body = _Body(path, dialect, table, request)
    chunks = only_records(
        body.chunks(chain([_after_lines(first, dialect.first_data_line - 1)], blocks)), table, request
    )
    yield from picked(chunks, dialect.places) if dialect.places else chunks


def split_lines(path: Path, request: ReadRequest, delimiter: str) -> Iterator[Record]:
    """Every line as fields, with no header looked for. Blank and skipped lines are left out."""
    quote = NO_QUOTE if request.settings.quote == "none" else request.settings.quote or '"'
    for record in _all_records(path, request, delimiter, quote):
        request.count("skip_lines", record.is_skipped)
        if not record.is_skipped and filled(record.cells):
            yield record


def _all_records(path: Path, request: ReadRequest, delimiter: str, quote: str) -> Iterator[Record]:
    is_skipped = request.is_skipped if request.settings.skip_lines else None
    splitter = Splitter(delimiter, None, quote, request.settings.escape == "backslash", is_skipped)
    for block, is_last in _with_last(utf8_chunks(path, request)):
        yield from splitter.records(splitter.rest + block.decode(), is_last)


def _with_last(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    for block, following in pairwise(chain(blocks, [None])):
        assert block is not None
        yield block if following else block.rstrip(_DOS_END_OF_FILE), following is None


def _note_dialect(dialect: Dialect, request: ReadRequest) -> None:
    if dialect.header_rows:
        request.found["header_line"] = dialect.header_rows[-1].line
    if dialect.delimiter != NO_DELIMITER:
        request.found["delimiter"] = dialect.delimiter
    if dialect.quote == "'":
        request.found["quote"] = dialect.quote
    request.count("skip_lines", sum(record.is_skipped for record in dialect.above))


def _wanted_cells(path: Path, dialect: Dialect, request: ReadRequest) -> dict[str, str | None]:
    """As a spreadsheet would show them: a record with line breaks in a field is one row."""
    places, cells = wanted_cells(request.settings), {}
    last = max((line for line, _ in places.values()), default=0)
    records = _all_records(path, request, dialect.delimiter, dialect.quote)
    rows = (record for record in records if record.line > 1 or not SEP_LINE.match(record.text))
    for number, record in enumerate(islice(rows, last), 1):
        for name, (line, column) in places.items():
            if line == number:
                cells[name] = unguarded(record.cells[column]) if column < len(record.cells) else None
    return cells


def _sample(start: bytes) -> tuple[str, int | None]:
    """Not too many lines, as it is parsed once for each likely delimiter; and the number of one that was cut short."""
    if len(start) <= _SAMPLE_BYTES:
        return start.decode().rstrip("\x1a"), None
    cut = max(start.rfind(b"\n", 0, _SAMPLE_BYTES), start.rfind(b"\r", 0, _SAMPLE_BYTES)) + 1
    if cut > _SAMPLE_BYTES // 2:
        return start[:cut].decode(), None
    return start[:_SAMPLE_BYTES].decode(errors="ignore"), len(start[:cut].splitlines()) + 1


def _after_lines(block: bytes, count: int) -> bytes:
    skipped = re.match(rb"(?:[^\r\n]*+(?:\r\n|\r|\n|\Z)){%d}" % count, block)
    assert skipped
    return block[skipped.end() :]


class _Body:
    """The lines below the header, block by block."""

    def __init__(self, path: Path, dialect: Dialect, table: Table, request: ReadRequest) -> None:
        self._path, self._dialect, self._table, self._request = path, dialect, table, request
        self._headers = dialect.names[: max(dialect.named_width, MAX_COLUMNS)]
        self._regular = RegularLines(dialect, self._headers)
        self._has_escapes = None if request.settings.escape is None else request.settings.escape == "backslash"
        """Left open until a backslash shows."""
        self._splitter = self._new_splitter(dialect.first_data_line)

    def _new_splitter(self, line: int) -> Splitter:
        dialect, is_skipped = self._dialect, self._request.is_skipped if self._request.settings.skip_lines else None
        splitter = Splitter(dialect.delimiter, dialect.fits, dialect.quote, bool(self._has_escapes), is_skipped)
        splitter.next_line = line
        return splitter

    def chunks(self, blocks: Iterable[bytes]) -> Iterator[Records]:
        quote, waiting = self._dialect.quote.encode(), b""
        for block, is_last in self._regular.with_parsing_begun(_with_last(blocks)):
            stays_open = waiting and not self._has_escapes and not is_last and quote not in block
            block = waiting + block
            if stays_open and len(block) <= MAX_RECORD_BYTES:
                waiting = block
                continue
            if self._has_escapes is None and b"\\" in block:
                self._has_escapes = uses_escapes(utf8_chunks(self._path, self._request), self._dialect)
                self._splitter = self._new_splitter(self._splitter.next_line)
            if self._has_escapes:
                self._request.found["escape"] = "backslash"
            has_guards = b"=" in block and b'="' in block
            self._splitter.rest = ""
            for records in self._read(block, is_last, was_open=bool(waiting)):
                yield _unguarded(records) if has_guards else records
            waiting = self._splitter.rest.encode()

    def _read(self, block: bytes, is_last: bool, was_open: bool) -> Iterator[Records]:
        splitter = self._splitter
        if was_open:  # It may be huge, and then is refused before its lines are looked at.
            line = splitter.next_line
            next(splitter.records(block.decode(), is_last), None)
            splitter.next_line = line
            if splitter.rest:
                return
        special = self._special_lines(block)
        if not special and (records := self._regular.read_block(block, splitter.next_line)):
            splitter.next_line += len(records)
            yield records
            return
        lines = block.splitlines(keepends=True)
        irregular = self._regular.irregular(pa.array(lines, pa.binary()))
        if irregular is None or len(irregular := sorted({*irregular, *special})) >= len(lines) / 2:
            yield from in_chunks(self._headers, self._rows(splitter.records(block.decode(), is_last)))
        else:
            yield self._read_mixed(block.decode(), lines, irregular, is_last)

    def _special_lines(self, block: bytes) -> list[int]:
        """The positions of lines that may look regular, but that a setting or an escape bears on."""
        found = []
        if self._has_escapes and b"\\" in block:
            found += [index for index, line in enumerate(block.splitlines()) if b"\\" in line]
        if self._request.settings.skip_lines:
            found += compress(count(), map(self._request.is_skipped, map(bytes.decode, block.splitlines())))
        if (line := self._dialect.doubtful_line or 0) >= self._splitter.next_line and block:
            found.append(line - self._splitter.next_line)
        return found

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
        for cells, raw, line, is_doubtful, is_skipped in records:
            if is_skipped:
                self._request.count("skip_lines")
                continue
            is_header = line == self._dialect.doubtful_line
            if cells[0].strip(PADDING) in first_cells:
                if not filled(cells):
                    self._table.set_apart.append(line + 1)
                    continue
                is_header |= repeats_header(cells, names)
            yield Row(cells, raw, line, is_header or is_doubtful or not fits(cells))


def _unguarded(records: Records) -> Records:
    columns = [
        pc.replace_substring_regex(column, GUARDED, r"\1") if pc.any(pc.starts_with(column, '="')).as_py() else column
        for column in records.columns
    ]
    return replace(records, columns=columns)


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
