"""The keys of an entity. Those that only make sense for a Silver table are in `Rules`."""
# ruff: noqa: RUF009

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from typing import Literal

from prata.contract.durations import check_age, parse_duration
from prata.contract.identity import check_former_name
from prata.contract.keys.business_rule import BusinessRule, is_breaking
from prata.contract.keys.column import NULL_VALUES, Column
from prata.contract.keys.config import DESCRIPTION, LOCALE, OWNER_TAG, TAGS, TIMEZONE, Tags
from prata.contract.keys.contract_test import ContractTest
from prata.contract.keys.declaration import BY_HAND, Key, key, keys_of, section
from prata.contract.keys.shapes import FLAG, FREE_MAP, PERCENT, TEXTS, choice, list_of, map_of, matching, optional, text
from prata.contract.keys.source import DatabaseSource, FileSource
from prata.contract.literals import check_sql_expression
from prata.contract.problems import Place

MERGE_SPELLINGS = ("scd1", "upsert", "incremental_merge")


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
class Ordering:
    column: str
    """A contract column or a `_metadata_*` one."""
    descending: bool = True

    def __str__(self) -> str:
        return f"{self.column} {'desc' if self.descending else 'asc'}"


@dataclass(frozen=True)
class Check:
    """One item of `checks`, as SodaCL."""

    text: str
    """The item as a YAML list entry, from its `- ` on, at no indentation, with scalars as typed."""
    place: Place


@dataclass(frozen=True, kw_only=True)
class Freshness:
    column: str | None = key(text(), "A date or timestamp column. Without it, the age is that of the last delivery.")
    max_age: timedelta = key(text(parse_duration), "A length of time, like 24h or 2d.", required=True)


@dataclass(frozen=True, kw_only=True)
class Retention:
    max_age: str = key(text(check_age), "How long a record is kept, like 5y, 18mo or 90d.", required=True)
    column: str = key(text(), "The date or timestamp that gives its age. Default: _metadata_as_of.", "_metadata_as_of")


@dataclass(frozen=True)
class Rules:
    """The technical keys that take an entity from Bronze to Silver."""

    columns: tuple[Column, ...]
    strategy: Strategy = key(
        choice(*map(str, Strategy), *MERGE_SPELLINGS),
        "What the table holds. Default: merge with a key, append without.",
        Strategy.APPEND,
        name="write_strategy",
        without_columns="error",
    )
    primary_key: tuple[str, ...] = key(TEXTS, "The columns that identify a row.", shapes=BY_HAND)
    keys: tuple[str, ...] = ()
    """What rows are deduplicated by: `deduplication.keys`, else the primary key."""
    order_by: tuple[Ordering, ...] = ()
    evolved_null_values: tuple[str, ...] | None = key(
        *NULL_VALUES, None, name="null_values", shapes=BY_HAND, breaking=BY_HAND
    )
    """Only under `evolve`. Each declared column has its own."""
    ignore_columns: tuple[str, ...] = key(
        TEXTS, "Columns of the source that are left out, and are not drift.", shapes=BY_HAND, breaking=BY_HAND
    )
    partition_by: tuple[str, ...] = key(
        TEXTS, "For replace_partition: the columns whose values a newer batch replaces.", without_columns="error"
    )
    track_columns: tuple[str, ...] | None = key(
        TEXTS,
        "For scd2: the columns whose change makes a version. Default: all but key and ordering.",
        None,
        without_columns="error",
    )
    delete_when: str | None = key(
        text(check_sql_expression, filled=True),
        "A SQL condition that marks a row as the deletion of its key.",
        without_columns="error",
    )
    partial_updates: bool = key(
        FLAG, "For merge and scd2: a null or absent cell keeps the key's previous value.", without_columns="error"
    )
    business_rules: tuple[BusinessRule, ...] = key(
        list_of(section("rule", BusinessRule)),
        "Conditions across the columns of a record, or the records of a batch.",
        name="rules",
        without_columns="error",
        breaking=lambda old, new: is_breaking(old.business_rules, new.business_rules),
    )
    on_invalid_record: Literal["quarantine", "fail"] = key(
        choice("quarantine", "fail"),
        "quarantine (default) sets the row aside. fail fails its whole batch.",
        "quarantine",
        breaking=lambda _, new: new.on_invalid_record == "fail",
    )
    on_schema_drift: Literal["block", "ignore", "evolve"] = key(
        choice("block", "ignore", "evolve"),
        "block (default) holds the batch, ignore goes on, evolve also carries new columns.",
        "block",
        breaking=lambda old, new: new.on_schema_drift == "block" or old.on_schema_drift == "evolve",
    )
    max_reject_percent: float = key(
        PERCENT,
        "A batch with a greater share of invalid rows is held. Default: 50.",
        50,
        breaking=lambda old, new: new.max_reject_percent < old.max_reject_percent,
    )
    min_quality_score: float = key(
        PERCENT,
        "The percentage of valid rows that promotion asks of the latest batch. Default: 95.",
        95,
        shapes=False,
        breaking=lambda old, new: new.min_quality_score > old.min_quality_score,
    )

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)


@dataclass(frozen=True)
class Origin:
    """What an entity was first called. Bronze and the control tables know it by this, whatever it is called now."""

    id: str
    """`fin.clientes`; or `fin.clientes-2`, where a renamed entity had that name before."""
    source_system: str
    folder: str
    former: tuple[str, ...] = ()
    """Its earlier names, the latest last."""
    contract: str = ""
    """Its `bronze_schema` today."""
    reads: str = ""
    """A hash of its `path` or `query` today."""

    @property
    def schema(self) -> str:
        return self.id.partition(".")[0]

    @property
    def name(self) -> str:
        return self.id.partition(".")[2]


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
    load_type: Literal["incremental", "full"] = key(
        choice("incremental", "full"),
        "incremental (default): a batch has changes. full: a batch is a whole snapshot.",
        "incremental",
        breaking=BY_HAND,
    )
    description: str = key(*DESCRIPTION, "", shapes=False, breaking=BY_HAND)
    locale: str | None = key(*LOCALE, shapes=BY_HAND, breaking=BY_HAND)
    timezone: str = key(*TIMEZONE, "UTC", shapes=BY_HAND, breaking=BY_HAND)
    tags: Tags = key(*TAGS, shapes=False, breaking=BY_HAND)
    freshness: Freshness | None = key(
        section("freshness", Freshness),
        "A check that the data is recent.",
        shapes=False,
        breaking=False,
        without_columns="warning",
    )
    checks: tuple[Check, ...] = key(
        list_of(text(filled=True), FREE_MAP),
        "SodaCL checks, as written.",
        shapes=False,
        breaking=BY_HAND,
        without_columns="warning",
    )
    serve: bool = key(
        FLAG,
        "Keep a copy of the last data that passed the gate.",
        shapes=False,
        breaking=lambda old, _: old.serve,
        without_columns="warning",
    )
    on_erase: Literal["delete", "blank"] = key(
        choice("delete", "blank"),
        "delete (default) removes an erased person's records. blank keeps them, without their personal cells.",
        "delete",
        shapes=False,
        breaking=False,
        without_columns="error",
    )
    retention: Retention | None = key(
        section("retention", Retention),
        "Which records `prata expire` removes.",
        shapes=False,
        breaking=lambda _, new: new.retention is not None,
        without_columns="error",
    )
    tests: tuple[ContractTest, ...] = key(
        list_of(section("test", ContractTest)),
        "Files to land, and what the table must then hold. `prata test` runs them.",
        shapes=False,
        breaking=False,
        without_columns="error",
    )
    renamed_from: str | None = key(
        text(check_former_name),
        "The name that it had, or domain.entity if its contract was renamed. It keeps its Bronze and its history.",
        shapes=False,
        breaking=BY_HAND,
    )
    locked: Origin | None = None
    """Its line in `renames.lock`, if it was renamed or has a renamed entity's old name."""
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
    def bronze_folder(self) -> str:
        """Where its batches are, from Bronze's root."""
        return self.origin.folder

    @property
    def origin(self) -> Origin:
        return self.locked or Origin(self.id, self.source_system, f"{self.bronze_schema}/{self.name}")

    @property
    def columns(self) -> tuple[Column, ...]:
        """Empty for an entity that stops at Bronze."""
        return self.rules.columns if self.rules else ()

    @property
    def subjects(self) -> frozenset[str]:
        return frozenset(column.subject for column in self.columns if column.subject)

    @property
    def owner(self) -> str | None:
        return self.tags.get(OWNER_TAG)


_TYPES = "string, integer, decimal(p,s), double, boolean, date"
_TYPE = matching(
    r"^(string|integer|double|boolean|date|timestamp|decimal( *[(] *[0-9]{1,3} *, *[0-9]{1,3} *[)])?)$",
    f"one of {_TYPES}, timestamp",
    examples=["string", "integer", "decimal(18,4)", "double", "boolean", "date", "timestamp"],
)
_DEDUPLICATION = {
    "keys": Key(TEXTS, "The columns that rows are deduplicated by. Default: primary_key."),
    "order_by": Key(TEXTS, "The first row in this order wins, as in [atualizado desc]. Nulls lose."),
}
# These have no attribute to themselves, so all but their schemas is done by hand.
_WITHOUT_ATTRIBUTE = {
    "name": Key(text(filled=True), "The table's name, put in lower snake case.", required=True),
    "required_columns": Key(TEXTS, "A row with one of these null is invalid."),
    "data_types": Key(map_of(_TYPE), f"Each column's type: {_TYPES} or timestamp."),
    "columns": Key(
        map_of(optional(section("column", Column))), "Rules for single columns, by name.", without_columns="error"
    ),
    "deduplication": Key(section("deduplication", _DEDUPLICATION), "Which of a key's rows wins."),
}
_LISTED_FIRST = (
    *("description", "tags", "locale", "timezone", "file", "cursor_column", "cursor_lookback", "load_type"),
    *("write_strategy", "primary_key", "required_columns", "data_types", "columns", "deduplication"),
)
ENTITY_KEYS = _WITHOUT_ATTRIBUTE | keys_of(FileSource) | keys_of(DatabaseSource) | keys_of(Rules) | keys_of(Entity)
LOCATION_KEYS = ("name", "path", "query")
TECHNICAL_KEYS = {name: ENTITY_KEYS[name] for name in (*_LISTED_FIRST, *ENTITY_KEYS) if name not in LOCATION_KEYS}
"""Those that a flat file may have too."""
ASSERTIONS = {
    "domain": Key(text(), "An assertion: it must be the domain in the contract's file name."),
    "entity": Key(text(), "An assertion: it must be this file's name."),
    "source_layer": Key(choice("bronze"), "An assertion."),
    "target_layer": Key(choice("silver_tecnica"), "An assertion."),
}
"""The keys that only a flat file has."""
