"""JSON Lines, and JSON documents: an array of records, an object that wraps one, or objects one after another."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from prata.bronze.cells import json_text
from prata.bronze.limits import MAX_JSON_DOCUMENT_BYTES, MAX_RECORD_BYTES, Unreadable
from prata.bronze.readers import json_paths
from prata.bronze.readers.header import known_count
from prata.bronze.readers.json_document import Document, Value
from prata.bronze.readers.json_records import DECODER, json_records, too_deep
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.text import utf8_chunks
from prata.bronze.records import Records

_ONE_OBJECT_A_LINE = re.compile(rb"\s*\{[^\r\n]+[\r\n]\s*\{[^\r\n]*\}[ \t,]*(?:[\r\n]|\Z)")
_OPENS_A_LIST = re.compile(rb'[^\r\n]*\[\s*[\r\n]|[^\r\n\[]*":\s*\[\s*\{[^\r\n\]]*\},[ \t]*[\r\n]')
_SPREAD_OVER_LINES = re.compile(rb"\s*(?:\[|\{\s*[\r\n])")


def read_json(path: Path, request: ReadRequest, is_named_lines: bool) -> Iterator[Records]:
    """What the file is called counts for less than how it starts."""
    first = next(utf8_chunks(path, request, b"\n\r,"))
    if is_named_lines:
        is_lines = not _SPREAD_OVER_LINES.match(first)
    else:
        is_lines = bool(_ONE_OBJECT_A_LINE.match(first)) and not _OPENS_A_LIST.match(first.lstrip())
    request.found["format"] = "jsonl" if is_lines else "json"
    document = Document(utf8_chunks(path, request, b"\n\r,"))
    values = json_lines(utf8_chunks(path, request)) if is_lines else _records(document, request.known_names)
    if request.settings.records:
        return json_paths.read_documents(values if is_lines else [document], request)
    if request.settings.columns:
        return json_paths.read_values(values, request)
    return json_records(values, request.known_names, is_table=first.lstrip()[:1] in (b"[", b"{") and not is_lines)


def json_lines(chunks: Iterator[bytes]) -> Iterator[Value]:
    for number, line in enumerate(chain.from_iterable(map(bytes.splitlines, chunks)), 1):
        text = line.decode()
        if content := text.strip(" \t\ufeff\x1a\x1e"):
            try:
                yield DECODER.decode(content.removesuffix(",")), text, number
            except json.JSONDecodeError:
                yield None, text, number
            except RecursionError:
                raise too_deep(number) from None


def _records(document: Document, known_names: frozenset[str]) -> Iterator[Value]:
    is_first = True
    while char := document.peek():
        if char == "[":
            yield from (document.value(MAX_RECORD_BYTES) for _ in document.items())
            continue
        value, text, line = document.value(MAX_JSON_DOCUMENT_BYTES)
        inner = _wrapped(value, known_names) if is_first and not document.peek() else None
        is_first = False
        if inner is None:
            yield value, text, line
            continue
        try:
            yield from ((item, json_text(item).encode(errors="backslashreplace").decode(), line) for item in inner)
        except RecursionError:
            raise too_deep(line) from None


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
        raise Unreadable(f"it holds several lists of records ({', '.join(best)}). Set `file.records` to one.")
    return lists[best[0]] if best else []
