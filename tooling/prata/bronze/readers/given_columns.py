"""`file.columns` in delimited text and sheets: names for the fields of a file with no header."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from prata.bronze.limits import Unreadable
from prata.bronze.readers.header import Cells, filled, known_count, looks_like_names, reduced_names
from prata.bronze.records import Records

Given = Sequence[str] | Mapping[str, str]


def places_of(given: Given, width: int, first: int, is_padded: bool = False) -> dict[str, int]:
    """Each name's position among `width` cells, of which field 1 is at `first`. `is_padded` if more may be empty."""
    count = width - first
    if not isinstance(given, Mapping):
        if count != len(given) and not (is_padded and count < len(given)):
            raise Unreadable(
                f"its records have {count} field(s), and `file.columns` names {len(given)}."
                " Correct the list, or give each name its field's number."
            )
        return {name: first + position for position, name in enumerate(given)}
    for name, place in given.items():
        if not place.isdecimal() or int(place) < 1:
            raise Unreadable(
                f"`{name}: {place}` in `file.columns` is not a field's number."
                " For places in characters, set `file.format: fixed`."
            )
        if int(place) > count and not is_padded:
            raise Unreadable(
                f"its records have {count} field(s), and `file.columns` puts `{name}` in field {place}."
                " Correct that, or `file.delimiter`."
            )
    return {name: first + int(place) - 1 for name, place in given.items()}


def headers_at(places: Mapping[str, int], width: int) -> list[str]:
    names = {position: name for name, position in reversed(list(places.items()))}
    return [names.get(position, "") for position in range(max(width, max(names) + 1))]


def is_own_header(cells: Cells, places: Mapping[str, int]) -> bool:
    """The file has a header after all, with the given names in their places."""
    return all(
        0 <= position < len(cells) and known_count([cells[position]], reduced_names([name]))
        for name, position in places.items()
    )


def may_be_header(first: Cells, below: Sequence[Cells]) -> bool:
    """Only names, one of them over a column of nothing but numbers or dates."""
    if not below or not looks_like_names(first):
        return False
    for position, cell in enumerate(first):
        values = filled([cells[position] for cells in below if position < len(cells)])
        if filled([cell]) and len(values) > len(below) / 2 and not any(looks_like_names([item]) for item in values):
            return True
    return False


def picked(chunks: Iterable[Records], places: Mapping[str, int]) -> Iterator[Records]:
    """Leaves the given columns alone, in the order given."""
    for records in chunks:
        yield records.rearranged(list(places), list(places.values()))
