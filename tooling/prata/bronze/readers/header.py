"""Which row of a text file or a sheet is its header."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from prata.bronze.limits import Unreadable
from prata.bronze.manifest import reduced_header

Cells = Sequence[str | None]
PADDING = " \t\xa0\ufeff\x00\x1a"
_NOT_A_NAME = re.compile(r"(R?\$)?[\W\d]*|\d{4}-\d\d-\d\dT.*|.*:|\S+@\S+", re.DOTALL)
_LONGEST_NAME = 300


def filled(cells: Cells) -> list[str]:
    return [text for cell in cells if cell and (text := cell.strip(PADDING))]


def known_count(cells: Cells, known_names: frozenset[str]) -> int:
    if not known_names:
        return 0
    return len(known_names.intersection(reduced_header(cell) for cell in filled(cells) if len(cell) < _LONGEST_NAME))


def is_surely_header(cells: Cells, known_names: frozenset[str]) -> bool:
    """True of the first row of most files, which spares them the search."""
    count = known_count(cells, known_names)
    return count >= 2 and count > len(filled(cells)) / 2 and count > len(known_names) / 2


def looks_like_names(cells: Cells) -> bool:
    return not any(map(_NOT_A_NAME.fullmatch, filled(cells)))


def repeats_header(cells: Cells, names: Sequence[str]) -> bool:
    """`names` are the header's filled cells."""
    return filled(cells) == names


def find_header(rows: Sequence[Cells], known_names: frozenset[str]) -> int | None:
    """The header's index, by the contract's names where they show and else by shape. None if all rows are blank."""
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


def check_titles(above: Sequence[Cells], header: Cells, line: int) -> None:
    """What stands above the header does not land, so it must not be records, as in a file sorted with its header."""
    width = len(filled(header))
    adjoining = takewhile(bool, map(filled, reversed(above)))
    records = [
        cells
        for cells in adjoining
        if len(cells) >= width and not (looks_like_names(cells) or cells[0].endswith(":") or cells[0].startswith("#"))
    ]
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
