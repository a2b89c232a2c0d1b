"""The tables of a web page, which many systems save as `.xls`. Not by lxml, which keeps all that it is fed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

from prata.bronze.limits import (
    HEADER_SEARCH_ROWS,
    MAX_COLUMNS,
    MAX_RECORD_BYTES,
    MIB,
    Unreadable,
    check_column_count,
    record_too_long,
)
from prata.bronze.readers.markup import markup_chunks
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Row

_LONGEST_CELL = MIB
_MAX_DEPTH = 64
_UNSEEN = frozenset({"script", "style"})
_BREAKS = frozenset({"br", "p", "div", "li", "tr", "td", "th", "h1", "h2", "h3", "h4"})
_SPACES = re.compile(r"[ \t\r\n\f]+")


@dataclass(eq=False)
class Table:
    number: int
    rows: int = 0
    width: int = 0
    holds_tables: bool = False
    starts_with_th: bool = False
    first_rows: list[Row] = field(default_factory=list)
    merged: list[tuple[tuple[int, int], tuple[int, int]]] = field(default_factory=list)
    """Among its first rows, and in rows of one cell: the corners of each merged cell, from 0."""


@dataclass
class _Cell:
    down: int
    across: int
    parts: list[str] = field(default_factory=list)
    size: int = 0


@dataclass
class _Open:
    table: Table
    cells: list[_Cell] = field(default_factory=list)
    is_in_row: bool = False
    is_in_cell: bool = False
    from_above: dict[int, tuple[int, str]] = field(default_factory=dict)
    """By column: how many more rows a merged cell covers, and its text."""


def _span(attributes: Mapping[str, str | None], name: str, most: int) -> int:
    found = re.match(r"\s*([0-9]{1,9})", attributes.get(name) or "")
    return min(max(int(found[1]), 1), most) if found else 1


class Page(HTMLParser):
    """End tags of rows and cells may be left out, as browsers allow."""

    def __init__(self) -> None:
        super().__init__()
        self.tables: list[Table] = []
        self._open: list[_Open] = []
        self._ready: list[tuple[Table, Row]] = []
        self._is_unseen = False

    def rows(self, path: Path, request: ReadRequest) -> Iterator[tuple[Table, Row]]:
        """A row's line is its place in its table. A cell merged over several rows has its value in each."""
        for chunk in markup_chunks(path, request):
            self.feed(chunk.decode())
            if len(self.rawdata) > MAX_RECORD_BYTES:
                raise record_too_long(self.getpos()[0])
            ready, self._ready = self._ready, []
            yield from ready
        if self._open:
            raise Unreadable("it is an HTML page that ends inside a table. Have it sent again, or remove it.")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_unseen = tag in _UNSEEN
        if tag in _BREAKS:
            self.handle_data(" ")
        if tag == "table":
            self._start_table()
        elif self._open and tag == "tr":
            self._end_row(self._open[-1])
            self._open[-1].is_in_row = True
        elif self._open and tag in ("td", "th"):
            current, attributes = self._open[-1], dict(attrs)
            if not current.table.rows:
                current.table.starts_with_th = tag == "th" and (current.table.starts_with_th or not current.cells)
            current.cells.append(_Cell(_span(attributes, "rowspan", 65_534), _span(attributes, "colspan", MAX_COLUMNS)))
            current.is_in_row = current.is_in_cell = True
            check_column_count(len(current.cells))

    def _start_table(self) -> None:
        if self._open and not self._open[-1].is_in_cell:
            self.handle_endtag("table")
        if len(self._open) > _MAX_DEPTH:
            raise Unreadable(f"its tables are nested over {_MAX_DEPTH} deep, which is the limit. Save it as xlsx.")
        if self._open:
            self._open[-1].table.holds_tables = True
        self.tables.append(Table(len(self.tables) + 1))
        self._open.append(_Open(self.tables[-1]))

    def handle_data(self, data: str) -> None:
        for current in self._open if not self._is_unseen else ():
            if current.is_in_cell:
                cell = current.cells[-1]
                cell.size += len(data)
                if cell.size <= _LONGEST_CELL:
                    cell.parts.append(data)

    def handle_endtag(self, tag: str) -> None:
        self._is_unseen = False
        if tag in _BREAKS:
            self.handle_data(" ")
        while self._open and tag in ("body", "html"):
            self.handle_endtag("table")
        if not self._open:
            return
        if tag in ("td", "th"):
            self._open[-1].is_in_cell = False
        elif tag == "tr":
            self._end_row(self._open[-1])
        elif tag in ("table", "thead", "tbody", "tfoot"):
            self._end_row(self._open[-1])
            self._open[-1].from_above = {}
            if tag == "table":
                self._open.pop()

    def _end_row(self, current: _Open) -> None:
        if not current.is_in_row:
            return
        table, above = current.table, current.from_above
        texts = {column: text for column, (_, text) in above.items()}
        current.from_above = {column: (left - 1, text) for column, (left, text) in above.items() if left > 1}
        column = 0
        for cell in current.cells:
            while column in texts:
                column += 1
            check_column_count(column + cell.across)
            text = _SPACES.sub(" ", "".join(cell.parts)).strip(" \xa0")
            covered = {column + step: "" if step else text for step in range(cell.across)}
            texts |= covered
            if cell.down > 1:
                current.from_above |= {at: (cell.down - 1, value) for at, value in covered.items()}
            if cell.down * cell.across > 1 and (table.rows < HEADER_SEARCH_ROWS or len(current.cells) == 1):
                table.merged.append(((table.rows, column), (table.rows + cell.down - 1, column + cell.across - 1)))
        table.rows += 1
        cells = [texts.get(column, "") for column in range(max(texts, default=-1) + 1)]
        row = Row(cells, line=table.rows, malformed=any(cell.size > _LONGEST_CELL for cell in current.cells))
        table.width = max(table.width, len(cells))
        if len(table.first_rows) < 5 and any(cells):
            table.first_rows.append(row)
        current.cells, current.is_in_row, current.is_in_cell = [], False, False
        self._ready.append((table, row))
