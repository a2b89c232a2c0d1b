"""Rows of totals, which taken for records would double every sum. A label alone proves little: Total is a brand too."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation
from functools import reduce
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
import stringzilla

from prata.bronze.readers.header import Cells, filled
from prata.bronze.records import Records

_FIGURE = re.compile(r"[-+(]?\s*(R?\$|€)?\s*-?[\d.,\s]*\d\s*[-)%€]?|-")
_COUNT = re.compile(r"\(?(\d[\d.,]* [^\W\d]+(\(s\))?|[^\W\d]+\.? ?[:=] ?\d[\d.,]*)\)?")
_BARE = re.compile(r"(total|soma|suma) ?:?", re.IGNORECASE)
_SURE = re.compile(
    r"sub[- ]?tota(l|is|les|ls)\b.*|(grand|gran) total ?:?|(total|soma|suma) (geral|general) ?:?|tota(is|les|ls) ?:?"
    r"|total ?[(:].*\d.*|total (de|of) (registros|linhas|itens|filas|records|rows)\b.*",
    re.IGNORECASE,
)
_OF_A_GROUP = re.compile(r"(?:sub-?)?total(?: de| do| da| del)?:? (.+)|(.+) (?:sub-?)?total", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(m[ée]dia|mediana?|promedio|average|mean|m[íi]nimo|m[áa]ximo|minimum|maximum|contagem|count)"
    r"( geral| general)? ?:?",
    re.IGNORECASE,
)
_SUMS = [form(word) + end for word in ("soma", "suma") for form in (str, str.title, str.upper) for end in ("", ":")]
_LABEL_COLUMNS = 3
_LONGEST_GROUP = 10_000
_MOST_VALUES = 20

Fate = Literal["subtotal", "doubtful"]


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text))


def _has_only_figures(texts: Sequence[str]) -> bool:
    """Beside the label, or in it."""
    has_figure = len(texts) > 1 or bool(texts and re.search(r"\d", texts[0]))
    return has_figure and all(is_figure(text) or _COUNT.fullmatch(text) for text in texts[1:])


def reads_as_total(texts: Sequence[str]) -> bool:
    return _has_only_figures(texts) and bool(_BARE.fullmatch(texts[0]) or _SURE.fullmatch(texts[0]))


def reads_as_statistic(texts: Sequence[str]) -> bool:
    return _has_only_figures(texts) and bool(_STATISTIC.fullmatch(texts[0]))


def names_a_total(label: str) -> bool:
    """Of a column."""
    return bool(re.match(r"(sub[- ]?|grand? )?tota(l|is|les|ls)\b|(soma|suma|acumulado)\b", label, re.IGNORECASE))


def label_position(cells: Cells) -> int:
    return next(position for position, cell in enumerate(cells) if filled([cell]))


class Totals:
    """Follows a table chunk by chunk. Only a subtotal that names its group and adds it up is surely no record."""

    def __init__(self) -> None:
        self._group: list[Records] | None = []
        """The rows of earlier chunks since the last total; None if they are too many to keep."""
        self._values: set[str] = set()
        """Labels that have shown themselves to be values."""
        self._has_totals = False

    def find(self, records: Records) -> Iterator[tuple[int, Fate]]:
        start = self._after_statistics(records, 0) if self._has_totals and self._group == [] else 0
        yield from ((index, "doubtful") for index in range(start))
        lines = records.table.sums if records.table else ()
        summed = _at_lines(records, list(lines)) if lines else set()
        for index in sorted({*self._suspects(records), *summed}):
            if index < start:
                continue
            fate = self._judge(records, start, index) or ("doubtful" if index in summed else None)
            if fate:
                start, self._group, self._has_totals = self._after_statistics(records, index + 1), [], True
                yield index, fate
                yield from ((later, "doubtful") for later in range(index + 1, start))
        if start < len(records):
            self._group = self._with(records.slice(start, len(records)))

    def _with(self, rows: Records) -> list[Records] | None:
        group = None if self._group is None else [part for part in (*self._group, rows) if len(part)]
        return group if group is not None and sum(map(len, group)) <= _LONGEST_GROUP else None

    @staticmethod
    def _after_statistics(records: Records, index: int) -> int:
        while index < len(records) and reads_as_statistic(filled(records.cells(index))):
            index += 1
        return index

    def _suspects(self, records: Records) -> Iterator[int]:
        """Rows whose first filled cell may be such a label."""
        first = next((position for position, name in enumerate(records.headers) if filled([name])), 0)
        is_blank_so_far = pa.repeat(True, len(records))
        for position, column in enumerate(records.columns):
            content = stringzilla.Str(memoryview(column.buffers()[2] or b""))
            if any(word in content for word in ("otal", "OTAL", "otai", "OTAI")):  # Far faster than a pattern.
                is_label = pc.match_substring_regex(column, r"(?i)^\s*(sub.?|grand? )?tota|total\s*$")
                is_new = pc.invert(pc.is_in(column, pa.array(self._values, pa.string())))
                yield from _where(is_blank_so_far, is_label, is_new)
            if position < first + _LABEL_COLUMNS:
                yield from _where(is_blank_so_far, pc.is_in(column, pa.array(_SUMS)))
            is_blank_so_far = pc.and_(is_blank_so_far, pc.equal(pc.binary_length(column), 0).fill_null(True))
            if not is_blank_so_far.true_count:
                return

    def _judge(self, records: Records, start: int, index: int) -> Fate | None:
        cells = records.cells(index)
        texts = filled(cells)
        if not _has_only_figures(texts) or texts[0] in self._values:
            return None
        label, position = texts[0], label_position(cells)
        is_sure, is_bare, named = (pattern.fullmatch(label) for pattern in (_SURE, _BARE, _OF_A_GROUP))
        if not (is_sure or is_bare or (named and len(self._values) < _MOST_VALUES)):
            return None
        group = self._with(records.slice(start, index))
        if not group:  # Too long to add up; or there is nothing above but a total, or the header.
            is_total = is_sure or (is_bare and (group is None or self._has_totals)) or self._has_totals
            if not is_total and group is None and named and index:
                is_total = filled([records.cells(index - 1)[position]]) == [named[1] or named[2]]
        else:
            above = group[-1].cells(len(group[-1]) - 1)
            is_sparser = len(texts) < len(filled(above))
            if named and is_sparser and filled([above[position]]) == [name := named[1] or named[2]]:
                addends = _addends(cells, group, position, name)
                if addends > 1 or (addends and self._has_totals):
                    return "subtotal"
                is_total = bool(is_sure or addends or self._has_totals or named[1])
            elif is_bare:
                repeats = any(cell == other for cell, other in zip(cells, above, strict=True) if filled([cell]))
                is_sum = (addends := _addends(cells, group, position)) == 1 or (addends and not repeats)
                is_total = is_sparser or is_sum or not all(map(is_figure, texts[1:]))
            else:
                is_total = is_sure or _addends(cells, group, position) > (
                    0 if self._has_totals and named and named[1] else 1
                )
        if not is_total:
            self._values.add(label)
        return "doubtful" if is_total else None


def _where(*conditions: pa.Array) -> list[int]:
    return list(pc.indices_nonzero(reduce(pc.and_, conditions)).to_pylist())


def _at_lines(records: Records, lines: list[int]) -> set[int]:
    return set(_where(pc.is_in(records.lines, pa.array(lines, pa.int64()))))


def _addends(cells: Cells, group: Sequence[Records], position: int, name: str | None = None) -> int:
    """How many figures of its column one of the row's adds up, or 0. With `name`, of the rows that have that label."""

    def column(at: int) -> list[str]:
        return [(text or "").strip() for rows in group for text in rows.columns[at].to_pylist()]

    counts, labels = [0], column(position)
    for at in range(position + 1, len(cells)):
        if not is_figure(total := (cells[at] or "").strip()):
            continue
        texts = [text for text, label in zip(column(at), labels, strict=True) if name in (None, label)]
        for mark in ",.":
            stated = _number(total, mark)
            numbers = [number for text in texts if (number := _number(text, mark)) is not None]
            # Each may have been rounded to cents.
            slack = len(numbers) * Decimal("0.005") if mark in total else 0
            if stated and abs(stated - sum(numbers)) <= slack:
                counts.append(len(numbers))
    return max(counts)


def _number(text: str, mark: str) -> Decimal | None:
    if not is_figure(text):
        return None
    try:
        number = Decimal(re.sub(rf"[^\d{mark}]", "", text).replace(mark, "."))
    except InvalidOperation:
        return None
    return -number if "-" in text or "(" in text else number
