"""The one way into Bronze: records become a staged batch, which the store publishes."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze import store
from prata.bronze.limits import check_column_count
from prata.bronze.manifest import BronzeColumn, Manifest, name_columns, schema_hash
from prata.bronze.parts import HASH_COLUMN, PartWriter
from prata.bronze.records import Records
from prata.contract.model import Entity
from prata.project import Project
from prata.support import clock

_ID_TIME = "%Y%m%dT%H%M%S_%f"
_TICK = timedelta(microseconds=1)


@contextmanager
def open_writer(project: Project, entity: Entity, load_id: str | None = None) -> Iterator["BatchWriter"]:
    """Holds the entity's lock, for any number of batches."""
    with store.locked(project, entity):
        yield BatchWriter(project, entity, load_id or store.new_load_id())


class BatchWriter:
    """Only for the holder of `store.locked`."""

    def __init__(self, project: Project, entity: Entity, load_id: str) -> None:
        self.project, self.entity, self.load_id = project, entity, load_id
        self._last_landing = _last_landing(store.batch_ids(project, entity))

    def next_moment(self) -> datetime:
        """A place in the order: after every batch so far, and before all that this writer adds."""
        self._last_landing = max(clock.now(), self._last_landing + _TICK)
        return self._last_landing

    def append(self, records: Records, source_file: str, as_of: datetime | None = None, **fields: Any) -> Manifest:
        """A batch that is already in memory. `fields` are the manifest's: `kind`, `parent_batch_id`, `reason`..."""
        with self.stage(source_file, as_of) as batch:
            batch.add(records)
            return batch.commit(**fields)

    @contextmanager
    def stage(
        self, source_file: str, as_of: datetime | None = None, ingestion_at: datetime | None = None
    ) -> Iterator["StagedBatch"]:
        """Unless it is committed, the batch leaves nothing behind. Both times are by default the present."""
        moment = self.next_moment()
        batch_id = f"{moment:{_ID_TIME}}_{secrets.token_hex(3)}"
        batch = StagedBatch(self, batch_id, source_file, ingestion_at or moment, as_of or moment)
        try:
            yield batch
        finally:
            batch.close()


class StagedBatch:
    def __init__(self, writer: BatchWriter, batch_id: str, source_file: str, moment: datetime, as_of: datetime) -> None:
        self.record_count = 0
        self._writer = writer
        self._batch_id, self._source_file, self._moment, self._as_of = batch_id, source_file, moment, as_of
        self._folder = store.staging_folder(writer.project, writer.entity, batch_id)
        self._parts = PartWriter(self._folder)
        self._columns: tuple[BronzeColumn, ...] = ()
        self._has_typed_cells = False
        with self._writing():
            self._folder.mkdir(parents=True)

    def add(self, records: Records) -> None:
        named = zip(name_columns(records.headers), records.columns, strict=True)
        kept = set(self._columns)
        data = {
            column: values
            for column, values in named
            if column.header.strip() or column in kept or _has_values(values, records)
        }
        check_column_count(len(data))
        self._columns = tuple(data)
        extra = {name: pa.array(values, pa.string()) for name, values in records.extra.items()}
        table = pa.table({column.name: values for column, values in data.items()} | self._metadata(records) | extra)
        with self._writing():
            self._parts.add(table)
        self.record_count += len(records)
        self._has_typed_cells |= records.typed is not None and records.typed.null_count < len(records)

    def commit(self, first: Callable[[Manifest, list[str]], None] | None = None, **fields: Any) -> Manifest:
        """`first` is given the finished batch and its parts, to write what must be there when the batch appears."""
        entity = self._writer.entity
        manifest = Manifest(
            batch_id=self._batch_id,
            bronze_load_id=self._writer.load_id,
            source_system=entity.origin.source_system,
            domain=entity.origin.schema,
            entity=entity.origin.name,
            source_file=self._source_file,
            ingestion_at=self._moment,
            as_of=self._as_of,
            record_count=self.record_count,
            columns=self._columns,
            schema_hash=schema_hash(self._columns),
            has_typed_cells=self._has_typed_cells,
            tags=dict(entity.tags),
            **fields,
        )
        with self._writing():
            parts = self._parts.finish()
            if manifest.kind != "data":  # So that `part-*.parquet` finds the data alone.
                parts = [path.rename(path.with_name(f"{manifest.kind}-{path.name}")) for path in parts]
            manifest.parts = _all_described(parts)
            if first:
                first(manifest, list(map(str, parts)))
            store.publish(self._writer.project, entity, manifest, parts)
        return manifest

    def close(self) -> None:
        self._parts.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _metadata(self, records: Records) -> dict[str, pa.Array]:
        count, first = len(records), self.record_count + 1
        zeros, no_text = pa.repeat(pa.scalar(0, pa.int32()), count), pa.nulls(count, pa.string())
        numbers = records.row_numbers
        return {
            "_metadata_batch_id": pa.DictionaryArray.from_arrays(zeros, [self._batch_id]),
            "_metadata_source_file": pa.DictionaryArray.from_arrays(zeros, [self._source_file]),
            "_metadata_ingestion_at": pa.repeat(pa.scalar(self._moment, pa.timestamp("us")), count),
            "_metadata_as_of": pa.repeat(pa.scalar(self._as_of, pa.timestamp("us")), count),
            "_metadata_row_number": pa.arange(first, first + count) if numbers is None else pa.array(numbers, "int64"),
            "_metadata_source_line": pa.nulls(count, pa.int64()) if records.lines is None else records.lines,
            HASH_COLUMN: records.hashes,
            "_metadata_malformed": no_text if records.malformed is None else records.malformed,
            "_metadata_typed": no_text if records.typed is None else records.typed,
        }

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            where = store.location(self._writer.project, self._writer.entity)
            raise store.Unwritable(
                f"{self._source_file} did not land, as {where} cannot be written: {cause}."
                " Free some space or mend the permissions, and run again."
            ) from None


def described(part: Path) -> dict[str, str | int]:
    with part.open("rb") as stream:
        return {"name": part.name, "sha256": hashlib.file_digest(stream, "sha256").hexdigest(), "size": stream.tell()}


def _all_described(parts: list[Path]) -> list[dict[str, str | int]]:
    if len(parts) < 2:
        return list(map(described, parts))
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(described, parts))


def _has_values(values: pa.Array, records: Records) -> bool:
    """A broken record spills into a nameless column without making it one."""
    if records.malformed is not None:
        values = values.filter(records.malformed.is_null())
    return bool(pc.any(pc.not_equal(pc.utf8_trim_whitespace(values), "")).as_py())


def _last_landing(batch_ids: tuple[str, ...]) -> datetime:
    for batch_id in reversed(batch_ids):
        with suppress(ValueError):
            return datetime.strptime(batch_id.rpartition("_")[0], _ID_TIME)
    return datetime.min
