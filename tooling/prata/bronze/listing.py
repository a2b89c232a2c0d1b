"""An entity's files as they are now, and the hashes of their bytes."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from prata.bronze.locations import LocalFile, SourceFile


class Changing(Exception):
    """The file is not as it was when its reading began."""


class Listing:
    def __init__(
        self, files: Iterable[SourceFile], saved_hashes: Mapping[str, str], as_stored: Callable[[str], str] = str
    ) -> None:
        self.as_stored = as_stored
        """A file's hash as the manifests have it."""
        self.files = {file.name: file for file in files}
        self.saved_hashes = saved_hashes
        self.hashes: dict[str, str] = {}
        """By name and stamp, to spare unchanged files a second read."""
        self.changed: set[str] = set()
        """The files that have landed before, may have changed, and are still to be taken."""
        self._seen: dict[str, str] = {}

    def known_hash(self, name: str, stamp: str) -> str | None:
        key = f"{name} {stamp}"
        if file_hash := self.hashes.get(key) or self.saved_hashes.get(key):
            self.hashes[key] = self._seen[name] = file_hash
        return file_hash

    def note(self, name: str, stamp: str | None, file_hash: str) -> None:
        self._seen[name] = file_hash
        if stamp:
            self.hashes[f"{name} {stamp}"] = file_hash

    def seen_hash(self, name: str) -> str | None:
        return self._seen.get(name)

    def has(self, name: str) -> bool:
        return name in self.files

    def holds(self, name: str, file_hash: str) -> bool:
        if name in self.files and name not in self._seen:
            with suppress(FileNotFoundError, Changing), Opened(self.files[name], self) as opened:
                return opened.file_hash == file_hash
        return self._seen.get(name) == file_hash

    def changed_into(self, name: str, file_hash: str) -> str | None:
        file = self.files[name]
        if not (self.changed and isinstance(file, LocalFile) and file.status):  # It would cost a second download.
            return None
        same_size = self._changed_by_size.get(file.status.st_size, ())
        return next((other for other in same_size if other in self.changed and self.holds(other, file_hash)), None)

    @cached_property
    def _changed_by_size(self) -> Mapping[int, list[str]]:
        by_size: dict[int, list[str]] = {}
        for file in map(self.files.__getitem__, sorted(self.changed)):
            if isinstance(file, LocalFile) and file.status:
                by_size.setdefault(file.status.st_size, []).append(file.name)
        return by_size


class Opened(ExitStack):
    """One look at a file. It is downloaded, or read, only if that is needed."""

    def __init__(self, file: SourceFile, listing: Listing) -> None:
        super().__init__()
        self.file, self._listing = file, listing
        self.stamp = file.listed_stamp()

    @cached_property
    def path(self) -> Path:
        return self.enter_context(self.file.on_disk())

    @cached_property
    def file_hash(self) -> str:
        if known := self._listing.known_hash(self.file.name, self.stamp):
            return self._listing.as_stored(known)
        is_settled = self.file.is_settled()
        with self.path.open("rb") as stream:
            file_hash = self._listing.as_stored(hashlib.file_digest(stream, "sha256").hexdigest())
        self.check_unchanged()
        self._listing.note(self.file.name, self.stamp if is_settled else None, file_hash)
        return file_hash

    def check_unchanged(self) -> None:
        if self.file.stamp() != self.stamp:
            raise Changing
