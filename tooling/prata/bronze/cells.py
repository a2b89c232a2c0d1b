"""The one text form of a value that arrived typed."""

import json
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from prata.bronze.manifest import name_columns
from prata.bronze.records import Records, Row, hash_texts, typed_mark

_ESCAPES = (("\\", "\\\\"), ("\t", "\\t"), ("\n", "\\n"), ("\r", "\\r"))


class NumberText(str):
    """A number's exact text."""

    __slots__ = ()


def is_typed(value: object) -> bool:
    return isinstance(value, int | float | Decimal | date | NumberText)


def cell_text(value: object) -> str | None:
    match value:
        case None | str():
            return value
        case bool():
            return "true" if value else "false"
        case int():
            return str(value)
        case float() | Decimal():
            return number_text(str(value).removesuffix(".0") if isinstance(value, float) else str(value))
        case datetime():
            return value.isoformat(" ")
        case date() | time():
            return value.isoformat()
        case timedelta():
            seconds, micros = divmod(abs(value) // timedelta(microseconds=1), 1_000_000)
            clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
            return ("-" if value.days < 0 else "") + clock + (f".{micros:06}" if micros else "")
        case bytes() | bytearray() | memoryview():
            return _bytes_text(bytes(value))
        case list() | tuple() | dict():
            return json_text(value)
    return str(value)


def number_text(text: str) -> str:
    """Without an exponent where that is of a sensible length, so that a code kept as a double still reads as one."""
    if "e" not in text.lower() and text[-1].isdigit():
        return text
    number = Decimal(text)
    return f"{number:f}" if not number.is_finite() or abs(number.adjusted()) <= 38 else text


def json_text(value: object) -> str:
    """Compact, with numbers as exact as they came."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{json_text(str(key))}:{json_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(json_text, value)) + "]"
    text = cell_text(value)
    is_bare = isinstance(value, int | float | Decimal | NumberText)
    return text if text and is_bare else json.dumps(text, ensure_ascii=False)


def typed_row(values: Sequence[object], line: int | None = None) -> Row:
    typed = tuple(position for position, value in enumerate(values) if type(value) is not str and is_typed(value))
    return Row([cell_text(value) for value in values], line=line, typed=typed)


def typed_columns(
    headers: Sequence[str], columns: Sequence[pa.Array], typed: Sequence[int], hashes: pa.Array | None = None
) -> Records:
    """Records from columns of text, of which those at the positions `typed` arrived typed."""
    hashes = hash_rows(columns) if hashes is None else hashes
    if (kept := _filled_rows(columns)) is not None:
        columns, hashes = [column.filter(kept) for column in columns], hashes.filter(kept)
    marks = pa.repeat(pa.scalar(typed_mark(name_columns(headers), typed), pa.string()), len(hashes))
    return Records(headers, columns, hashes, typed=marks)


def _filled_rows(columns: Sequence[pa.Array]) -> pa.Array | None:
    """None if all of them are."""
    kept = None
    for column in columns:
        has_value = pc.not_equal(column, "").fill_null(False)
        kept = has_value if kept is None else pc.or_(kept, has_value)
        if kept.false_count == 0:
            return None
    return kept


def hash_rows(columns: Sequence[pa.Array]) -> pa.Array:
    """Of the cells joined by tabs, escaped so that no two rows give one text."""
    escaped = []
    for column in columns:
        data = column.buffers()[2]
        content = data.to_pybytes() if data else b""
        for char, escape in _ESCAPES:
            if char.encode() in content:
                column = pc.replace_substring(column, char, escape)
        escaped.append(column)
    joined = pc.binary_join_element_wise(*escaped, "\t", null_handling="replace", null_replacement="\\N")
    return hash_texts(joined)


def _bytes_text(value: bytes) -> str:
    """Text kept as bytes stays text. Anything else is hexadecimal, as PostgreSQL writes it."""
    try:
        text = value.decode()
    except UnicodeDecodeError:
        return "\\x" + value.hex()
    return text if "".join(text.split()).isprintable() else "\\x" + value.hex()
