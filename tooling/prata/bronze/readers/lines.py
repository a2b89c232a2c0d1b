"""A text file as blocks of lines that can be cut at a layout's places, by Arrow and not line by line."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Protocol, Self

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze.limits import MIB
from prata.bronze.manifest import reduced_header
from prata.bronze.readers.delimited import split_lines
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.text import utf8_chunks
from prata.contract.places import Span, parse_field, parse_span

_BLOCK_LINES = 20_000
_BLANKS = " \t\0\x1a"
_FIGURES = r"^ *[-+]? *[0-9.,/:-]*[0-9][.,/:-]?$"
_FOLLOWING_BYTES = bytes(range(0x80, 0xC0))
_FIRST_BYTES = bytes(range(0x80)).ljust(256, b"\xff")
_WIDENED = r"[ÂÃ][\x{80}-\x{BF}]|\p{Mn}"
"""A letter that takes two characters: UTF-8 once read as Latin-1, or an accent apart from its letter."""
_SPED_END = re.compile(rb"[\r\n]\|9999\|\d+\|")


class Lines(Protocol):
    @property
    def texts(self) -> pa.Array: ...

    @property
    def numbers(self) -> pa.Array: ...

    def cut(self, place: str) -> pa.Array:
        """Each line's text at the place."""

    def broken(self, columns: Mapping[str, str]) -> pa.Array:
        """Whether each line is malformed, were all of one type with these columns."""

    def only(self, mask: pa.Array) -> Self: ...


@dataclass(frozen=True)
class FixedLines:
    texts: pa.Array
    numbers: pa.Array
    text_names: frozenset[str]

    def cut(self, place: str) -> pa.Array:
        return pc.ascii_trim(self._slice(parse_span(place)), " ")

    def broken(self, columns: Mapping[str, str]) -> pa.Array:
        """Blanks may be lost from the end of a line, but no number ends in them."""
        lengths = pc.binary_length(self._narrow)
        shortest = pc.min(lengths).as_py() or 0
        found = self._overlong(lengths, max((parse_span(place).stop for place in columns.values()), default=0))
        for name, place in columns.items():
            span = parse_span(place)
            if shortest >= span.stop:
                continue
            ends_inside = pc.and_(pc.greater(lengths, span.start), pc.less(lengths, span.stop))
            if ends_inside.true_count:
                # In a column of text, digits are a number only where they are padded on the left.
                figures = "^[ 0] *[0-9]+$" if reduced_header(name) in self.text_names else _FIGURES
                found = pc.or_(found, pc.and_(ends_inside, pc.match_substring_regex(self._slice(span), figures)))
        return found

    def _overlong(self, lengths: pa.Array, needed: int) -> pa.Array:
        """Longer than most, because a line end was lost or a widened letter pushed the fields after it along."""
        usual = pc.mode(lengths).to_pylist()
        width = usual[0]["mode"] if usual and usual[0]["count"] > len(lengths) / 2 else 0
        if not 0 < needed <= width or pc.max(lengths).as_py() == width:
            return pa.repeat(False, len(lengths))
        is_multiple = pc.equal(pc.multiply(pc.divide(lengths, width), width), lengths)
        is_longer = pc.greater(pc.utf8_length(pc.ascii_rtrim(self.texts, _BLANKS)), width)
        is_widened = pc.and_(pc.greater(lengths, width), pc.match_substring_regex(self.texts, _WIDENED))
        return pc.or_(pc.and_(is_longer, is_multiple), is_widened)

    def only(self, mask: pa.Array) -> "FixedLines":
        if not mask.false_count:
            return self
        return FixedLines(self.texts.filter(mask), self.numbers.filter(mask), self.text_names)

    @cached_property
    def _narrow(self) -> pa.Array:
        """A byte for each character, so that a place is found without counting up to it. \\xff stands for any other."""
        data = _content(self.texts)
        if data.isascii():
            return self.texts.view(pa.binary())
        ends = pc.cumulative_sum(pa.concat_arrays([pa.array([0], pa.int32()), pc.utf8_length(self.texts)]))
        narrow = data.translate(_FIRST_BYTES, _FOLLOWING_BYTES)
        return pa.Array.from_buffers(pa.binary(), len(self.texts), [None, ends.buffers()[1], pa.py_buffer(narrow)])

    def _slice(self, span: Span) -> pa.Array:
        part = pc.binary_slice(self._narrow, *span)
        return part.view(pa.string()) if _content(part).isascii() else pc.utf8_slice_codeunits(self.texts, *span)


def _content(texts: pa.Array) -> bytes:
    """Its values, end to end."""
    if not len(texts) or texts.buffers()[2] is None:
        return b""
    offsets = memoryview(texts.buffers()[1]).cast("B")[: 4 * (texts.offset + len(texts) + 1)].cast("i")
    return bytes(texts.buffers()[2][offsets[texts.offset] : offsets[-1]])


@dataclass(frozen=True)
class SplitLines:
    texts: pa.Array
    numbers: pa.Array
    fields: pa.ListArray
    doubtful: pa.Array

    def cut(self, place: str) -> pa.Array:
        position = parse_field(place)
        is_there = pc.greater(pc.list_value_length(self.fields), position)
        return self.fields.values.take(pc.if_else(is_there, pc.add(self.fields.offsets[:-1], position), None))

    def broken(self, columns: Mapping[str, str]) -> pa.Array:
        """A line with more fields than most of its type has a stray delimiter, which may have shifted the rest."""
        widths = pc.list_value_length(self.fields)
        needed = max(map(parse_field, columns.values()), default=-1) + 1
        found = pc.or_(self.doubtful, pc.less(widths, needed))
        usual = pc.mode(widths).to_pylist()
        if usual and usual[0]["count"] > len(widths) / 2:
            found = pc.or_(found, pc.greater(widths, max(usual[0]["mode"], needed)))
        return found

    def only(self, mask: pa.Array) -> "SplitLines":
        return SplitLines(*(part.filter(mask) for part in (self.texts, self.numbers, self.fields, self.doubtful)))


def whole_lines(path: Path, request: ReadRequest) -> Iterator[tuple[pa.Array, pa.Array]]:
    """Blocks of lines and their numbers, without those that are blank or skipped."""
    first = 1
    for chunk in utf8_chunks(path, request):
        texts = pa.array(chunk.splitlines(), pa.binary()).view(pa.string())
        if b"\x1a" in chunk or b"\xef\xbb\xbf" in chunk:  # Files joined into one keep each one's marks.
            texts = pc.utf8_trim(texts, "\x1a\ufeff")
        if b"\f" in chunk:  # A printer's page break takes no place.
            texts = pc.ascii_ltrim(texts, "\f")
        numbers = pa.arange(first, first + len(texts))
        first += len(texts)
        kept = pc.not_equal(pc.ascii_rtrim(texts, _BLANKS), "")
        if kept.false_count:
            texts, numbers = texts.filter(kept), numbers.filter(kept)
        if request.settings.skip_lines:
            kept = pa.array([not request.skips(text) for text in texts.to_pylist()], pa.bool_())
            texts, numbers = texts.filter(kept), numbers.filter(kept)
        if len(texts):
            yield texts, numbers


def fixed_lines(path: Path, request: ReadRequest) -> Iterator[Lines]:
    return (FixedLines(texts, numbers, request.text_names) for texts, numbers in whole_lines(path, request))


def are_enclosed(sample: list[str], delimiter: str) -> bool:
    """Most lines will do, since one that is cut or broken in two must not change how the others are read."""
    ends = [text.startswith(delimiter) and text.rstrip(" ").endswith(delimiter) for text in sample]
    return sum(ends) >= len(ends) / 2


def enclosed_lines(path: Path, request: ReadRequest, delimiter: str) -> Iterator[Lines]:
    """`|a|b|` has two fields, and quotes are plain text."""
    for texts, numbers in whole_lines(path, request):
        texts = pc.ascii_rtrim(texts, " ")
        is_open, is_closed = pc.starts_with(texts, delimiter), pc.ends_with(texts, delimiter)
        inner = pc.if_else(is_open, pc.utf8_slice_codeunits(texts, 1), texts)
        inner = pc.if_else(is_closed, pc.utf8_slice_codeunits(inner, 0, -1), inner)
        yield SplitLines(texts, numbers, pc.split_pattern(inner, delimiter), pc.invert(pc.and_(is_open, is_closed)))


def quoted_lines(path: Path, request: ReadRequest, delimiter: str) -> Iterator[Lines]:
    records = ((item.cells, item.text, item.line, item.is_doubtful) for item in split_lines(path, request, delimiter))
    while block := list(islice(records, _BLOCK_LINES)):
        cells, texts, numbers, doubts = zip(*block, strict=True)
        yield SplitLines(pa.array(texts), pa.array(numbers), pa.array(cells, pa.list_(pa.string())), pa.array(doubts))


def _sped_tail(path: Path) -> tuple[int, bytes]:
    """Where a SPED file's last bytes start, and those bytes. Any other file has none."""
    with path.open("rb") as stream:
        is_sped = stream.read(16).removeprefix(b"\xef\xbb\xbf").startswith(b"|0000|")
        return stream.seek(max(0, path.stat().st_size - MIB)), stream.read() if is_sped else b""


def is_cut_sped(path: Path) -> bool:
    tail = _sped_tail(path)[1]
    return bool(tail) and not _SPED_END.search(tail, max(0, tail.rfind(b"\n|0000|")))


@contextmanager
def without_signature(path: Path, scratch: Path | None) -> Iterator[Path]:
    """A signed SPED file ends in binary, which would be taken for lines and mislead the search for its encoding."""
    start, tail = _sped_tail(path)
    end = max((found.end() for found in _SPED_END.finditer(tail)), default=len(tail))
    if tail[end:].strip()[:1] in (b"", b"|"):
        yield path
        return
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        copy = shutil.copyfile(path, Path(folder) / "unsigned")
        with copy.open("r+b") as stream:
            stream.truncate(start + end)
        yield copy
