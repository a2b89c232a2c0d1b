"""XML, streamed through expat, which fetches nothing. Namespaces are ignored, and declared entities are refused."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any
from xml.parsers import expat

from prata.bronze.cells import NumberText, json_text
from prata.bronze.limits import MAX_JSON_DEPTH, MAX_RECORD_BYTES, Unreadable, record_too_long
from prata.bronze.readers.json_records import json_records
from prata.bronze.readers.markup import markup_chunks
from prata.bronze.readers.paths import Branch, PathRows, Scope, no_records
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Records, in_chunks
from prata.contract.places import parse_records

# XML Schema's decimal and double. Digits alone read the same in any locale, and may be a code or a date.
_NUMBER = re.compile(r"[-+]?(?:[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+][0-9]+)")
_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z_][\w.-]*);")
_FEED_BYTES = 256 * 1024
_MAX_DEPTH = 4 * MAX_JSON_DEPTH


def read_xml(path: Path, request: ReadRequest) -> Iterator[Records]:
    if request.settings.columns:
        with ExitStack() as files:
            rows = PathRows(request, files)
            yield from in_chunks(rows.headers, _ByPaths(request, rows).read(path))
            rows.check_found()
    elif request.settings.records:
        yield from json_records(_Whole(request).read(path), request.known_names, is_table=True)
    else:
        raise Unreadable("it is XML. Set `file.records` to the element that is a row, like pedidos/pedido.")


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _value(text: str) -> str:
    text = text.strip(" \t\r\n")
    return NumberText(text) if _NUMBER.fullmatch(text) else text


def _attributes(given: dict[str, str]) -> Iterator[tuple[str, str]]:
    return ((_local(name), text) for name, text in given.items() if name.partition(":")[0] != "xmlns")


def _ends_with(scopes: Sequence[Scope], steps: Sequence[str]) -> bool:
    return len(scopes) >= len(steps) and all(
        step in ("*", scope.name) for step, scope in zip(reversed(steps), reversed(scopes), strict=False)
    )


class _Walk:
    """Knows where the parser is, and which elements are records. Without `records`, the root is the one record."""

    def __init__(self, request: ReadRequest) -> None:
        self._request = request
        steps, self._may_be_empty = parse_records(request.settings.records or "*")
        self._steps = [_local(step) for step in steps]
        self._scopes: list[Scope] = []
        self._record_lines: dict[Scope, int] = {}
        """Of the records that are open."""
        self._has_records = self._is_empty = self._has_doctype = False
        self._latest: Scope | None = None
        self._ready: list[Iterable[Any]] = []
        parser = self._parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._on_start, self._on_end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = self._text, self._on_doctype
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._on_entity

    def read(self, path: Path) -> Iterator[Any]:
        chunks = markup_chunks(path, self._request)
        first = next(chunks)
        try:
            for chunk in chain([first.lstrip()], chunks):
                for start in range(0, len(chunk), _FEED_BYTES):
                    self._parser.Parse(chunk[start : start + _FEED_BYTES].rstrip(b"\x1a"), False)
                    yield from self._take_ready()
                # Where a DTD might declare it, expat drops an entity from an attribute without a word.
                if self._has_doctype and (entity := _ENTITY.search(chunk)):
                    self._on_entity(entity[1].decode())
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            line = error.lineno + first[: len(first) - len(first.lstrip())].count(b"\n")
            cause = "it ends too soon" if "no element found" in str(error) else expat.ErrorString(error.code)
            raise Unreadable(
                f"it is not valid XML at line {line:,} ({cause}). Have it sent again, or remove it."
            ) from None
        yield from self._take_ready()
        if not (self._has_records or self._is_empty or self._may_be_empty):
            raise no_records(self._request.settings.records or "")

    def _take_ready(self) -> Iterator[Any]:
        ready, self._ready = self._ready, []
        return chain.from_iterable(ready)

    def _on_doctype(self, *_: object) -> None:
        self._has_doctype = True

    def _on_entity(self, name: str, *_: object) -> None:
        raise Unreadable(
            f"it has the entity `{name[:40]}`, and entities are never expanded. Have it sent with their text in place."
        )

    def _on_start(self, name: str, attributes: dict[str, str]) -> None:
        scopes = self._scopes
        scope = self._latest = Scope(name.rpartition(":")[2] if ":" in name else name)
        scopes.append(scope)
        if len(scopes) > _MAX_DEPTH:
            raise Unreadable(f"its elements are nested over {_MAX_DEPTH} deep, which is the limit. Flatten it.")
        last = self._steps[-1]
        if last in (scope.name, "*") and _ends_with(scopes, self._steps) and self._is_at_its_depth():
            self._record_lines[scope], self._has_records = self._parser.CurrentLineNumber, True
        self._start(scope, attributes)

    def _is_at_its_depth(self) -> bool:
        return bool(self._request.settings.records) or len(self._scopes) == 1

    def _on_end(self, _: str) -> None:
        scopes = self._scopes
        scope = scopes[-1]
        is_leaf = scope is self._latest
        if is_leaf and not self._has_records:
            self._is_empty |= len(scopes) == 1 or (len(self._steps) > 1 and _ends_with(scopes, self._steps[:-1]))
        self._end(scope, is_leaf, self._record_lines.pop(scope, None))
        scopes.pop()

    def _start(self, scope: Scope, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def _text(self, text: str) -> None:
        raise NotImplementedError

    def _end(self, scope: Scope, is_leaf: bool, record_line: int | None) -> None:
        raise NotImplementedError


class _Capture:
    """The text of an element that paths end in, and the scope and column that each of them fills."""

    def __init__(self, targets: list[tuple[Scope, int]]) -> None:
        self.targets = targets
        self.parts: list[str] = []
        self.size = 0
        self.has_own_text = False


class _ByPaths(_Walk):
    """Any element may turn out to hold records, so a path that goes up is noted wherever its names are found."""

    def __init__(self, request: ReadRequest, rows: PathRows) -> None:
        super().__init__(request)
        self._rows = rows
        self._captures: dict[Scope, _Capture] = {}
        self._paths: list[tuple[int, bool, list[str], str | None]] = []
        """Each one's column, whether it goes up, its elements, and its attribute."""
        for column, (up, steps) in enumerate(rows.routes):
            attribute = _local(steps[-1][1:]) if steps and steps[-1].startswith("@") else None
            self._paths.append(
                (column, up > 0, [_local(step) for step in steps[: -1 if attribute else None]], attribute)
            )
        self._paths_to: dict[str, list[tuple[int, bool, list[str], str | None]]] = {}

    def _start(self, scope: Scope, attributes: dict[str, str]) -> None:
        paths = self._paths_to.get(scope.name)
        if paths is None:
            paths = [path for path in self._paths if path[2][-1:] in ([], ["*"], [scope.name])]
            if len(self._paths_to) < 10_000:
                self._paths_to[scope.name] = paths
        scopes = self._scopes
        for column, goes_up, steps, attribute in paths:
            if (attribute and not attributes) or len(scopes) <= len(steps):
                continue
            start = scopes[-1 - len(steps)]
            if not (goes_up or start in self._record_lines) or (len(steps) > 1 and not _ends_with(scopes, steps)):
                continue
            if attribute is None:
                self._captures.setdefault(scope, _Capture([])).targets.append((start, column))
                continue
            for name, text in _attributes(attributes):
                if attribute in (name, "*"):
                    start.note(column, _value(text))

    def _text(self, text: str) -> None:
        for scope, capture in self._captures.items():
            capture.has_own_text = capture.has_own_text or (scope is self._scopes[-1] and not text.isspace())
            capture.size += len(text)
            if capture.size > MAX_RECORD_BYTES:
                raise record_too_long(self._parser.CurrentLineNumber)
            capture.parts.append(text)

    def _end(self, scope: Scope, is_leaf: bool, record_line: int | None) -> None:
        if capture := self._captures.pop(scope, None):
            value = _value("".join(capture.parts)) if is_leaf or capture.has_own_text else Branch()
            for start, column in capture.targets:
                start.note(column, value)
        if record_line:
            scope.is_open = False
            self._rows.add(self._scopes, record_line)
        if self._rows.close(scope):
            self._ready.append(self._rows.ready())


class _Whole(_Walk):
    """Without `columns`, a record is read as the JSON object of its attributes and elements."""

    def __init__(self, request: ReadRequest) -> None:
        super().__init__(request)
        self._open: list[tuple[dict[str, list[Any]], list[str]]] = []
        """What each open element has in it, by name, and its text: from the outermost record down."""
        self._began = 0

    def _start(self, scope: Scope, attributes: dict[str, str]) -> None:
        if not self._record_lines:
            return
        if not self._open:
            self._began = self._parser.CurrentByteIndex
        self._check_size()
        self._open.append(({}, []))
        for name, text in _attributes(attributes):
            if name != "nil":
                self._open[-1][0].setdefault(name, []).append(_value(text))

    def _text(self, text: str) -> None:
        if self._open:
            self._check_size()
            self._open[-1][1].append(text)

    def _check_size(self) -> None:
        if self._parser.CurrentByteIndex - self._began > MAX_RECORD_BYTES:
            raise record_too_long(min(self._record_lines.values()))

    def _end(self, scope: Scope, is_leaf: bool, record_line: int | None) -> None:
        if not self._open:
            return
        inside, parts = self._open.pop()
        text = _value("".join(parts))
        content = {name: values[0] if len(values) == 1 else values for name, values in inside.items()}
        if record_line:
            record = ({scope.name: text} if text else {}) | content
            self._ready.append([(record, json_text(record), record_line)])
        if not self._open:
            return
        # `<v moeda="BRL">9</v>` gives `v` and `v.moeda`, so that `v` is one column with the attribute or without.
        parent = self._open[-1][0]
        if text and content:
            for name, value in content.items():
                parent.setdefault(f"{scope.name}.{name}", []).append(value)
        parent.setdefault(scope.name, []).append(text or content or None)
