"""The types of which a driver would lose a part, and how to ask for them whole."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

import pyarrow as pa

MYSQL_DIALECTS = ("mysql", "mariadb")
ODBC_DATETIMEOFFSET = -155
_MYSQL_FLOAT, _MYSQL_TIMESTAMP, _MYSQL_BIT = 4, 7, 16
_MYSQL_ANY_SCALE = 31


@dataclass(frozen=True)
class Mend:
    read: Callable[[Any], object]
    sql: str = "{}"
    lossy: str | None = None
    """DuckDB's SQL for what is left of the value without `sql`."""
    advice: str = ""


def _shortest_single(value: float) -> float:
    return float(pa.scalar(value, pa.float32()).cast(pa.string()).as_py())


# The server writes a FLOAT with six digits, and a DOUBLE with all.
_FLOAT = Mend(_shortest_single, "{} + 0e0", "printf('%.6g', try_cast({} as double))", "add 0e0 to it")
# A TIMESTAMP comes in the session's zone without saying so, and a BIT as bytes.
_INSTANT = Mend(lambda value: value.replace(tzinfo=UTC) if isinstance(value, datetime) else value)
_BITS = Mend(lambda value: int.from_bytes(value) if isinstance(value, bytes) else value)
# Oracle's drivers give the wall clock and drop the offset.
_ZONED = Mend(
    datetime.fromisoformat,
    "to_char(cast({} as timestamp with time zone), 'YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM')",
    "left({}, 19)",
    "select it with to_char",
)


def mend_for(dialect: str, described: Sequence[Any]) -> Mend | None:
    """`described` is an item of the DB-API's `description`."""
    kind, scale = described[1], described[5]
    if dialect in MYSQL_DIALECTS:
        if kind == _MYSQL_FLOAT:
            return _FLOAT if scale >= _MYSQL_ANY_SCALE else None
        return {_MYSQL_TIMESTAMP: _INSTANT, _MYSQL_BIT: _BITS}.get(kind)
    if dialect == "oracle" and getattr(kind, "name", "") in ("DB_TYPE_TIMESTAMP_TZ", "DB_TYPE_TIMESTAMP_LTZ"):
        return _ZONED
    return None


def odbc_datetimeoffset(value: bytes | None) -> datetime | None:
    """From SQL_SS_TIMESTAMPOFFSET_STRUCT, which pyodbc does not read."""
    if value is None:
        return None
    year, month, day, hour, minute, second, nanos, hours, minutes = struct.unpack("<6hI2h", value)
    zone = timezone(timedelta(hours=hours, minutes=minutes))
    return datetime(year, month, day, hour, minute, second, nanos // 1000, zone)
