"""Debezium's change events in JSON, bare or under `payload`: a record for each, with `cdc_op` and `cdc_at`.

A field that an event lacks is null in Bronze, and one that it sets to null is an empty cell that arrived typed.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from prata.bronze.cells import cell_text
from prata.bronze.limits import MAX_RECORD_BYTES, Unreadable, check_column_count
from prata.bronze.readers.debezium_values import UNAVAILABLE, decoded, fields_of, is_unavailable, source_time
from prata.bronze.readers.json_document import Document, Value
from prata.bronze.readers.json_records import RepeatsAKey, mended, too_deep
from prata.bronze.readers.json_text import json_lines
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.text import utf8_chunks
from prata.bronze.records import Records, Row, in_chunks

_SPREAD_OVER_LINES = re.compile(rb"\s*(?:null\s+)*(?:\[|\{\s*[\r\n])")
_NULL = re.compile(r"[\s\ufeff\x1e]*null[\s,\x1a]*")
_STATE_BY_OPERATION = {"c": "after", "r": "after", "u": "after", "d": "before", "t": None}


def read_debezium(path: Path, request: ReadRequest) -> Iterator[Records]:
    is_spread = _SPREAD_OVER_LINES.match(next(utf8_chunks(path, request, b"\n\r,")))
    values = _values(utf8_chunks(path, request, b"\n\r,")) if is_spread else json_lines(utf8_chunks(path, request))
    events = _Events(request)
    yield from in_chunks(events.headers, events.rows(values))


def _values(chunks: Iterator[bytes]) -> Iterator[Value]:
    document = Document(chunks)
    while start := document.peek():
        for _ in document.items() if start == "[" else [None]:
            yield document.value(MAX_RECORD_BYTES)


class _Events:
    def __init__(self, request: ReadRequest) -> None:
        self.headers: list[str] = []
        self._request = request
        self._positions: dict[str, int] = {}
        self._table: str | None = None

    def rows(self, values: Iterable[Value]) -> Iterator[Row]:
        first_stray = None
        for value, text, line in values:
            is_wrapped = isinstance(value, dict) and "payload" in value and "op" not in value
            wrapper: Any = value if is_wrapped else {"payload": value}
            event = wrapper["payload"]
            if event is None and (is_wrapped or _NULL.fullmatch(text)):
                self._request.count("kafka_tombstones")
            elif _is_notice(event):
                self._request.count("notices")
            elif _is_change(event):
                self._check_table(event.get("source"), line)
                try:
                    yield self._row(event, wrapper.get("schema"), text, line)
                except RecursionError:
                    raise too_deep(line) from None
            else:
                first_stray = first_stray or line
                yield Row([], text, line, malformed=True)
        if first_stray and not self.headers:
            raise Unreadable(
                f"it has no Debezium event: line {first_stray:,} is not JSON with an `op`, and a row in `after` or"
                " `before`. For events that were already flattened, set `file.format: jsonl`."
            )

    def _check_table(self, source: object, line: int) -> None:
        """By its name alone, as the shards of one table differ in their database or schema."""
        table = source.get("table") if isinstance(source, dict) else None
        if not table or not isinstance(table, str):
            return
        self._table = self._table or table
        if table != self._table:
            raise Unreadable(
                f"line {line:,} is an event of the table {table!r}, and those before it are of {self._table!r}. One"
                " would overwrite or delete the other's rows. Deliver each table's events in files of their own."
            )

    def _row(self, event: dict[str, Any], schema: object, text: str, line: int) -> Row:
        if not self.headers:
            self.headers += ["cdc_op", "cdc_at"]
        side = _STATE_BY_OPERATION[event["op"]]
        if side is None:
            self._request.found.setdefault("truncated_at_line", line)
        state = (side and event.get(side)) or {}
        fields = fields_of(fields_of(schema).get(side or ""))
        values = {0: event["op"], 1: source_time(event.get("source"))}
        for name, value in state.items():
            values[self._position(name)] = UNAVAILABLE if is_unavailable(value) else decoded(value, fields.get(name))
        cells: list[str | None] = [None] * len(self.headers)
        for position, value in values.items():
            cells[position] = cell_text(value) or ""
        if "\\ud" in text or "\\uD" in text:
            cells = [cell and mended(str(cell)) for cell in cells]
        typed = tuple(position for position, value in values.items() if type(value) is not str)
        return Row(cells, text, line, RepeatsAKey in (type(event), type(state)), typed)

    def _position(self, name: str) -> int:
        if name not in self._positions:
            check_column_count(len(self.headers) + 1)
            self._positions[name] = len(self.headers)
            self.headers.append(mended(name))
        return self._positions[name]


def _is_change(event: Any) -> bool:
    """A delete may come with no row, as under REPLICA IDENTITY NOTHING. It then lacks its key."""
    if not isinstance(event, dict) or str(event.get("op")) not in _STATE_BY_OPERATION:
        return False
    side = _STATE_BY_OPERATION[event["op"]]
    return isinstance(event.get(side), dict) or (side != "after" and event.get(side) is None)


def _is_notice(event: object) -> bool:
    """A heartbeat, a logical decoding message, or the start or end of a transaction."""
    if not isinstance(event, dict):
        return False
    is_boundary = event.get("status") in ("BEGIN", "END") and "data_collections" in event
    return event.keys() == {"ts_ms"} or event.get("op") == "m" or is_boundary
