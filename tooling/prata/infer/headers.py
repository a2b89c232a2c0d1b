"""Whether what a reader took for the header is one. A reader has the contract's names to go by; a draft has none."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from prata.contract.naming import snake_case
from prata.infer import hints

Values = Sequence[str]
"""A column's first cells, trimmed; empty where there is none."""
Verdict = Literal["header", "record"]

_FIGURE = re.compile(r"(?:R?\$)?[\W\d]*\d[\W\d]*|\d{4}-\d\d-\d\dT.*|\S+@\S+\.\w+")
_NO_VALUE = re.compile(r"\W*|n/?[ad]|nan|null|none|nulo|s/[nid]|\\N", re.IGNORECASE)
_YEAR = r"(?:19|20)\d\d"
_PERIOD = re.compile(
    rf"(?:(?:{hints.MONTH}|[qt][1-4]|[1-4]o?_?(?:t|tri|trimestre))(?:_de)?(?:_?(?:{_YEAR}|\d\d))?"
    rf"|{_YEAR}(?:_?(?:[01]\d|[mqt]\d\d?))?(?:_\d\d)?|(?:\d\d_)?[01]\d_{_YEAR})(?:_[a-z]\w*|(?:_00){{3}})?"
)
_GAP = re.compile(r"\S {2,}\S")
_USUAL_DELIMITERS = {";": ";", "\\t": "\t", "|": r"\|", ",": r",\S"}
_RARE_DELIMITERS = "^~¦§#!:"
_LONGEST_LONE_NAME = 60
_OR_ONE = "or if it is one column under a header, `file.header_line`."


def verdict(headers: Values, columns: Sequence[Values]) -> Verdict | None:
    """None where the signs are missing or disagree."""
    labels = period_positions(headers, columns)
    cells = [
        (header, [value for value in values if not _NO_VALUE.fullmatch(value)])
        for at, (header, values) in enumerate(zip(headers, columns, strict=True))
        if header and at not in labels
    ]
    named = sum(hints.names_a_column(snake_case(header)) and header not in values for header, values in cells)
    votes = Counter(_vote(header, values) for header, values in cells)
    if votes["record"]:
        if votes["header"] + (named > len(cells) / 2) > votes["record"]:
            return "header"
        counts_up = _counts_up([header for header, _ in cells])
        return None if votes["header"] or counts_up else "record"
    if votes["header"] or labels or not any(map(any, columns)):
        return "header"
    # All is text. A value such as `Rua Nova` or `Cliente A` has a name in it too, and so do others of its column.
    signs = sum(_is_set_apart(header, values) for header, values in cells)
    return "header" if signs and signs >= len(cells) / 3 else None


def _vote(header: str, values: Values) -> Verdict | None:
    if _NO_VALUE.fullmatch(header):
        return None
    if _FIGURE.fullmatch(header):
        return "record"
    if values and sum(bool(_FIGURE.fullmatch(value)) for value in values) >= 0.9 * len(values):
        return "header"
    forms = set(map(_form, values))
    is_code = any(map(str.isdigit, header)) and _form(header) in forms and len(forms) <= max(1, len(values) / 5)
    # A header that stands again, above each page, is rarer than this.
    return "record" if is_code or values.count(header) > len(values) / 5 else None


def _form(text: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", text))


def _case(text: str) -> tuple[bool, bool, bool]:
    return text.islower(), text.isupper(), "_" in text


def _is_set_apart(header: str, values: Values) -> bool:
    if not values or header in values:
        return False
    if hints.names_a_column(snake_case(header)):
        return sum(hints.names_a_column(snake_case(value)) for value in values) < len(values) / 4 or len(values) < 2
    is_plain_name = header.islower() and header.isidentifier()
    if is_plain_name or (len(values) >= 5 and header.isupper()):
        return _case(header) not in set(map(_case, values))
    lengths = set(map(len, values))
    lacks_digits = all(re.search(r"\d", value) for value in values) and not re.search(r"\d", header)
    is_other_length = len(lengths) == 1 and len(header) not in lengths and len(set(values)) > 2
    return len(values) >= 5 and (lacks_digits or is_other_length)


def _counts_up(headers: Values) -> bool:
    """Days of a month or shoe sizes, or else a record that happens to count."""
    numbers = [int(header) for header in headers if header.isdecimal() and len(header) < 5]
    return len(numbers) > 2 and all(second == first + 1 for first, second in pairwise(numbers))


def period_positions(headers: Values, columns: Sequence[Values]) -> list[int]:
    """The columns headed by a month, a year or a day, over values that are no such thing: a pivoted table's."""

    def is_period(text: str) -> bool:
        return len(text) < 40 and bool(_PERIOD.fullmatch(snake_case(text)))

    found = [
        at
        for at, (header, values) in enumerate(zip(headers, columns, strict=True))
        if is_period(header) and sum(map(is_period, values[:20])) <= sum(map(bool, values[:20])) / 2
    ]
    return found if len({headers[at] for at in found}) > 1 else []


def has_second_row(columns: Sequence[Values]) -> bool:
    """The first record has words over columns of figures, and a figure over none, as units or a lower header have."""
    firsts = []
    for first, *rest in filter(None, columns):
        values = [value for value in rest if not _NO_VALUE.fullmatch(value)]
        if values and all(map(_FIGURE.fullmatch, values)) and not _NO_VALUE.fullmatch(first):
            firsts.append(first)
    return len(set(firsts)) > 1 and not any(map(_FIGURE.fullmatch, firsts))


def unsplit(headers: Values, columns: Sequence[Values], delimiter: object) -> str | None:
    """Why these columns are lines that were not cut into their fields, and the setting that would cut them."""
    fixed = "Set `file.format: fixed` and `file.columns`, as in docs/layouts.md"
    lines = [[cell for cell in (header, *values) if cell] for header, values in zip(headers, columns, strict=True)]
    # The decimal commas of a fixed-width file pass for delimiters.
    if delimiter in (None, ",") and any(_are_aligned(cells) for cells in lines):
        return f"its fields seem to be lined up with blanks. {fixed}."
    if len(lines) > 1 or not lines[0]:
        return None
    (cells,) = lines
    for sign in _RARE_DELIMITERS:
        if len(counts := {cell.count(sign) for cell in cells}) == 1 and 0 not in counts:
            return f'it reads as one column, with `{sign}` in every line. Set `file.delimiter: "{sign}"`, {_OR_ONE}'
    for sign, pattern in _USUAL_DELIMITERS.items():  # Under a title, and with no header.
        if sum(bool(re.search(pattern, cell)) and not _FIGURE.fullmatch(cell) for cell in cells[1:]) > len(cells) / 2:
            return f'it reads as one column, with `{sign}` in most lines. Set `file.delimiter: "{sign}"`, {_OR_ONE}'
    first = cells[0]
    is_name = len(first) <= _LONGEST_LONE_NAME and not re.search(r"\d{5}|[<>{}=]|\S {2,}\S", first)
    is_value = _FIGURE.fullmatch(first) and (len(first) <= 19 or "@" in first)
    if not (is_name or is_value):
        return f"it reads as one column with no name. {fixed}, or if it is one column, name it in `file.columns`."
    words = {len(cell.split()) for cell in cells}
    if len(cells) > 2 and len(words) == 1 and min(words) > 1 and _FIGURE.fullmatch(cells[1].split()[-1]):
        return f'it reads as one column, with as many words in every line. Set `file.delimiter: " "`, {_OR_ONE}'
    return None


def _are_aligned(cells: Values) -> bool:
    with_gaps = [cell for cell in cells if _GAP.search(cell)]
    if len(with_gaps) <= max(1, len(cells) / 2):
        return False
    starts = Counter(gap.end() for cell in with_gaps for gap in _GAP.finditer(cell))
    lengths = Counter(map(len, with_gaps))
    return max(*starts.values(), *lengths.values()) > max(1, len(with_gaps) / 2)
