"""JSON Lines, and JSON documents: an array of records, an object that wraps one, or objects one after another."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from prata.bronze.cells import json_text
from prata.bronze.limits import MAX_JSON_DOCUMENT_BYTES, MAX_RECORD_BYTES, MIB, Unreadable
from prata.bronze.readers.header import known_count
from prata.bronze.readers.json_records import DECODER, json_records, too_deep
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.text import utf8_chunks
from prata.bronze.records import Records

Value = tuple[object, str, int]
"""A record as parsed, its text, and its line."""
_SPACE = re.compile(r"[\s\ufeff\x1a\x1e]*")
_ONE_OBJECT_A_LINE = re.compile(rb"\s*\{[^\r\n]+[\r\n]\s*\{[^\r\n]*\}[ \t,]*(?:[\r\n]|\Z)")
_SPREAD_OVER_LINES = re.compile(rb"\s*(?:\[|\{\s*[\r\n])")


def read_json(path: Path, request: ReadRequest, is_named_lines: bool) -> Iterator[Records]:
    """What the file is called counts for less than how it starts."""
    first = next(utf8_chunks(path, request, b"\n\r,"))
    if is_named_lines:
        is_lines = not _SPREAD_OVER_LINES.match(first)
    else:
        is_lines = bool(_ONE_OBJECT_A_LINE.match(first)) and not re.match(rb"[^\r\n]*\[\s*[\r\n]", first.lstrip())
    request.found["format"] = "jsonl" if is_lines else "json"
    if is_lines:
        values = _lines(utf8_chunks(path, request))
    else:
        values = _Document(utf8_chunks(path, request, b"\n\r,")).records(request.known_names)
    return json_records(values, request.known_names)


def _lines(chunks: Iterator[bytes]) -> Iterator[Value]:
    for number, line in enumerate(chain.from_iterable(map(bytes.splitlines, chunks)), 1):
        text = line.decode()
        if content := text.strip(" \t\ufeff\x1a\x1e"):
            try:
                yield DECODER.decode(content.removesuffix(",")), text, number
            except json.JSONDecodeError:
                yield None, text, number
            except RecursionError:
                raise too_deep(number) from None


class _Document:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._text = ""
        self._position = 0
        self._line = 1

    def records(self, known_names: frozenset[str]) -> Iterator[Value]:
        is_first = True
        while char := self._peek():
            if char == "[":
                yield from self._array()
                continue
            value, text, line = self._value(MAX_JSON_DOCUMENT_BYTES)
            inner = _wrapped(value, known_names) if is_first and not self._peek() else None
            is_first = False
            if inner is None:
                yield value, text, line
                continue
            try:
                yield from ((item, json_text(item).encode(errors="backslashreplace").decode(), line) for item in inner)
            except RecursionError:
                raise too_deep(line) from None

    def _array(self) -> Iterator[Value]:
        self._position += 1
        while self._peek() != "]":
            yield self._value(MAX_RECORD_BYTES)
            if self._peek() == ",":
                self._position += 1
            elif self._peek() != "]":
                raise self._broken("a comma or `]` is missing", self._position)
        self._position += 1

    def _peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        while True:
            space = _SPACE.match(self._text, self._position)
            assert space
            self._move_to(space.end())
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _value(self, limit: int) -> Value:
        while True:
            start, line = self._position, self._line
            try:
                value, end = DECODER.raw_decode(self._text, start)
            except RecursionError:
                raise too_deep(line) from None
            except json.JSONDecodeError as error:
                is_unfinished = error.pos >= len(self._text) or error.msg.startswith("Unterminated")
                if is_unfinished and len(self._text) - start > limit:
                    raise Unreadable(
                        f"the JSON value at line {line:,} is longer than {limit // MIB} MiB, which is the limit."
                        " Send the records as JSON Lines."
                    ) from None
                if not is_unfinished or not self._read_more():
                    raise self._broken("it ends too soon" if is_unfinished else error.msg.lower(), error.pos) from None
            else:
                self._move_to(end)
                return value, self._text[start:end], line

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        """At least doubles what is unread, so that a long value is parsed only a few times over."""
        wanted, more = len(self._text) - self._position, bytearray()
        for chunk in self._chunks:
            more += chunk
            if len(more) > wanted:
                break
        if more:
            self._text, self._position = self._text[self._position :] + more.decode(), 0
        return bool(more)

    def _broken(self, cause: str, position: int) -> Unreadable:
        line = self._line + self._text.count("\n", self._position, position)
        return Unreadable(f"it is not valid JSON at line {line:,} ({cause}). Have it sent again, or remove it.")


def _wrapped(value: object, known_names: frozenset[str]) -> list[Any] | None:
    """The records in `{"total": 2, "data": [...]}`; None where the object is itself the record."""
    if not isinstance(value, dict):
        return None
    outer = dict(value)
    for key, item in value.items():
        if isinstance(item, dict):
            outer |= {f"{key}.{inner_key}": inner for inner_key, inner in item.items()}
    lists = {key: item for key, item in outer.items() if type(item) is list and all(isinstance(x, dict) for x in item)}
    scores = {key: known_count(list(item[0]), known_names) if item else 0 for key, item in lists.items()}
    own = known_count(list(outer), known_names)
    if not lists or (own and own >= max(scores.values())):
        return None
    best = [key for key in lists if scores[key] == max(scores.values()) and lists[key]]
    if len(best) > 1:
        raise Unreadable(f"it holds several lists of records ({', '.join(best)}). Send each as a file of its own.")
    return lists[best[0]] if best else []
