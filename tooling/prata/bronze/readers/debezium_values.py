"""The values of a Debezium event, from Kafka Connect's JSON to Bronze's one form for each type."""

import base64
import hashlib
import uuid
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from prata.bronze.cells import NumberText, cell_text, json_text

UNAVAILABLE = "__debezium_unavailable_value"
_BYTES = UNAVAILABLE.encode()
_BASE64 = base64.b64encode(_BYTES).decode()
# Each type of column has its own form of it: bytes, hstore, and arrays of text, bytes, integers and UUIDs.
_UNAVAILABLE_TEXTS = {UNAVAILABLE, _BASE64, _BYTES.hex(), json_text({UNAVAILABLE: UNAVAILABLE})}
_UNAVAILABLE_STRUCTURES = (
    *([text] for text in (UNAVAILABLE, _BASE64, _BYTES.hex())),
    [str(byte) for byte in _BYTES],
    [str(uuid.UUID(bytes=hashlib.md5(_BYTES, usedforsecurity=False).digest(), version=3))],
    {UNAVAILABLE: UNAVAILABLE},
)
_EPOCH = datetime(1970, 1, 1)
_MILLI, _MICRO, _NANO = 10**3, 10**6, 10**9


class Moment(str):
    """The text of a date or a time that arrived typed."""

    __slots__ = ()


def is_unavailable(value: object) -> bool:
    return value in _UNAVAILABLE_TEXTS if isinstance(value, str) else value in _UNAVAILABLE_STRUCTURES


def fields_of(schema: object) -> dict[str, Any]:
    """The schemas of a struct's fields, by name."""
    fields = schema.get("fields") if isinstance(schema, dict) else None
    listed = fields if isinstance(fields, list) else []
    return {str(field.get("field")): field for field in listed if isinstance(field, dict)}


def decoded(value: Any, schema: object) -> object:
    """With no schema, the value as it is."""
    if value is None or not isinstance(schema, dict):
        return value
    name = str(schema.get("name"))
    try:
        if name == "org.apache.kafka.connect.data.Decimal":
            return _decimal(value, schema["parameters"]["scale"])
        if name == "io.debezium.data.VariableScaleDecimal":
            return _decimal(value["value"], value["scale"])
        if decode := _MOMENTS.get(name):
            return Moment(decode(value))
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError):
        # Such as PostgreSQL's infinity. With its type beside it, it cannot pass for another value.
        return f"{cell_text(value)} ({name})"
    if isinstance(value, list):
        return [decoded(item, schema.get("items")) for item in value]
    if isinstance(value, dict):
        fields = fields_of(schema)
        return {key: decoded(item, fields.get(key)) for key, item in value.items()}
    return value


def source_time(source: object) -> object:
    """When the database made the change. The event's own `ts_ms` is only when the connector read it."""
    for name, per_second in (("ts_us", _MICRO), ("ts_ms", _MILLI)):
        if isinstance(source, dict) and source.get(name) is not None:
            try:
                return Moment((_EPOCH + _span(source[name], per_second)).replace(tzinfo=UTC).isoformat(" "))
            except (ArithmeticError, TypeError, ValueError):
                return f"{cell_text(source[name])} ({name})"
    return None


def _decimal(value: str, scale: str) -> NumberText:
    """Base64 of the unscaled number in two's complement, or a plain number under `decimal.format: numeric`."""
    if isinstance(value, NumberText):
        return value
    digits = base64.b64decode(value, validate=True)
    if not digits:
        raise ValueError("no digits")
    return NumberText(cell_text(Decimal(f"{int.from_bytes(digits, 'big', signed=True)}e{-int(scale)}")))


def _span(count: str, per_second: int) -> timedelta:
    return timedelta(microseconds=int(count) * _MICRO // per_second)


def _nanoseconds(text: str, count: str, per_second: int) -> str:
    """The text, with the digits that Python's times have no room for."""
    rest = int(count) % 1000 if per_second == _NANO else 0
    return f"{text}{'' if '.' in text else '.000000'}{rest:03}" if rest else text


def _date(days: str) -> str:
    return (_EPOCH + timedelta(int(days))).date().isoformat()


def _time(per_second: int, count: str) -> str:
    return _nanoseconds(str(cell_text(_span(count, per_second))), count, per_second)


def _timestamp(per_second: int, count: str) -> str:
    """These are wall-clock times with no zone, counted as if they were in UTC."""
    return _nanoseconds((_EPOCH + _span(count, per_second)).isoformat(" "), count, per_second)


def _without_zone(text: str) -> str:
    """`time.precision.mode: isostring` writes a Z after values that have no zone."""
    return text.removesuffix("Z").replace("T", " ")


_MOMENTS: dict[str, Callable[[str], str]] = {
    "io.debezium.time.Date": _date,
    "io.debezium.time.Time": partial(_time, _MILLI),
    "io.debezium.time.MicroTime": partial(_time, _MICRO),
    "io.debezium.time.NanoTime": partial(_time, _NANO),
    "io.debezium.time.Timestamp": partial(_timestamp, _MILLI),
    "io.debezium.time.MicroTimestamp": partial(_timestamp, _MICRO),
    "io.debezium.time.NanoTimestamp": partial(_timestamp, _NANO),
    "io.debezium.time.ZonedTimestamp": lambda text: text.replace("T", " ").replace("Z", "+00:00"),
    "io.debezium.time.IsoDate": _without_zone,
    "io.debezium.time.IsoTime": _without_zone,
    "io.debezium.time.IsoTimestamp": _without_zone,
    "org.apache.kafka.connect.data.Date": _date,
    "org.apache.kafka.connect.data.Time": partial(_time, _MILLI),
    "org.apache.kafka.connect.data.Timestamp": partial(_timestamp, _MILLI),
}
