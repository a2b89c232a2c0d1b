"""What Delta and Parquet share: a folder, on disk or in object storage, with `<domain>/<entity>` under it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from prata.project import Project
from prata.serve.base import VERDICT_COLUMNS, Destination, Verdicts, not_ours
from prata.support import clock
from prata.support.errors import DataError, RetryableError
from prata.support.object_storage import Storage

WAY_OUT = "remove the table's folder, and the next scan makes it again."
INSTANT = pa.timestamp("us", "UTC")


class FolderDestination(Destination):
    def __init__(self, project: Project, place: Path | Storage) -> None:
        self.storage = place if isinstance(place, Storage) else None
        self.root = place.path if isinstance(place, Storage) else place.as_posix()
        self.files: Any = self.storage.filesystem if self.storage else LocalFileSystem()
        super().__init__(project, self.storage.url if self.storage else str(place))

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            with self.storage.reaching() if self.storage else nullcontext():
                yield
        except PermissionError as error:
            raise DataError(f"it cannot be written ({error.strerror}). Check the folder's rights.") from None
        except OSError as error:
            raise RetryableError(f"it is out of reach ({error.strerror or type(error).__name__}).") from None

    def folder(self, name: str) -> str:
        return f"{self.root}/{name.replace('.', '/', 1)}"

    def listing(self, folder: str) -> set[str]:
        """The names directly in it."""
        try:
            paths = {path.rstrip("/") for path in self.files.ls(folder, detail=False)}
        except FileNotFoundError:
            return set()
        return {path.rpartition("/")[2] for path in paths - {folder}}

    def existing(self, names: Collection[str]) -> set[str]:
        schemas = {name.partition(".")[0] for name in names} & self.listing(self.root)
        return {f"{schema}.{name}" for schema in schemas for name in self.listing(f"{self.root}/{schema}")} & set(names)

    def remove_folder(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.files.rm(self.folder(name), recursive=True)


def verdicts_table(rows: Verdicts) -> pa.Table:
    types = {"varchar": pa.string(), "bigint": pa.int64(), "boolean": pa.bool_(), "timestamp": INSTANT}
    return pa.Table.from_pylist(rows, pa.schema({name: types[kind] for name, kind in VERDICT_COLUMNS.items()}))


def verdicts_in(table: pa.Table) -> Verdicts:
    if not VERDICT_COLUMNS.keys() <= set(table.column_names):
        raise not_ours()
    moments = [name for name, kind in VERDICT_COLUMNS.items() if kind == "timestamp"]
    return [row | {name: row[name] and clock.in_utc(row[name]) for name in moments} for row in table.to_pylist()]
