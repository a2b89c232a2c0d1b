"""A JSON text of any size, read one value at a time."""

import json
import re
from collections.abc import Iterator

from prata.bronze.limits import MAX_JSON_DOCUMENT_BYTES, MAX_RECORD_BYTES, MIB, Unreadable
from prata.bronze.readers.json_records import DECODER, too_deep

Value = tuple[object, str, int]
"""A record as parsed, its text, and its line."""
_SPACE = re.compile(r"[\s\ufeff\x1a\x1e]*")


class Document:
    def __init__(self, chunks: Iterator[bytes], line: int = 1) -> None:
        self._chunks = chunks
        self._text = ""
        self._position = 0
        self.line = line

    def items(self) -> Iterator[None]:
        """At a `[`: stops before each item, which the caller then reads."""
        return self._members("]")

    def keys(self) -> Iterator[str]:
        """At a `{`: stops before each key's value, which the caller then reads."""
        for _ in self._members("}"):
            key = self.value(MAX_RECORD_BYTES)[0]
            if type(key) is not str or self.peek() != ":":
                raise self._broken("a key or its colon is missing", self._position)
            self._position += 1
            self.peek()
            yield key

    def skip(self, depth: int = 2) -> None:
        """Passes over a value. Its outer levels are not held whole, as it may be another long list."""
        start = self.peek()
        if depth and start in ("[", "{"):
            for _ in self.items() if start == "[" else self.keys():
                self.skip(0 if start == "[" else depth - 1)
        else:
            self.value(MAX_JSON_DOCUMENT_BYTES)

    def _members(self, end: str) -> Iterator[None]:
        self._position += 1
        while self.peek() != end:
            yield
            if self.peek() == ",":
                self._position += 1
            elif self.peek() != end:
                raise self._broken(
                    f"a comma or `{end}` is missing" if self.peek() else "it ends too soon", self._position
                )
        self._position += 1

    def peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        while True:
            space = _SPACE.match(self._text, self._position)
            assert space
            self._move_to(space.end())
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def value(self, limit: int) -> Value:
        while True:
            start, line = self._position, self.line
            try:
                value, end = DECODER.raw_decode(self._text, start)
            except RecursionError:
                raise too_deep(line) from None
            except json.JSONDecodeError as error:
                is_unfinished = error.pos >= len(self._text) or error.msg.startswith("Unterminated")
                if is_unfinished and len(self._text) - start > limit:
                    raise Unreadable(
                        f"the JSON value at line {line:,} is longer than {limit // MIB} MiB, which is the limit."
                        " Set `file.records` to the list of records, which is then streamed."
                    ) from None
                if not is_unfinished or not self._read_more():
                    raise self._broken("it ends too soon" if is_unfinished else error.msg.lower(), error.pos) from None
            else:
                self._move_to(end)
                return value, self._text[start:end], line

    def _move_to(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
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
        line = self.line + self._text.count("\n", self._position, position)
        return Unreadable(f"it is not valid JSON at line {line:,} ({cause}). Have it sent again, or remove it.")
