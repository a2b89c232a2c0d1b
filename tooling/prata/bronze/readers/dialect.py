"""Finds a delimited file's delimiter, quote and header."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import itemgetter

from prata.bronze.limits import HEADER_SEARCH_ROWS, Unreadable, check_column_count
from prata.bronze.readers import given_columns, header
from prata.bronze.readers.fields import LINE_END, NO_DELIMITER, NO_QUOTE, Record, Splitter
from prata.bronze.readers.header import extent
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Row

_USUAL_DELIMITERS = ("\t", ";", "|", ",", "\x1f", "\x01")
_RARE_DELIMITERS = ("^", "~", "¦", "§", "#", ":", " ", "||")
"""Taken only where they make the contract's names appear."""
SEP_LINE = re.compile(r'"?sep=([^\r\n])"?[;,\t ]*(?:\r|\n|\Z)', re.IGNORECASE)
GUARDED = r'^="([^"]*)"$'
_SINGLE_QUOTED = re.compile("'.*'")
_SHORT_SAMPLE_ROWS = 25
_DELIMITER_SEARCH_CHARS = 30_000


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str
    names: list[str]
    width: int
    """The fields in an ordinary record: not the header's number, where only one of the two ends in a delimiter."""
    header_rows: Sequence[Record] = ()
    above: Sequence[Record] = ()
    places: Mapping[str, int] | None = None
    """Of the names that `file.columns` gives."""
    doubtful_line: int | None = None
    """A first record that may be a header, in a file said to have none."""

    @cached_property
    def named_width(self) -> int:
        return len(self.names) if self.places else extent(self.names)

    @property
    def first_data_line(self) -> int:
        last = max((*self.header_rows, *self.above), key=lambda record: record.line, default=None)
        return last.line + len(LINE_END.findall(last.text)) + 1 if last else 1

    def fits(self, cells: list[str]) -> bool:
        """A spare empty field passes only as the file's habit: else a stray delimiter may have shifted the rest."""
        count, header_count = len(cells), len(self.names)
        if count == self.width:
            return count <= header_count or extent(cells) <= header_count
        if count < self.width:
            return self.named_width <= count == extent(cells) <= header_count
        return count == header_count


def find_dialect(text: str, request: ReadRequest) -> Dialect | None:
    """From the start of the file. None if it has only blank lines."""
    settings, known_names = request.settings, request.known_names
    if settings.columns:
        return _with_given_columns(text, request)
    best: tuple[tuple[float, ...], Dialect] | None = None
    candidates = _delimiters(text, request, rare=len(known_names) > 1)
    likely = next(([item] for item in candidates if _starts_with_header(text, item, request)), [])
    for delimiter in dict.fromkeys(likely + candidates):
        quote = _quote(text, delimiter, request)
        sample = _sample(text, delimiter, quote, request)
        rows = _header_rows(sample, request)
        if not rows:
            continue
        names, _ = header.stacked([Row(row.cells) for row in rows], known_names, prefers_lowest=False)
        body = _filled([record for record in sample[: _table_end(sample)] if record.line > rows[-1].line])
        above = [record for record in sample if record.line < rows[-1].line and record not in rows]
        dialect = Dialect(delimiter, quote, names, _usual_width(names, body), rows, above)
        score = _score(dialect, body, bool(_filled(above)) and not settings.header_line, known_names)
        if best is None or score > best[0]:
            best = score, dialect
        if header.is_surely_header(names, known_names) and score[1]:
            break
    if best is None:
        if settings.header_line and text.strip():
            line = max(settings.header_lines)
            raise Unreadable(f"line {line} holds no header. Correct `file.header_line`, or leave it out.")
        return None
    dialect = best[1]
    check_column_count(dialect.named_width)
    if not settings.header_line:
        titles = [[] if record.is_skipped else record.cells for record in dialect.above]
        header.check_titles(titles, dialect.names, dialect.header_rows[0].line)
    return dialect


def _delimiters(text: str, request: ReadRequest, rare: bool) -> list[str]:
    stated = SEP_LINE.match(text)
    if delimiter := request.settings.delimiter or (stated and stated[1]):
        return [delimiter]
    start = text[:_DELIMITER_SEARCH_CHARS]
    usual = [item for item in _USUAL_DELIMITERS if item in start]
    return [*usual, NO_DELIMITER, *(item for item in _RARE_DELIMITERS if rare and item in start)]


def _quote(text: str, delimiter: str, request: ReadRequest) -> str:
    """Single quotes only where no field is in double ones, and they enclose a whole row or column, or a delimiter."""
    if setting := request.settings.quote:
        return NO_QUOTE if setting == "none" else setting
    start = text[:_DELIMITER_SEARCH_CHARS]
    if "'" not in start or delimiter in _RARE_DELIMITERS:
        return '"'
    lines = [line for line in LINE_END.split(start)[:HEADER_SEARCH_ROWS] if line.strip()]
    single, rows, is_needed = Splitter(delimiter, quote="'"), [line.split(delimiter) for line in lines], False
    width = Counter(map(len, rows)).most_common(1)[0][0] if len(rows) > 3 else len(rows[0])
    for line, cells in zip(lines, rows, strict=True):
        fields = single.strictly(line)
        if fields and any(field.lstrip().startswith('"') and field in cells for field in fields):
            return '"'
        is_needed |= fields is not None and len(fields) == width < len(cells)
    columns = [header.filled(column) for column in zip(*(row for row in rows[1:] if len(row) == width), strict=True)]
    groups = [texts for texts in (*map(header.filled, rows[:5]), *columns) if len(texts) > 1]
    return "'" if is_needed or any(all(map(_SINGLE_QUOTED.fullmatch, texts)) for texts in groups) else '"'


def _sample(text: str, delimiter: str, quote: str, request: ReadRequest) -> list[Record]:
    settings = request.settings
    is_skipped = request.is_skipped if settings.skip_lines else None
    records = Splitter(delimiter, None, quote, settings.escape == "backslash", is_skipped).records(text, is_last=True)
    sample = list(islice(records, _SHORT_SAMPLE_ROWS + max(settings.header_lines, default=0)))
    if sample and SEP_LINE.match(text):
        sample[0] = sample[0]._replace(cells=[""], is_skipped=False)
    if sample and not header.is_surely_header(sample[0].cells, request.known_names):
        wanted = HEADER_SEARCH_ROWS
        while wanted and (record := next(records, None)):
            sample.append(record)
            wanted -= not record.is_skipped
    return [item._replace(cells=list(map(unguarded, item.cells))) if '="' in item.text else item for item in sample]


def unguarded(cell: str) -> str:
    """`="007"` is how an export keeps a spreadsheet from dropping the zeros."""
    return re.sub(GUARDED, r"\1", cell)


def _filled(records: Sequence[Record]) -> list[list[str]]:
    return [record.cells for record in records if extent(record.cells) and not record.is_skipped]


def _table_end(sample: Sequence[Record]) -> int:
    return header.table_end([[] if record.is_skipped else record.cells for record in sample])


def _with_given_columns(text: str, request: ReadRequest) -> Dialect | None:
    """The delimiter is the one that cuts most lines alike, into enough fields."""
    given, last_header = request.settings.columns, max(request.settings.header_lines, default=0)
    assert given
    options, refusals = [], []
    for delimiter in _delimiters(text, request, rare=not isinstance(given, Mapping) and len(given) > 1):
        quote = _quote(text, delimiter, request)
        sample = _sample(text, delimiter, quote, request)
        lines = [item.text for item in sample if item.line > last_header and _filled([item])]
        first = int(bool(lines) and all(line.startswith(delimiter) and line.endswith(delimiter) for line in lines))
        if first and not isinstance(given, Mapping):
            first = int(lines[0].count(delimiter) == len(given) + 1)
        if first and not request.settings.quote and delimiter == "|":
            sample = _sample(text, delimiter, quote := NO_QUOTE, request)
        above = [item for item in sample if item.line <= last_header or (item.line == 1 and SEP_LINE.match(text))]
        records = [item for item in sample[len(above) : _table_end(sample)] if _filled([item])]
        body = _filled(records)
        if not body:
            if not _filled(above):
                return None
            places = given_columns.places_of(given, 0, 0, is_padded=True)
            names = given_columns.headers_at(places, 0)
            return Dialect(delimiter, quote, names, len(names), (), above, places)
        sizes = Counter(map(len, body))
        width = max(sizes, key=lambda size: (sizes[size], size == len(given), size))
        rank = (width > 1 and sizes[width] > len(body) / 2, delimiter not in _RARE_DELIMITERS, sizes[width], width)
        has_spare = width == first + len(given) + 1 and all(extent(row) < width for row in body if len(row) == width)
        try:
            places = given_columns.places_of(given, width - (first or (has_spare and isinstance(given, tuple))), first)
        except Unreadable as error:
            refusals.append((rank, error))
            continue
        doubtful_line = None
        if not last_header and given_columns.is_own_header(body[0], places):
            above = [item for item in sample if item.line <= records[0].line]
        elif not last_header and given_columns.may_be_header(body[0], body[1:]):
            doubtful_line = records[0].line
        names = given_columns.headers_at(places, width if isinstance(given, Mapping) else 0)
        options.append((rank, Dialect(delimiter, quote, names, width, (), above, places, doubtful_line)))
    rank, refusal = max(refusals, key=itemgetter(0), default=((False, False, 0, 0), None))
    # A list of one name says that there is one column; a longer one does not fit by a rare delimiter's chance.
    if refusal and (not options or (rank[0] and len(given) > 1 and rank[:3] > max(options, key=itemgetter(0))[0][:3])):
        raise refusal
    return max(options, key=itemgetter(0))[1]


def _starts_with_header(text: str, delimiter: str, request: ReadRequest) -> bool:
    first_line = LINE_END.split(text[:10_000], maxsplit=1)[0]
    return delimiter in _USUAL_DELIMITERS and header.is_surely_header(first_line.split(delimiter), request.known_names)


def _header_rows(sample: list[Record], request: ReadRequest) -> list[Record]:
    if lines := request.settings.header_lines:
        rows = [record for record in sample if record.line in lines]
        return rows if len(rows) == len(lines) and all(extent(row.cells) for row in rows) else []
    if sample and header.is_surely_header(sample[0].cells, request.known_names):
        return sample[:1]
    # A pattern meant for repeats of the header matches the header too.
    cells = [
        [] if record.is_skipped and not header.is_surely_header(record.cells, request.known_names) else record.cells
        for record in sample
    ]
    index = header.find_header(cells, request.known_names)
    return [] if index is None else [sample[index]]


def _usual_width(names: list[str], body: list[list[str]]) -> int:
    if not body:
        return len(names)
    width, count = Counter(map(len, body)).most_common(1)[0]
    only_padded = sum(len(cells) == width and extent(cells) <= len(names) for cells in body)
    is_habit = width >= extent(names) and only_padded > max(len(body) / 2, count * 0.9)
    return width if is_habit else len(names)


def _score(dialect: Dialect, body: list[list[str]], is_titled: bool, known_names: frozenset[str]) -> tuple[float, ...]:
    """Higher is likelier: the contract's names show, there is a table, it is no footnote, and its rows fit."""
    names = dialect.names
    known = header.known_count(names, known_names)
    if dialect.delimiter in _RARE_DELIMITERS:
        return (known if known > 1 else -1, False, False, 0, 0, 0)
    share = sum(map(dialect.fits, body)) / len(body) if body else 1
    if dialect.delimiter == NO_DELIMITER:
        return (known, False, True, 1, 0, 0)
    # Under the one header `valor`, the values `1,5` and `2,5` are not a table with a title; nor is `Silva, Ana`.
    are_values = not header.looks_like_names(names[:1]) or (
        dialect.header_rows[0].line == 2 and names[-1].startswith(" ")
    )
    is_table = len(names) > 1 and not (is_titled and (are_values or share < 0.5))
    is_note = header.is_prose(names) and any(header.NOTE_START.match(record.text) for record in dialect.above)
    fit = round(share, 1) if is_table else 0
    return (known, is_table, not is_note, fit, header.looks_like_names(names), len(names))
