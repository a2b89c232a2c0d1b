"""The names that XML and JSON files have, and from those their `records` and `columns`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from prata.bronze.limits import MAX_COLUMNS, MAX_JSON_DEPTH, MAX_RECORD_BYTES, Unreadable, check_column_count
from prata.bronze.readers.json_document import Document
from prata.bronze.readers.markup import markup_chunks
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.text import utf8_chunks
from prata.contract.naming import reduce_name, snake_case

Steps = tuple[str, ...]
# An invoice's items are its records even where it has one item and twelve instalments.
_ITEMS = (("infNFe", "det"), ("infCFe", "det"), ("Conceptos", "Concepto"), ("Documento", "Detalle"))
_ENVELOPE = re.compile(
    r"(?:^|_)(?:pag\w*|count|total|limit|offset|size|next|prev\w*|cursor|has_more|links?|meta\w*|status|success|ok"
    r"|message|errors?|took|version|versao|schema_location|odata\w*)(?:_|$)"
)
_MOST_NAMES = 4 * MAX_COLUMNS
_ENOUGH_ALIKE = 5


@dataclass
class Node:
    count: int = 0
    values: int = 0
    is_list: bool = False
    children: list[Steps] = field(default_factory=list)


class Tree:
    """What stands at each path, in the order first seen. An attribute is a child named `@name`."""

    def __init__(self, is_xml: bool) -> None:
        self.is_xml = is_xml
        self.nodes: dict[Steps, Node] = {(): Node()}

    def at(self, path: Steps) -> Node:
        if path not in self.nodes:
            if len(self.nodes) > _MOST_NAMES or len(path) > MAX_JSON_DEPTH:
                raise Unreadable("it has too many names to draft from. Set `file.records` to what is a row.")
            self.at(path[:-1]).children.append(path)
            self.nodes[path] = Node()
        return self.nodes[path]

    def add_xml(self, path: Path, request: ReadRequest) -> None:
        opened: list[tuple[Steps, Counter[str]]] = [((), Counter())]
        has_text: set[int] = set()

        def start(name: str, attributes: dict[str, str]) -> None:
            (above, siblings), name = opened[-1], name.rpartition(":")[2]
            node = self.at(here := (*above, name))
            siblings[name] += 1
            node.count += 1
            node.is_list |= siblings[name] > 1
            opened.append((here, Counter()))
            for key in attributes:
                if key.partition(":")[0] not in ("xmlns", "xsi"):
                    self.at((*here, f"@{key.rpartition(':')[2]}")).values += 1

        def text(content: str) -> None:
            if not content.isspace():
                has_text.add(len(opened))

        def end(_: str) -> None:
            self.at(opened[-1][0]).values += len(opened) in has_text
            has_text.discard(len(opened))
            opened.pop()

        def refuse(*_: object) -> None:
            raise Unreadable("it declares entities, which are never expanded. Have it sent with their text in place.")

        parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.EntityDeclHandler = text, refuse
        try:
            for number, chunk in enumerate(markup_chunks(path, request)):
                parser.Parse((chunk if number else chunk.lstrip()).rstrip(b"\x1a"), False)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise Unreadable(f"it is not valid XML at line {error.lineno:,}. Have it sent again.") from None

    def add_json(self, path: Path, request: ReadRequest) -> bool:
        """False unless the file is one object: a list, or one object a line, shows its records by itself."""
        document = Document(utf8_chunks(path, request, b"\n\r,"))
        if document.peek() != "{":
            return False
        self._add_streamed(document, ())
        return not document.peek()

    def _add_streamed(self, document: Document, path: Steps) -> None:
        start, node = document.peek(), self.at(path)
        if start == "{":
            for key in document.keys():  # noqa: SIM118
                self._add_streamed(document, (*path, key))
        elif start == "[":
            node.is_list = True
            for _ in document.items():
                self._add_value(document.value(MAX_RECORD_BYTES)[0], path)
        else:
            self._add_value(document.value(MAX_RECORD_BYTES)[0], path)

    def _add_value(self, value: object, path: Steps) -> None:
        node = self.at(path)
        if isinstance(value, list):
            node.is_list = True
            for item in value:
                self._add_value(item, path)
        elif isinstance(value, dict):
            node.count += 1
            for key, item in value.items():
                self._add_value(item, (*path, key))
        else:
            node.values += value is not None

    def size(self, path: Steps) -> int:
        return self.nodes[path].values + sum(map(self.size, self.nodes[path].children))

    def below(self, path: Steps) -> Iterator[Steps]:
        """Down to the first lists, and not into them. An XML signature is no data."""
        for child in self.nodes[path].children:
            if not (self.is_xml and child[-1] == "Signature"):
                yield child
                if not self.nodes[child].is_list:
                    yield from self.below(child)

    def lists(self, path: Steps) -> list[Steps]:
        return [item for item in self.below(path) if self.nodes[item].is_list]


@dataclass(frozen=True)
class Paths:
    records: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()
    is_part: bool = False
    """A file is one document, of which a record is a part, so what is unique in a file may come again in the next."""


def draft_paths(tree: Tree) -> Paths:
    record = _record(tree)
    if record is None:
        return Paths()
    is_known = record[-2:] in _ITEMS
    # The same standard's files come with a wrapper and without one.
    top = record[:-1] if is_known and record[-2].startswith("inf") else ()
    others = [item for item in tree.lists(top) if item != record[: len(item)] and tree.size(item)]
    outer = [item for item in _leaves(tree, top) if item[: len(record)] != record and item not in others]
    inner = [item for item in tree.lists(record) if tree.nodes[item].children or tree.is_xml]
    records = "/".join(record[-2:] if top else record)
    if not all(map(_is_plain, record)):
        raise Unreadable("its records are under a name that no path can have. Set `file.reader`.")
    is_envelope = all(_ENVELOPE.search(snake_case(" ".join(item[tree.is_xml :]))) for item in outer)
    columns = {} if is_envelope and not is_known else _columns(tree, record, outer)
    doubts = [f"A row is each `{records}`. If it should be another, change `file.records`."] if others or inner else []
    if outer and not columns:
        doubts.append(f"What stands outside the records is left out: {_listed(outer)}. `file.columns` can reach it.")
    if left_out := others + (inner if columns and tree.is_xml else []):
        doubts.append(f"Lists are left out: {_listed(left_out)}. Make each the `records` of another entity.")
    if inner and not (columns and tree.is_xml):
        doubts.append(f"Lists in a record are kept as JSON: {_listed(inner)}. Each can be another entity's `records`.")
    if columns:
        doubts.append("`file.columns` has the paths that these files have. Any other that comes later is not read.")
    return Paths(records, columns, tuple(doubts), is_part=bool(columns) or not tree.nodes[record].is_list)


def _listed(paths: list[Steps]) -> str:
    return ", ".join("/".join(path[-3:]) for path in paths[:8]) + (", and more" if paths[8:] else "")


def _is_plain(step: str) -> bool:
    return step == step.strip() and step not in ("", ".", "..", "*") and "/" not in step and not step.endswith("?")


def _record(tree: Tree) -> Steps | None:
    """None where a JSON file is one record."""
    if known := [path for path in tree.nodes if tree.is_xml and path[-2:] in _ITEMS]:
        return max(known, key=tree.size)
    if tree.is_xml and len(tree.nodes[()].children) > 1:
        raise Unreadable("its root element is not that of the other files. Narrow the path to files of one kind.")
    lists = tree.lists(())
    tables = sorted((path for path in lists if tree.nodes[path].children), key=tree.size, reverse=True)
    if tables:
        if tree.size(tables[0]) < 2 * sum(map(tree.size, tables[1:])):
            names = ", ".join("/".join(path) for path in tables[:8])
            raise Unreadable(f"it holds several lists of records ({names}). Set `file.records` to one.")
        if tree.size(tables[0]) >= sum(tree.size(path) for path in lists if path not in tables):
            return tables[0]
    if sum(map(tree.size, lists)) > max(_ENOUGH_ALIKE, tree.size(()) * 2 / 3) or (lists and len(tree.nodes) == 3):
        raise Unreadable(
            f"its data is in lists of bare values ({_listed(lists)}), not in records."
            " Set `file.records` to one with `file.columns: {name: .}`, or set `file.reader`."
        )
    _refuse_keyed_records(tree)
    if not tree.is_xml:
        return None
    path: Steps = ()
    while len(inside := _elements(tree, path)) == 1 and tree.nodes[inside[0]].children:
        path = inside[0]
    if not path:
        raise Unreadable("it has no element with others in it. Set `file.records` to what is a row.")
    return path


def _elements(tree: Tree, path: Steps) -> list[Steps]:
    return [child for child in tree.nodes[path].children if not child[-1].startswith("@")]


def _refuse_keyed_records(tree: Tree) -> None:
    """`{"17": {...}, "18": {...}}` would be one row, with columns for each record."""
    for path in ((), *tree.below(())):
        children = tree.nodes[path].children
        shapes = {tuple(item[-1] for item in tree.nodes[child].children) for child in children}
        has_ids = len(children) > 1 and all(re.search(r"\d", child[-1]) for child in children)
        is_most = tree.size(path) > tree.size(()) / 2
        if len(shapes) == 1 and () not in shapes and is_most and (has_ids or len(children) >= _ENOUGH_ALIKE):
            records = "/".join((*path, "*"))
            raise Unreadable(
                f'each of its records has a name of its own. Set `file.records: "{records}"`, or `file.reader` to keep'
                " those names too."
            )


def _leaves(tree: Tree, path: Steps) -> list[Steps]:
    """What can be a column. A list is one in JSON alone, as text."""
    nodes = ((item, tree.nodes[item]) for item in tree.below(path))
    return [item for item, node in nodes if (not tree.is_xml if node.is_list else node.values or not node.children)]


def _columns(tree: Tree, record: Steps, outer: list[Steps]) -> dict[str, str]:
    columns: dict[str, str] = {}
    taken: set[str] = set()
    own = [record] if tree.nodes[record].values else []
    for leaf in (*own, *_leaves(tree, record), *outer):
        shared = next((at for at, pair in enumerate(zip(record, leaf, strict=False)) if pair[0] != pair[1]), None)
        shared = min(len(record), len(leaf)) if shared is None else shared
        steps = _with_choices(tree, leaf, shared)
        if not all(_is_plain(step) for step in leaf) or (not tree.is_xml and leaf[-1].startswith("@")):
            raise Unreadable("it has a name that no path can have. Set `file.records` alone, or `file.reader`.")
        path = "/".join([".."] * (len(record) - shared) + steps) or "."
        if path in columns.values() or (shared < len(record) and not steps):
            continue
        words = [step for step in steps if step != "*"]
        if not words or (len(words) == 1 and shared < len(record)):
            words = [*record[:shared][-1:], *words]
        name = base = snake_case(" ".join(words)) or "column"
        for number in range(2, MAX_COLUMNS):
            if reduce_name(name) not in taken:
                break
            name = f"{base}_{number}"
        taken.add(reduce_name(name))
        columns[name] = path
        check_column_count(len(columns))
    return columns


def _with_choices(tree: Tree, leaf: Steps, start: int) -> list[str]:
    """`ICMS/ICMS00/vICMS` and `ICMS/ICMS20/vICMS` are one column, if each `ICMS` holds one element of its kind."""
    steps = list(leaf)
    for at in range(max(start, 1), len(leaf) - 1):
        options = _elements(tree, leaf[:at])
        is_one_each = sum(tree.nodes[option].count for option in options) == tree.nodes[leaf[:at]].count
        if tree.is_xml and is_one_each and all(re.match(rf"{re.escape(leaf[at - 1])}.", item[-1]) for item in options):
            steps[at] = "*"
    return steps[start:]
