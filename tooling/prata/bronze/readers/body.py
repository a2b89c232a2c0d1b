"""Below the header of delimited text or a sheet: rules, subtotals, further headers and stray notes."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, reduce

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze.cells import hash_rows
from prata.bronze.manifest import reduced_header
from prata.bronze.readers import notes
from prata.bronze.readers.header import NOTE_START, NOTE_WORDS, PADDING, Cells, filled, is_rule, looks_like_names
from prata.bronze.readers.pivots import Blocks
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.totals import Totals
from prata.bronze.records import Records, Table

_RULE_CELLS = [sign * length for sign in "-=_" for length in range(2, 260)]
_UNIT = re.compile(r"-|%|€|(?:R|US)?\$|\(\D{1,15}\)|\[\D{1,15}\]")
_LABEL_COLUMNS = 3


def only_records(
    chunks: Iterable[Records], table: Table, request: ReadRequest, strays: Collection[int] = ()
) -> Iterator[Records]:
    """`strays` are lines that are malformed, unless they turn out to be closing notes."""
    body = _Body(table, request, strays)
    ended = notes.without_closing_rows((replace(records, table=table) for records in chunks), table, request)
    for records in ended:
        yield from body.read(records)


@lru_cache(maxsize=8)
def _telltales(headers: tuple[str, ...]) -> pa.Array:
    """The first cells that a repeated header or a rule would have."""
    names = [*filter(None, headers), *filled(headers)]
    forms = (str, str.upper, str.lower, str.title, reduced_header, " {}".format, "\ufeff{}".format)
    return pa.array({form(name) for name in names for form in forms} | {*_RULE_CELLS}, pa.string())


class _Body:
    """Arrow picks the few suspects out of each chunk, and only they are looked at one by one."""

    def __init__(self, table: Table, request: ReadRequest, strays: Collection[int]) -> None:
        self._request, self._strays = request, strays
        self._table = table
        """Under `unpivot`, with the labels of the latest header."""
        self._totals = Totals()
        self._blocks: Blocks | None = None
        self._telltales: pa.Array | None = None
        self._order: Sequence[int] | None = None
        """Where each column is, below a header in another order."""
        self._is_foreign = False
        """Below a header with other names."""
        self._last_line: int | None = None

    def read(self, records: Records) -> Iterator[Records]:
        start = 0
        fates = dict(self._totals.find(records))
        dropped = [index for index, fate in fates.items() if fate == "subtotal"]
        doubtful = [index for index, fate in fates.items() if fate == "doubtful"]
        self._request.count("subtotals", len(dropped))
        assert records.lines is not None
        if self._strays:
            doubtful += [index for index, line in enumerate(records.lines.to_pylist()) if line in self._strays]
        if (unpivot := self._request.settings.unpivot) and len(records):
            self._blocks = self._blocks or Blocks(unpivot, records)
        for index in self._suspects(records):
            cells = records.cells(index)
            line = records.lines[index - 1].as_py() if index else self._last_line
            is_set_apart = line is not None and records.lines[index].as_py() > line + 1
            is_set_apart |= index > 0 and len(filled(records.cells(index - 1))) < 2
            if self._blocks and (table := self._blocks.opened_by(records, index, is_set_apart)):
                yield self._placed(records, start, index, dropped, doubtful)
                start, self._table, self._order, self._is_foreign = index, table, None, False
                (doubtful if (is_repeat := self._blocks.repeats(cells)) else dropped).append(index)
                self._request.count("headers", not is_repeat)
            elif (names := self._as_header(cells, records.headers)) is not None:
                yield self._placed(records, start, index, dropped, doubtful)
                start = index
                self._follow(names, records.headers)
                (dropped if self._order else doubtful).append(index)
                self._request.count("headers", bool(self._order))
                self._table = records.table or self._table
            elif is_rule(cells, records.headers):
                dropped.append(index)
                self._request.count("rules")
            elif (self._blocks and self._blocks.repeats(cells)) or (
                _is_remark(filled(cells), is_first=line is None) and len(filled(records.headers)) > 1
            ):
                doubtful.append(index)
        if len(records):
            self._last_line = records.lines[-1].as_py()
        yield self._placed(records, start, len(records), dropped, doubtful)

    def _suspects(self, records: Records) -> list[int]:
        if not len(records):
            return []
        if self._telltales is None:
            self._telltales = _telltales(tuple(records.headers))
        first = next((position for position, name in enumerate(records.headers) if name.strip(PADDING)), 0)
        leading = records.columns[first : first + _LABEL_COLUMNS]
        found = {*pc.indices_nonzero(pc.is_in(leading[0], self._telltales)).to_pylist()}
        if self._last_line is None:  # Where a rule of any form, or a row of units, would be.
            found.add(0)
        is_empty = [pc.equal(pc.binary_length(column), 0).fill_null(True) for column in leading]
        if (lone := reduce(pc.and_, is_empty[1:], pc.invert(is_empty[0]))).true_count and len(leading) > 1:
            is_note = pc.match_substring_regex(leading[0].filter(lone), rf"(?i)^\W*(?:{NOTE_WORDS})")
            found.update(pc.indices_nonzero(lone).filter(is_note).to_pylist())
        return sorted(found | (self._blocks.suspects(records) if self._blocks else set()))

    def _as_header(self, cells: Cells, headers: Sequence[str]) -> list[str] | None:
        """The row's reduced names, if they are the header's or mostly so."""
        names = [reduced_header(cell.strip(PADDING)) if cell and len(cell) < 300 else "" for cell in cells]
        own = [name for name in map(reduced_header, headers) if name]
        shown = [name for name in names if name]
        if len(own) < 2 or own[0] not in names:
            return None
        is_same = sorted(shown) == sorted(own) and len(shown) == len(filled(cells))
        shared = sum(len(name) > 1 for name in set(shown) & set(own))
        return names if is_same or (shared > max(1, len(filled(cells)) / 2) and looks_like_names(cells)) else None

    def _follow(self, names: list[str], headers: Sequence[str]) -> None:
        own = list(map(reduced_header, headers))
        self._order, self._is_foreign = None, False
        if names != own:
            named = sorted(filter(None, own))
            is_reordered = sorted(filter(None, names)) == named and len(set(named)) == len(named)
            spare = (position for position, name in enumerate(names) if not name)
            self._order = [names.index(name) if name else next(spare) for name in own] if is_reordered else None
            self._is_foreign = not is_reordered

    def _placed(self, records: Records, start: int, stop: int, dropped: list[int], doubtful: list[int]) -> Records:
        """The rows under one header, as the first header has them."""
        marked = range(start, stop) if self._is_foreign else [index for index in doubtful if start <= index < stop]
        part = records.slice(start, stop).marked([index - start for index in marked])
        part = part.without({index - start for index in dropped if start <= index < stop})
        if self._order:
            part = part.rearranged(part.headers, self._order)
            part = replace(part, hashes=hash_rows(part.columns))
        return replace(part, table=self._table)


def _is_remark(texts: list[str], is_first: bool) -> bool:
    """A note among the records, or the units under the header."""
    is_note = len(texts) == 1 and NOTE_START.match(texts[0]) is not None
    return is_note or (is_first and all(map(_UNIT.fullmatch, texts)))
