"""The files that a contract's `path` names, on this machine or behind an fsspec URL."""

# ruff: noqa: PTH111, PTH113, PTH116, PTH118, PTH207
import glob
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

_UNFINISHED = (".part", ".tmp", ".crdownload", ".filepart")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "_success")


class SourceFile(Protocol):
    @property
    def name(self) -> str:
        """From the project's root, unless `path` is absolute and leads out of it; or a URL without credentials."""

    def stamp(self) -> str:
        """Changes when the content does."""

    def listed_stamp(self) -> str:
        """The stamp, where that takes no further request to a server."""

    def is_settled(self) -> bool:
        """Whether a change from now on is sure to change the stamp."""

    def modified(self) -> int | None:
        """Nanoseconds since 1970, as of the last stamp. Some servers say only when the file is downloaded, or never."""

    def on_disk(self) -> AbstractContextManager[Path]: ...


def is_passed_over(name: str) -> bool:
    base = name.rpartition("/")[2].lower()
    return base.startswith((".", "~$")) or base.endswith(_UNFINISHED) or base in _SYSTEM_FILES


@dataclass
class LocalFile:
    name: str
    path: str
    status: os.stat_result | None = None

    def stamp(self) -> str:
        status = self.status = os.stat(self.path)
        return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"

    listed_stamp = stamp

    def modified(self) -> int:
        return (self.status or os.stat(self.path)).st_mtime_ns

    def is_settled(self) -> bool:
        """Two writes within one tick of the file system's clock have the same times."""
        status = self.status or os.stat(self.path)
        changed = status.st_ctime_ns
        if sys.platform == "win32":  # There, that is when the file was made.
            changed = max(changed, status.st_mtime_ns)
        tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
        return time.time_ns() - changed > tick

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        yield Path(self.path)


def local_files(root: Path, pattern: str, outside: Iterable[Path]) -> list[SourceFile]:
    """`**` goes into folders, and a folder stands for the files in it. Nothing in the folders `outside` is taken."""
    pattern = os.path.expanduser(pattern)
    if (root / pattern).exists():
        pattern = glob.escape(pattern) + ("/*" if (root / pattern).is_dir() else "")
    # Paths stay text: with thousands of old files, making a Path of each costs more than all the rest.
    inside, excluded = os.path.join(root, ""), tuple(os.path.normcase(os.path.join(folder, "")) for folder in outside)
    found = {os.path.normpath(os.path.join(inside, item)) for item in glob.glob(pattern, root_dir=root, recursive=True)}
    is_absolute = Path(pattern).is_absolute()

    def named(path: str) -> LocalFile:
        is_plain = is_absolute or path.startswith(inside)
        return LocalFile(_name(path.removeprefix(inside) if is_plain else os.path.relpath(path, root)), path)

    files = (named(path) for path in found if not os.path.normcase(path).startswith(excluded))
    return [file for file in files if not is_passed_over(file.name) and _is_file(file.path)]


def _is_file(path: str) -> bool:
    """A link that leads nowhere counts, as it stands for a delivery that cannot be read."""
    return os.path.isfile(path) or (Path(path).is_symlink() and not Path(path).exists())


def present_names(stored: Iterable[str], listed: Iterable[str]) -> dict[str, str]:
    """Format 1 named `../inbox/a.csv` by its absolute path, wherever that was then, and left some URLs their query."""
    by_ending = {re.sub(r"^(\.\./)+", "", name): name for name in listed if name.startswith("../")}
    found = {}
    for name in stored:
        if name.startswith(("http://", "https://")):
            from prata.bronze.remote.names import url_name

            found[name] = url_name(name)
        elif by_ending and re.match("([A-Za-z]:)?/", name):
            endings = (name[slash.end() :] for slash in re.finditer("/", name))
            found[name] = next((by_ending[ending] for ending in endings if ending in by_ending), name)
    return found


def _name(path: str) -> str:
    name = path.replace(os.sep, "/")
    try:
        return os.fsencode(name).decode()
    except UnicodeDecodeError:  # Copied from an old Windows share.
        return os.fsencode(name).decode("latin-1")


def without_credentials(text: str) -> str:
    """Takes the user, the password and the query string (which may be a signature) out of each URL in `text`."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    return re.sub(r"(://[^?\s]*)\?[^\s='\"]*=[^\s'\"]*", r"\1", text)
