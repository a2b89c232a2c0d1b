"""Single records of a landed batch, by row number."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from prata.bronze.manifest import Manifest
from prata.bronze.store import entity_folder
from prata.contract.model import Entity
from prata.project import Project
from prata.support.errors import DataError


@dataclass(frozen=True)
class LandedRecord:
    manifest: Manifest
    cells: Mapping[str, str | None]
    """By Bronze column name."""
    typed: frozenset[str]
    malformed: str | None


def look_up(
    project: Project, entity: Entity, manifest: Manifest, row_numbers: Collection[int]
) -> dict[int, LandedRecord]:
    found = {}
    for path in sorted((entity_folder(project, entity) / manifest.batch_id).glob("*.parquet")):
        for row in _rows(path, row_numbers):
            cells = {column.name: row[column.name] for column in manifest.columns}
            typed = frozenset((row["_metadata_typed"] or "").split("|"))
            found[row["_metadata_row_number"]] = LandedRecord(manifest, cells, typed, row["_metadata_malformed"])
    return found


def _rows(path: Path, row_numbers: Collection[int]) -> list[dict[str, Any]]:
    try:
        table = pq.read_table(path, filters=[("_metadata_row_number", "in", list(row_numbers))], partitioning=None)
    except ValueError:
        raise DataError(f"{path} is damaged. Restore it from a backup, or discard its batch.") from None
    return list(table.to_pylist())
