"""A query's rows through any SQLAlchemy driver."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import sqlalchemy as sa

from prata.bronze.cells import typed_row
from prata.bronze.databases.exact import MYSQL_DIALECTS, ODBC_DATETIMEOFFSET, Mend, mend_for, odbc_datetimeoffset
from prata.bronze.databases.failures import is_passing
from prata.bronze.databases.query import Query, Selection, Start
from prata.bronze.limits import Unreadable, check_column_count
from prata.bronze.records import Records, Row, in_chunks

_FETCH_ROWS = 500
Description = Sequence[Sequence[Any]]


def select_rows(connection: sa.Connection, sql: str, start: Start | None) -> Selection:
    """A query that the database will not take inside another is run as it is, so a cursor never makes one fail."""
    dialect = connection.dialect
    name = "mariadb" if getattr(dialect, "is_mariadb", False) else dialect.name
    query = Query(sql, name)
    _begin(connection)
    described = _describe(connection, sql) if query.is_select and (start or name != "sqlite") else []
    headers = [_header(dialect, column[0]) for column in described]
    mends = _mends(name, described)
    lossy = {position: mend.lossy for position, mend in mends.items() if mend.lossy}
    if described and start and start.header not in headers:
        start = None
    for wrapped in wrappings(query, dialect, described, start) if query.is_select and (start or lossy) else ():
        try:
            result = _execute(connection, wrapped)
        except sa.exc.DBAPIError as error:
            if is_passing(error, dialect):
                raise
            connection.rollback()
            _begin(connection)
        else:
            return Selection(_read(result, headers or list(result.keys()), mends), start is None, lossy)
    result = _execute(connection, sql)
    headers, mends = list(result.keys()), _mends(name, result.cursor.description)
    for position, mend in mends.items():
        if mend.lossy:
            _abandon(result.cursor)
            raise Unreadable(f"the driver would lose a part of `{headers[position]}`. In `query`, {mend.advice}.")
    return Selection(_read(result, headers, mends), is_whole=True)


def wrappings(query: Query, dialect: sa.Dialect, described: Description, start: Start | None) -> Iterator[str]:
    """Ways to ask for the rows from `start` on with exact values, best first."""
    if not described:
        assert start
        name = dialect.denormalize_name(start.header) if dialect.requires_name_normalize else start.header
        yield query.by_name("*", start.where(_quoted(name or start.header, dialect)))
        return
    mends, headers = _mends(dialect.name, described), [_header(dialect, column[0]) for column in described]

    def clauses(columns: list[str]) -> tuple[str, str]:
        selected = (mends[at].sql.format(column) if at in mends else column for at, column in enumerate(columns))
        return ", ".join(selected), start.where(columns[headers.index(start.header)]) if start else ""

    numbered = [f"c{position}" for position in range(len(described))]
    yield query.by_position(numbered, *clauses(numbered))
    if len({header.lower() for header in headers}) == len(headers):  # MySQL has `with` only from 8.0.
        yield query.by_name(*clauses([_quoted(column[0], dialect) for column in described]))


def _begin(connection: sa.Connection) -> None:
    if connection.dialect.name in MYSQL_DIALECTS:
        connection.exec_driver_sql("set time_zone = '+00:00', net_write_timeout = 600")
        connection.exec_driver_sql("start transaction read only")
    elif connection.dialect.driver == "pyodbc":
        connection.connection.add_output_converter(ODBC_DATETIMEOFFSET, odbc_datetimeoffset)


def _describe(connection: sa.Connection, sql: str) -> Description:
    """The columns of the query as it is written, without its rows. Empty where we know no way to ask."""
    name = connection.dialect.name
    with closing(connection.connection.cursor()) as cursor:
        if name == "oracle":
            cursor.parse(sql)
        elif name == "sqlite":
            cursor.execute(sql)
        elif name in MYSQL_DIALECTS:
            return _describe_mysql(connection, sql)
        return list(cursor.description or [])


def _describe_mysql(connection: sa.Connection, sql: str) -> Description:
    connection.exec_driver_sql("set sql_select_limit = 0")
    with _execute(connection, sql) as result:
        described = list(result.cursor.description)
    connection.exec_driver_sql("set sql_select_limit = 18446744073709551615")
    return described


def _execute(connection: sa.Connection, sql: str) -> sa.CursorResult[Any]:
    # Without parameters, `%` and `:name` in the query stay text.
    result = connection.exec_driver_sql(sql, execution_options={"stream_results": True, "no_parameters": True})
    if not result.returns_rows:
        raise Unreadable("its query returns no rows or columns. Write a SELECT in `query`.")
    return result


def _header(dialect: sa.Dialect, name: str) -> str:
    return str(dialect.normalize_name(name)) if dialect.requires_name_normalize else name


def _quoted(name: str, dialect: sa.Dialect) -> str:
    """With the subquery's name, or SQLite would take a column that has gone for a piece of text."""
    preparer = dialect.identifier_preparer
    end = preparer.final_quote
    return f"prata_source.{preparer.initial_quote}{name.replace(end, end * 2)}{end}"


def _mends(dialect: str, described: Description) -> dict[int, Mend]:
    return {position: mend for position, column in enumerate(described) if (mend := mend_for(dialect, column))}


def _read(result: sa.CursorResult[Any], headers: list[str], mends: dict[int, Mend]) -> Iterator[Records]:
    rows = (_row(values, mends) for chunk in result.partitions(_FETCH_ROWS) for values in chunk)
    cursor = result.cursor
    try:
        check_column_count(len(headers))
        yield from in_chunks(headers, (row for row in rows if any(row.cells)))
    finally:
        _abandon(cursor)


def _abandon(cursor: object) -> None:
    """Or PyMySQL's finalisers try to read an abandoned result to its end, and print why they cannot."""
    if hasattr(unread := getattr(cursor, "_result", None), "unbuffered_active"):
        unread.unbuffered_active = False  # type: ignore[union-attr]


def _row(values: Sequence[object], mends: dict[int, Mend]) -> Row:
    cells = list(values)
    for position, mend in mends.items():
        if cells[position] is not None:
            cells[position] = mend.read(cells[position])
    return typed_row(cells)
