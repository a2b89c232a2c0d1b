"""The fast path of delimited text: Arrow parses lines that are provably one well-formed record each."""

import codecs
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import stringzilla

from prata.bronze.readers.dialect import Dialect
from prata.bronze.readers.fields import NO_DELIMITER, NO_QUOTE
from prata.bronze.readers.header import PADDING, filled
from prata.bronze.records import Records, hash_texts

_UNUSED_BYTE = "\x1e"
_WIDEST_PATTERN = 500
_BLOCKS_AHEAD = 2
_LARGE_BLOCK = 50_000


class RegularLines:
    def __init__(self, dialect: Dialect, headers: Sequence[str]) -> None:
        self._width, self._headers, self._names = dialect.width, headers, filled(headers)
        self._delimiter = _UNUSED_BYTE if dialect.delimiter == NO_DELIMITER else dialect.delimiter
        self._is_usable = len(self._delimiter.encode()) == 1 and self._delimiter != " " and dialect.width <= 10_000
        self._last_block_parsed = False
        self._begun: tuple[bytes, Future[list[pa.Array]] | None] = (b"", None)
        self._sep = _literal(self._delimiter)
        # Quotes only around a whole field, doubled inside it, and no line break between them.
        quote = self._quote = "" if dialect.quote == NO_QUOTE else dialect.quote
        self._field = rf'(?:[^{quote}{self._sep}\r\n]*|="[^"{self._sep}\r\n]*"'
        self._field += rf"|{quote}(?:[^{quote}\r\n]|{quote}{quote})*{quote})" if quote else ")"

    def read_block(self, block: bytes, first_line: int) -> Records | None:
        """None unless every line is regular."""
        self._last_block_parsed = False
        if not self._is_usable or block.startswith(codecs.BOM_UTF8):
            return None
        plain_quoting = rf"\A{self._field}(?:[{self._sep}\r\n]{self._field})*\z"
        has_quotes = b'"' in block or (self._quote == "'" and b"'" in block)
        if has_quotes and not pc.match_substring_regex(pa.scalar(block), plain_quoting).as_py():
            return None
        begun_for, parsing = self._begun
        try:
            columns = parsing.result() if parsing and begun_for == block else self._parse(block)
        except pa.ArrowInvalid:
            return None
        self._last_block_parsed, hashes = True, _hash_lines(block)
        has_spare_values = any(pc.max(pc.binary_length(column)).as_py() for column in columns[len(self._headers) :])
        if len(hashes) != len(columns[0]) or has_spare_values or self._may_have_blank_or_header(columns):
            return None
        return self._records(columns, hashes, pa.arange(first_line, first_line + len(hashes)))

    def irregular(self, lines: pa.Array) -> list[int] | None:
        """The positions of the `lines` (bytes, with their ends) that need a closer look; None if all do."""
        if not self._is_usable or self._width > _WIDEST_PATTERN:
            return None
        fields = [self._field if position < len(self._headers) else "" for position in range(self._width)]
        is_whole = pc.match_substring_regex(lines, rf"\A{self._sep.join(fields)}[\r\n]*\z")
        padding = "|".join(map(_literal, f"{PADDING}{self._quote}{self._delimiter}"))
        first_name = _literal(re.split("[\"']", self._names[0].strip("\"'"))[0])
        blank_or_header = rf"\A(?:{_literal(chr(0xFEFF))}|(?:{padding})*(?:[\r\n]|\z|{first_name}))"
        is_irregular = pc.or_(pc.invert(is_whole), pc.match_substring_regex(lines, blank_or_header))
        return list(pc.indices_nonzero(is_irregular).to_pylist())

    def read_lines(self, lines: Sequence[bytes], numbers: pa.Array) -> Records:
        """For lines that `irregular` has cleared."""
        block = b"".join(lines)
        return self._records(self._parse(block), _hash_lines(block), numbers)

    def with_parsing_begun(self, blocks: Iterable[tuple[bytes, bool]]) -> Iterator[tuple[bytes, bool]]:
        """The same blocks. While they prove regular, the next ones are parsed as this one is looked over."""
        ahead: deque[tuple[bytes, bool, Future[list[pa.Array]] | None]] = deque()
        with ThreadPoolExecutor(_BLOCKS_AHEAD) as threads:
            for block, is_last in blocks:
                is_worth_it = self._last_block_parsed and len(block) >= _LARGE_BLOCK
                ahead.append((block, is_last, threads.submit(self._parse, block) if is_worth_it else None))
                while len(ahead) > (0 if is_last else _BLOCKS_AHEAD):
                    first, ends, parsing = ahead.popleft()
                    self._begun = first, parsing
                    yield first, ends

    def _parse(self, block: bytes) -> list[pa.Array]:
        names = [str(position) for position in range(self._width)]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            pyarrow.csv.ParseOptions(delimiter=self._delimiter, quote_char=self._quote or False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]

    def _records(self, columns: list[pa.Array], hashes: pa.Array, numbers: pa.Array) -> Records:
        absent = [pa.nulls(len(hashes), pa.string())] * (len(self._headers) - len(columns))
        return Records(self._headers, columns[: len(self._headers)] + absent, hashes, numbers)

    def _may_have_blank_or_header(self, columns: list[pa.Array]) -> bool:
        """Narrows the suspects column by column; the first nearly always clears them all."""
        telltales = pa.array(["", *self._names], pa.string())
        suspects = None
        for column in columns:
            values = column if suspects is None else column.take(suspects)
            hits = pc.indices_nonzero(pc.is_in(pc.utf8_trim(values, PADDING), telltales))
            suspects = hits if suspects is None else suspects.take(hits)
            if not len(suspects):
                return False
        return True


def _hash_lines(block: bytes) -> pa.Array:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = stringzilla.Str(block).split("\n")
    return hash_texts(lines[:-1] if block.endswith(b"\n") or not block else lines)


def _literal(text: str) -> str:
    """As a pattern over bytes."""
    return "".join(rf"\x{byte:02x}" for byte in text.encode())
