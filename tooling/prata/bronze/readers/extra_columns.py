"""`file.extra_columns`: values that the path, the sheet's name or one cell gives to every record."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce

from prata.bronze.limits import Unreadable
from prata.contract.model import FileSettings


def path_values(name: str, settings: FileSettings) -> dict[str, str]:
    """What the file's name adds to its bytes. A pattern that does not match is left to fail when the file is read."""
    found = {
        column: _part(name, extra.pattern) for column, extra in settings.extra_columns.items() if extra.origin == "path"
    }
    return {column: value for column, value in found.items() if value}


def wanted_cells(settings: FileSettings) -> dict[str, tuple[int, int]]:
    """Each cell's line, from 1, and column, from 0."""
    places = (re.fullmatch(r"([A-Z]+)(\d+)", extra.origin) for extra in settings.extra_columns.values())
    return {place[0]: (int(place[2]), column_index(place[1])) for place in places if place}


def column_index(letters: str) -> int:
    return reduce(lambda total, letter: total * 26 + ord(letter) - ord("A") + 1, letters, 0) - 1


def extra_values(
    settings: FileSettings, names: Sequence[str], sheet: str | None, cells: Mapping[str, str | None]
) -> dict[str, str]:
    """`names` are the file's, then those of the zip members that lead to the records; the innermost match counts."""
    values = {}
    for column, extra in settings.extra_columns.items():
        if extra.origin == "path":
            place = "its path"
            paths = ["/".join(names[start:]) for start in reversed(range(len(names)))]
            texts: Sequence[str | None] = [*paths, names[0]] if extra.pattern else paths[-1:]
        elif extra.origin == "sheet":
            place, texts = f"the name of sheet `{sheet}`" if sheet else "a sheet's name, as it has no sheets", [sheet]
        else:
            place, texts = f"cell {extra.origin}", [cells.get(extra.origin)]
        value = next(filter(None, (_part(text, extra.pattern) for text in texts if text)), None)
        if value is None:
            wanted = f"nothing that matches `{extra.pattern}`" if extra.pattern else "no value"
            raise Unreadable(
                f"the column `{column}` finds {wanted} in {place}. Correct the file, or `file.extra_columns`."
            )
        values[column] = value
    return values


def _part(text: str, pattern: str | None) -> str | None:
    found = re.search(pattern or "(?s).+", text)
    return (found[1 if found.re.groups else 0] or "").strip() if found else None
