"""A query's rows through any SQLAlchemy driver."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from prata.bronze.cells import typed_row
from prata.bronze.limits import Unreadable, check_column_count
from prata.bronze.records import Records, Row, in_chunks

_FETCH_ROWS = 500
MYSQL_DIALECTS = ("mysql", "mariadb")
# By the protocol's type code: a TIMESTAMP comes in the session's zone without saying so, and a BIT as bytes.
_MYSQL_MENDS: dict[Any, Callable[[Any], object]] = {
    7: lambda value: value.replace(tzinfo=UTC) if isinstance(value, datetime) else value,
    16: lambda value: int.from_bytes(value) if isinstance(value, bytes) else value,
}


def read_rows(connection: sa.Connection, sql: str) -> Iterator[Records]:
    is_mysql = connection.dialect.name in MYSQL_DIALECTS
    if is_mysql:
        connection.exec_driver_sql("set time_zone = '+00:00', net_write_timeout = 600")
        connection.exec_driver_sql("start transaction read only")
    # Without parameters, `%` and `:name` in the query stay text.
    result = connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(sql)
    if not result.returns_rows:
        raise Unreadable("its query returns no rows or columns. Write a SELECT in `query`.")
    headers = list(result.keys())
    check_column_count(len(headers))
    kinds = [column[1] for column in result.cursor.description] if is_mysql else []
    mends = {position: _MYSQL_MENDS[kind] for position, kind in enumerate(kinds) if kind in _MYSQL_MENDS}
    rows = (_row(values, mends) for chunk in result.partitions(_FETCH_ROWS) for values in chunk)
    unread = getattr(result.cursor, "_result", None) if connection.dialect.driver == "pymysql" else None
    try:
        yield from in_chunks(headers, (row for row in rows if any(row.cells)))
    finally:
        if unread:  # Or PyMySQL's finalisers try to read an abandoned result to its end, and print why they cannot.
            unread.unbuffered_active = False


def _row(values: Sequence[object], mends: dict[int, Callable[[Any], object]]) -> Row:
    cells = list(values)
    for position, mend in mends.items():
        cells[position] = mend(cells[position])
    return typed_row(cells)
