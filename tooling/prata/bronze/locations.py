"""The files that a contract's `path` names, on this machine or behind an fsspec URL."""

# ruff: noqa: PTH111, PTH113, PTH116, PTH118, PTH207
import glob
import os
import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

_UNFINISHED = (".part", ".tmp", ".crdownload", ".filepart")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "_success")


class SourceFile(Protocol):
    @property
    def name(self) -> str:
        """From the project's root, or a URL without credentials."""

    def stamp(self) -> str:
        """Changes when the content does."""

    def listed_stamp(self) -> str:
        """The stamp, where that takes no further request to a server."""

    def is_settled(self) -> bool:
        """Whether a change from now on is sure to change the stamp."""

    def on_disk(self) -> AbstractContextManager[Path]: ...


def is_passed_over(name: str) -> bool:
    base = name.rpartition("/")[2].lower()
    return base.startswith((".", "~$")) or base.endswith(_UNFINISHED) or base in _SYSTEM_FILES


@dataclass(frozen=True)
class LocalFile:
    name: str
    path: str

    def stamp(self) -> str:
        status = os.stat(self.path)
        return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"

    listed_stamp = stamp

    def is_settled(self) -> bool:
        """Two writes within one tick of the file system's clock have the same times."""
        changed = os.stat(self.path).st_ctime_ns
        tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
        return time.time_ns() - changed > tick

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        yield Path(self.path)


def local_files(root: Path, pattern: str, outside: Path) -> list[SourceFile]:
    """`**` goes into folders, and a folder stands for the files in it. Nothing in the folder `outside` is taken."""
    pattern = os.path.expanduser(pattern)
    if (root / pattern).exists():
        pattern = glob.escape(pattern) + ("/*" if (root / pattern).is_dir() else "")
    # Paths stay text: with thousands of old files, making a Path of each costs more than all the rest.
    inside, excluded = os.path.join(root, ""), os.path.join(outside, "")
    found = {os.path.normpath(os.path.join(inside, item)) for item in glob.glob(pattern, root_dir=root, recursive=True)}
    files = (LocalFile(_name(path.removeprefix(inside)), path) for path in found if not path.startswith(excluded))
    return [file for file in files if not is_passed_over(file.name) and os.path.isfile(file.path)]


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
