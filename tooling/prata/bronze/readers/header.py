"""Which row of a text file or a sheet is its header."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile

from prata.bronze.limits import MAX_COLUMNS, Unreadable
from prata.bronze.manifest import reduced_header
from prata.bronze.records import Row

Cells = Sequence[str | None]
PADDING = " \t\xa0\ufeff\x00\x1a"
_NOT_A_NAME = re.compile(r"(R?\$)?[\W\d]*|\d{4}-\d\d-\d\dT.*|.*:|\S+@\S+", re.DOTALL)
_LONGEST_NAME = 300
NOTE_WORDS = (
    "fontes?|fuentes?|sources?|notas?|notes?|footnotes?|obs|observa[cç](?:ão|ao|ões|oes|ión|ion|iones)"
    "|legenda|leyenda|legend|elabora[cç](?:ão|ao|ión|ion)"
)
DOCUMENT = r"notas? (?:fisca|promiss|de (?:cr[ée]dito|d[ée]bito|empenho|vent|vend|servi|entrega|remisi|pedido))"
"""What an invoice and its kin are called."""
NOTE_START = re.compile(
    rf"\W*(?!{DOCUMENT})(?:{NOTE_WORDS})\b(?:\W*\Z|[^:\n]{{0,25}}:|\.| *\d* [-–—] )"
    r"|\(\d+ (?:rows?|linhas?|filas?)\b.*\)\Z",
    re.IGNORECASE,
)
"""With its punctuation: Fonte Boa is a town."""
_RULE = re.compile(r"([-=_])(?:\1|[ +|])*")


def filled(cells: Cells) -> list[str]:
    return [text for cell in cells if cell and (text := cell.strip(PADDING))]


def extent(cells: Cells) -> int:
    """How many fields there are, up to the last one that is filled."""
    count = len(cells)
    while count and not (cells[count - 1] or "").strip(PADDING):
        count -= 1
    return count


def is_prose(cells: Cells) -> bool:
    """A sentence that was cut at its commas."""
    rest = cells[1 : extent(cells)]
    return bool(rest and filled(cells[:1])) and all(cell and cell.startswith(" ") for cell in rest)


def is_rule(cells: Cells, headers: Cells) -> bool:
    """Dashes under each name, or one long line of them. A lone `-` or `--` is how many files write null."""
    texts = filled(cells)
    if not texts or not all(map(_RULE.fullmatch, texts)):
        return False
    lengths = list(map(len, texts))
    is_underline = len(texts) == len(filled(headers)) > 1 and max(lengths) > 1
    return is_underline or max(lengths) > 3 or (len(texts) > 1 and max(lengths) > 2)


def reduced_names(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(reduced_header, names))


def known_count(cells: Cells, known_names: frozenset[str]) -> int:
    if not known_names:
        return 0
    return len(known_names & reduced_names(cell for cell in filled(cells[:MAX_COLUMNS]) if len(cell) < _LONGEST_NAME))


def is_surely_header(cells: Cells, known_names: frozenset[str]) -> bool:
    """True of the first row of most files, which spares them the search."""
    count = known_count(cells, known_names)
    return count >= 2 and count > len(filled(cells)) / 2 and count > len(known_names) / 2


def looks_like_names(cells: Cells) -> bool:
    return not any(map(_NOT_A_NAME.fullmatch, filled(cells[:MAX_COLUMNS])))


def repeats_header(cells: Cells, names: Sequence[str]) -> bool:
    """`names` are the header's filled cells."""
    return filled(cells) == names


def table_end(rows: Sequence[Cells]) -> int:
    """How many of a file's first rows come before its notes, which must have no say in the header or the delimiter."""
    sizes = [1 if is_prose(cells) else extent(cells) for cells in rows]
    width = 0
    for index, (previous, size) in enumerate(pairwise(sizes), 1):
        if size == previous > 1:
            width = max(width, size)
        may_be_note = size == 1 and (not previous or NOTE_START.match(rows[index][0] or ""))
        if may_be_note and max(sizes[index:]) < width:
            return index
    return len(rows)


def stacked(rows: Sequence[Row], known_names: frozenset[str], prefers_lowest: bool) -> tuple[list[str], list[Row]]:
    """The names under a header of one row or more, and its rows with each upper blank continued from the left."""
    width = max(len(row.cells) for row in rows)
    grid = [[*row.cells, *[""] * (width - len(row.cells))] for row in rows]
    if len(rows) == 1:
        return [cell or "" for cell in grid[0]], list(rows)
    grid = [[(cell or "").strip(PADDING) for cell in cells] for cells in grid]
    typed = [set(row.typed) for row in rows]
    for position in range(1, width):
        for level, cells in enumerate(grid[:-1]):
            # A label of its own starts a group, and nothing below it comes from the group before.
            if cells[position] or not any(lower[position] for lower in grid[level + 1 :]):
                break
            cells[position] = cells[position - 1]
            if position - 1 in typed[level]:
                typed[level].add(position)
    parts = [list(dict.fromkeys(filled(column))) or [""] for column in zip(*grid, strict=True)]
    lowest = Counter(reduced_header(labels[-1]) for labels in parts)
    names = []
    for labels in parts:
        whole, last = " ".join(labels), reduced_header(labels[-1])
        is_enough = lowest[last] == 1 and (prefers_lowest or last in known_names)
        names.append(labels[-1] if is_enough and reduced_header(whole) not in known_names else whole)
    return names, [Row(cells, typed=tuple(marks)) for cells, marks in zip(grid, typed, strict=True)]


def find_header(rows: Sequence[Cells], known_names: frozenset[str]) -> int | None:
    """The header's index, by the contract's names where they show and else by shape. None if all rows are blank."""
    rows = [() if is_rule(cells, cells) else cells for cells in rows[: table_end(rows)]]
    sizes = {index: size for index, cells in enumerate(rows) if (size := len(filled(cells)))}
    if not sizes:
        return None
    first = next(iter(sizes))
    if is_surely_header(rows[first], known_names):
        return first
    by_shape = _by_shape(rows, sizes)
    matches = {index: known_count(rows[index], known_names) for index in sizes}
    by_name = max(matches, key=lambda index: (matches[index], index == by_shape))
    if by_name < by_shape and len(rows[by_name]) > 1 and matches[by_name] < 2:
        # `UF:;PR` in a preamble names a column too.
        return by_name if looks_like_names(rows[by_name]) else by_shape
    return by_name if by_name < by_shape or matches[by_name] >= 2 or looks_like_names(rows[by_name]) else by_shape


def looks_like_a_record(cells: Sequence[str], width: int) -> bool:
    """Of a row's filled cells."""
    is_preamble = bool(cells) and (cells[0].endswith(":") or cells[0].startswith("#"))
    return len(cells) >= width and not (looks_like_names(cells) or is_preamble or is_rule(cells, cells))


def check_titles(above: Sequence[Cells], header: Cells, line: int) -> None:
    """What stands above the header does not land, so it must not be records, as in a file sorted with its header."""
    width = len(filled(header))
    adjoining = takewhile(bool, map(filled, reversed(above)))
    records = [cells for cells in adjoining if looks_like_a_record(cells, width)]
    if len(records) >= (1 if width > 2 else 3):
        raise Unreadable(
            f"its header seems to be on line {line}, below what look like records."
            f" Move the header to the top, or set `file.header_line: {line}` to pass over them."
        )


def _by_shape(rows: Sequence[Cells], sizes: dict[int, int]) -> int:
    """The first row that fills most of the table's width, unless a fuller row of names follows it closely."""
    tally = Counter(sizes.values())
    usual = max(tally, key=lambda size: (size > 1 and tally[size] > 1, tally[size] * size, size))
    wide = [index for index, size in sizes.items() if size > usual / 2]
    first = wide[0]
    if sizes[first] >= usual and looks_like_names(rows[first]):
        return first
    for place, index in enumerate(wide[1:], 1):
        if sizes[index] >= usual and looks_like_names(rows[index]):
            after = wide[place + 1 :]
            is_set_apart = index - 1 not in sizes
            is_only_names = bool(after) and not any(looks_like_names(rows[later]) for later in after)
            is_labelled = filled(rows[first])[0].endswith(":")
            if is_labelled or (sizes[index] > sizes[first] and (is_set_apart or is_only_names)):
                return index
        if sizes[index] >= usual and not filled(rows[index])[0].endswith(":"):
            break
    return first
