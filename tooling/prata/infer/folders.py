"""Splits a folder into an entity for each layout."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from prata.bronze.locations import SourceFile, local_files
from prata.contract.naming import snake_case
from prata.infer import file_names
from prata.infer.layout import columns_of
from prata.project import Project

_NOT_DATA = re.compile(r"(read_?me|leia_?me|le[ea]me|licen[cs]\w+)(\.(txt|md|rst|pdf))?", re.IGNORECASE)


@dataclass(frozen=True)
class Part:
    name: str
    path: str


@dataclass
class _Group:
    files: list[str]
    """From the folder that is split."""
    layouts: set[frozenset[str]] = field(default_factory=set)

    @property
    def words(self) -> set[str]:
        return set(filter(file_names.is_telling, file_names.shared_name(self.files).split("_"))) - {""}

    def take(self, other: "_Group") -> None:
        self.files += other.files
        self.layouts |= other.layouts


def split_folder(project: Project, written: str, folder: Path) -> list[Part]:
    """`written` is the folder as a contract gives it."""
    listing = _Listing(project, folder)
    files = listing.matching("*" if project.root.is_relative_to(folder) else "**")
    places: dict[str, dict[str, SourceFile]] = defaultdict(dict)
    for name in sorted(files):
        *folders, base = name.split("/")
        if not _NOT_DATA.fullmatch(base):
            places["".join(f"{file_names.folder_pattern(part)}/" for part in folders)][name] = files[name]
    found = [
        (own, pattern)
        for place, together in places.items()
        for group in _by_layout(together)
        for own, pattern in _with_patterns(listing, place, group)
    ]
    paths = [_path(listing, written, own, pattern) for own, pattern in found]
    names = [_name(own, str(folder), is_alone) for (own, _), (_, is_alone) in zip(found, paths, strict=True)]
    return [
        Part(name if names.count(name) == 1 else _longer_name(name, own), path)
        for name, (own, _), (path, _) in zip(names, found, paths, strict=True)
    ]


class _Listing:
    def __init__(self, project: Project, folder: Path) -> None:
        self._project, self._folder = project, folder

    def matching(self, pattern: str) -> dict[str, SourceFile]:
        """As `ingest` would find them."""
        bronze = self._project.bronze_root
        found = local_files(self._folder, pattern, outside=[bronze] if isinstance(bronze, Path) else [])
        return {file.name: file for file in found}

    def is_just(self, pattern: str, names: Sequence[str]) -> bool:
        return self.matching(pattern).keys() == set(names)


def _by_layout(files: dict[str, SourceFile]) -> list[_Group]:
    """Files of one series may have gained or lost a column. Those of two are one entity only with the same columns."""
    in_series: dict[tuple[str, ...], list[_Group]] = defaultdict(list)
    for name, file in files.items():
        groups, columns = in_series[file_names.series(name)], columns_of(file)
        group = _Group([name], {columns} if columns else set())
        if alike := next((other for other in groups if _are_alike(other, columns)), None):
            alike.take(group)
        else:
            groups.append(group)
    groups = [group for groups in in_series.values() for group in groups]
    readable = [group for group in groups if group.layouts]
    is_one_layout = bool(readable) and bool(set.intersection(*(group.layouts for group in readable)))
    joined: list[_Group] = []
    for group in groups:
        same = (other for other in joined if other.layouts & group.layouts)
        if other := next((other for other in same if is_one_layout or other.words & group.words), None):
            other.take(group)
        else:
            joined.append(group)
    return joined


def _are_alike(group: _Group, columns: frozenset[str] | None) -> bool:
    """A file that cannot be read stays with its series, whose draft then says what is wrong with it."""
    if not (columns and group.layouts):
        return True
    return any(2 * len(columns & other) > min(len(columns), len(other)) for other in group.layouts)


def _with_patterns(listing: _Listing, place: str, group: _Group) -> Iterator[tuple[list[str], str]]:
    """Where no pattern takes the group alone, each of its series is an entity, or else each file."""
    names = group.files
    patterns = (place + pattern for pattern in file_names.patterns([name.rpartition("/")[2] for name in names]))
    if pattern := next((pattern for pattern in patterns if listing.is_just(pattern, names)), None):
        yield names, pattern
    elif len(kinds := dict.fromkeys(map(file_names.series, names))) > 1:
        for kind in kinds:
            yield from _with_patterns(
                listing, place, _Group([name for name in names if file_names.series(name) == kind])
            )
    else:
        yield from (([name], glob.escape(name)) for name in names)


def _path(listing: _Listing, written: str, names: Sequence[str], pattern: str) -> tuple[str, bool]:
    """And whether the files have a folder to themselves. It is then the path, so that no later file is passed over."""
    folder = PurePosixPath(names[0]).parent
    if pattern.startswith(glob.escape(f"{folder}/").removeprefix("./")) and listing.is_just(str(folder), names):
        return str(written / folder), True
    return os.path.join(glob.escape(written) if written != "." else "", pattern).replace(os.sep, "/"), False  # noqa: PTH118


def _name(names: Sequence[str], root: str, is_alone: bool) -> str:
    lasting = (part for part in names[0].split("/")[:-1] if file_names.folder_pattern(part) == glob.escape(part))
    shared, folder = file_names.shared_name(names), file_names.name_in_path(str(PurePosixPath(root, *lasting)))
    is_telling = any(map(file_names.is_telling, filter(None, shared.split("_"))))
    if file_names.is_telling(folder) and (not is_telling or (is_alone and len(names) == 1)):
        return folder
    return shared or folder


def _longer_name(name: str, files: Sequence[str]) -> str:
    """With what tells it from its namesakes: its folder, or its one file's number."""
    folder = file_names.name_in_path(str(PurePosixPath(files[0]).parent))
    if folder:
        return name if folder == name else f"{folder}_{name}"
    whole = snake_case(file_names.stem(files[0])) if len(files) == 1 else name
    return whole if whole[:1].isalpha() else f"{name}_{whole}"
