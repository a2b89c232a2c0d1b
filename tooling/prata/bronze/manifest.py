"""A batch's manifest, as docs/storage.md describes it."""

import functools
import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from operator import itemgetter
from typing import Any, Literal

from prata.contract.naming import reduce_name

FORMAT_VERSION = 2
LANDED = "BRONZE_PROCESSED"
BatchKind = Literal["data", "correction", "acceptance", "discard"]
KnownBy = Literal["date", "name", "bytes", "bytes_once"]


@dataclass(frozen=True)
class BronzeColumn:
    header: str
    reduced: str
    name: str


@dataclass(kw_only=True)  # Not frozen, which costs time with each old batch.
class Manifest:
    format_version: int = FORMAT_VERSION
    kind: BatchKind = "data"
    batch_id: str
    bronze_load_id: str = ""
    parent_batch_id: str | None = None
    source_system: str = ""
    domain: str = ""
    entity: str = ""
    status: str = LANDED
    source_file: str = ""
    source_file_hash: str = ""
    source_size: int | None = None
    source_modified: int | None = None
    source_ends_line: bool | None = None
    ingestion_at: datetime
    as_of: datetime
    record_count: int = 0
    columns: tuple[BronzeColumn, ...] = ()
    schema_hash: str = ""
    parts: Sequence[Mapping[str, str | int]] = ()
    has_typed_cells: bool = False
    tags: Mapping[str, str] = field(default_factory=dict)
    reason: str | None = None
    accepted_invalid_count: int | None = None
    accepted_rules: Sequence[str] | None = None
    whole_batch: bool | None = None
    file_settings: Mapping[str, str | int] = field(default_factory=dict)
    read_as: Mapping[str, str | int] = field(default_factory=dict)
    cursor: Mapping[str, str] = field(default_factory=dict)
    passed_over: Mapping[str, int] = field(default_factory=dict)
    path_values: Mapping[str, str] = field(default_factory=dict)
    first_batch_id: str | None = None
    joins_batch_id: str | None = None
    growth: Sequence[Mapping[str, int]] = field(default_factory=list)
    keeps_decisions: bool = False
    copy_of: str | None = None
    known_by: KnownBy | None = None
    last_with_name: str | None = None
    last_alike: str | None = None
    erased: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> str:
        content = vars(self) | {
            "ingestion_at": self.ingestion_at.isoformat(" ", "microseconds"),
            "as_of": self.as_of.isoformat(" ", "microseconds"),
            "columns": [vars(column) for column in self.columns],
        }
        return json.dumps(content, ensure_ascii=False) + "\n"


_FIELDS = {item.name for item in fields(Manifest)}
_SHAPES = {
    **dict.fromkeys(("source_file", "source_file_hash", "last_with_name", "last_alike"), str),
    **dict.fromkeys(("parent_batch_id", "first_batch_id", "joins_batch_id"), str),
    **dict.fromkeys(("record_count", "source_size", "source_modified"), int),
    **dict.fromkeys(("file_settings", "cursor", "erased"), dict),
}
_COLUMN_FIELDS = itemgetter("header", "reduced", "name")


def parse_manifest(content: Mapping[str, Any], batch_id: str) -> Manifest:
    """Raises KeyError, TypeError or ValueError if it is damaged. The folder's name is the batch's identity."""
    known = {name: value for name, value in content.items() if value is not None and name in _FIELDS}
    for name, shape in _SHAPES.items():
        if name in known and not isinstance(known[name], shape):
            raise TypeError(f"{name} has the wrong type")
    known["batch_id"] = batch_id
    known["ingestion_at"], known["as_of"] = map(datetime.fromisoformat, (known["ingestion_at"], known["as_of"]))
    known["columns"] = _columns(tuple(map(_COLUMN_FIELDS, known.get("columns", ()))))
    return Manifest(**known)


@functools.lru_cache(maxsize=64)
def _columns(stored: tuple[tuple[str, str, str], ...]) -> tuple[BronzeColumn, ...]:
    """Most of an entity's batches have the same columns."""
    return tuple(BronzeColumn(*item) for item in stored)


reduced_header = functools.lru_cache(maxsize=16_384)(reduce_name)


def name_columns(headers: Sequence[str]) -> tuple[BronzeColumn, ...]:
    """No reduced name has two underscores in a row, so `preco__2` can clash with none."""
    seen: Counter[str] = Counter()
    columns = []
    for position, header in enumerate(headers, 1):
        reduced = reduced_header(header) or f"column_{position}"
        seen[reduced] += 1
        columns.append(BronzeColumn(header, reduced, reduced if seen[reduced] == 1 else f"{reduced}__{seen[reduced]}"))
    return tuple(columns)


def schema_hash(columns: Sequence[BronzeColumn]) -> str:
    return hashlib.sha256(json.dumps([vars(column) for column in columns]).encode()).hexdigest()
