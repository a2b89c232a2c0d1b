"""Delimited text, record by record: RFC 4180 first, and the usual departures from it where that does not fit."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from prata.bronze.limits import MAX_RECORD_BYTES

NO_DELIMITER = "\uffff"
"""Not a character, so that a file with one column is never split."""
LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_QUOTED_TEXT = r'[^"]*+(?:""[^"]*+)*+'


class Record(NamedTuple):
    cells: list[str]
    text: str
    line: int
    is_doubtful: bool = False
    """Its quotes allow no sure reading, whatever its number of fields."""


class _NeedsMoreText(Exception):
    pass


class Splitter:
    def __init__(self, delimiter: str, fits: Callable[[list[str]], bool] | None = None) -> None:
        """`fits` says whether fields are as many as the header wants; it settles what stray quotes leave open."""
        self.rest = ""
        """After `records`: a record whose quoted field goes on in the next block."""
        self.next_line = 1
        self._delimiter = delimiter
        self._fits = fits
        sep = re.escape(delimiter)
        pad = "" if delimiter == " " else " *+"
        end = rf"(?={sep}|[\r\n]|\Z)"
        plain = rf"([^{sep}\r\n]*+)" if len(delimiter) == 1 else rf"([^\r\n]*?){end}"
        self._strict = re.compile(rf'{pad}"({_QUOTED_TEXT})"{pad}{end}|(?!{pad}"){plain}')
        self._unclosed = re.compile(rf'{pad}"{_QUOTED_TEXT}\Z')
        self._quotes_as_text = re.compile(rf'{pad}"({_QUOTED_TEXT})"{pad}{end}|{plain}')
        self._quotes_inside = re.compile(rf'{pad}"((?:\\"|[^\r\n]){{0,20000}}?)(?<!\\)"{pad}{end}|{plain}')

    def records(self, text: str, is_last: bool, position: int = 0) -> Iterator[Record]:
        """Blank lines too. `text` ends at a line end, unless it is the last."""
        self.rest = ""
        while position < len(text):
            line = _LINE.match(text, position)
            assert line
            if '"' not in line[1]:
                record, position = Record(line[1].split(self._delimiter), line[1], self.next_line), line.end()
            else:
                try:
                    record = self._quoted_record(text, line, is_last)
                except _NeedsMoreText:
                    self.rest = text[position:]
                    return
                position += len(record.text)
                position += 2 if text.startswith("\r\n", position) else 1
                if len(record.text) > len(line[1]):
                    self.next_line += len(LINE_END.findall(record.text))
            self.next_line += 1
            yield record

    def _quoted_record(self, text: str, line: re.Match[str], is_last: bool) -> Record:
        start = line.start()
        cells, end = self._split(self._strict, text, start)
        is_overlong = False
        if cells is None and not is_last and self._unclosed.match(text, end):
            if len(text) - start <= MAX_RECORD_BYTES:
                raise _NeedsMoreText
            is_overlong = True
        if cells is not None and (end == line.end(1) or not self._swallows_records(cells, text[start:end])):
            return Record(cells, text[start:end], self.next_line)
        cells, is_sure = self._read_leniently(line[1], is_ended=line.end() > line.end(1))
        return Record(cells, line[1], self.next_line, is_overlong or not is_sure)

    def _split(self, field: re.Pattern[str], text: str, position: int = 0) -> tuple[list[str] | None, int]:
        """The fields and where they end, or None and where the field starts that cannot be read."""
        cells = []
        while found := field.match(text, position):
            cells.append(found[2] if found[1] is None else found[1].replace('""', '"'))
            if not text.startswith(self._delimiter, found.end()):
                return cells, found.end()
            position = found.end() + len(self._delimiter)
        return None, position

    def _swallows_records(self, cells: list[str], text: str) -> bool:
        """Two stray quotes, lines apart, look like one field with line breaks. Whole records between give them away."""
        if self._fits is None or self._delimiter == NO_DELIMITER:
            return False
        lines = [line.split(self._delimiter) for line in LINE_END.split(text) if line]
        if not self._fits(cells):
            return self._fits(lines[0]) or any(map(self._fits, lines[1:]))
        is_prose = f"{self._delimiter} " in text
        return (
            len(lines) > 2 and len(cells) > 2 and text.count('"') == 2 and not is_prose and all(map(self._fits, lines))
        )

    def _read_leniently(self, line: str, is_ended: bool) -> tuple[list[str], bool]:
        """`"Zé" Ltda` has quotes as text; `"TV 32" LED"` has one inside that its writer did not double."""
        as_text = self._split(self._quotes_as_text, line)[0] or []
        has_quoted_fields = as_text != line.split(self._delimiter)
        readings = [as_text]
        if line.count('"') <= 200:
            inside = [_unescaped(cell) for cell in self._split(self._quotes_inside, line)[0] or []]
            readings.insert(0 if has_quoted_fields or '\\"' in line else 1, inside)
        cells = next(filter(self._fits, readings), as_text)
        is_left_open = any(cell.lstrip().startswith('"') and cell.count('"') == 1 for cell in cells)
        return cells, not is_left_open or (is_ended and not has_quoted_fields)


def _unescaped(cell: str) -> str:
    return cell.replace('\\"', '"') if cell.count('"') == cell.count('\\"') else cell
