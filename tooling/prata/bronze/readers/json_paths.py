"""JSON with `records` or `columns`. It is walked along the path, so only one record at a time is parsed whole."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain

from prata.bronze.cells import json_text
from prata.bronze.limits import MAX_JSON_DEPTH, MAX_RECORD_BYTES
from prata.bronze.readers.json_document import Document, Value
from prata.bronze.readers.json_records import RepeatsAKey, json_records, mended, too_deep
from prata.bronze.readers.paths import PathRows, Scope, Several, no_records
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Records, Row, in_chunks
from prata.contract.places import Route, parse_records


def read_values(values: Iterable[Value], request: ReadRequest) -> Iterator[Records]:
    """With `columns` alone, the records are those that are found without being told."""
    with ExitStack() as files:
        rows = PathRows(request, files)
        yield from in_chunks(rows.headers, (row for value in values for row in _add(rows, [], value)))
        rows.check_found()


def read_documents(documents: Iterable[Document | Value], request: ReadRequest) -> Iterator[Records]:
    """A `Value` among them is a line of JSON Lines."""
    if not request.settings.columns:
        yield from json_records(_Walk(request, None).read(documents), request.known_names, is_table=True)  # type: ignore[arg-type]
        return
    with ExitStack() as files:
        rows = PathRows(request, files)
        yield from in_chunks(rows.headers, _Walk(request, rows).read(documents))  # type: ignore[arg-type]
        rows.check_found()


def _note(scope: Scope, column: int, value: object, steps: Sequence[str]) -> bool:
    """A path goes through lists. False if an object on the way gives a key two values."""
    if not steps:
        scope.note(column, mended(json_text(value) if isinstance(value, list | dict) else value))
        return True
    if isinstance(value, list):
        return all([_note(scope, column, item, steps) for item in value])  # noqa: C419
    if not isinstance(value, dict):
        return True
    found = value.values() if steps[0] == "*" else [value.get(steps[0])]
    return all([_note(scope, column, item, steps[1:]) for item in found]) and not isinstance(value, RepeatsAKey)  # noqa: C419


def _add(rows: PathRows, above: list[Scope], record: Value) -> Iterator[Row]:
    value, text, line = record
    scope, own = Scope(), [(column, route.steps) for column, route in enumerate(rows.routes) if not route.up]
    is_sound = isinstance(value, dict) or (value is not None and not all(steps for _, steps in own))
    try:
        for column, steps in own:
            is_sound &= _note(scope, column, value, steps)
    except RecursionError:
        raise too_deep(line) from None
    scope.is_open = False
    rows.add([*above, scope], line, None if is_sound else text)
    return rows.ready() if rows.close(scope) else iter(())


class _Walk:
    """Yields rows if there are `columns`, and else each record's value."""

    def __init__(self, request: ReadRequest, rows: PathRows | None) -> None:
        self._path = request.settings.records or ""
        self._steps, self._is_optional = parse_records(self._path)
        self._is_found = self._is_optional
        self._rows, self._request = rows, request
        if rows:
            rows.routes = [self._shortest(route) for route in rows.routes]

    def _shortest(self, route: Route) -> Route:
        """What is walked is never parsed whole, so `../../data/total` is read as `../total`."""
        up, steps = route
        while 0 < up <= len(self._steps) and len(steps) > 1 and steps[0] == self._steps[-up]:
            up, steps = up - 1, steps[1:]
        return Route(up, steps)

    def read(self, documents: Iterable[Document | Value]) -> Iterator[Row | Value]:
        for document in documents:
            if isinstance(document, Document):
                yield from self._whole(document)
            else:
                yield from self._line(document)
        if not self._is_found:
            raise no_records(self._path)

    def _whole(self, document: Document) -> Iterator[Row | Value]:
        while document.peek():
            yield from self._walk(document, [], 0)

    def _line(self, value: Value) -> Iterator[Row | Value]:
        """One that has nothing of the path may be a server's error, or of another layout."""
        content, text, line = value
        has_start = not isinstance(content, dict) or self._steps[0] == "*" or self._steps[0] in content
        if content is None or not (has_start or self._is_optional):
            yield from self._record([], value)
        else:
            yield from self._whole(Document(iter([text.rstrip(" \t,").encode()]), line))

    def _record(self, above: list[Scope], record: Value) -> Iterable[Row | Value]:
        """What stands short of the path's end is no record, but is not passed over: it lands as a malformed one."""
        missing = [Scope() for _ in self._steps[len(above) :]]
        record = (None, *record[1:]) if missing else record
        if self._rows is None:
            return [record]
        rows = _add(self._rows, above + missing, record)
        is_ready = [self._rows.close(scope) for scope in missing]
        return chain(rows, self._rows.ready() if any(is_ready) else ())

    def _walk(self, document: Document, above: list[Scope], lists: int) -> Iterator[Row | Value]:
        start, is_at_records = document.peek(), len(above) == len(self._steps)
        self._is_found |= is_at_records
        if start == "[":
            if lists > MAX_JSON_DEPTH:
                raise too_deep(document.line)
            is_empty = True
            for _ in document.items():
                is_empty = False
                yield from self._walk(document, above, lists + 1)
            self._is_found |= is_empty
            self._request.count("without_records", is_empty and bool(above))
        elif start == "{" and not is_at_records:
            yield from self._object(document, above, lists)
        elif (record := document.value(MAX_RECORD_BYTES))[0] is not None:
            yield from self._record(above, record)
        else:
            self._request.count("without_records")

    def _object(self, document: Document, above: list[Scope], lists: int) -> Iterator[Row | Value]:
        scope, step, up = Scope(), self._steps[len(above)], len(self._steps) - len(above)
        routes = [
            (at, route.steps) for at, route in enumerate(self._rows.routes if self._rows else ()) if route.up == up
        ]
        has_step = False
        for key in document.keys():  # noqa: SIM118
            wanted = [(column, steps[1:]) for column, steps in routes if steps[0] in (key, "*")]
            if key == step or (step == "*" and document.peek() in "[{" and not wanted):
                has_step = True
                yield from self._walk(document, [*above, scope], lists)
            elif wanted:
                value, text, _ = document.value(MAX_RECORD_BYTES)
                for column, steps in wanted:
                    if not _note(scope, column, value, steps):
                        scope.values[column] = Several([text])
            else:
                document.skip()
        self._request.count("without_records", not has_step)
        if self._rows and self._rows.close(scope):
            yield from self._rows.ready()
