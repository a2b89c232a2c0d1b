"""Lands the result of an entity's query as one batch."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from prata.bronze import store
from prata.bronze.databases.connection import connect
from prata.bronze.databases.cursor import CursorTracker, Window, cursor_column, next_window
from prata.bronze.databases.query import Selection, Start
from prata.bronze.databases.rows import select_rows
from prata.bronze.environment import expand_variables
from prata.bronze.erasures import Seals
from prata.bronze.limits import Unreadable
from prata.bronze.manifest import Manifest
from prata.bronze.records import HASH_LENGTH, Records
from prata.bronze.results import Skipped
from prata.bronze.writer import open_writer
from prata.contract.model import DatabaseSource, Entity
from prata.project import Project
from prata.support.errors import DataError

_CLOSING_SEMICOLON = re.compile(r";[\s;]*(--[^\n']*\s*)*\Z")


def land_extract(project: Project, entity: Entity, source: DatabaseSource, load_id: str) -> Manifest | Skipped:
    is_incremental = entity.load_type == "incremental"
    tracker = CursorTracker(entity, source) if is_incremental and source.cursor_column else None
    name = f"query:{entity.origin.source_system}.{entity.origin.name}"
    with open_writer(project, entity, load_id) as writer, writer.stage(name) as batch:
        earlier = [manifest for manifest in store.read_manifests(project, entity) if manifest.kind == "data"]
        seals = Seals(project, entity, earlier)
        seals.require_key()
        project.progress(f"{entity.id}: extracting from {entity.source_system}")
        content = hashlib.sha256()
        try:
            for records in _new_records(project, entity, source, earlier, has_cursor=tracker is not None):
                if tracker:
                    tracker.watch(records)
                batch.add(records)
                content.update(_hash_bytes(records))
        except Unreadable as error:
            raise DataError(f"{entity.place}: {entity.id} cannot be extracted: {error}") from None
        is_repeat = (
            not tracker and bool(earlier) and earlier[-1].source_file_hash == seals.as_stored(content.hexdigest())
        )
        if is_incremental and (is_repeat or not batch.record_count):
            return Skipped(name, "it has nothing new", is_landed=True)
        return batch.commit(source_file_hash=content.hexdigest(), cursor=tracker.notes if tracker else {})


def _new_records(
    project: Project, entity: Entity, source: DatabaseSource, earlier: list[Manifest], has_cursor: bool
) -> Iterator[Records]:
    sql = _CLOSING_SEMICOLON.sub("", expand_variables(source.query, entity.place))
    with connect(project.root, source.url, entity.id, entity.place) as connection:
        window = next_window(entity, source, earlier, connection.dialect.name) if has_cursor else Window(None, ())
        selection = select(connection, sql, window.start)
        if window.start and selection.is_whole:
            project.progress(f"{entity.id}: the query cannot be narrowed by its cursor, so it is read whole")
            window = Window(None, tuple(earlier))
        chunks = selection.chunks
        if window.overlapping:
            from prata.bronze.databases.overlap import without_landed

            column = cursor_column(entity, source, earlier[-1].columns)
            old = [batch for batch in window.overlapping if selection.lossy and batch.format_version == 1]
            exact = [batch for batch in window.overlapping if batch not in old]
            for batches, lossy in ((exact, {}), (old, selection.lossy)):
                if batches:
                    chunks = without_landed(project, entity, chunks, batches, column.name if column else None, lossy)
        erased = Counter(text for batch in window.overlapping for text in batch.erased.get("extracted", ()))
        yield from _without_erased(chunks, erased, Seals(project, entity, earlier)) if erased else chunks


def _without_erased(chunks: Iterable[Records], erased: Counter[str], seals: Seals) -> Iterator[Records]:
    """These rows have landed, although Bronze has nothing left to compare them with."""
    for records in chunks:
        landed = []
        for index, sealed in enumerate(map(seals.key.seal, records.hashes.to_pylist())):
            if erased[sealed]:
                erased[sealed] -= 1
                landed.append(index)
        yield records.without(landed)


def select(connection: sa.Connection, sql: str, start: Start | None) -> Selection:
    if connection.dialect.driver != "psycopg":
        return select_rows(connection, sql, start)
    from prata.bronze.databases.postgres import select_copy

    driver_connection: Any = connection.connection.driver_connection
    return select_copy(driver_connection, sql, start)


def _hash_bytes(records: Records) -> bytes:
    """The records' hashes end to end, which are all of one length."""
    start, length = records.hashes.offset * HASH_LENGTH, len(records) * HASH_LENGTH
    return bytes(records.hashes.buffers()[2][start : start + length]) if length else b""
