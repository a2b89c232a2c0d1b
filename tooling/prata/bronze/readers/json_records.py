"""JSON objects as rows: nested objects are flattened, and the columns are those seen anywhere in the file."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from prata.bronze.cells import NumberText, json_text
from prata.bronze.limits import MAX_JSON_DEPTH, Unreadable, check_column_count
from prata.bronze.manifest import reduced_header
from prata.bronze.records import Records, Row, in_chunks

T = TypeVar("T")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class RepeatsAKey(dict[str, Any]):
    """An object that gives one key two values."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    is_sound = len(content) == len(pairs) or all(content[key] == value for key, value in pairs)
    return content if is_sound else RepeatsAKey(content)


DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=NumberText, parse_int=NumberText, parse_constant=NumberText, strict=False
)


def too_deep(line: int) -> Unreadable:
    return Unreadable(
        f"the JSON at line {line:,} is nested over {MAX_JSON_DEPTH} deep, which is the limit. Flatten it."
    )


def json_records(
    values: Iterable[tuple[object, str, int]], known_names: frozenset[str], is_table: bool = False
) -> Iterator[Records]:
    """From each record's parsed value, its text and its line. What is not an object is a malformed record.

    `is_table` says that without any, it is still a table, as `[]` is: one with no rows and no columns.
    """
    table = _Table(known_names)
    for records in in_chunks(table.headers, table.rows(values)):
        if len(records) or records.headers or is_table:
            yield records


class _Table:
    def __init__(self, known_names: frozenset[str]) -> None:
        self.headers: list[str] = []
        self._known_names = known_names
        self._positions: dict[str, int] = {}
        self._always_null: dict[str, None] = {}

    def rows(self, values: Iterable[tuple[object, str, int]]) -> Iterator[Row]:
        for value, text, line in values:
            if not isinstance(value, dict):
                yield Row([], text, line, malformed=True)
            elif row := self._row(value, text, line):
                yield row
        # `"endereco": null` is a column only if it is not the absence of `endereco.cidade`.
        headers = [*self.headers, *self._always_null]
        parents = {header[: dot.start()] for header in headers for dot in re.finditer(r"\.", header)}
        for header in self._always_null:
            prefix = f"{reduced_header(header)}_"
            is_parent = header in parents or any(name.startswith(prefix) for name in self._known_names)
            if header not in self._positions and not is_parent:
                self._add(header)

    def _row(self, record: dict[str, Any], text: str, line: int) -> Row | None:
        leaves: list[tuple[str, object]] = []
        is_sound = _flatten(record, "", leaves, line)
        if "\\ud" in text or "\\uD" in text:
            leaves = [(mended(header), mended(value)) for header, value in leaves]
        cells: list[str | None] = [None] * len(self.headers)
        typed = []
        for header, value in leaves:
            position = self._positions.get(header)
            if position is None:
                if value is None and reduced_header(header) not in self._known_names:
                    self._always_null[header] = None
                    check_column_count(len(self._always_null))
                    continue
                position = self._add(header)
                cells.append(None)
            if value is None:
                continue
            is_sound &= cells[position] is None
            if type(value) is not str:
                typed.append(position)
            cells[position] = value if isinstance(value, str) else "true" if value else "false"
        return Row(cells, text, line, not is_sound, tuple(typed)) if any(cells) or not is_sound else None

    def _add(self, header: str) -> int:
        check_column_count(len(self.headers) + 1)
        self._positions[header] = len(self.headers)
        self.headers.append(header)
        return self._positions[header]


def _flatten(record: dict[str, Any], prefix: str, leaves: list[tuple[str, object]], line: int, depth: int = 1) -> bool:
    """False if a key has two values."""
    if depth > MAX_JSON_DEPTH:
        raise too_deep(line)
    is_sound = type(record) is dict
    for key, value in record.items():
        if isinstance(value, dict):
            is_sound &= _flatten(value, f"{prefix}{key}.", leaves, line, depth + 1)
            if not value:
                leaves.append((prefix + key, None))
        elif type(value) is list:
            _check_depth(value, line, depth + 1)
            leaves.append((prefix + key, json_text(value)))
        else:
            leaves.append((prefix + key, value))
    return is_sound


def _check_depth(container: list[Any] | dict[str, Any], line: int, depth: int) -> None:
    if depth > MAX_JSON_DEPTH:
        raise too_deep(line)
    for item in container.values() if isinstance(container, dict) else container:
        if isinstance(item, list | dict):
            _check_depth(item, line, depth + 1)


def mended(value: T) -> T | str:
    """Without half a surrogate pair, which JSON can write and UTF-8 cannot."""
    return _LONE_SURROGATE.sub("\ufffd", value) if type(value) is str else value
