"""The schema `meta`: made on first use, and upgraded. docs/quality.md describes it."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from prata.contract.durations import parse_duration
from prata.engines.base import Warehouse
from prata.project import Project
from prata.quality.formats import STEPS
from prata.quality.views import view_definitions
from prata.settings import SETTINGS_FILE
from prata.support.errors import UsageError


def ensure_meta(project: Project, warehouse: Warehouse) -> None:
    """Takes the steps to today's format, and makes the views again if their SQL has changed."""
    existing = warehouse.tables()
    version, views_digest = _stored_format(warehouse, existing)
    views = view_definitions(warehouse, existing, default_max_age(project))
    is_whole = all(f"meta.{name}" in existing for names in (views, *(step.columns for step in STEPS)) for name in names)
    if version == len(STEPS) and is_whole and views_digest == digest(*views.values()):
        return
    is_new = not any(name.startswith("meta.") for name in existing)
    warehouse.query("create schema if not exists meta")
    for number, step in enumerate(STEPS, 1):
        with warehouse.transaction():
            for name, columns in step.columns.items() if number > version or not is_whole else ():
                _add_columns(warehouse, f"meta.{name}", columns, existing)
            for statement in step.statements if number > version and not is_new else ():
                warehouse.query(statement)
    with warehouse.transaction():
        for name, sql in views.items():
            warehouse.query(f"create or replace view meta.{name} as {sql}")
        # Last, so that whatever a kill cuts short is done again.
        warehouse.overwrite("meta.formato", [{"format_version": len(STEPS), "huella_vistas": digest(*views.values())}])


def has_meta(warehouse: Warehouse) -> bool:
    """For readers. They refuse an older format if its views might call a table green that today's would not."""
    version, _ = _stored_format(warehouse, warehouse.tables())
    if version and any(step.is_needed_to_read for step in STEPS[version:]):
        raise UsageError(f"The schema `meta` has format {version}, of an earlier prata. `prata scan` upgrades it.")
    return version > 0


def _stored_format(warehouse: Warehouse, existing: set[str]) -> tuple[int, str | None]:
    """The version, which is 0 until `meta` has been made whole, and the digest of its views."""
    rows = read_rows(warehouse, "meta.formato") if "meta.formato" in existing else []
    version = rows[0]["format_version"] if rows else 0
    if version > len(STEPS):
        raise UsageError(f"The schema `meta` has format {version}, of a later prata. Upgrade prata.")
    return version, rows[0]["huella_vistas"] if rows else None


def _add_columns(warehouse: Warehouse, table: str, columns: str, existing: set[str]) -> None:
    if table not in existing:
        warehouse.query(f"create table {table} ({columns})")
        existing.add(table)
        return
    present = warehouse.columns(table)
    for column in columns.split(", "):
        if column.split()[0] not in present:
            warehouse.query(f"alter table {table} add column {column}")


def default_max_age(project: Project) -> timedelta:
    try:
        return parse_duration(str(project.settings.max_age))
    except UsageError as error:
        raise UsageError(f"{SETTINGS_FILE}: max_age: {error}") from None


def read_rows(warehouse: Warehouse, table: str) -> list[dict[str, Any]]:
    return warehouse.query(f"select * from {table}").dicts()


def store_if_changed(warehouse: Warehouse, table: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Makes a small table hold these rows. Most scans change nothing, and a write is dear on a lakehouse."""
    if {frozenset(row.items()) for row in rows} != {frozenset(row.items()) for row in read_rows(warehouse, table)}:
        warehouse.overwrite(table, rows)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
