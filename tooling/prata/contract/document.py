"""YAML read as it was typed: every scalar is text, and everything knows its line."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from prata.contract.problems import Place, Problem

MAX_BYTES = 5_000_000
MAX_VALUES = 500_000
MAX_DEPTH = 40
_CHARACTERS_PER_VALUE = 20
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAB_INDENTATION = re.compile(r"(?m)^ *\t[ \t]*")
_PLAIN_TAGS = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|timestamp|map|seq|merge)")


class Text(str):
    place: Place
    style: str
    """YAML's quote or block sign; empty for a plain scalar."""


class Items(list[Any]):
    place: Place


class Fields(dict[str, Any]):
    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str, Place] = {}
        self.broken: set[str] = set()
        """Keys that were meant to be here, but are already reported as wrong."""

    def at(self, key: str) -> Place:
        return self.places.get(key, self.place)

    def put(self, key: str, value: Any, place: Place) -> None:
        self[key], self.places[key] = value, place

    def has(self, key: str) -> bool:
        return self.get(key) is not None or key in self.broken

    def section(self, key: str) -> "Fields":
        found: Fields | None = self.get(key)
        return Fields(self.at(key)) if found is None else found

    def text(self, key: str) -> str | None:
        return None if self.get(key) is None else str(self[key])

    def texts(self, key: str) -> list[Text]:
        """A list, or one value that stands for a list of one."""
        value = self.get(key)
        return [value] if isinstance(value, Text) else [item for item in value or () if item is not None]

    def flag(self, key: str) -> bool:
        return bool(as_boolean(self.get(key) or ""))


class UnreadableYaml(Exception):
    def __init__(self, place: Place, message: str) -> None:
        self.problem = Problem(place, message)


def as_boolean(text: str) -> bool | None:
    return {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}.get(text.lower())


def read_document(file: str, content: bytes, last_wins: bool = False) -> tuple[Any, list[Problem]]:
    """The file's value, and the problems that do not stop its reading. Raises `UnreadableYaml`.

    `last_wins` lets a key be given twice, as other YAML tools do.
    """
    if len(content) > MAX_BYTES:
        raise UnreadableYaml(Place(file), f"the file is over {MAX_BYTES // 1_000_000} MB. Split it into smaller ones.")
    text = re.sub(r"\r\n?", "\n", decode(content))
    text = re.sub(r"(?m)^ *\t[ \t]*(?=#|$)", "", text)
    try:
        return _read_text(file, text, last_wins)
    except UnreadableYaml:
        tab = _TAB_INDENTATION.search(text)
        if tab is None or (reading := _only_reading_of_tabs(file, text, last_wins)) is None:
            raise
    place = Place(file, text.count("\n", 0, tab.start()) + 1)
    return reading[0], [*reading[1], Problem(place, "other YAML tools refuse tabs. Indent with spaces.", "warning")]


def _only_reading_of_tabs(file: str, text: str, last_wins: bool) -> tuple[Any, list[Problem]] | None:
    """Tabs are read as indentation where every usual width that gives YAML at all gives the same."""
    readings = []
    for width in (2, 4, 8):
        with suppress(UnreadableYaml):
            readings.append(_read_text(file, _with_spaces(text, width), last_wins))
    return readings[0] if readings and all(other == readings[0] for other in readings) else None


def _with_spaces(text: str, width: int) -> str:
    return _TAB_INDENTATION.sub(lambda found: found[0].expandtabs(width), text)


def _read_text(file: str, text: str, last_wins: bool) -> tuple[Any, list[Problem]]:
    reader = _Reader(file, yaml.parse(text, Loader=_LOADER), last_wins)
    try:
        return reader.document(), reader.problems
    except yaml.MarkedYAMLError as error:
        raise _syntax_problem(file, text, error) from None
    except yaml.YAMLError:
        odd = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, odd.start()) + 1 if odd else 1
        raise UnreadableYaml(Place(file, line), "a control character is here. Remove it, and save as UTF-8.") from None


def decode(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    if b"\0" in content[:2]:
        return content.decode("utf-16-be" if content[0] == 0 else "utf-16-le", errors="replace")
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")


def _syntax_problem(file: str, text: str, error: yaml.MarkedYAMLError) -> UnreadableYaml:
    """Quotes nothing of the file, where a password may be."""
    lines = text.split("\n")
    mark = error.context_mark if "end of stream" in (error.problem or "") else error.problem_mark
    number = min(mark.line + 1 if mark else 1, len(lines))
    indentation = re.match(r"\s*", lines[number - 1])
    if indentation and indentation[0].strip(" "):
        fix = "This line is indented with a tab or a no-break space: use plain spaces."
    elif lines[number - 1].startswith("```"):
        fix = "Remove the ``` lines of Markdown."
    elif spaced := [n for n in (number - 1, number) if re.search("[:-]\xa0", lines[n - 1])]:
        fix = f"Line {spaced[0]} has a no-break space after `:` or `-`: type a plain space."
    elif "escape" in (error.problem or "") or "hexdecimal" in (error.problem or ""):
        fix = "Between double quotes a backslash is an escape: use single quotes."
    else:
        fix = "Check the indentation and brackets, and quote a value that has `: ` or starts with %, *, {, [ or @."
        if error.context_mark and error.context_mark.line + 1 < number and "flow" in (error.context or ""):
            fix = f"Close the bracket opened on line {error.context_mark.line + 1}, or quote the values in it."
    return UnreadableYaml(Place(file, number), f"this is not valid YAML ({error.problem}). {fix}")


def text_at(value: str, place: Place, style: str = "") -> Text:
    text = Text(value)
    text.place, text.style = place, style
    return text


class _Reader:
    """Builds from the parser's events, so that the limits stop a hostile file before it takes memory or stack."""

    def __init__(self, file: str, events: Iterator[Any], last_wins: bool) -> None:
        self.file, self.events, self.last_wins = file, events, last_wins
        self.anchors: dict[str, Any] = {}
        self.size = 0
        self.problems: list[Problem] = []

    def document(self) -> Any:
        found = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent) and (value := self._value(next(self.events), 0)) != "":
                if found is not None:
                    raise UnreadableYaml(value.place, "a second YAML document starts here. Remove the `---` above it.")
                found = value
        return found

    def _count(self, place: Place, depth: int, characters: int = 0) -> None:
        self.size += 1 + characters // _CHARACTERS_PER_VALUE
        if self.size > MAX_VALUES:
            raise UnreadableYaml(
                place, f"with its aliases expanded, the file has over {MAX_VALUES:,} values. Use fewer."
            )
        if depth > MAX_DEPTH:
            raise UnreadableYaml(place, f"the file nests over {MAX_DEPTH} levels deep. Flatten it.")

    def _value(self, event: Any, depth: int) -> Any:
        place = Place(self.file, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise UnreadableYaml(place, "this `*` names no anchor above it. If it is a plain value, quote it.")
            return self._copy(self.anchors[event.anchor], place, depth)
        if event.tag and not _PLAIN_TAGS.fullmatch(event.tag):
            raise UnreadableYaml(place, "YAML reads a value that starts with `!` as a tag. Quote it.")
        self._count(place, depth, len(getattr(event, "value", "")))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = text_at(event.value, place, event.style or ("'" if str(event.tag).endswith(":str") else ""))
        elif isinstance(event, yaml.SequenceStartEvent):
            value = Items(self._children(depth))
            value.place = place
        else:
            value = self._fields(self._children(depth), place)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def _children(self, depth: int) -> list[Any]:
        children = []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            children.append(self._value(event, depth + 1))
        return children

    def _fields(self, children: list[Any], place: Place) -> Fields:
        fields, merged = Fields(place), []
        for key, value in _pairs(children):
            if not isinstance(key, Text):
                raise UnreadableYaml(key.place, "YAML reads `{{` or `[` here as a structure. Quote the value.")
            if key == "<<" and not key.style:
                merged += value if isinstance(value, Items) else [value]
            elif key in fields and not self.last_wins:
                message = f"`{key}` is given twice, first on line {fields.at(key).line}. Keep one."
                self.problems.append(Problem(key.place, message))
            else:
                is_null = isinstance(value, Text) and not value.style and value in ("", "~", "null")
                fields.put(key, None if is_null else value, key.place)
        for other in merged:
            if not isinstance(other, Fields):
                raise UnreadableYaml(other.place, "`<<` merges maps only. Give it the alias of one, like `<<: *base`.")
            for name in other:
                if name not in fields:
                    fields.put(name, other[name], other.at(name))
        return fields

    def _copy(self, value: Any, alias: Place, depth: int) -> Any:
        self._count(alias, depth, len(value) if isinstance(value, Text) else 0)
        if isinstance(value, Items):
            items = Items(self._copy(item, alias, depth + 1) for item in value)
            items.place = value.place
            return items
        if isinstance(value, Fields):
            fields = Fields(value.place)
            for key, item in value.items():
                fields.put(self._copy(key, alias, depth), self._copy(item, alias, depth + 1), value.at(key))
            return fields
        return value


def _pairs(children: list[Any]) -> list[tuple[Any, Any]]:
    """YAML splits `{valor: decimal(12,2)}` at the comma. Nobody means that, so the halves are joined again."""
    pairs: list[tuple[Any, Any]] = []
    for key, value in zip(children[::2], children[1::2], strict=True):
        before = pairs[-1][1] if pairs and value == "" else None
        if isinstance(before, Text) and re.fullmatch(r"\w+ *\( *\d+,\d+ *\)", whole := f"{before},{key}"):
            pairs[-1] = (pairs[-1][0], text_at(whole, before.place, "'"))
        else:
            pairs.append((key, value))
    return pairs


def as_plain(value: Any) -> Any:
    """The value in built-in types, without its places."""
    if isinstance(value, dict):
        return {str(key): as_plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_plain(item) for item in value]
    return None if value is None else str(value)


def as_list_entry(value: Any) -> str:
    """The value as YAML again, from its `- ` on, with each scalar quoted or not as it was."""
    events = [yaml.StreamStartEvent(), yaml.DocumentStartEvent(), *_events([value]), yaml.DocumentEndEvent()]
    text: str = yaml.emit([*events, yaml.StreamEndEvent()], allow_unicode=True, width=MAX_BYTES)
    return text


def _events(value: Any) -> Iterator[yaml.Event]:
    if isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True, flow_style=False)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for key, item in value.items():
            yield from _events(key)
            yield from _events(item)
        yield yaml.MappingEndEvent()
    else:
        yield yaml.ScalarEvent(None, None, (True, True), str(value or ""), style=getattr(value, "style", "") or None)
