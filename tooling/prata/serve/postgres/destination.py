"""Rows change in place, in one transaction: readers go on, and users' views, grants and indexes stay."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import replace

from prata.project import Project
from prata.serve.base import Destination, Verdicts
from prata.serve.postgres import transfer
from prata.serve.postgres.session import Session
from prata.serve.postgres.table import Mark, Table, column_types, short_name
from prata.serve.postgres.verdicts import update_verdicts
from prata.serve.rows import HASH, Rows
from prata.serve.served import Served
from prata.support.errors import DataError
from prata.support.sql_text import quoted_name


class PostgresDestination(Destination):
    def __init__(self, project: Project, url: str, subject: str) -> None:
        self._session = Session(url, subject, project.lock_timeout)
        super().__init__(project, self._session.label)

    def reaching(self) -> AbstractContextManager[None]:
        return self._session.reaching()

    def existing(self, names: Collection[str]) -> set[str]:
        found = self._session.run(
            "select nspname, relname from pg_class join pg_namespace n on n.oid = relnamespace where relkind = 'r'"
        )
        return {name for name in names if tuple(map(short_name, name.split(".", 1))) in set(found)}

    def owner_of(self, name: str) -> str | None:
        return Table(self._session, name).owner

    def send(self, served: Served) -> bool:
        wanted = column_types({**served.columns, HASH: "bigint"})
        table = Table(self._session, served.entity.id)
        if table.oid is None:
            table.make_schema()
        elif wanted.keys() - table.columns.keys():
            self._add_columns(table, wanted)
        with self._session.transaction(table.id):
            self._take(table)
            before = replace(table.mark)
            if table.oid is None:
                table.create(wanted)
                table.mark = Mark(self.owner, table.id)
                tally, changed = transfer.insert(self._session, table, _rows(served), False, is_new=True), True
            else:
                tally, changed = self._update(table, served, wanted)
                if changed and (meddlers := table.meddlers()):
                    self._session.run("set constraints all immediate")
                    rows = _rows(served)
                    if rows.compare_values(transfer.read_values(self._session, table, rows)):
                        raise _meddled_with(meddlers)
            mark = table.mark
            mark.columns, mark.shape, mark.fingerprint = list(wanted), served.shape, served.fingerprint
            mark.positions, (mark.rows, mark.writers) = table.positions(), tally
            table.index_keys(served)
            table.describe(served)
            if mark != before:
                table.store_mark()
            # Last, as it keeps readers out until the commit.
            table.alter(dict.fromkeys(_retired(before, table, wanted), ""), "drop column {name}")
        return changed

    def difference(self, served: Served) -> str | None:
        with self._session.transaction():
            table, wanted = Table(self._session, served.entity.id), column_types(served.columns)
            misshapen = [name for name, kind in wanted.items() if table.columns.get(name) != kind]
            if misshapen := misshapen + _retired(table.mark, table, {HASH, *wanted}):
                return f"it has other columns or types: {', '.join(misshapen)}"
            rows = _rows(served)
            changes = rows.compare_values(transfer.read_values(self._session, table, rows))
        return str(changes) if changes else None

    def empty(self, name: str) -> None:
        with self._session.transaction(name):
            self._take(table := Table(self._session, name))
            self._delete_all(table)

    def scrub(self, name: str) -> None:
        self._session.rewrite(Table(self._session, name).sql)

    def drop(self, name: str) -> None:
        with self._session.transaction(name):
            self._take(table := Table(self._session, name))
            table.refuse_to_break_views()
            self._session.lock_out_readers(table.sql)
            self._session.run(f"drop table {table.sql}")

    def update_verdicts(self, update: Callable[[Verdicts], Verdicts]) -> None:
        update_verdicts(self._session, update)

    def close(self) -> None:
        self._session.close()

    def _take(self, table: Table) -> None:
        """Keeps other writers out of a table of ours, and lets readers in."""
        table.read()
        taking_over = table.marking_sql(Mark(self.owner, table.id))
        self.check_owner(table.owner, f"take the table over with: {taking_over}")
        if table.oid is not None:
            self._session.run(f"lock table {table.sql} in share row exclusive mode")
            table.read()

    def _delete_all(self, table: Table) -> None:
        table.refuse_to_cascade()
        self._session.run(f"delete from {table.sql}")
        if (meddlers := table.meddlers()) and transfer.tally(self._session, table)[0]:
            raise _meddled_with(meddlers)

    def _add_columns(self, table: Table, wanted: dict[str, str]) -> None:
        """In a short transaction of its own, so that readers do not wait for the rows."""
        with self._session.transaction(table.id):
            self._take(table)
            table.refuse_to_break_views([*_retyped(table, wanted), *_retired(table.mark, table, wanted)])
            added = {name: kind for name, kind in wanted.items() if name not in table.columns}
            table.alter(added, "add column {name} {kind}")
            table.mark.columns, table.mark.shape = list(dict.fromkeys([*table.mark.columns, *added])), ""
            table.store_mark()

    def _update(self, table: Table, served: Served, wanted: dict[str, str]) -> tuple[tuple[int, int], bool]:
        """The new tally, and whether any row moved."""
        session, mark, retyped = self._session, table.mark, _retyped(table, wanted)
        table.refuse_to_break_views([*retyped, *_retired(mark, table, wanted)])
        if retyped or mark.shape != served.shape or mark.positions != table.positions():
            self._delete_all(table)
            table.alter(retyped, "alter column {name} type {kind} using null")
            return transfer.insert(session, table, _rows(served), False, is_new=False), True
        if mark.fingerprint == served.fingerprint:
            hashes, tally = None, transfer.tally(session, table)
        else:
            hashes, tally = transfer.read_hashes(session, table)
        if tally != (mark.rows, mark.writers):
            rows = _rows(served)
            changes = rows.compare_values(transfer.read_values(session, table, rows))
        elif hashes is None:
            return tally, False
        else:
            rows = _rows(served)
            changes = rows.compare_hashes(hashes)
        if changes.stale:
            table.refuse_to_cascade()
        gone = transfer.delete(session, table, changes.stale)
        come = transfer.insert(session, table, rows, True, is_new=False) if changes.missing_rows else (0, 0)
        return (tally[0] - gone[0] + come[0], tally[1] - gone[1] + come[1]), bool(changes)


def _meddled_with(meddlers: list[str]) -> DataError:
    return DataError(
        f"it does not keep what prata writes, because of one of these: {', '.join(meddlers)}."
        " The table is left as it was. Drop that, and run this again."
    )


def _rows(served: Served) -> Rows:
    """PostgreSQL's text cannot hold NUL."""
    return served.rows(
        lambda name, kind: (
            f"replace({quoted_name(name)}, chr(0), chr(65533))"
            if kind == "varchar" and not name.startswith("_metadata_")
            else None
        )
    )


def _retyped(table: Table, wanted: dict[str, str]) -> dict[str, str]:
    return {name: kind for name, kind in wanted.items() if table.columns.get(name, kind) != kind}


def _retired(mark: Mark, table: Table, wanted: Collection[str]) -> list[str]:
    return [name for name in mark.columns if name not in wanted and name in table.columns]
