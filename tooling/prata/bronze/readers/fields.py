"""Delimited text, record by record: RFC 4180 first, and the usual departures from it where that does not fit."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from prata.bronze.limits import MAX_RECORD_BYTES, record_too_long

NO_DELIMITER = "\uffff"
"""Not a character, so that a file with one column is never split."""
LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
NO_QUOTE = "\ufffe"
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "N": "\\N"}
_LINES_AFTER_A_STRAY_QUOTE = 1000


class Record(NamedTuple):
    cells: list[str]
    text: str
    line: int
    is_doubtful: bool = False
    """Its quotes allow no sure reading, whatever its number of fields."""
    is_skipped: bool = False
    """`file.skip_lines` matches it."""


class _NeedsMoreText(Exception):
    pass


class Splitter:
    def __init__(
        self,
        delimiter: str,
        fits: Callable[[list[str]], bool] | None = None,
        quote: str = '"',
        has_escapes: bool = False,
        is_skipped: Callable[[str], bool] | None = None,
    ) -> None:
        """`fits` says whether fields are as many as the header wants; it settles what stray quotes leave open."""
        self.rest = ""
        """After `records`: a record whose quoted field goes on in the next block."""
        self.next_line = 1
        self._delimiter, self._quote, self._has_escapes = delimiter, quote, has_escapes
        self._fits, self._is_skipped = fits, is_skipped
        sep = re.escape(delimiter)
        pad = "" if delimiter == " " else " *+"
        end = rf"(?={sep}|[\r\n]|\Z)"
        if has_escapes:
            inside = rf"(?:[^{quote}\\]++|\\[\s\S]|{quote}{quote})*+"
            plain = rf"((?:[^{sep}\\\r\n]++|\\\r\n|\\[\s\S]?)*+)"
        else:
            inside = f"[^{quote}]*+(?:{quote}{quote}[^{quote}]*+)*+"
            plain = rf"[^{sep}\r\n]*+" if len(delimiter) == 1 else rf"[^\r\n]*?{end}"
            plain = rf'(="[^"\r\n]*+"{end}|{plain})'
        quoted = f"{pad}{quote}({inside}){quote}{pad}{end}"
        self._strict = re.compile(f"{quoted}|(?!{pad}{quote}){plain}")
        self._unclosed = re.compile(rf"{pad}{quote}{inside}\Z")
        self._quotes_as_text = re.compile(f"{quoted}|{plain}")
        self._quotes_inside = re.compile(
            rf"{pad}{quote}((?:\\{quote}|[^\r\n]){{0,20000}}?)(?<!\\){quote}{pad}{end}|{plain}"
        )

    def records(self, text: str, is_last: bool, position: int = 0) -> Iterator[Record]:
        """Blank lines too. `text` ends at a line end, unless it is the last."""
        self.rest = ""
        while position < len(text):
            line = _LINE.match(text, position)
            assert line
            if self._is_skipped and line[1] and self._is_skipped(line[1]):
                cells = self._split(self._quotes_as_text, line[1])[0] or [line[1]]
                record, position = Record(cells, line[1], self.next_line, is_skipped=True), line.end()
            elif self._quote not in line[1] and '="' not in line[1] and not (self._has_escapes and "\\" in line[1]):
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

    def strictly(self, line: str) -> list[str] | None:
        """The fields of a line that needs no leniency."""
        return self._split(self._strict, line)[0]

    def _quoted_record(self, text: str, line: re.Match[str], is_last: bool) -> Record:
        start = line.start()
        cells, end = self._split(self._strict, text, start)
        is_open = self._unclosed.match(text, end) if cells is None else end == len(text) > line.end(1)
        is_overlong = False
        if is_open and not is_last:
            if len(text) - start <= MAX_RECORD_BYTES:
                raise _NeedsMoreText
            is_overlong = True
        if is_overlong or (cells is not None and end - start > MAX_RECORD_BYTES):
            if not self._records_follow(text, line.end()):
                raise record_too_long(self.next_line)
            is_overlong = True
        elif cells is not None and (end == line.end(1) or not self._swallows_records(cells, text[start:end])):
            return Record(cells, text[start:end], self.next_line)
        cells, is_sure = self._read_leniently(line[1], is_ended=line.end() > line.end(1))
        return Record(cells, line[1], self.next_line, is_overlong or not is_sure)

    def _records_follow(self, text: str, position: int) -> bool:
        """Then a quote that stays open past the limit is a stray one, and not the start of a huge field."""
        if self._fits is None or self._delimiter == NO_DELIMITER:
            return False
        lines = [line[1] for line in islice(_LINE.finditer(text, position), _LINES_AFTER_A_STRAY_QUOTE) if line[1]]
        return sum(self._fits(line.split(self._delimiter)) for line in lines) > 0.9 * len(lines)

    def _split(self, field: re.Pattern[str], text: str, position: int = 0) -> tuple[list[str] | None, int]:
        """The fields and where they end, or None and where the field starts that cannot be read."""
        cells, quote = [], self._quote
        while found := field.match(text, position):
            if self._has_escapes:
                cells.append(_unescaped(found[2], "") if found[1] is None else _unescaped(found[1], quote))
            else:
                cells.append(found[2] if found[1] is None else found[1].replace(quote * 2, quote))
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
        has_two_quotes = text.count(self._quote) == 2
        return len(lines) > 2 and len(cells) > 2 and has_two_quotes and not is_prose and all(map(self._fits, lines))

    def _read_leniently(self, line: str, is_ended: bool) -> tuple[list[str], bool]:
        """`"Zé" Ltda` has quotes as text; `"TV 32" LED"` has one inside that its writer did not double."""
        quote, escaped = self._quote, "\\" + self._quote
        as_text = self._split(self._quotes_as_text, line)[0] or []
        has_quoted_fields = as_text != line.split(self._delimiter)
        readings = [as_text]
        if line.count(quote) <= 200:
            inside = [
                cell.replace(escaped, quote) if cell.count(quote) == cell.count(escaped) else cell
                for cell in self._split(self._quotes_inside, line)[0] or []
            ]
            readings.insert(0 if has_quoted_fields or escaped in line else 1, inside)
        cells = next(filter(self._fits, readings), as_text)
        is_left_open = any(cell.lstrip().startswith(quote) and cell.count(quote) == 1 for cell in cells)
        return cells, not is_left_open or (is_ended and not has_quoted_fields)


def _unescaped(field: str, quote: str) -> str:
    """`quote` is the one around the field, if any, which may be doubled too."""
    if "\\" not in field:
        return field.replace(quote * 2, quote) if quote else field
    pattern = re.compile(rf"\\(.)|{quote}({quote})", re.DOTALL) if quote else _ESCAPED
    return pattern.sub(lambda found: found[2] if found[1] is None else _ESCAPES.get(found[1], found[1]), field)
