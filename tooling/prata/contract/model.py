"""What a contract says, with every default, tag and template difference already resolved."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from typing import Literal

from prata.support.errors import UsageError

Tags = Mapping[str, str]
Kind = Literal["string", "integer", "decimal", "double", "boolean", "date", "timestamp"]

OWNER_TAG = "governance.data_owner"
CLASSIFICATION_TAG = "security.classification"


def is_pii(tags: Tags) -> bool:
    return tags.get(CLASSIFICATION_TAG, "").strip().upper() == "PII"


@dataclass(frozen=True, order=True)
class Place:
    file: str
    """From the project's root."""
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Problem:
    place: Place
    message: str
    """What is wrong, then the fix."""
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return f"{self.place}: {self.severity}: {self.message}"


def refuse_errors(problems: Iterable[Problem]) -> None:
    if errors := [str(problem) for problem in problems if problem.severity == "error"]:
        raise UsageError("\n".join(errors))


class Strategy(StrEnum):
    MERGE = "merge"
    APPEND = "append"
    APPEND_DEDUP = "append_dedup"
    OVERWRITE = "overwrite"
    REPLACE_PARTITION = "replace_partition"
    SCD2 = "scd2"
    VERSIONED_APPEND = "versioned_append"

    @property
    def keeps_history(self) -> bool:
        return self in (Strategy.SCD2, Strategy.VERSIONED_APPEND)


@dataclass(frozen=True)
class DataType:
    kind: Kind
    precision: int | None = None
    scale: int | None = None

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})" if self.kind == "decimal" else self.kind


@dataclass(frozen=True)
class Column:
    name: str
    type: DataType
    required: bool = False
    """Listed in `required_columns`, part of a key, or the column that dates history."""
    source: tuple[str, ...] = ()
    description: str = ""
    tags: Tags = field(default_factory=dict)
    case: Literal["upper", "lower"] | None = None
    formats: tuple[str, ...] = ()
    null_values: tuple[str, ...] | None = None
    """The column's own, else the entity's; None leaves the built-in lists in force."""
    round: bool = False
    valid_values: tuple[str, ...] | None = None
    """Like `min` and `max`: for other types than string, in canonical form (`1234.5`, ISO dates, `true`)."""
    pattern: str | None = None
    min: str | None = None
    max: str | None = None
    transform: str | None = None
    may_be_absent: bool = False
    references: str | None = None
    """`domain.entity.column`."""

    @property
    def headers(self) -> tuple[str, ...]:
        """Those that it may be read from."""
        return self.source or (self.name,)


@dataclass(frozen=True)
class Ordering:
    column: str
    """A contract column or a `_metadata_*` one."""
    descending: bool = True

    def __str__(self) -> str:
        return f"{self.column} {'desc' if self.descending else 'asc'}"


@dataclass(frozen=True)
class Rules:
    """The technical keys that take an entity from Bronze to Silver."""

    columns: tuple[Column, ...]
    strategy: Strategy = Strategy.APPEND
    primary_key: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    """What rows are deduplicated by: `deduplication.keys`, else the primary key."""
    order_by: tuple[Ordering, ...] = ()
    on_invalid_record: Literal["quarantine", "fail"] = "quarantine"
    on_schema_drift: Literal["block", "ignore", "evolve"] = "block"
    max_reject_percent: float = 50
    min_quality_score: float = 95
    ignore_columns: tuple[str, ...] = ()
    partition_by: tuple[str, ...] = ()
    track_columns: tuple[str, ...] | None = None
    delete_when: str | None = None
    evolved_null_values: tuple[str, ...] | None = None
    """The entity's `null_values`, under `evolve`. Each declared column has its own."""

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)


@dataclass(frozen=True)
class FileSettings:
    format: str | None = None
    """csv, xlsx, xls, parquet, json or jsonl; None leaves it to be found."""
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    as_of_format: str | None = None


@dataclass(frozen=True)
class FileSource:
    path: str
    settings: FileSettings = FileSettings()


@dataclass(frozen=True)
class DatabaseSource:
    url: str | None
    """As written, `${VAR}` and all: only `ingest` resolves it."""
    query: str
    cursor_column: str | None = None
    cursor_lookback: timedelta | int | None = None


@dataclass(frozen=True)
class Freshness:
    max_age: timedelta
    column: str | None = None


@dataclass(frozen=True)
class Check:
    """One item of `checks`, as SodaCL."""

    text: str
    """The item as a YAML list entry, from its `- ` on, at no indentation, with scalars as typed."""
    place: Place


@dataclass(frozen=True)
class Entity:
    domain: str
    source_system: str
    """The file name's `<Source>`, as written there."""
    country: str | None
    name: str
    schema: str
    """`<domain>[_<country>]`."""
    bronze_schema: str
    """`<domain>_<source>[_<country>]`."""
    place: Place
    source: FileSource | DatabaseSource
    rules: Rules | None = None
    """None for an entity that stops at Bronze."""
    load_type: Literal["incremental", "full"] = "incremental"
    description: str = ""
    locale: str | None = None
    timezone: str = "UTC"
    tags: Tags = field(default_factory=dict)
    checks: tuple[Check, ...] = ()
    freshness: Freshness | None = None
    serve: bool = False
    source_details: Mapping[str, object] = field(default_factory=dict)
    """`config.source_system`, as written."""

    @property
    def id(self) -> str:
        """`financeiro.clientes`: the Silver table, the asset in `meta`, and the name on the command line."""
        return f"{self.schema}.{self.name}"

    @property
    def model_name(self) -> str:
        return f"{self.schema}__{self.name}"

    @property
    def bronze_table(self) -> str:
        return f"bronze.{self.bronze_schema}.{self.name}"

    @property
    def columns(self) -> tuple[Column, ...]:
        """Empty for an entity that stops at Bronze."""
        return self.rules.columns if self.rules else ()

    @property
    def owner(self) -> str | None:
        return self.tags.get(OWNER_TAG)


@dataclass(frozen=True)
class Contracts:
    entities: tuple[Entity, ...]
    """Those that were read without error, in order of id."""
    problems: tuple[Problem, ...] = ()

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.severity == "error")
