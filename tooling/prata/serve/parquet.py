"""One Parquet file for each table, replaced whole. Its footer says whose it is, and what it holds."""

import json
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from prata.serve.base import FOREIGN, VERDICTS, Verdicts, not_ours
from prata.serve.folder import WAY_OUT, FolderDestination, verdicts_in, verdicts_table
from prata.serve.rows import BATCH_ROWS
from prata.serve.served import Served
from prata.support.whole_files import move

FILE = "data.parquet"
_MARK, _LENGTH, _DRAFT = b"prata", b"prata.length", ".prata-"
_TAIL = 8
"""The bytes after the footer."""


class ParquetDestination(FolderDestination):
    def owner_of(self, name: str) -> str | None:
        mark = self._mark(name)
        return None if mark is None else mark.get("owner", FOREIGN)

    def send(self, served: Served) -> bool:
        name = served.entity.id
        mark = self._mark(name)
        self.check_owner(None if mark is None else mark.get("owner", FOREIGN), WAY_OUT)
        if mark and mark.get("fingerprint") == served.fingerprint:
            return False
        self._write(name, served.rows().read(hashed=False), {"fingerprint": served.fingerprint})
        return True

    def difference(self, served: Served) -> str | None:
        with self._open(served.entity.id) as (file, _):
            if set(file.schema_arrow.names) != served.columns.keys():
                return "it has other columns"
            changes = served.rows().compare_values(pa.table(batch) for batch in file.iter_batches(BATCH_ROWS))
        return str(changes) if changes else None

    def empty(self, name: str) -> None:
        with self._open(name) as (file, _):
            schema = file.schema_arrow
        self._write(name, schema.empty_table().to_reader(), {})

    def scrub(self, name: str) -> None:
        self._remove_drafts(name)

    def drop(self, name: str) -> None:
        self._remove_drafts(name)
        self.files.rm_file(f"{self.folder(name)}/{FILE}")
        if not self.listing(self.folder(name)):
            self.remove_folder(name)

    def update_verdicts(self, update: Callable[[Verdicts], Verdicts]) -> None:
        stored, owner = [], self.owner_of(VERDICTS)
        if owner == FOREIGN:
            raise not_ours()
        if owner:
            with self._open(VERDICTS) as (file, _):
                stored = verdicts_in(file.read())
        if (rows := update(stored)) != stored:
            self._write(VERDICTS, verdicts_table(rows).to_reader(), {})

    def _mark(self, name: str) -> dict[str, str] | None:
        """None if the place is free. A file that another program wrote again has no fingerprint."""
        found = {each for each in self.listing(self.folder(name)) if not each.startswith(".")}
        if not found:
            return None
        # A reader of the folder would take any other Parquet file for rows of the table.
        if FILE not in found or any(each.endswith(".parquet") for each in found - {FILE}):
            return {}
        try:
            with self._open(name) as (file, size):
                footer, length = file.metadata.metadata or {}, size - file.metadata.serialized_size - _TAIL
        except pa.ArrowInvalid:
            return {}
        mark = json.loads(footer.get(_MARK, "{}"))
        return dict(mark if footer.get(_LENGTH) == str(length).encode() else mark | {"fingerprint": ""})

    @contextmanager
    def _open(self, name: str) -> Iterator[tuple[pq.ParquetFile, int]]:
        with self.files.open(f"{self.folder(name)}/{FILE}", "rb", cache_type="none") as source:
            yield pq.ParquetFile(source), source.size

    def _write(self, name: str, rows: pa.RecordBatchReader, mark: Mapping[str, str]) -> None:
        schema = rows.schema.with_metadata({_MARK: json.dumps({"owner": self.owner, **mark})})
        with self._replacing(name) as sink, pq.ParquetWriter(sink, schema, compression="zstd") as writer:
            for batch in rows:
                writer.write_batch(batch)
            writer.add_key_value_metadata({_LENGTH: str(sink.tell())})

    @contextmanager
    def _replacing(self, name: str) -> Iterator[Any]:
        """A store shows an upload only once it is whole. Each draft has its own name, as runners may overlap."""
        folder = self._drafts(name)
        self._remove_drafts(name)
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{_DRAFT}{secrets.token_hex(4)}"
        try:
            with draft.open("wb") as sink:
                yield sink
            if self.storage:
                self.files.put_file(str(draft), f"{self.folder(name)}/{FILE}")
            else:
                move(draft, folder / FILE)
        finally:
            draft.unlink(missing_ok=True)

    def _remove_drafts(self, name: str) -> None:
        for draft in self._drafts(name).glob(f"{_DRAFT}*"):
            draft.unlink(missing_ok=True)

    def _drafts(self, name: str) -> Path:
        if self.storage:
            return self.project.root / "warehouse" / "sending" / self.project.target / name
        return Path(self.folder(name))
