"""Finds a delimited file's delimiter and header."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from prata.bronze.limits import HEADER_SEARCH_ROWS, Unreadable, check_column_count
from prata.bronze.readers import header
from prata.bronze.readers.fields import LINE_END, NO_DELIMITER, Record, Splitter
from prata.bronze.readers.request import ReadRequest

_USUAL_DELIMITERS = ("\t", ";", "|", ",", "\x1f", "\x01")
_RARE_DELIMITERS = ("^", "~", "¦", "§", "#", ":", " ", "||")
"""Taken only where they make the contract's names appear."""
_SEP_LINE = re.compile(r'"?sep=([^\r\n])"?[;,\t ]*(?:\r|\n|\Z)', re.IGNORECASE)
_SHORT_SAMPLE_ROWS = 25
_DELIMITER_SEARCH_CHARS = 30_000


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    header: Record
    width: int
    """The fields in an ordinary record: not the header's number, where only one of the two ends in a delimiter."""

    @cached_property
    def named_width(self) -> int:
        return _extent(self.header.cells)

    @property
    def first_data_line(self) -> int:
        return self.header.line + len(LINE_END.findall(self.header.text)) + 1

    def fits(self, cells: list[str]) -> bool:
        """A spare empty field passes only as the file's habit: else a stray delimiter may have shifted the rest."""
        count, header_count = len(cells), len(self.header.cells)
        if count == self.width:
            return count <= header_count or _extent(cells) <= header_count
        if count < self.width:
            return self.named_width <= count == _extent(cells) <= header_count
        return count == header_count


def find_dialect(text: str, request: ReadRequest) -> Dialect | None:
    """From the start of the file. None if it has only blank lines."""
    stated = _SEP_LINE.match(text)
    if delimiter := request.settings.delimiter or (stated and stated[1]):
        candidates = [delimiter]
    else:
        rare = _RARE_DELIMITERS if len(request.known_names) > 1 else ()
        start = text[:_DELIMITER_SEARCH_CHARS]
        candidates = [*(item for item in _USUAL_DELIMITERS if item in start), NO_DELIMITER]
        candidates += [item for item in rare if item in start]
    first_line = request.settings.header_line or (2 if stated else 1)
    best: tuple[tuple[float, ...], Dialect, list[list[str]]] | None = None
    likely = next(([item] for item in candidates if _starts_with_header(text, item, request)), [])
    for delimiter in dict.fromkeys(likely + candidates):
        records = (item for item in Splitter(delimiter).records(text, is_last=True) if item.line >= first_line)
        sample = list(islice(records, _SHORT_SAMPLE_ROWS))
        if sample and not header.is_surely_header(sample[0].cells, request.known_names):
            sample += islice(records, HEADER_SEARCH_ROWS)
        index = _header_index(sample, request)
        if index is None:
            continue
        body = [record.cells for record in sample[index + 1 :] if _extent(record.cells)]
        dialect = Dialect(delimiter, sample[index], _usual_width(sample[index].cells, body))
        above = [record.cells for record in sample[:index]]
        score = _score(dialect, body, any(map(_extent, above)), request.known_names)
        if best is None or score > best[0]:
            best = score, dialect, above
        if header.is_surely_header(dialect.header.cells, request.known_names) and score[1]:
            break
    if best is None:
        if request.settings.header_line and text.strip():
            raise Unreadable(f"line {first_line} holds no header. Correct `file.header_line`, or leave it out.")
        return None
    _, dialect, above = best
    check_column_count(dialect.named_width)
    header.check_titles(above, dialect.header.cells, dialect.header.line)
    return dialect


def _starts_with_header(text: str, delimiter: str, request: ReadRequest) -> bool:
    first_line = LINE_END.split(text[:10_000], maxsplit=1)[0]
    return delimiter in _USUAL_DELIMITERS and header.is_surely_header(first_line.split(delimiter), request.known_names)


def _header_index(sample: list[Record], request: ReadRequest) -> int | None:
    if request.settings.header_line:
        return 0 if sample and header.filled(sample[0].cells) else None
    if sample and header.is_surely_header(sample[0].cells, request.known_names):
        return 0
    return header.find_header([record.cells for record in sample], request.known_names)


def _extent(cells: list[str]) -> int:
    """How many fields there are, up to the last one that is filled."""
    count = len(cells)
    while count and not cells[count - 1].strip(header.PADDING):
        count -= 1
    return count


def _usual_width(names: list[str], body: list[list[str]]) -> int:
    if not body:
        return len(names)
    width, count = Counter(map(len, body)).most_common(1)[0]
    only_padded = sum(len(cells) == width and _extent(cells) <= len(names) for cells in body)
    is_habit = width >= _extent(names) and only_padded > max(len(body) / 2, count * 0.9)
    return width if is_habit else len(names)


def _score(dialect: Dialect, body: list[list[str]], is_titled: bool, known_names: frozenset[str]) -> tuple[float, ...]:
    """Higher is likelier: the contract's names show, there is a table, it starts early, and its rows fit."""
    names = dialect.header.cells
    known = header.known_count(names, known_names)
    if dialect.delimiter in _RARE_DELIMITERS:
        return (known if known > 1 else -1, False, 0, 0, 0)
    share = sum(map(dialect.fits, body)) / len(body) if body else 1
    if dialect.delimiter == NO_DELIMITER:
        return (known, False, 1, 0, 0)
    # Under the one header `valor`, the values `1,5` and `2,5` are not a table with a title; nor is `Silva, Ana`.
    are_values = not header.looks_like_names(names[:1]) or (dialect.header.line == 2 and names[-1].startswith(" "))
    is_table = len(names) > 1 and not (is_titled and (are_values or share < 0.5))
    return (known, is_table, round(share, 1) if is_table else 0, header.looks_like_names(names), len(names))
