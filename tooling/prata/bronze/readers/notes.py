"""What closes a report: notes, which are passed over, and totals, which taken for a record would double every sum."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import pyarrow.compute as pc

from prata.bronze.limits import MAX_NOTE_LINES
from prata.bronze.readers import totals
from prata.bronze.readers.header import DOCUMENT, NOTE_START, NOTE_WORDS, Cells, filled, is_prose, is_rule
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Records, Table

_NOTE_WORD = re.compile(rf"\W*(?!{DOCUMENT})(?:{NOTE_WORDS})\b", re.IGNORECASE)
_NUMBERED = re.compile(rf"{DOCUMENT}|(?:{NOTE_WORDS})(?: \w+){{0,2}} (?!(?:19|20)\d\d\Z)\w*\d\w*\Z", re.IGNORECASE)
"""`Nota 12` or `Fonte ATX 500W`, which a record may be called too."""
_FOOTER = re.compile(r"\W*(gerad|emitid|impres|generad|generated|printed|p[áa]g(ina|e|\.)\s|usu[áa]rio)", re.IGNORECASE)
_COMPARED_RECORDS = 50
_LONGEST_FOOTER = 5


def without_closing_rows(chunks: Iterable[Records], table: Table, request: ReadRequest) -> Iterator[Records]:
    """Holds back enough chunks to see the table's end whole, wherever the chunks were cut."""
    held: deque[Records] = deque()
    size = 0
    for records in chunks:
        held.append(records)
        size += len(records)
        while len(held) > 1 and (size - len(held[0]) >= MAX_NOTE_LINES or len(held) > 4):
            size -= len(held[0])
            yield held.popleft()
    if not held:
        return
    if (surplus := size - MAX_NOTE_LINES) > 0:
        yield held[0].slice(0, surplus)
        held[0] = held[0].slice(surplus, len(held[0]))
    ending = _Ending(Records.joined(held), table)
    stop, doubtful = ending.notes()
    request.count("notes", len(ending.records) - stop)
    yield ending.records.slice(0, stop).marked(doubtful + ending.totals(stop))


class _Ending:
    def __init__(self, records: Records, table: Table) -> None:
        self.records, self._table = records, table
        self._width = max(len(filled(records.headers)), table.fields)
        self._first = next((position for position, name in enumerate(records.headers) if filled([name])), 0)
        self._is_spaced = len(records) > 0 and is_prose(records.cells(0))
        """The file has a space after each delimiter."""

    def notes(self) -> tuple[int, list[int]]:
        """Where the notes start, and the rows before that which may be notes or records."""
        count = len(self.records)
        start = count
        while start and not self._is_full(start - 1):
            start -= 1
        if start == count:
            return count, []
        compared = [self.records.cells(index) for index in range(max(0, start - _COMPARED_RECORDS), start)]
        keys = [key for cells in compared for key in filled(cells[: self._first + 1])[:1]]
        fewest = min((len(filled(cells)) for cells in compared), default=0)
        are_words_values = any(map(_NOTE_WORD.match, keys))
        first_note, last_doubt = count, -1
        for index in reversed(range(start, count)):
            cells = self.records.cells(index)
            text, *others = filled(cells) or [""]
            is_sound, is_lone = self._is_sound(index), not others or self._is_prose(cells)
            is_alike = any(_are_alike(text, key) for key in keys)
            is_code = is_alike and bool(re.search(r"\d", text))
            has_word = _NOTE_WORD.match(text) and not are_words_values
            if is_sound and (is_code or (not is_lone and len(others) + 1 >= fewest)):
                break
            is_opening = (
                is_lone
                and not is_code
                and bool(filled(cells[: self._first + 1]))
                and (
                    (NOTE_START.match(text) and not are_words_values)
                    or (has_word and not is_alike)
                    or self._is_set_apart(index, start)
                )
            )
            if is_opening:
                first_note = index
            is_name = is_alike or _NUMBERED.match(text)
            could_be_record = is_name or self._width < 2 or not (keys or NOTE_START.match(text))
            if is_sound and could_be_record and (is_opening or not is_lone):
                last_doubt = max(last_doubt, index)
            # A line that surely opens notes settles the lone ones after it.
            elif is_opening and all(self._is_lone(later) for later in range(index, last_doubt + 1)):
                last_doubt = -1
        stop = max(first_note, last_doubt + 1)
        return stop, list(range(first_note, stop))

    def _is_prose(self, cells: Cells) -> bool:
        return is_prose(cells) and not self._is_spaced

    def _is_lone(self, index: int) -> bool:
        return len(filled(self.records.cells(index))) < 2

    def _is_sound(self, index: int) -> bool:
        return self.records.malformed is None or not self.records.malformed[index].is_valid

    def _is_full(self, index: int) -> bool:
        cells = self.records.cells(index)
        texts = filled(cells)
        if self._width < 2:
            return not (texts and NOTE_START.match(texts[0]) and len(texts[0].split()) > 1)
        if is_rule(cells, ()) or (self._is_prose(cells) and (not self._is_sound(index) or NOTE_START.match(texts[0]))):
            return False
        return len(texts) > (min(2, self._width / 2) if self._is_sound(index) else self._width / 2)

    def _is_set_apart(self, index: int, start: int) -> bool:
        """By a blank line, unless the records are too, or by being merged across the table."""
        lines, marks = self.records.lines, self._table.set_apart
        assert lines is not None
        is_habit = start > 1 and all(line in marks for line in lines[max(1, start - 3) : start].to_pylist())
        return lines[index].as_py() in marks and not is_habit

    def totals(self, stop: int) -> list[int]:
        """Last rows of one label and figures, and the footer under them. They land, and go to quarantine."""
        found: list[int] = []
        below: list[int] = []
        for index in reversed(range(1, stop)):
            cells = self.records.cells(index)
            assert self.records.lines is not None
            if self.records.lines[index].as_py() in self._table.sums or self._is_total(cells):
                footer = [later for later in below if self._is_footer(later, index)]
                if not all(self._is_lone(later) for later in below if later not in footer):
                    break
                found, below = [*found, index, *footer], []
            elif self._is_sound(index) and not is_rule(cells, ()):
                below.append(index)
                if len(below) > _LONGEST_FOOTER:
                    break
        return found

    def _is_total(self, cells: Cells) -> bool:
        if not totals.reads_as_total(filled(cells)):
            return False
        position = totals.label_position(cells)
        return bool(pc.equal(self.records.columns[position], cells[position]).true_count == 1)

    def _is_footer(self, index: int, total: int) -> bool:
        """By its words, or by a cell of a kind that its column has in no record above the total."""
        cells = self.records.cells(index)
        texts = filled(cells)
        if not texts or totals.reads_as_statistic(texts) or _FOOTER.match(texts[0]):
            return True
        above = [self.records.cells(earlier) for earlier in range(max(0, total - _COMPARED_RECORDS), total)]
        for position, cell in enumerate(cells):
            kinds = set(map(_kind, filled([row[position] for row in above])))
            if kinds and not kinds.issuperset(map(_kind, filled([cell]))):
                return True
        return len(texts) == 1 and is_stray(texts[0], filled([row[self._first] for row in above]))


def is_stray(text: str, keys: Sequence[str]) -> bool:
    """Whether a row's only cell is unlike the `keys`, which the records have in its column."""
    words = len(text.split())
    if not keys or totals.is_figure(text) or (words == 1 and re.search(r"\d", text)):
        return False
    return words > max(len(key.split()) for key in keys) or not any(_are_alike(text, key) for key in keys)


def _kind(text: str) -> str:
    return "figure" if totals.is_figure(text) else "words" if re.search(r"[^\W\d]", text) else "digits"


def _are_alike(text: str, key: str) -> bool:
    """Whether a line's only cell could be a value of the column that holds `key`."""
    extra_words = len(text.split()) - len(key.split())
    return _shape(text) == _shape(key) and extra_words <= 1


def _shape(text: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+(?:[ '-][^\W\d]+)*", "a", text))
