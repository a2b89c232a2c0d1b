"""What an entity's Bronze must do, wherever it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from prata.project import Project
from prata.support.errors import DataError

MANIFEST_FILE = "manifest.json"
STAGING_FOLDER = ".staging"
REWRITING_FOLDER = ".rewriting"
SCHEME_MARK = "+prata://"
"""In the location of a part in object storage. Under the plain scheme, DuckDB would reach for an extension."""


class Unwritable(DataError):
    """Bronze would not take a batch, through no fault of the batch."""


class StoredFile(NamedTuple):
    batch_id: str
    name: str
    size: int
    modified: int
    """In whole seconds since 1970."""


class EntityStore(ABC):
    """The functions of the package say what each method promises."""

    location: str

    @abstractmethod
    def batch_ids(self) -> list[str]: ...

    @abstractmethod
    def files(self) -> list[StoredFile]: ...

    @abstractmethod
    def manifests(self, only: str | None) -> Iterator[tuple[str, bytes]]: ...

    @abstractmethod
    def parts(self, batches: Sequence[str]) -> list[str]: ...

    @abstractmethod
    def notes(self) -> list[str]: ...

    @abstractmethod
    def read_note(self, name: str) -> bytes | None: ...

    @abstractmethod
    def write_note(self, name: str, content: bytes | None, in_place: bool) -> None: ...

    @abstractmethod
    def lend(self, target: Path) -> None: ...

    @abstractmethod
    def scratch(self, project: Project) -> Path: ...

    @abstractmethod
    def locked(self, project: Project, waiting_for: str) -> AbstractContextManager[None]: ...

    @abstractmethod
    def may_be_unfinished(self) -> bool: ...

    @abstractmethod
    def publish(self, batch_id: str, manifest: bytes, staged: Path, parts: Sequence[Path]) -> None: ...

    @abstractmethod
    def replace(self, files: Mapping[str, Sequence[Path]]) -> None: ...

    @abstractmethod
    def clear(self) -> None: ...

    @abstractmethod
    def entity_folders(self) -> list[str]:
        """Of the store at Bronze's root."""


def is_batch_file(name: str) -> bool:
    return name == MANIFEST_FILE or name.endswith(".parquet")


def is_note(name: str) -> bool:
    return name.endswith(".json") and "/" not in name
