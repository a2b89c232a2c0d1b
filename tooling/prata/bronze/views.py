"""Bronze as a query sees it: a view for each entity, and `control.manifests`."""

import glob
from collections.abc import Iterable
from typing import TYPE_CHECKING

from prata.bronze import store
from prata.contract.model import Entity
from prata.project import Project
from prata.support.sql_text import quoted_name, text_literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MANIFEST_TYPES = {
    "format_version": "integer",
    **dict.fromkeys(("kind", "batch_id", "bronze_load_id", "parent_batch_id", "source_system", "domain"), "varchar"),
    **dict.fromkeys(("entity", "status", "source_file", "source_file_hash"), "varchar"),
    **dict.fromkeys(("ingestion_at", "as_of"), "timestamp"),
    "record_count": "bigint",
    "columns": "struct(header varchar, reduced varchar, name varchar)[]",
    "schema_hash": "varchar",
    "has_typed_cells": "boolean",
    "tags": "json",
    "reason": "varchar",
    "accepted_invalid_count": "bigint",
    "accepted_rules": "varchar[]",
    "whole_batch": "boolean",
    **dict.fromkeys(("file_settings", "read_as", "cursor", "passed_over", "path_values", "erased"), "json"),
    **dict.fromkeys(("source_size", "source_modified"), "bigint"),
}


def attach_bronze(
    connection: "DuckDBPyConnection", project: Project, entities: Iterable[Entity], sql: str | None = None
) -> None:
    """A view for each landed entity, and `control.manifests`. Given `sql`, only what it may read is made."""
    text = (sql or "").lower()
    lists_tables = sql is None or any(word in text for word in ("information_schema", "duckdb_", "show "))
    entities = tuple(entities)
    store.lend_files(connection, project)
    connection.execute("attach if not exists ':memory:' as bronze (read_write)")
    for entity in entities:
        if lists_tables or (entity.bronze_schema in text and entity.name in text):
            _create_view(connection, project, entity)
    if lists_tables or "manifests" in text:
        _create_manifests(connection, project, entities)


def data_files(project: Project, entity: Entity) -> list[str]:
    batches = store.data_batches(project, entity)
    withdrawn = filter(store.withdrawn_batches(project, entity).__contains__, batches)
    unreadable = {part for part in store.parts(project, entity, *withdrawn) if not _is_parquet(part)}
    return [part for part in store.parts(project, entity, *batches) if part not in unreadable]


def _is_parquet(part: str) -> bool:
    """A batch may have been withdrawn because it cannot be read."""
    import pyarrow.parquet as pq

    try:
        with store.open_part(part) as file:
            pq.read_metadata(file)
    except (OSError, ValueError):
        return False
    return True


def _create_view(connection: "DuckDBPyConnection", project: Project, entity: Entity) -> None:
    if files := [text_literal(glob.escape(part)) for part in data_files(project, entity)]:
        schema = f"bronze.{quoted_name(entity.bronze_schema)}"
        connection.execute(f"create schema if not exists {schema}")
        connection.execute(
            f"create or replace view {schema}.{quoted_name(entity.name)} as"
            f" from read_parquet([{', '.join(files)}], union_by_name = true, hive_partitioning = false)"
        )


def manifest_texts(project: Project, entities: Iterable[Entity]) -> list[str]:
    return [text for entity in entities for text in store.manifest_texts(project, entity)]


def _create_manifests(connection: "DuckDBPyConnection", project: Project, entities: Iterable[Entity]) -> None:
    texts = ",".join(manifest_texts(project, entities))
    columns = ", ".join(
        f"try_cast(item {'->>' if kind in ('varchar', 'timestamp') else '->'} '{name}' as {kind})"
        f" as {quoted_name(name)}"
        for name, kind in MANIFEST_TYPES.items()
    )
    connection.execute("create schema if not exists bronze.control")
    connection.execute(
        f"create or replace table bronze.control.manifests as select {columns}"
        " from (select unnest(json_extract(?, '$[*]')) as item)",
        [f"[{texts}]"],
    )
