"""A served table in PostgreSQL's catalog: its name, columns, index and comments. It is altered, and never replaced."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields

from prata.serve.base import FOREIGN
from prata.serve.postgres.session import Session
from prata.serve.rows import HASH, Columns
from prata.serve.served import Served, digest
from prata.support.errors import DataError
from prata.support.sql_text import quoted_name, text_literal

_LONGEST_NAME = 63
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
_TYPES = {"varchar": "text", "double": "double precision", "timestamp": "timestamp without time zone"}


def short_name(name: str) -> str:
    """PostgreSQL would cut a long name, and so make one of two."""
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    return f"{name.encode()[: _LONGEST_NAME - 9].decode(errors='ignore')}_{digest(name)[:8]}"


def column_name(name: str) -> str:
    return f"{name}_" if name in _SYSTEM_COLUMNS else short_name(name)


def column_types(columns: Columns) -> dict[str, str]:
    """As the catalog spells them."""
    return {column_name(name): _TYPES.get(kind, kind.replace("decimal", "numeric")) for name, kind in columns.items()}


def listed(columns: Mapping[str, str], form: str) -> str:
    return ", ".join(form.format(name=quoted_name(name), kind=kind) for name, kind in columns.items())


@dataclass
class Mark:
    """The comment on the column of hashes: it commits with the rows, and is dumped, restored and dropped with them."""

    owner: str = FOREIGN
    entity: str = ""
    columns: list[str] = field(default_factory=list)
    """Those that prata made. Any other is a user's."""
    shape: str = ""
    fingerprint: str = ""
    comments: str = ""
    rows: int = 0
    writers: int = 0
    """The sum of the rows' transaction ids, which any write of another's changes."""
    positions: list[int] = field(default_factory=list)
    """Of the columns, which a drop and an add change, though they write no row."""


class Table:
    def __init__(self, session: Session, name: str) -> None:
        self._session, self.id = session, name
        self.schema, self.name = map(short_name, name.split(".", 1))
        self.sql = f"{quoted_name(self.schema)}.{quoted_name(self.name)}"
        self.read()

    def read(self) -> None:
        found = self._session.run(
            "select c.oid, attname, format_type(atttypid, atttypmod), attnum, col_description(c.oid, attnum), relkind"
            " from pg_class c join pg_namespace n on n.oid = relnamespace"
            " left join pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped"
            " where nspname = %s and relname = %s",
            [self.schema, self.name],
        )
        self.oid: int | None = found[0][0] if found else None
        self.columns: dict[str, str] = {row[1]: row[2] for row in found}
        self._positions: dict[str, int] = {row[1]: row[3] for row in found}
        mark = next((_parse(row[4]) for row in found if row[1] == HASH and row[5] == "r"), Mark())
        self.mark = mark if mark.entity == self.id else Mark()  # A copy of another table has its comments too.

    @property
    def owner(self) -> str | None:
        return None if self.oid is None else self.mark.owner

    def positions(self) -> list[int]:
        return [self._positions.get(name, 0) for name in self.mark.columns]

    def marking_sql(self, mark: Mark) -> str:
        return f"comment on column {self.sql}.{HASH} is {text_literal(json.dumps(asdict(mark)))}"

    def store_mark(self) -> None:
        self._session.run(self.marking_sql(self.mark))

    def make_schema(self) -> None:
        """Asks first, as even `if not exists` needs the right to create one."""
        with self._session.transaction(self.schema):
            if not self._session.run("select 1 from pg_namespace where nspname = %s", [self.schema]):
                self._session.run(f"create schema {quoted_name(self.schema)}")

    def create(self, columns: Mapping[str, str]) -> None:
        self._session.run(f"create table {self.sql} ({listed(columns, '{name} {kind}')})")
        self.read()

    def alter(self, columns: Mapping[str, str], form: str) -> None:
        if columns:
            self._session.lock_out_readers(self.sql)
            self._session.run(f"alter table {self.sql} {listed(columns, form)}")

    def refuse_to_break_views(self, columns: list[str] | None = None) -> None:
        """Those that read these columns, or the table at all."""
        found = self._session.run(
            "select distinct cast(cast(ev_class as regclass) as text), attname"
            " from pg_depend join pg_rewrite r on classid = cast('pg_rewrite' as regclass) and r.oid = objid"
            " left join pg_attribute on attrelid = refobjid and attnum = refobjsubid"
            " where refclassid = cast('pg_class' as regclass) and refobjid = %s order by 1, 2",
            [self.oid],
        )
        found = [row for row in found if columns is None or row[1] in columns]
        views, read = (", ".join(dict.fromkeys(str(row[n]) for row in found)) for n in (0, 1))
        if found and columns is None:
            raise DataError(f"these views read it: {views}. Drop them, and run this again.")
        if found:
            raise DataError(
                f"the contract drops or retypes {read}, and that would break these views: {views}. The table is left"
                " as it was. Drop the views, run `prata scan`, and create them again; or undo the change."
            )

    def refuse_to_cascade(self) -> None:
        """A row that changes is deleted and inserted, which such a key would take for its end."""
        found = self._session.run(
            "select conname || ' of ' || cast(conrelid as regclass) from pg_constraint"
            " where confrelid = %s and confdeltype in ('c', 'n', 'd') order by 1",
            [self.oid],
        )
        if found:
            raise DataError(
                "prata deletes and inserts a row that changes, and these foreign keys would delete or change your rows"
                f" with it: {', '.join(row[0] for row in found)}. The table is left as it was. Drop them, or make them"
                " `on delete no action deferrable initially deferred`, and run this again."
            )

    def meddlers(self) -> list[str]:
        """What users added that may change or swallow a write, with no error."""
        found = self._session.run(
            "with t as (select cast(%s as oid) as id)"
            " select 'trigger ' || tgname from pg_trigger, t where tgrelid = id and not tgisinternal"
            " union all select 'rule ' || rulename from pg_rewrite, t where ev_class = id"
            " union all select 'row security' from t where row_security_active(id) order by 1",
            [self.oid],
        )
        return [row[0] for row in found]

    def index_keys(self, served: Served) -> None:
        """Not unique: history repeats a key, and a mask may."""
        rules = served.entity.rules
        assert rules
        for key in dict.fromkeys((rules.primary_key, rules.keys)):
            positions = " ".join(str(self._positions[column_name(name)]) for name in key if name in served.columns)
            if positions and not self._session.run(
                "select 1 from pg_index where indrelid = %s and cast(indkey as text) = %s and indpred is null",
                [self.oid, positions],
            ):
                names = ", ".join(quoted_name(column_name(name)) for name in key if name in served.columns)
                self._session.run(f"create index on {self.sql} ({names})")

    def describe(self, served: Served) -> None:
        """Only when the descriptions change, so a comment written by hand lasts until then."""
        texts = {f"table {self.sql}": served.entity.description} | {
            f"column {self.sql}.{quoted_name(column_name(name))}": served.descriptions.get(name)
            or (name if column_name(name) != name else "")
            for name in served.columns
        }
        if self.mark.comments != (comments := digest(texts, self.positions())):
            statements = (f"comment on {on} is {text_literal(text)}" for on, text in texts.items())
            self._session.run("; ".join(statements).replace("\0", "\ufffd"))
            self.mark.comments = comments


def _parse(comment: str | None) -> Mark:
    try:
        given = json.loads(comment or "")
        return Mark(**{each.name: given[each.name] for each in fields(Mark) if each.name in given})
    except (ValueError, TypeError):
        return Mark()
