"""Fixed-width files, and files with several kinds of line. A row takes columns from its parents and its trailers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze.limits import Unreadable
from prata.bronze.readers import lines as text_lines
from prata.bronze.readers.lines import Lines
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Records, hash_texts
from prata.contract.keys.source import RecordType
from prata.contract.places import parse_field, parse_span, places

Source = Callable[[ReadRequest], Iterator[Lines]]
Cells = list[pa.Array]
"""The columns of some lines of one type, and then whether each line is broken."""
_DELIMITERS = "|;\t,"
_SAMPLE_LINES = 200
_LONG_LINE = 480


def read_fixed(path: Path, request: ReadRequest) -> Iterator[Records]:
    layout = _Layout.of(request)
    last = max(parse_span(place).stop for kind in layout.kinds for place in places(kind.columns).values())
    sample = _sample(path, request)
    if len(sample) == 1 and len(sample[0].rstrip()) >= max(2 * last, _LONG_LINE) and _has_no_line_end(path):
        raise Unreadable("it has no line ends, so its records cannot be told apart. Have it sent with one a line.")
    if sample or request.settings.skip_lines:
        yield from _records(partial(text_lines.fixed_lines, path), layout, request)


def read_typed_lines(path: Path, request: ReadRequest) -> Iterator[Records]:
    layout, sample = _Layout.of(request), _sample(path, request)
    if not sample and not request.settings.skip_lines:
        return
    if text_lines.is_cut_sped(path):
        raise Unreadable("it opens as SPED does and lacks the closing `|9999|` line, so it is cut. Have it sent again.")
    delimiter = request.settings.delimiter or max(_DELIMITERS, key=partial(_count_matches, sample, layout.kinds))
    request.found["delimiter"] = delimiter
    read = text_lines.enclosed_lines if text_lines.are_enclosed(sample, delimiter) else text_lines.quoted_lines
    yield from _records(partial(read, path, delimiter=delimiter), layout, request)


def _uncounted(request: ReadRequest) -> ReadRequest:
    """For a first look at the file."""
    return replace(request, passed_over=Counter())


def _sample(path: Path, request: ReadRequest) -> list[str]:
    first = next(text_lines.whole_lines(path, _uncounted(request)), None)
    return first[0][:_SAMPLE_LINES].to_pylist() if first else []


def _has_no_line_end(path: Path) -> bool:
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 8))
        return not set(stream.read()) & set(b"\r\n")


def _count_matches(sample: list[str], kinds: Sequence[RecordType], delimiter: str) -> int:
    is_enclosed = text_lines.are_enclosed(sample, delimiter)
    rows = [[cell.strip(' "') for cell in text.split(delimiter)[is_enclosed:]] for text in sample if delimiter in text]
    wanted = [[(parse_field(place), text.strip()) for place, text in kind.match.items()] for kind in kinds]
    return sum(all(row[at : at + 1] == [text] for at, text in match) for row in rows for match in wanted)


@dataclass(frozen=True)
class _Layout:
    kinds: Sequence[RecordType]
    own: int
    """The position of the type that is a row."""

    @classmethod
    def of(cls, request: ReadRequest) -> "_Layout":
        settings = request.settings
        if not settings.record_types:
            return cls([RecordType({}, settings.columns)], 0)
        names = list(settings.record_types)
        return cls(list(settings.record_types.values()), names.index(settings.records or names[0]))

    @property
    def headers(self) -> list[str]:
        return [name for kind in self.kinds for name in places(kind.columns)]

    def types(self, lines: Lines) -> pa.Array:
        """Each line's, by position; one past the last for none. Of two that match, the one with more places wins."""
        cuts = {place: pc.ascii_trim(lines.cut(place), " ") for place in {p for k in self.kinds for p in k.match}}
        found = pa.repeat(len(self.kinds), len(lines.texts))
        for position, kind in sorted(enumerate(self.kinds), key=lambda item: (len(item[1].match), -item[0])):
            tests = (pc.equal(cuts[place], text.strip()).fill_null(False) for place, text in kind.match.items())
            found = pc.if_else(reduce(pc.and_, tests, pa.repeat(True, len(found))), position, found)
        return found

    def cells(self, position: int, lines: Lines) -> Cells:
        columns = places(self.kinds[position].columns)
        return [*map(lines.cut, columns.values()), lines.broken(columns)]

    def no_cells(self, position: int) -> Cells:
        return [*(pa.nulls(1, pa.string()) for _ in places(self.kinds[position].columns)), pa.array([False])]


def _records(source: Source, layout: _Layout, request: ReadRequest) -> Iterator[Records]:
    others = [position for position, kind in enumerate(layout.kinds) if kind.columns and position != layout.own]
    edges = {position: layout.no_cells(position) for position in others}
    """For a parent, its latest line before this block; for a trailer, its first after it."""
    ahead = _trailers_ahead(source(_uncounted(request)), layout, [item for item in others if item > layout.own])
    listed = unlisted = 0
    for lines in source(request):
        edges |= next(ahead, {})
        types = layout.types(lines)
        is_row = pc.equal(types, layout.own)
        rows = lines.only(is_row)
        cells = {layout.own: layout.cells(layout.own, rows)}
        for position in others:
            is_of_type = pc.equal(types, position)
            found, edge = layout.cells(position, lines.only(is_of_type)), edges[position]
            index = pc.cumulative_sum(is_of_type.cast(pa.int32()))
            if position < layout.own:
                found, index = _joined(edge, found), pc.if_else(_is_remembered(types, position), index, None)
                edges[position] = [column.take(index[-1:]) for column in found]
            else:
                found = _joined(found, edge)
            cells[position] = [column.take(index.filter(is_row)) for column in found]
        count = pc.equal(types, len(layout.kinds)).true_count
        listed, unlisted = listed + len(types) - count, unlisted + count
        yield _rows(rows, cells, layout)
    if unlisted and not listed:
        raise Unreadable(
            "none of its lines matches `file.record_types`. Mend `match`, or narrow `path`."
            " If a file may have no records, list its first line as a type too."
        )
    request.count("unlisted_types", unlisted)
    if not listed:
        yield Records.from_rows(layout.headers, [])


def _joined(first: Cells, second: Cells) -> Cells:
    return [pa.concat_arrays(pair) for pair in zip(first, second, strict=True)]


def _is_remembered(types: pa.Array, parent: int) -> pa.Array:
    """At each line, whether no type outside the parent has come since the parent's latest line."""
    latest = pc.fill_null_forward(pc.if_else(pc.less_equal(types, parent), types, None))
    return pc.equal(latest, parent).fill_null(True)


def _trailers_ahead(blocks: Iterator[Lines], layout: _Layout, trailers: list[int]) -> Iterator[dict[int, Cells]]:
    """For each block, the first line of each trailer after it. A pass of its own, so that no row waits in memory."""
    if not trailers:
        return iter(())
    firsts = []
    for lines in blocks:
        types = layout.types(lines)
        masks = {position: pc.equal(types, position) for position in trailers}
        found = {at: layout.cells(at, lines.only(mask)) for at, mask in masks.items() if mask.true_count}
        firsts.append({at: [column.take([0]) for column in cells] for at, cells in found.items()})
    ahead = [{position: layout.no_cells(position) for position in trailers}]
    for first in reversed(firsts[1:]):
        ahead.append(ahead[-1] | first)
    return reversed(ahead)


def _rows(rows: Lines, cells: dict[int, Cells], layout: _Layout) -> Records:
    """A row is as broken as any line that it reads, and two equal lines under different parents are two records."""
    in_order = sorted(cells)
    is_broken = reduce(pc.or_, (found[-1].fill_null(False) for found in cells.values()))
    texts = pc.ascii_rtrim(rows.texts, " ")
    if taken := [column for position in in_order if position != layout.own for column in cells[position][:-1]]:
        texts = pc.binary_join_element_wise(texts, *taken, "\x1f", null_handling="replace")
    return Records(
        layout.headers,
        [column for position in in_order for column in cells[position][:-1]],
        hash_texts(texts),
        rows.numbers,
        pc.if_else(is_broken, rows.texts, None) if is_broken.true_count else None,
    )
