"""Keeps what `contract/personal.py` calls personal, and what is made of it, out of results, alerts and logs."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from prata.contract.masks import masks_of
from prata.contract.model import CLASSIFICATION_TAG, Entity, Tags, is_pii
from prata.contract.personal import has_personal_data, is_personal

# Errors raised before any row is read. DuckDB's come first, then Spark's.
_ABOUT_THE_STATEMENT = re.compile(
    r"(?:(?:Binder|Catalog|Parser|Compilation) Error\b|\[(?:UNRESOLVED_|TABLE_OR_VIEW_NOT_FOUND|PARSE_SYNTAX_ERROR)).*",
    re.DOTALL,
)
_ERROR_KIND = re.compile(r"^\s*((?:[A-Z][a-zA-Z]+ ){1,3}Error):|\[([A-Z_.]+)\]", re.MULTILINE)
# A stored failure is one line, and may be a sentence of prata's own.
_FROM_AN_ENGINE = re.compile(r"\b[A-Z]\w* Error\b|\[[A-Z_.]+\]|\w(?:Exception|Error)\b")
_OF_THE_MACHINE = ("IO Error:", "Out of Memory Error:")
_DBT_PREAMBLE = re.compile(r"\A\s*(?:Runtime|Database) Error.*\n")


@dataclass(frozen=True)
class _Query:
    words: set[str]
    """Its names, and every word of its text, since a function may take a name as a string."""
    is_plain_count: bool = False
    reads_whole_rows: bool = True


@functools.lru_cache(maxsize=4096)
def _read_query(sql: str, dialect: str) -> _Query:
    """SQL that cannot be parsed may read every column of any table that it names."""
    import sqlglot
    from sqlglot import exp

    words = set(re.findall(r"\w+", sql.lower()))
    try:
        # Soda fills in its `${variables}` later.
        trees = sqlglot.parse(re.sub(r"\$\{(\w+)\}", r"\1", sql), dialect)
        [tree] = [each for each in trees if each and not isinstance(each, exp.Semicolon)]
    except (sqlglot.errors.SqlglotError, ValueError, RecursionError):
        return _Query(words)
    given = [each.unalias() for each in (tree.selects if isinstance(tree, exp.Select) else [tree])]
    counts = [isinstance(each.this if isinstance(each, exp.Filter) else each, exp.Count) for each in given]
    rows = {name.lower() for table in tree.find_all(exp.Table) for name in (table.name, table.alias)}
    return _Query(
        words | {name.name.lower() for name in tree.find_all(exp.Identifier)},
        is_plain_count=counts == [True],
        reads_whole_rows=any(not isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star))
        or any(not column.table and column.name.lower() in rows for column in tree.find_all(exp.Column))
        or any(alias.columns for alias in tree.find_all(exp.TableAlias) if isinstance(alias.parent, exp.Table))
        or bool(tree.find(exp.Columns, exp.PositionalColumn, exp.Command)),
    )


def _is_named(table: str, words: set[str]) -> bool:
    return table.rpartition(".")[2].lower() in words and ("bronze" in words or not table.startswith("bronze."))


def _dating_column(entity: Entity) -> str:
    return entity.rules.order_by[0].column if entity.rules and entity.rules.order_by else ""


def engine_words(message: str) -> str:
    """An error without dbt's heading and the engine's excerpt of the SQL."""
    return re.split(r"\n\s*LINE \d+:", _DBT_PREAMBLE.sub("", message))[0].strip()


def quotes_no_data(message: str) -> bool:
    return bool(_ABOUT_THE_STATEMENT.match(engine_words(message)))


def without_values(message: str) -> str:
    """An engine's error, cut down to its kind unless it is known to quote no data."""
    message = _DBT_PREAMBLE.sub("", message).strip()
    if _ABOUT_THE_STATEMENT.match(message):
        return " ".join(message.split("\n\n")[0].split())[:400]
    kind = (found[1] or found[2]) if (found := _ERROR_KIND.search(message)) else "An error"
    return f"{kind}; the engine's words are left out, as they may quote data"


def shown_failure(entity: Entity, stored: str) -> str:
    """`control.entities.error_message`, as a summary may show it."""
    is_safe = not _FROM_AN_ENGINE.search(stored) or quotes_no_data(stored) or stored.startswith(_OF_THE_MACHINE)
    if is_safe or not has_personal_data(entity):
        return stored
    return f'{without_values(stored)}. `prata query "select entity, error_message from control.entities"` has them.'


class PersonalData:
    """Nothing says which column of a model comes from which, so all that is downstream of PII counts as PII until a
    `security.classification` of its own says otherwise."""

    def __init__(
        self,
        entities: Sequence[Entity],
        assets: Collection[str],
        tag_rows: Iterable[Mapping[str, Any]],
        ancestors: Mapping[str, set[str]],
        dialect: str,
    ) -> None:
        self._assets, self._dialect = assets, dialect
        self._entities = {entity.id: entity for entity in entities}
        self._classified: dict[str, dict[str | None, bool]] = defaultdict(dict)
        for row in tag_rows:
            if row["etiqueta"] == CLASSIFICATION_TAG:
                self._classify(row["activo"], row["columna"], {CLASSIFICATION_TAG: row["valor"]})
        for entity in entities:
            self._classify(entity.id, None, entity.tags)
            for column in entity.columns:
                self._classify(entity.id, column.name, column.tags)
            self._classified[entity.id] |= dict.fromkeys(map(str.lower, masks_of(entity)), True)
        self._holders = {table for table, columns in self._classified.items() if any(columns.values())}
        self._holders |= {each.bronze_table for each in entities if each.id in self._holders}
        self.exists = bool(self._holders)
        if self._holders & self._entities.keys():
            self._holders.add("quarantine.records")
        self._downstream = {asset for asset, upstream in ancestors.items() if upstream & self._holders}
        self._downstream -= self._entities.keys()

    def _classify(self, table: str, column: str | None, tags: Tags) -> None:
        self._classified[table][column.lower() if column else None] = is_pii(tags)

    def in_column(self, table: str, column: str) -> bool:
        if table.startswith(("control.", "meta.entregas")):
            return False
        if table in self._entities and column.startswith("_metadata_") and column != "_metadata_valid_from":
            return False
        if entity := self._entities.get(table):
            name = _dating_column(entity) if column == "_metadata_valid_from" else column
            return is_personal(entity, name) or self._classified[table].get(name.lower(), False)
        classified = self._classified.get(table, {})
        unclassified = table in self._downstream if table in self._assets else self.exists
        return classified.get(column.lower(), classified.get(None, unclassified))

    def in_query(self, sql: str, table: str | None = None, gives_rows: bool = False) -> bool:
        """Whether hand-written SQL, or an expression over `table`, may give a personal value. A plain count cannot."""
        if not self.exists:
            return False
        query = _read_query(str(sql), self._dialect)
        if query.is_plain_count and not gives_rows:
            return False
        words = query.words
        tables = {table} if table else set()
        tables |= {name for name in self._holders | self._downstream if _is_named(name, words)}
        tables |= {name for name in self._holders if name.replace(".", "__") in words}
        if tables & self._holders and query.reads_whole_rows:
            return True
        return any(self.in_column(name, column) for name in tables for column in self._columns_among(name, words))

    def _columns_among(self, table: str, words: set[str]) -> set[str]:
        """The empty name stands for any column that has no classification of its own."""
        entity = self._entities.get(table)
        if entity and entity.rules and entity.rules.on_schema_drift != "evolve" and not is_pii(entity.tags):
            return words & {"_metadata_valid_from", *(column.name.lower() for column in entity.columns)}
        return {"", *words}

    def may_be_named_by_data(self, table: str) -> bool:
        """Under `evolve`, the first record of a file that came with no header gives columns their names."""
        entity = self._entities.get(table)
        return bool(entity and entity.rules and entity.rules.on_schema_drift == "evolve" and has_personal_data(entity))
