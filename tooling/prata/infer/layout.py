"""A first look at the files, before anything lands: the `file` keys that they need, or why there can be no draft."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from prata.bronze.files import source_files
from prata.bronze.limits import MAX_ARCHIVE_DEPTH, Unreadable
from prata.bronze.locations import SourceFile
from prata.bronze.manifest import name_columns
from prata.bronze.readers import archives
from prata.bronze.readers.detection import find_format
from prata.bronze.readers.formats import read_file
from prata.bronze.readers.header import PADDING
from prata.bronze.readers.registry import Format
from prata.bronze.readers.request import ReadRequest
from prata.contract.model import Entity, FileSettings, FileSource
from prata.contract.places import places
from prata.contract.writing import Keys, present
from prata.infer import headers, trees
from prata.project import Project
from prata.support.errors import DataError

_SAMPLE_ROWS = 200
_SAMPLE_FILES = 20
_EITHER = (
    "If it is the header, set `file.header_line: {line}`. If the file has none, name its columns in `file.columns`."
)


@dataclass(frozen=True)
class Layout:
    keys: Keys = field(default_factory=dict)
    """For under `file`."""
    doubts: tuple[str, ...] = ()
    unpivot: Keys | None = None
    """Only suggested, as the table is right without it."""
    is_part: bool = False
    """What is unique in one file may mean something else in the next."""


class Undraftable(DataError):
    """The message names the setting that would settle it."""


class _Sample(NamedTuple):
    headers: list[str]
    columns: list[list[str]]
    line: int
    """The header's last."""
    delimiter: object


def find_layout(project: Project, entity: Entity) -> Layout:
    """`project` has a throwaway Bronze. What the contract states is not doubted."""
    source = entity.source
    if not isinstance(source, FileSource):
        return Layout()
    settings = source.settings
    if settings.columns or settings.records or settings.reader or settings.header_line or settings.unpivot:
        has_parents = any(path.startswith("..") for path in places(settings.columns).values())
        return Layout(is_part=has_parents or bool(settings.record_types or settings.extra_columns))
    files = sorted(source_files(project, entity, source), key=lambda file: file.name)
    layouts: list[tuple[str, Layout]] = []
    for file in files[:_SAMPLE_FILES]:
        with _opened(file) as path:
            with closing(_members(path, file.name, settings)) as members:
                found = next((item for _, item in members), None)
            if found and found.has_paths and not layouts:
                return _of_trees(files, settings, is_xml=found.name == "xml")
            if found and found.has_lines and (layout := _of_table(path, file.name, settings)):
                layouts.append((file.name, layout))
    for name, layout in layouts[1:]:
        if layout.keys != layouts[0][1].keys:
            raise Undraftable(f"{layouts[0][0]} and {name} have different layouts. Narrow the path to one kind.")
    return layouts[0][1] if layouts else Layout()


def columns_of(file: SourceFile) -> frozenset[str] | None:
    """What tells a file's layout from another's. None if it cannot be read without settings."""
    settings = FileSettings()
    try:
        with _opened(file) as path:
            with closing(_members(path, file.name, settings)) as members:
                found = next((item for _, item in members), None)
            if found and found.name == "xml":
                return frozenset([f"/{_of_trees([file], settings, is_xml=True).keys['records']}"])
            sample = _sample(path, file.name, settings) if found else None
    except Exception:  # Damaged bytes can make a parser raise anything. Landing words it.
        return None
    if not (found and sample):
        return None
    if found.has_lines and headers.verdict(sample.headers, sample.columns) == "record":
        return frozenset([f"{len(sample.headers)} fields"])
    periods = headers.period_positions(sample.headers, sample.columns)
    named = enumerate(name_columns(sample.headers))
    return frozenset(column.reduced for at, column in named if column.header and at not in periods)


@contextmanager
def _opened(file: SourceFile) -> Iterator[Path]:
    try:
        with file.on_disk() as path:
            yield path
    except Unreadable as error:
        raise Undraftable(f"{file.name} cannot be drafted: {error}") from None
    except OSError as error:
        raise DataError(f"{file.name} cannot be read: {error.strerror or error}. Mend that and run again.") from None


def _members(path: Path, name: str, settings: FileSettings, depth: int = 0) -> Generator[tuple[Path, Format]]:
    """The file itself, or those that it packs."""
    if not (size := path.stat().st_size):
        return
    found = find_format(path, name, settings)
    if found.read or depth == MAX_ARCHIVE_DEPTH:
        yield path, found
        return
    for copy, inner in archives.unpack(path, name, found.name, None, size):
        yield from _members(copy, inner, settings, depth + 1)


def _of_trees(files: Sequence[SourceFile], settings: FileSettings, is_xml: bool) -> Layout:
    """From every file, as a path that one of them alone has would otherwise be lost."""
    tree, request = trees.Tree(is_xml), ReadRequest(settings)
    for file in files:
        with _opened(file) as path:
            for member, found in _members(path, file.name, settings):
                if is_xml and found.name == "xml":
                    tree.add_xml(member, request)
                elif is_xml or found.name != "json" or not _adds_json(tree, member, request):
                    return Layout()
    try:
        paths = trees.draft_paths(tree)
    except Unreadable as error:
        raise Undraftable(f"{files[0].name} cannot be drafted: {error}") from None
    return Layout(present(records=paths.records, columns=paths.columns), paths.doubts, is_part=paths.is_part)


def _adds_json(tree: trees.Tree, path: Path, request: ReadRequest) -> bool:
    try:
        return tree.add_json(path, request)
    except Unreadable:  # Landing says why, or takes it for JSON Lines with a broken line.
        return False


def _of_table(path: Path, name: str, settings: FileSettings) -> Layout | None:
    sample = _sample(path, name, settings)
    if sample is None:
        return None
    if why := headers.unsplit(sample.headers, sample.columns, sample.delimiter):
        raise Unreadable(why)
    keys, doubts = Keys(), list[str]()
    if lines := _header_of_two_rows(path, name, settings, sample):
        keys["header_line"] = lines
        doubts.append(f"Lines {lines[0]} and {lines[1]} were taken for one header. If not, change `file.header_line`.")
        sample = _sample(path, name, replace(settings, header_line=tuple(lines))) or sample
    elif (verdict := headers.verdict(sample.headers, sample.columns)) == "record":
        return _without_header(path, name, settings, sample)
    elif verdict is None:
        raise Unreadable(f"line {sample.line} could be the header or a record. {_EITHER.format(line=sample.line)}")
    periods = headers.period_positions(sample.headers, sample.columns)
    if len(periods) < 3 and not (periods and len(periods) >= len(sample.headers) / 2):
        return Layout(keys, tuple(doubts))
    named = name_columns(sample.headers)
    kept = [item.reduced for at, item in enumerate(named) if at not in periods and any(sample.columns[at])]
    names = ["period", "measure"] if lines else ["period"]
    return Layout(keys, tuple(doubts), {"keep": kept, "names": names, "value": "value"})


def _sample(path: Path, name: str, settings: FileSettings) -> _Sample | None:
    """The first sound records, as a load would read them."""
    request, names, rows = ReadRequest(settings), list[str](), list[list[str]]()
    with closing(read_file(path, name, request)) as chunks:  # type: ignore[type-var]
        for records in chunks:
            if names and len(records.headers) != len(names):
                break
            names, part = [item.strip(PADDING) for item in records.headers], records.slice(0, _SAMPLE_ROWS)
            broken = [None] * len(part) if part.malformed is None else part.malformed.to_pylist()
            cells = zip(*(column.to_pylist() for column in part.columns), strict=True)
            rows += [
                [(cell or "").strip(PADDING) for cell in row]
                for row, bad in zip(cells, broken, strict=False)
                if not bad
            ]
            if len(rows) >= _SAMPLE_ROWS or len(records) >= _SAMPLE_ROWS:
                break
    if not names:
        return None
    columns = [[row[at] for row in rows] for at in range(len(names))]
    is_text = request.found["format"] == "csv"
    delimiter = request.found.get("delimiter") if is_text else "cells"
    return _Sample(names, columns, int(request.found.get("header_line", 0)), delimiter)


def _header_of_two_rows(path: Path, name: str, settings: FileSettings, sample: _Sample) -> list[int] | None:
    line, named = sample.line, [item for item in sample.headers if item]
    if headers.has_second_row(sample.columns):
        if all(sample.headers) and all(column[0] for column in sample.columns):
            raise Unreadable(
                f"the line under its header has words above columns of figures. If it is part of the header, set"
                f" `file.header_line: [{line}, {line + 1}]`. If it is a record, set `file.header_line: {line}`."
            )
        return [line, line + 1]
    if line > 1 and len(set(named)) <= len(named) * 2 / 3:  # `Plan, Actual, Plan, Actual`, under the months.
        try:
            both = _sample(path, name, replace(settings, header_line=(line - 1, line)))
        except Unreadable:
            return None
        if both and len({item for item in both.headers if item}) >= len(named):
            return [line - 1, line]
    return None


def _without_header(path: Path, name: str, settings: FileSettings, sample: _Sample) -> Layout:
    names = [column.name for column in name_columns([""] * len(sample.headers))]
    if sample.line > 1:  # With `columns`, titles would be records.
        whole = _sample(path, name, replace(settings, columns=tuple(names)))
        rows = list(zip(*whole.columns, strict=True)) if whole else []
        own = next((at for at, row in enumerate(rows) if list(row) == sample.headers), 0)
        if own < sample.line - 1 or any(sum(map(bool, row)) < 2 for row in rows[:own]):
            raise Unreadable(
                f"line {sample.line} looks like a record, with no header above it. {_EITHER.format(line=sample.line)}"
                f" Beside those, `file.header_line: {sample.line - 1}` passes over the lines above."
            )
    doubt = "The first line looks like a record, so the columns are numbered. Rename them in `file.columns` and below."
    return Layout({"columns": names}, (doubt,))
