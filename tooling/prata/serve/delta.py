"""Delta tables within reader version 1. A column's metadata says whose each is, and its last commit what it holds."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable, WriterProperties, write_deltalake
from deltalake.exceptions import CommitFailedError, DeltaError

from prata.project import Project
from prata.serve.base import FOREIGN, VERDICTS, Verdicts, not_ours
from prata.serve.folder import INSTANT, WAY_OUT, FolderDestination, verdicts_in, verdicts_table
from prata.serve.instants import in_utc
from prata.serve.rows import BATCH_ROWS, HASH, Changes, Rows
from prata.serve.served import Served
from prata.support.errors import DataError, RetryableError
from prata.support.object_storage import Storage

_OWNER, _SHAPE, _MASKS, _FINGERPRINT = "prata.owner", "prata.shape", "prata.masks", "prata.fingerprint"
_LOG, _CLAIM = "_delta_log", "_prata_first_write"
_NO_STATISTICS = {"delta.dataSkippingNumIndexedCols": "0"}
"""They would keep values in the log, where no vacuum reaches."""
_WRITER = WriterProperties(compression="SNAPPY")
_SMALL_FILE, _MOST_SMALL_FILES = 32 * 2**20, 16
_MOST_MERGED = 1_000_000
"""A merge holds the rows that go in memory, and by then it writes most files again anyway."""


class DeltaDestination(FolderDestination):
    def __init__(self, project: Project, place: Path | Storage) -> None:
        super().__init__(project, place)
        self._options = _options(self.storage) if self.storage else None

    @contextmanager
    def reaching(self) -> Iterator[None]:
        with super().reaching():
            try:
                yield
            except CommitFailedError:
                raise RetryableError("another program wrote to it at the same time.") from None
            except DeltaError as error:  # Its words may quote a row, or a signed address.
                if re.search(r"(?i)object.?store|\bIO\b|os error|request|already exists", str(error)):
                    raise RetryableError("deltalake could not reach its files.") from None
                kind = re.match(r"[A-Za-z ]*", str(error))
                raise DataError(
                    f"deltalake refuses it ({kind and kind[0].strip()}). If it is damaged, or was given a feature"
                    f" or a constraint, {WAY_OUT}"
                ) from None

    def owner_of(self, name: str) -> str | None:
        return self._open(name)[0]

    def send(self, served: Served) -> bool:
        name = served.entity.id
        owner, table = self._open(name)
        self.check_owner(owner, WAY_OUT)
        mark, changed = _marking(served.fingerprint), True
        if table is None:
            table = self._create(name, _as_delta(_rows(served).read(), served, self.owner), mark)
        elif not self._can_be_patched(table, served):
            _overwrite(table, _as_delta(_rows(served).read(), served, self.owner), mark)
        elif (held := _fingerprint(table)) == served.fingerprint:
            changed = False
        else:
            changed = self._patch(table, served, is_trusted=held is not None)
        mark = _marking(_fingerprint(table))  # Another runner may have committed since.
        if changed:
            _tidy(table, mark)
        if (table.metadata().description or "") != served.entity.description:
            table.alter.set_table_description(served.entity.description, commit_properties=mark)
        if table.metadata().configuration.get(_MASKS, "") != served.masks:
            _vacuum_all(table, mark)  # Former versions hold what is masked now.
            table.alter.set_table_properties({_MASKS: served.masks}, raise_if_not_exists=False, commit_properties=mark)
        return changed

    def difference(self, served: Served) -> str | None:
        _, table = self._open(served.entity.id)
        if table is None or not self._can_be_patched(table, served):
            return "it has other columns, or lacks files"
        changes = _rows(served).compare_values(self._parts(table, served.entity.id))
        return str(changes) if changes else None

    def empty(self, name: str) -> None:
        if table := self._open(name)[1]:
            table.delete(commit_properties=_marking(""))

    def scrub(self, name: str) -> None:
        _, table = self._open(name)
        if table is None:
            self.remove_folder(name)
            return
        _vacuum_all(table, _marking(_fingerprint(table)))
        for leftover in self.listing(self.folder(name)):
            if re.fullmatch(r"part-.*\.parquet#\d+", leftover):  # Of a write to disk that was killed.
                self.files.rm_file(f"{self.folder(name)}/{leftover}")

    def drop(self, name: str) -> None:
        """The log goes last, so that what a kill leaves is still known to be ours."""
        self.empty(name)
        self.scrub(name)
        self.remove_folder(name)

    def update_verdicts(self, update: Callable[[Verdicts], Verdicts]) -> None:
        owner, table = self._open(VERDICTS)
        if table is None and owner == FOREIGN:
            raise not_ours()
        if table and "servido_por" not in pa.schema(table.schema().to_arrow()).names:
            raise not_ours()
        parts = self._parts(table, VERDICTS, INSTANT) if table and self._has_its_files(table, VERDICTS) else ()
        stored = [row for part in parts for row in verdicts_in(part)]
        if (rows := update(stored)) == stored:
            return
        if table is None:
            self._create(VERDICTS, verdicts_table(rows), _marking(None))
        else:
            _overwrite(table, verdicts_table(rows), _marking(None))
            _tidy(table, _marking(None))

    def _uri(self, name: str) -> str:
        if not self.storage:
            return Path(self.folder(name)).as_uri()
        return f"{'s3' if self.storage.kind == 's3' else 'abfs'}://{self.folder(name)}"

    def _table(self, name: str) -> DeltaTable:
        return DeltaTable(self._uri(name), storage_options=self._options)

    def _open(self, name: str) -> tuple[str | None, DeltaTable | None]:
        """The owner, and the table if there is one."""
        found = self.listing(self.folder(name))
        if _CLAIM in found and not any(each.endswith(".json") for each in self.listing(f"{self.folder(name)}/{_LOG}")):
            return self.owner, None
        if _LOG not in found:
            return (FOREIGN if any(not each.startswith(".") for each in found) else None), None
        table = self._table(name)
        return _marks(table).get(_OWNER, FOREIGN), table

    def _create(self, name: str, rows: Any, mark: CommitProperties) -> DeltaTable:
        """A table of no rows would be seen, so a marker claims the folder for the files of a first write."""
        if not self.storage:
            self.files.makedirs(self.folder(name), exist_ok=True)
        self.files.pipe_file(f"{self.folder(name)}/{_CLAIM}", b"")
        write_deltalake(
            self._uri(name),
            rows,
            mode="error",
            configuration=_NO_STATISTICS,
            storage_options=self._options,
            writer_properties=_WRITER,
            commit_properties=mark,
        )
        self.files.rm_file(f"{self.folder(name)}/{_CLAIM}")
        return self._table(name)

    def _can_be_patched(self, table: DeltaTable, served: Served) -> bool:
        fields = table.schema().fields
        comments = {each.name: each.metadata["comment"] for each in fields if "comment" in each.metadata}
        return (
            _marks(table).get(_SHAPE) == served.shape
            and {each.name for each in fields} == {*served.columns, HASH}
            and comments == {name: text for name, text in served.descriptions.items() if name in served.columns}
            and self._has_its_files(table, served.entity.id)
        )

    def _has_its_files(self, table: DeltaTable, name: str) -> bool:
        return set(_file_sizes(table)) <= self.listing(self.folder(name))

    def _patch(self, table: DeltaTable, served: Served, is_trusted: bool) -> bool:
        name, rows, mark = served.entity.id, _rows(served), _marking(served.fingerprint)
        if is_trusted:
            hashes = [part[HASH].combine_chunks() for part in self._parts(table, name, columns=[HASH])]
            changes = rows.compare_hashes(pa.chunked_array(hashes, pa.int64()))
        else:
            changes = rows.compare_values(self._parts(table, name))
        if not changes:
            table.alter.set_table_properties(_NO_STATISTICS, commit_properties=mark)
        elif not is_trusted or changes.has_resent_hashes or changes.stale_rows > _MOST_MERGED:
            _overwrite(table, _as_delta(rows.read(), served, self.owner), mark)
        else:
            _apply(table, changes, _as_delta(rows.read(only_missing=True), served, self.owner), mark)
        return bool(changes)

    def _parts(
        self, table: DeltaTable, name: str, moment: pa.DataType | None = None, columns: list[str] | None = None
    ) -> Iterator[pa.Table]:
        """At reader version 1 a table is its files. Timestamps come as `moment`, by default in UTC with no zone."""
        if table.protocol().min_reader_version > 1:
            raise DataError(f"another program raised its reader version. To have it at 1 again, {WAY_OUT}")
        for file in _file_sizes(table):
            with self.files.open(f"{self.folder(name)}/{file}", "rb", cache_type="none") as source:
                for batch in pq.ParquetFile(source).iter_batches(BATCH_ROWS, columns=columns):
                    yield pa.table(batch).cast(_with_moments(batch.schema, moment or pa.timestamp("us")))


def _options(storage: Storage) -> dict[str, str]:
    """Azurite cannot list from an offset. deltalake does without one only if it is told, and where, in this way."""
    options = storage.object_store_options()
    server, _, account = options.get("azure_storage_endpoint", "").rstrip("/").rpartition("/")
    if account and account == options.get("azure_storage_account_name"):
        os.environ["AZURITE_BLOB_STORAGE_URL"] = server
        options["azure_storage_use_emulator"] = "true"
    return options


def _rows(served: Served) -> Rows:
    instants = in_utc(served)
    return served.rows(lambda name, _: instants.get(name))


def _with_moments(schema: pa.Schema, moment: pa.DataType) -> pa.Schema:
    return pa.schema(each.with_type(moment) if pa.types.is_timestamp(each.type) else each for each in schema)


def _as_delta(rows: pa.RecordBatchReader, served: Served, owner: str) -> pa.RecordBatchReader:
    notes = {name: {"comment": text} for name, text in served.descriptions.items()}
    notes[HASH] = {_OWNER: owner, _SHAPE: served.shape}
    schema = pa.schema(each.with_metadata(notes.get(each.name, {})) for each in _with_moments(rows.schema, INSTANT))
    return pa.RecordBatchReader.from_batches(schema, (batch.cast(schema) for batch in rows))


def _marks(table: DeltaTable) -> dict[str, str]:
    return next((dict(each.metadata) for each in table.schema().fields if each.name == HASH), {})


def _marking(fingerprint: str | None) -> CommitProperties:
    """With no retry: a commit holds only on top of the version that it was worked out from."""
    return CommitProperties({} if fingerprint is None else {_FINGERPRINT: fingerprint}, max_commit_retries=0)


def _fingerprint(table: DeltaTable) -> str | None:
    """None if the last commit is another program's."""
    return next((commit.get(_FINGERPRINT) for commit in table.history(1)), None)


def _file_sizes(table: DeltaTable) -> dict[str, int]:
    files = pa.table(table.get_add_actions())
    return dict(zip(map(unquote, files["path"].to_pylist()), files["size_bytes"].to_pylist(), strict=True))


def _overwrite(table: DeltaTable, rows: Any, mark: CommitProperties) -> None:
    write_deltalake(
        table, rows, mode="overwrite", schema_mode="overwrite", writer_properties=_WRITER, commit_properties=mark
    )


def _apply(table: DeltaTable, changes: Changes, missing: pa.RecordBatchReader, mark: CommitProperties) -> None:
    if not changes.stale:
        write_deltalake(table, missing, mode="append", writer_properties=_WRITER, commit_properties=mark)
        return
    schema = missing.schema
    blanks = [pa.nulls(len(changes.stale), each.type) for each in schema][:-1]
    stale = pa.record_batch([*blanks, pa.array(changes.stale, pa.int64())], schema=schema)
    source = pa.RecordBatchReader.from_batches(schema, chain([stale], missing))
    merge = table.merge(source, f"s.{HASH} = t.{HASH}", "s", "t", writer_properties=_WRITER, commit_properties=mark)
    merge.when_matched_delete().when_not_matched_insert_all().execute()


def _tidy(table: DeltaTable, mark: CommitProperties) -> None:
    """The files of former versions stay for the table's retention, a week by default, as readers may be on them."""
    if sum(size < _SMALL_FILE for size in _file_sizes(table).values()) > _MOST_SMALL_FILES:
        table.optimize.compact(writer_properties=_WRITER, commit_properties=mark)
    table.vacuum(dry_run=False, full=True, commit_properties=mark)


def _vacuum_all(table: DeltaTable, mark: CommitProperties) -> None:
    table.vacuum(0, dry_run=False, enforce_retention_duration=False, full=True, commit_properties=mark)
