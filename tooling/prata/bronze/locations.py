"""The files that a contract's `path` names, on this machine or behind an fsspec URL."""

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
    path: Path

    def stamp(self) -> str:
        status = self.path.stat()
        return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"

    listed_stamp = stamp

    def is_settled(self) -> bool:
        """Two writes within one tick of the file system's clock have the same times."""
        changed = self.path.stat().st_ctime_ns
        tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
        return time.time_ns() - changed > tick

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        yield self.path


def local_files(root: Path, pattern: str, outside: Path) -> list[SourceFile]:
    """`**` goes into folders, and a folder stands for the files in it. Nothing in the folder `outside` is taken."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111
    if (root / pattern).exists():
        pattern = glob.escape(pattern) + ("/*" if (root / pattern).is_dir() else "")
    found = {Path(os.path.normpath(root / item)) for item in glob.glob(pattern, root_dir=root, recursive=True)}  # noqa: PTH207
    taken = (path for path in found if not is_passed_over(path.name) and not str(path).startswith(f"{outside}{os.sep}"))
    return [LocalFile(_name(root, path), path) for path in taken if path.is_file()]


def _name(root: Path, path: Path) -> str:
    name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    try:
        return os.fsencode(name).decode()
    except UnicodeDecodeError:  # Copied from an old Windows share.
        return os.fsencode(name).decode("latin-1")


def without_credentials(text: str) -> str:
    """Takes the user, the password and the query string (which may be a signature) out of each URL in `text`."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    return re.sub(r"(://[^?\s]*)\?[^\s='\"]*=[^\s'\"]*", r"\1", text)
