"""A table in a grid of cells, as a sheet or a web page has it: its header, and its rows that are records."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from prata.bronze.limits import HEADER_SEARCH_ROWS, Unreadable, check_column_count
from prata.bronze.readers import given_columns, header
from prata.bronze.readers.body import only_records
from prata.bronze.readers.extra_columns import wanted_cells
from prata.bronze.readers.header import extent, filled
from prata.bronze.readers.notes import is_stray
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Records, Row, Table, in_chunks

Span = tuple[tuple[int, int], tuple[int, int]]
"""Merged cells: the top left and the bottom right, each a row and a column from 0."""
_TALLEST_HEADER = 4


def read_grid(rows: Iterable[Row], request: ReadRequest, merged: Sequence[Span] = ()) -> Iterator[Records]:
    grid = Grid(rows, request, merged)
    if grid.names:
        yield from grid.read()
    elif request.settings.header_line:
        raise no_header(request)


def no_header(request: ReadRequest) -> Unreadable:
    return Unreadable(f"row {max(request.settings.header_lines)} holds no header. Correct `file.header_line`.")


@dataclass
class Grid:
    rows: Iterable[Row]
    """In order, with their lines. Blank ones may be left out."""
    request: ReadRequest
    merged: Sequence[Span] = ()
    left: int = 0
    """The column, from 0, of each row's first cell."""
    table: Table = field(default_factory=Table)
    subtotals: Collection[int] = ()
    """The lines that a formula shows to be no records."""

    def __post_init__(self) -> None:
        self.names: list[str] = []
        """Empty if the grid has no table."""
        self._places: Mapping[str, int] | None = None
        self._last_header = max(self.request.settings.header_lines, default=0)
        self._doubtful_line: int | None = None
        self._titles: list[header.Cells] = []
        self._header_cells: list[list[str]] = []
        self._strays: set[int] = set()
        self.rows = iter(self.rows)
        self._sample: list[Row] = []
        wanted = HEADER_SEARCH_ROWS
        for row in self.rows:
            self._sample.append(row)
            wanted -= (row.line or 0) > self._last_header and not self._is_skipped(row) and bool(filled(row.cells))
            if not wanted:
                break
        if self.request.settings.columns:
            self._take_given_columns(self.request.settings.columns)
        else:
            self._find_header()

    @property
    def is_blank(self) -> bool:
        return not any(filled(row.cells) and not self._is_skipped(row) for row in self._sample)

    @property
    def is_notes(self) -> bool:
        """It opens as notes do, and most of its rows have one cell."""
        rows = [texts for row in self._sample if (texts := filled(row.cells))]
        is_mostly_lone = sum(len(texts) == 1 for texts in rows) > len(rows) / 2
        return is_mostly_lone and bool(header.NOTE_START.match(rows[0][0]))

    def goes_on_from(self, first: "Grid") -> bool:
        """Whether it opens with records where an earlier sheet has its titles and its header."""
        theirs, ours = first._opening(), self._opening()
        if not ours or (self._places and ours[-1:] == theirs[-1:]):
            return False
        shared = header.reduced_names(ours[-1]) & header.reduced_names(theirs[-1] if theirs else ())
        if not shared and not header.looks_like_names(ours[-1]) and theirs and header.looks_like_names(theirs[-1]):
            return True
        width = max(2, len(ours[-1]) - 1)
        counts = [sum(header.looks_like_a_record(cells, width) for cells in rows[:-1]) for rows in (theirs, ours)]
        return not self.request.settings.header_line and counts[1] > counts[0]

    def _opening(self) -> list[list[str]]:
        """The rows that are taken for titles and a header."""
        rows = (row for row in self._sample if (row.line or 0) <= self._last_header and not self._is_skipped(row))
        return [texts for row in rows if (texts := filled(row.cells))]

    def _is_skipped(self, row: Row) -> bool:
        """A row's text starts at its first filled cell, and has tabs between cells."""
        if not self.request.settings.skip_lines:
            return False
        text = "\t".join(cell or "" for cell in row.cells).strip("\t")
        return bool(text) and self.request.is_skipped(text)

    def _find_header(self) -> None:
        known_names, lines = self.request.known_names, sorted(self.request.settings.header_lines)
        is_stated = bool(lines)
        if not is_stated:
            shown: list[header.Cells] = []
            numbers: list[int] = []
            for row in self._sample:
                if numbers and row.line != numbers[-1] + 1:
                    shown.append([])
                    numbers.append(numbers[-1] + 1)
                is_hidden = self._is_skipped(row) and not header.is_surely_header(row.cells, known_names)
                shown.append([] if is_hidden else row.cells)
                numbers.append(row.line or 0)
            if (index := header.find_header(shown, known_names)) is None:
                return
            lines = self._merged_lines(numbers[index])
            self._titles = [cells for cells, line in zip(shown, numbers, strict=True) if line < lines[0]]
        rows = [row for row in self._merged_down(self._sample, 0) if row.line in lines]
        if not rows or (is_stated and (len(rows) < len(lines) or not all(filled(row.cells) for row in rows))):
            return
        self.names, self.table.header_rows = header.stacked(rows, known_names, prefers_lowest=not is_stated)
        check_column_count(len(filled(self.names)))
        self._last_header = lines[-1]
        self._header_cells = [filled(row.cells) for row in (*rows, *self._sample) if row.line in lines]

    def _merged_lines(self, line: int) -> list[int]:
        """A header has the rows over which one of its cells is merged, but no record beside a tall remark."""
        by_line = {row.line: row.cells for row in self._sample}
        first = last = line
        for (top, column), (bottom, _) in self.merged:
            is_filled = top < line <= bottom + 1 and filled(by_line.get(top + 1, ())[column - self.left :][:1])
            if is_filled and bottom - top < _TALLEST_HEADER:
                first, last = min(first, top + 1), max(last, bottom + 1)
        has_groups = any(top + 1 == line and end > start for (top, start), (_, end) in self.merged)
        key = next(position for position, cell in enumerate(by_line[line]) if filled([cell]))
        for lower in range(line + 1, last + 1):
            cells = by_line.get(lower, ())
            if filled(cells[key : key + 1]) and not (has_groups and header.looks_like_names(cells)):
                return list(range(first, lower))
        return list(range(first, last + 1))

    def _take_given_columns(self, given: given_columns.Given) -> None:
        rows = [row for row in self._sample if (row.line or 0) > self._last_header and not self._is_skipped(row)]
        rows = [row for row in rows if filled(row.cells)]
        if not rows and not (self._last_header and self._sample):
            return
        width = max((extent(row.cells) for row in rows), default=0)
        # A list starts at column A, unless it is exactly as long as a table that starts further right.
        first = 0 if isinstance(given, tuple) and width == len(given) else -self.left
        self._places = given_columns.places_of(given, width, first, is_padded=True)
        self.names = given_columns.headers_at(self._places, width)
        self.table.fields, self._header_cells = width, [filled(self.names)]
        if self._last_header:
            return
        if given_columns.is_own_header(rows[0].cells, self._places):
            self._last_header = rows[0].line or 0
        elif given_columns.may_be_header(rows[0].cells, [row.cells for row in rows[1:]]):
            self._doubtful_line = rows[0].line

    def read(self) -> Iterator[Records]:
        if not self._places:
            header.check_titles(self._titles, self.names, self._last_header)
            self.request.found["header_line"] = self._last_header
        places = wanted_cells(self.request.settings)
        last_wanted = max((line for line, _ in places.values()), default=0)
        while (self._sample[-1].line or 0) < last_wanted and (row := next(iter(self.rows), None)):
            self._sample.append(row)
        by_line = {row.line: row.cells for row in self._sample}
        for name, (line, column) in places.items():
            cells = by_line.get(line, ())
            self.table.cells[name] = cells[column - self.left] if 0 <= column - self.left < len(cells) else None
        chunks = only_records(in_chunks(self.names, self._body()), self.table, self.request, self._strays)
        yield from given_columns.picked(chunks, self._places) if self._places else chunks

    def _body(self) -> Iterator[Row]:
        across = {top + 1 for (top, start), (_, end) in self.merged if end - start >= len(self.names) / 2}
        is_open = isinstance(self.request.settings.columns, Mapping)
        previous, first = self._last_header, next(at for at, name in enumerate(self.names) if filled([name]))
        keys = self._keys(first)
        for row in self._merged_down(chain(self._sample, self.rows), self._last_header):
            line, texts = row.line or 0, filled(row.cells)
            if not texts:
                continue
            if self._is_skipped(row) and not (line <= self._last_header and texts in self._header_cells):
                self.request.count("skip_lines")
            elif line in self.subtotals and line > self._last_header:
                self.request.count("subtotals")
            elif line > self._last_header:
                if line > previous + 1 or line in across:
                    self.table.set_apart.append(line)
                if len(texts) == 1 and keys is not None and filled(row.cells[: first + 1]):
                    is_short = line in across or len(row.cells) == 1
                    is_heading = line > previous + 1 and not any(map(str.isdigit, texts[0]))
                    if is_short or (keys and not row.typed and (is_heading or is_stray(texts[0], keys))):
                        self._strays.add(line)
                is_too_wide = not is_open and len(row.cells) > len(self.names) < extent(row.cells)
                is_header = texts in self._header_cells or line == self._doubtful_line
                yield row._replace(malformed=True) if is_header or is_too_wide else row
            previous = line

    def _keys(self, first: int) -> list[str] | None:
        """What the first records have in their first column. None where a row with only that cell does no harm."""
        if len(filled(self.names)) < 2 or self.request.settings.unpivot:
            return None
        rows = [row.cells for row in self._sample if (row.line or 0) > self._last_header and filled(row.cells)]
        full = [cells for cells in rows if len(filled(cells)) > 1]
        return filled([cells[first] for cells in full if first < len(cells)]) if len(full) >= len(rows) / 3 else []

    def _merged_down(self, rows: Iterable[Row], below: int) -> Iterator[Row]:
        """A cell that is merged over several rows, from under the line `below`, holds for each of them."""
        starts: dict[int | None, list[tuple[int, int]]] = {}
        for (top, column), (bottom, _) in self.merged:
            if bottom > top >= below and column >= self.left:
                starts.setdefault(top + 1, []).append((column - self.left, bottom + 1))
        carried: dict[int, tuple[str | None, bool, int]] = {}
        for row in rows:
            if carried := {column: held for column, held in carried.items() if held[2] >= (row.line or 0)}:
                cells, typed = [*row.cells, *[""] * (max(carried) + 1 - len(row.cells))], set(row.typed) - set(carried)
                for column, (text, is_typed, _) in carried.items():
                    cells[column] = text
                    typed |= {column} if is_typed else set()
                if filled(row.cells):
                    row = row._replace(cells=cells, typed=tuple(sorted(typed)))
            for column, last in starts.get(row.line, ()):
                if column < len(row.cells):
                    carried[column] = row.cells[column], column in row.typed, last
            yield row
