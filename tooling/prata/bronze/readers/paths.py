"""Rows of XML and JSON whose columns are paths. One that goes up may reach what follows the record, so rows wait."""

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO

from prata.bronze.cells import json_text, typed_row
from prata.bronze.limits import Unreadable
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Row
from prata.contract.places import Route, parse_route, places

_ROWS_IN_MEMORY = 5_000


class Several(tuple[object, ...]):
    """Two of the different values that one path found. No choice is made: the record is malformed."""

    __slots__ = ()


class Scope:
    """A record, or an element or object that may hold some, with the values found from it, by column."""

    __slots__ = ("is_open", "name", "values")

    def __init__(self, name: str = "") -> None:
        self.name, self.is_open = name, True
        self.values: dict[int, object] = {}

    def note(self, column: int, value: object) -> None:
        if value is None or value == "":
            return
        earlier = self.values.setdefault(column, value)
        if earlier != value and not isinstance(earlier, Several):
            self.values[column] = Several((earlier, value))


_Waiting = tuple[int, str | None, Sequence[Scope | int]]
"""A record's line, its text if it is malformed, and its scopes from itself upwards."""


class PathRows:
    def __init__(self, request: ReadRequest, files: ExitStack) -> None:
        self._paths = places(request.settings.columns)
        self.headers = list(self._paths)
        self.routes: list[Route] = [parse_route(path) for path in self._paths.values()]
        self.reach = max(route.up for route in self.routes)
        self._scratch, self._files = request.scratch, files
        self._waiting: list[_Waiting] = []
        self._awaited: set[Scope] = set()
        self._spill: IO[bytes] | None = None
        self._held: dict[int, Scope] = {}
        """Those that were open when their rows went to disk."""
        self._has_rows = self._has_values = False

    def add(self, scopes: Sequence[Scope], line: int, malformed: str | None = None) -> None:
        """`scopes` go from the top of the file down to the record."""
        if self.reach >= len(scopes):
            name = self.headers[[route.up for route in self.routes].index(self.reach)]
            raise Unreadable(f"`{name}: {self._paths[name]}` goes above the top of the file. Mend `file.columns`.")
        upwards = scopes[: -self.reach - 2 : -1]
        self._waiting.append((line, malformed, upwards))
        if self.reach:
            self._awaited.add(upwards[-1])
        if self._awaited and len(self._waiting) >= _ROWS_IN_MEMORY:
            self._write_waiting()

    def close(self, scope: Scope) -> bool:
        """Whether rows are now `ready`."""
        scope.is_open = False
        self._awaited.discard(scope)
        return not self._awaited and bool(self._waiting or self._spill)

    def ready(self) -> Iterator[Row]:
        """Takes the rows at once, though they are made only as they are asked for."""
        taken = self._spill, self._held, self._waiting
        self._spill, self._held, self._waiting = None, {}, []
        return self._rows(*taken)

    def check_found(self) -> None:
        if self._has_rows and not self._has_values:
            raise Unreadable("no path in `file.columns` finds a value in it. Paths start inside the record: mend them.")

    def _write_waiting(self) -> None:
        self._spill = self._spill or self._files.enter_context(tempfile.TemporaryFile(dir=self._scratch))  # noqa: SIM115
        pickle.dump([(line, text, list(map(self._kept, scopes))) for line, text, scopes in self._waiting], self._spill)
        self._waiting = []

    def _kept(self, scope: Scope | int) -> Scope | int:
        if isinstance(scope, int) or not scope.is_open:
            return scope
        self._held[id(scope)] = scope
        return id(scope)

    def _rows(self, spill: IO[bytes] | None, held: dict[int, Scope], last: list[_Waiting]) -> Iterator[Row]:
        if spill:
            with spill:
                end = spill.tell()
                spill.seek(0)
                while spill.tell() < end:
                    yield from self._rows(None, held, pickle.load(spill))
        for line, malformed, scopes in last:
            found = [(held[scope] if isinstance(scope, int) else scope).values for scope in scopes]
            values = [found[route.up].get(column) for column, route in enumerate(self.routes)]
            yield self._row(values, line, malformed)

    def _row(self, values: list[object], line: int, malformed: str | None) -> Row:
        row = typed_row(values, line)
        if malformed is None and Several in map(type, values):
            malformed = json_text(dict(zip(self.headers, values, strict=True)))
        if Branch in map(type, values):
            name = self.headers[list(map(type, values)).index(Branch)]
            raise Unreadable(f"`{name}: {self._paths[name]}` holds elements, not a value. End the path in one of them.")
        self._has_rows = True
        self._has_values = self._has_values or malformed is not None or any(row.cells)
        return row if malformed is None else row._replace(text=malformed, malformed=True)


class Branch:
    """In place of the value of an element that has only other elements in it."""


def no_records(path: str) -> Unreadable:
    return Unreadable(
        f"it has nothing at `file.records: {path}`. Mend that, or narrow `path`."
        f" If a file may have no records, write `records: {path}?`."
    )
