"""The header of a table that is unpivoted. Its labels become values, so no later step can tell a wrong one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze.limits import Unreadable
from prata.bronze.manifest import name_columns, reduced_header
from prata.bronze.readers.header import Cells, filled
from prata.bronze.readers.totals import is_figure, names_a_total
from prata.bronze.records import Records, Row, Table
from prata.contract.keys.source import Unpivot

_MONTHS = "jan|ene|fev|feb|mar|abr|apr|mai|may|jun|jul|ago|aug|set|sep|out|oct|nov|dez|dic|dec"
_YEAR = r"(?:19|20)\d\d"
_PERIOD = rf"^\s*(?i:(?:{_MONTHS})[a-zç]*\.?(?:\W+(?:de )?\d+)?|\d+[-/]\d[-/\d]*|[qt][1-4].*|[1-4][º°o]? ?[qt].*)\s*$"


def position_of(name: str, records: Records) -> int | None:
    """By a column's whole name, else by its name in one row of the header, from the lowest."""
    wanted = reduced_header(name)
    rows = [row.cells for row in reversed(records.table.header_rows)] if records.table else []
    for cells in ([column.reduced for column in name_columns(records.headers)], *rows):
        for position, cell in enumerate(cells):
            if cell and reduced_header(cell) == wanted:
                return position
    return None


def refuse_totals(records: Records, kept: Sequence[int | None], top: Row) -> None:
    """Where every label says `Total`, they are the figures themselves."""
    labels = {at: label for at, cell in enumerate(top.cells) if at not in kept for label in filled([cell])}
    totals = [at for at, label in labels.items() if names_a_total(label)]
    if totals and len(totals) < len(labels):
        names = ", ".join(name_columns(records.headers)[at].reduced for at in totals)
        raise Unreadable(
            f"`{labels[totals[0]]}` would be unpivoted beside the columns that it adds up."
            f" Add {names} to `file.unpivot.keep`, and to `ignore_columns` if it is not wanted."
        )


class Blocks:
    """Tables stacked in one sheet or file, each under a header with other labels."""

    def __init__(self, unpivot: Unpivot, first: Records) -> None:
        assert first.table
        self._table, self._headers = first.table, first.headers
        self._levels = [row.cells for row in first.table.header_rows] or [first.headers]
        self._kept = [at for name in unpivot.keep if (at := position_of(name, first)) is not None]
        self._others = [at for at in range(len(first.headers)) if at not in self._kept]
        self._named = [at for at in self._kept if filled([first.headers[at]])]
        starts = (values for index in range(min(len(first), 5)) if (values := self._values(first.cells(index))))
        self._has_figures = all(map(is_figure, values := next(starts, []))) and not _are_periods(values)

    def _values(self, cells: Cells) -> list[str]:
        return filled([cells[at] for at in self._others if at < len(cells)])

    def suspects(self, records: Records) -> set[int]:
        found: set[int] = set()
        for at in self._named[:1]:
            names = pa.array([name.lower() for name in self._names_at(at)], pa.string())
            is_name = pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(records.columns[at])), names)
            found.update(pc.indices_nonzero(is_name).to_pylist())
        for at in self._others[:2] if self._has_figures else ():
            is_label = pc.match_substring_regex(records.columns[at], rf"\pL{{3}}|^{_YEAR}$|{_PERIOD}")
            found.update(pc.indices_nonzero(is_label).to_pylist())
        return found

    def _names_at(self, position: int) -> list[str]:
        return filled([cells[position] for cells in self._levels if position < len(cells)])

    def opened_by(self, records: Records, index: int, is_set_apart: bool) -> Table | None:
        """The table that starts at this row, if it is a header. One that may be a record too is refused."""
        cells = records.cells(index)
        if not (labels := self._values(cells)):
            return None
        is_named = bool(self._named) and all(
            reduced_header(cells[at] or "") in map(reduced_header, self._names_at(at)) for at in self._named
        )
        if is_named and len(self._levels) == 1:
            mark = (records.typed[index].as_py() if records.typed is not None else None) or ""
            typed = tuple(at for at, column in enumerate(name_columns(self._headers)) if f"|{column.name}|" in mark)
            return replace(self._table, header_rows=[Row([cell or "" for cell in cells], typed=typed)])
        if self.repeats(cells):
            return None
        are_labels = self._has_figures and 1 < len(set(labels)) == len(labels)
        are_periods = _are_periods(labels) and any(_are_periods(self._values(level)) for level in self._levels)
        is_apart = is_set_apart or not filled([cells[at] for at in self._kept])
        are_words = is_apart and all(re.search(r"[^\W\d]{3}", label) for label in labels)
        if is_named or (are_labels and (are_periods or are_words)):
            assert records.lines is not None
            raise Unreadable(
                f"line {records.lines[index].as_py():,} looks like another header, whose values would be unpivoted"
                " under the first one's labels. Give each block a file, or a sheet under `file.sheet: '*'`."
                " If the line is neither a header nor a record, match it with `file.skip_lines`."
            )
        return None

    def repeats(self, cells: Cells) -> bool:
        """One of the header's rows again, as at the top of a printed page."""
        labels = list(dict.fromkeys(self._values(cells)))
        is_same = any(labels == list(dict.fromkeys(self._values(level))) for level in self._levels)
        return is_same and bool(labels) and all(set(filled([cells[at]])) <= {*self._names_at(at)} for at in self._kept)


def _are_periods(texts: Sequence[str]) -> bool:
    """Years count only if they follow one another, as amounts seldom do."""
    texts = list(dict.fromkeys(texts))
    if texts and all(re.fullmatch(_YEAR, text) for text in texts):
        return {int(later) - int(earlier) for earlier, later in pairwise(texts)} in ({1}, {-1})
    return sum(bool(re.match(_PERIOD, text)) for text in texts) > len(texts) / 2
