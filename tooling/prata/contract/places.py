"""Where a column is in a record: a field's number, a span of characters, or a path."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from prata.support.errors import UsageError

Columns = tuple[str, ...] | Mapping[str, str]
_SPAN = re.compile(r"([0-9]{1,7})(?: *[-–] *([0-9]{1,7}))?")


class Span(NamedTuple):
    """As a slice: from 0, and without `stop`."""

    start: int
    stop: int


class Route(NamedTuple):
    """A path from the record: so many times `..`, then names. With neither, it is the record itself."""

    up: int
    steps: tuple[str, ...]


def places(columns: Columns | None) -> dict[str, str]:
    """A list names the fields in order."""
    if isinstance(columns, tuple):
        return {name: str(number) for number, name in enumerate(columns, 1)}
    return dict(columns or {})


def is_span(text: str) -> bool:
    return bool(_SPAN.fullmatch(text.strip()))


def parse_span(text: str) -> Span:
    found = _SPAN.fullmatch(text.strip())
    if not found:
        raise UsageError(f"`{text}` is not a place in a line. Write its first and last character, like 153-165, or 19.")
    first, last = int(found[1]), int(found[2] or found[1])
    if not first:
        raise UsageError(f"`{text}` starts at 0. Count the characters from 1.")
    if last < first:
        raise UsageError(f"`{text}` runs backwards. Write the first character, then the last: not the length.")
    return Span(first - 1, last)


def parse_field(text: str) -> int:
    """From 0."""
    if not is_span(text):
        raise UsageError(f"`{text}` is not a field's number. Write one like 3, counting from 1.")
    if not text.strip().isdigit():
        raise UsageError(f"`{text}` is a range of characters. Add `format: fixed`, or write a field's number.")
    if not int(text):
        raise UsageError("there is no field 0. Count the fields from 1.")
    return int(text) - 1


def parse_route(text: str) -> Route:
    steps = [step.strip() for step in text.split("/") if step.strip() != "."]
    up = next((count for count, step in enumerate(steps) if step != ".."), len(steps))
    if ".." in steps[up:] or "" in steps or (up and not steps[up:]):
        raise UsageError(f"`{text}` is not a path from the record. Write one like prod/nome, ../total or ../@Id.")
    return Route(up, tuple(steps[up:]))


def parse_records(text: str) -> tuple[tuple[str, ...], bool]:
    """The names on the way to a record, and whether a file may have none, which a final `?` says."""
    steps = tuple(step.strip() for step in text.removesuffix("?").strip("/").split("/"))
    if {"", ".", ".."}.intersection(steps):
        raise UsageError(f"`{text}` is not a path to the records. Write the names down to them, like pedidos/itens.")
    return steps, text.endswith("?")
