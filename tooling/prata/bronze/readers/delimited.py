"""CSV, TSV and their kin. Arrow parses the blocks that are provably regular, and `fields` all others."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from prata.bronze.limits import MAX_COLUMNS, MIB
from prata.bronze.readers.dialect import Dialect, find_dialect
from prata.bronze.readers.fields import NO_DELIMITER, Splitter
from prata.bronze.readers.header import PADDING, filled, repeats_header
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.text import utf8_chunks
from prata.bronze.records import Records, Row, hash_texts, in_chunks

_SAMPLE_BYTES = MIB
_UNUSED_BYTE = "\x1e"


def read_delimited(stream: IO[bytes], request: ReadRequest) -> Iterator[Records]:
    blocks = utf8_chunks(stream, request)
    first = b""
    for chunk in blocks:
        first += chunk
        if len(first) >= _SAMPLE_BYTES:
            break
    # Whole lines only, and few of them: the sample is parsed once for each likely delimiter.
    cut = max(first.rfind(b"\n", 0, _SAMPLE_BYTES), first.rfind(b"\r", 0, _SAMPLE_BYTES)) + 1
    is_enough = len(first) > _SAMPLE_BYTES and first[:cut].strip()
    dialect = find_dialect((first[:cut] if is_enough else first).decode(), request)
    if dialect is None:
        return
    request.found["header_line"] = dialect.header.line
    if dialect.delimiter != NO_DELIMITER:
        request.found["delimiter"] = dialect.delimiter
    headers = dialect.header.cells[: max(dialect.named_width, MAX_COLUMNS)]
    splitter = Splitter(dialect.delimiter, dialect.fits)
    splitter.next_line = dialect.first_data_line
    for block, following in pairwise(chain([_after_lines(first, dialect.first_data_line - 1)], blocks, [None])):
        assert block is not None
        if not splitter.rest and (records := _regular_block(block, dialect, headers, splitter.next_line)):
            splitter.next_line += len(records)
            yield records
        else:
            yield from in_chunks(headers, _rows(splitter, splitter.rest + block.decode(), following is None, dialect))


def _after_lines(block: bytes, count: int) -> bytes:
    skipped = re.match(rb"(?:[^\r\n]*+(?:\r\n|\r|\n|\Z)){%d}" % count, block)
    assert skipped
    return block[skipped.end() :]


def _rows(splitter: Splitter, text: str, is_last: bool, dialect: Dialect) -> Iterator[Row]:
    names = filled(dialect.header.cells)
    first_cells = {"", names[0]}
    for cells, raw, line, is_doubtful in splitter.records(text.rstrip("\x1a") if is_last else text, is_last):
        is_header = False
        if cells[0].strip(PADDING) in first_cells:
            if not filled(cells):
                continue
            is_header = repeats_header(cells, names)
        yield Row(cells, raw, line, is_header or is_doubtful or not dialect.fits(cells))


def _regular_block(block: bytes, dialect: Dialect, headers: list[str], first_line: int) -> Records | None:
    """None unless each line is one well-formed record, so that either way of reading gives the same rows."""
    delimiter = _UNUSED_BYTE if dialect.delimiter == NO_DELIMITER else dialect.delimiter
    if len(delimiter.encode()) != 1 or block.startswith(b"\xef\xbb\xbf") or block.endswith(b"\x1a"):
        return None
    if dialect.width > MAX_COLUMNS or (b'"' in block and not _has_plain_quoting(block, delimiter)):
        return None
    names = [str(position) for position in range(dialect.width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    lines = block.splitlines() if b"\r" in block else block.removesuffix(b"\n").split(b"\n")
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    spare = columns[len(headers) :]
    if len(lines) != len(table) or any(pc.max(pc.binary_length(column)).as_py() for column in spare):
        return None
    if _may_have_blank_or_header(columns, filled(headers)):
        return None
    columns = columns[: len(headers)] + [pa.nulls(len(lines), pa.string())] * (len(headers) - len(columns))
    return Records(headers, columns, hash_texts(lines), pa.arange(first_line, first_line + len(lines)))


def _has_plain_quoting(block: bytes, delimiter: str) -> bool:
    """Quotes only around whole fields, doubled inside them, and no line break between them."""
    ends = rf"\x{ord(delimiter):02x}\r\n"
    field = rf'(?:[^"{ends}]*|"(?:[^"\r\n]|"")*")'
    return bool(pc.match_substring_regex(pa.scalar(block), rf"\A{field}(?:[{ends}]{field})*\z").as_py())


def _may_have_blank_or_header(columns: list[pa.Array], names: list[str]) -> bool:
    """Narrows the suspects column by column; the first nearly always clears them all."""
    telltales = pa.array(["", *names], pa.string())
    suspects = None
    for column in columns:
        values = column if suspects is None else column.take(suspects)
        hits = pc.indices_nonzero(pc.is_in(pc.utf8_trim(values, PADDING), telltales))
        suspects = hits if suspects is None else suspects.take(hits)
        if not len(suspects):
            return False
    return True
