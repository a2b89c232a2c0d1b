"""Which values may be personal, and so must stay out of profiles, results, alerts and logs."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from prata.contract.model import CLASSIFICATION_TAG, Entity, Tags, is_pii

# Errors raised before any row is read. DuckDB's come first, then Spark's.
_ABOUT_THE_STATEMENT = re.compile(
    r"(?:(?:Binder|Catalog|Parser|Compilation) Error\b|\[(?:UNRESOLVED_|TABLE_OR_VIEW_NOT_FOUND|PARSE_SYNTAX_ERROR)).*",
    re.DOTALL,
)
_ERROR_KIND = re.compile(r"^\s*((?:[A-Z][a-zA-Z]+ ){1,3}Error):|\[([A-Z_.]+)\]", re.MULTILINE)
_DBT_PREAMBLE = re.compile(r"\A\s*(?:Runtime|Database) Error.*\n")
_PLAIN_COUNT = re.compile(r"\s*(select\s+)?count\s*\([^()]*\)\s*(as\s+\w+\s*)?(from\b|filter\b|$)", re.IGNORECASE)
_EVERY_COLUMN = re.compile(r"(select\s+|\.|columns\s*\()\*", re.IGNORECASE)


def _is_named(table: str, words: set[str]) -> bool:
    return table.rpartition(".")[2].lower() in words and ("bronze" in words or not table.startswith("bronze."))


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


class PersonalData:
    """Nothing says which column of a model comes from which, so all that is downstream of PII counts as PII until a
    `security.classification` of its own says otherwise."""

    def __init__(
        self,
        entities: Sequence[Entity],
        assets: Collection[str],
        tag_rows: Iterable[Mapping[str, Any]],
        ancestors: Mapping[str, set[str]],
    ) -> None:
        self._assets = assets
        self._entities = {entity.id for entity in entities}
        self._classified: dict[str, dict[str | None, bool]] = defaultdict(dict)
        for row in tag_rows:
            if row["etiqueta"] == CLASSIFICATION_TAG:
                self._classify(row["activo"], row["columna"], {CLASSIFICATION_TAG: row["valor"]})
        for entity in entities:
            self._classify(entity.id, None, entity.tags)
            for column in entity.columns:
                self._classify(entity.id, column.name, column.tags)
        self._holders = {table for table, columns in self._classified.items() if any(columns.values())}
        self._holders |= {each.bronze_table for each in entities if each.id in self._holders}
        self.exists = bool(self._holders)
        if self._holders & self._entities:
            self._holders.add("quarantine.records")
        self._downstream = {asset for asset, upstream in ancestors.items() if upstream & self._holders} - self._entities

    def _classify(self, table: str, column: str | None, tags: Tags) -> None:
        self._classified[table][column.lower() if column else None] = is_pii(tags)

    def in_column(self, table: str, column: str) -> bool:
        if table.startswith(("control.", "meta.entregas")):
            return False
        if table in self._entities and column.startswith("_metadata_") and column != "_metadata_valid_from":
            return False
        classified = self._classified.get(table, {})
        unclassified = table in self._downstream if table in self._assets else self.exists
        return classified.get(column.lower(), classified.get(None, unclassified))

    def in_query(self, sql: str, table: str | None = None, gives_rows: bool = False) -> bool:
        """Whether hand-written SQL, or an expression over `table`, may give a personal value. A plain count cannot."""
        if not self.exists or (_PLAIN_COUNT.match(sql) and not gives_rows):
            return False
        words = set(re.findall(r"\w+", sql.lower()))
        tables = {table} if table else set()
        tables |= {name for name in self._holders | self._downstream if _is_named(name, words)}
        tables |= {name for name in self._holders if name.replace(".", "__") in words}
        if tables & self._holders and _EVERY_COLUMN.search(sql):
            return True
        return any(self._reads_personal_column(name, words) for name in tables)

    def _reads_personal_column(self, table: str, words: set[str]) -> bool:
        # The empty name stands for any column that has no classification of its own.
        return any(self.in_column(table, column) for column in {"", *words})
