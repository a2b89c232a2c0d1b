"""Writes a database's table as an entity's technical keys, with comments."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from prata.bronze.locations import without_credentials
from prata.contract.writing import Keys, present
from prata.infer import hints
from prata.infer.catalog import ForeignKey, SourceColumn, Table
from prata.infer.column_types import TypedColumn
from prata.infer.drafting import PERSONAL, comment, entries, section
from prata.infer.personal import personal_data
from prata.infer.table_types import fit_types, texts_of
from prata.infer.trials import Reading, Trials
from prata.support.plurals import counted

_LOOKBACK = "1d"
_WHOLE = "Each run takes the whole table, so that deletes are seen."
_NO_KEY = (
    "The database declares no key, so each extract replaces the table. If there is one, make it the `primary_key`."
)


@dataclass(frozen=True)
class TableDraft:
    id: str
    table: Table
    typed: Mapping[str, TypedColumn]
    """By header."""
    stated: Literal["full", "cursor"] | None = None
    """How the contract says already that it is loaded."""

    def _is_whole(self, header: str) -> bool:
        """Blank text and a zero date are not null to a database, and are to prata."""
        return header in self.typed and self.typed[header].filled + self.typed[header].rejected == self.table.rows

    def _key_fault(self, header: str) -> str | None:
        if not self._is_whole(header):
            return f"`{header}` is blank in some rows"
        return f"values of `{header}` differ only in how they are written" if self.typed[header].merges else None

    def _name(self, header: str) -> str:
        return self.typed[header].name

    @cached_property
    def key(self) -> list[str]:
        headers = next((key for key in self.table.keys if not any(map(self._key_fault, key))), ())
        return list(map(self._name, headers))

    @cached_property
    def required(self) -> list[str]:
        headers = (column.bronze.header for column in self.table.columns if column.is_not_null)
        return [self._name(header) for header in headers if self._is_whole(header)]

    @cached_property
    def cursor(self) -> str | None:
        """The header of a timestamp that every row has, and that is named for the row's last change."""
        return next(
            (
                header
                for header, column in self.typed.items()
                if self.key
                and not self.stated
                and column.name in self.required
                and column.filled
                and not column.rejected
                if column.type.kind == "timestamp" and hints.times_the_row(column.name)
            ),
            None,
        )

    def _key_doubt(self) -> str | None:
        if self.key or self.stated == "cursor":
            return None
        if not self.table.keys:
            return _NO_KEY
        fault = next(filter(None, map(self._key_fault, self.table.keys[0])))
        return f"Its key cannot serve, as {fault}. So each extract replaces the table."

    def _cursor_doubt(self) -> str | None:
        return self.cursor and (
            f"Only rows with a recent `{self.cursor}` are extracted, so no delete is seen. If rows are deleted,"
            " or change without it, put `load_type: full` in place of `cursor_column` and `cursor_lookback`."
        )

    def _deletion_doubt(self) -> str | None:
        name = next((column.name for column in self.typed.values() if hints.names_a_deletion(column.name)), None)
        return f"If `{name}` marks deleted rows, say so in `delete_when`." if name and self.key else None

    def doubts(self) -> Iterator[str]:
        yield from filter(None, (self._key_doubt(), self._cursor_doubt(), self._deletion_doubt()))
        yield from (f"`{column.name}`: {column.doubt}" for column in self.typed.values() if column.doubt)

    def technical_keys(self, others: Sequence["TableDraft"]) -> str:
        """`others` are those that a foreign key may lead to."""
        return "".join(self._sections(others))

    def _sections(self, others: Sequence["TableDraft"]) -> Iterator[str]:
        yield comment(f"Drafted by `prata infer` from the catalog and {counted(self.table.rows, 'row')}.")
        yield section(None, **present(description=_description(self.table.comment)))
        if self.cursor:
            yield section(self._cursor_doubt(), cursor_column=self.cursor, cursor_lookback=_LOOKBACK)
            yield section(None, deduplication={"order_by": [f"{self._name(self.cursor)} desc"]})
        elif not self.stated:
            yield section(_WHOLE, load_type="full")
        if doubt := self._key_doubt():
            yield section(doubt, write_strategy="overwrite")
        required = [name for name in self.required if name not in self.key]
        yield section(None, **present(primary_key=self.key, required_columns=required))
        yield comment(self._deletion_doubt())
        yield entries("data_types", list(map(self._type_entry, self.table.columns)))
        links = [(key, self._target(key, others)) for key in self.table.foreign_keys]
        links = [(key, target) for key, target in links if all(header in self.typed for header in key.headers)]
        references = {key.headers[0]: f"{to[0]}.{to[1][0]}" for key, to in links if to and len(key.headers) == 1}
        yield entries("columns", list(self._column_entries(references)))
        checks = []
        for key, target in links:
            names = list(map(self._name, key.headers))
            # Soda would take a row with some null parts for an orphan, and a database does not.
            if target and len(names) > 1 and set(names) <= {*self.required, *self.key}:
                checks.append(f"values in ({_listed(names)}) must exist in {target[0]} ({_listed(target[1])})")
            elif not target or len(names) > 1:
                yield comment(f"Not checked: [{', '.join(names)}] refers to {key.table} ({', '.join(key.targets)}).")
        yield section(None, **present(checks=checks))

    def _type_entry(self, source: SourceColumn) -> tuple[str | None, Keys]:
        column = self.typed[source.bronze.header]
        remark = f"Undecided: {column.doubt}" if column.doubt else source.declared.remark
        return remark, {column.name: str(column.type)}

    def _column_entries(self, references: Mapping[str, str]) -> Iterator[tuple[str | None, Keys]]:
        alike = Counter(source.bronze.reduced for source in self.table.columns)
        for source in self.table.columns:
            header, column = source.bronze.header, self.typed[source.bronze.header]
            keys = present(
                source=header if alike[source.bronze.reduced] > 1 else None,
                description=_description(source.comment),
                references=references.get(header),
                tags=PERSONAL if column.personal else None,
            )
            if keys:
                yield column.personal and f"Looks like {column.personal}.", {column.name: keys}

    def _target(self, key: ForeignKey, others: Sequence["TableDraft"]) -> tuple[str, list[str]] | None:
        """SQLite keeps a foreign key's names as they were typed, in any case."""
        named = [other for other in others if other.table.name.lower() == key.table.lower()]
        for other in sorted(named, key=lambda other: other.table.name != key.table)[:1]:
            by_header = {header.lower(): column for header, column in other.typed.items()} | dict(other.typed)
            headers = key.targets or next(iter(other.table.keys), ())
            theirs = [by_header.get(header) or by_header.get(header.lower()) for header in headers]
            kinds = [self.typed[header].type.kind if header in self.typed else None for header in key.headers]
            if kinds == [column and column.type.kind for column in theirs]:
                return other.id, [column.name for column in theirs if column]
        return None


def draft_tables(trials: Trials, tables: Mapping[str, Table], reading: Reading) -> list[TableDraft]:
    """`tables` are by their entity's id."""
    fitted = iter(fit_types(trials, [column for table in tables.values() for column in table.columns], reading))

    def typed(entity: str, source: SourceColumn) -> TypedColumn:
        column = next(fitted)
        found = personal_data(column.name, texts_of(source), entity.partition(".")[2])
        return replace(column, personal=found.what) if found and column.type.kind != "boolean" else column

    return [
        TableDraft(entity, table, {source.bronze.header: typed(entity, source) for source in table.columns})
        for entity, table in tables.items()
    ]


def _description(text: str | None) -> str:
    return without_credentials(text or "").strip()


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
