"""The keys that say where an entity's data is, and those of `file`. No change to one of them is breaking."""
# ruff: noqa: RUF009

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from prata.contract.durations import parse_duration
from prata.contract.keys.declaration import key, section, shaping
from prata.contract.keys.shapes import TEXTS, choice, either, list_of, map_of, text, whole_number
from prata.contract.literals import check_format
from prata.contract.places import Columns
from prata.support.errors import UsageError


def _lookback(text: str) -> timedelta | int:
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else parse_duration(text)


def _encoding(text: str) -> str:
    try:
        "".encode(codecs.lookup(text).name)
    except (LookupError, ValueError):
        raise UsageError(
            f"`{text}` is not an encoding. Write utf-8, cp1252, latin-1 or utf-16, or remove it."
        ) from None
    return text


def _delimiter(text: str) -> str:
    delimiter = "\t" if text.lower() in ("\\t", "tab") else text
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise UsageError('`delimiter` must be one character other than a quote or a line end, like ";" or "\\t".')
    return delimiter


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise UsageError(f"`{text}` is not a regular expression: {error}. Put `\\` before a plain sign.") from None
    return text


def _origin(text: str) -> str:
    if text in ("path", "sheet"):
        return text
    if not re.fullmatch("[A-Za-z]{1,3}[1-9][0-9]{0,6}", text):
        raise UsageError(f"`from` cannot be `{text}`. Write path, sheet, or a cell such as B3.")
    return text.upper()


def _reader(text: str) -> str:
    module, _, function = text.partition(":")
    if not all(name.isidentifier() for name in (*module.split("."), function)):
        raise UsageError(f"`{text}` is not a module and a function. For `read` in readers/ofx.py: readers.ofx:read.")
    return text


_FILLED = text(filled=True)
_COLUMNS = either(list_of(_FILLED, filled=True), map_of(_FILLED))


@dataclass(frozen=True)
class RecordType:
    match: Mapping[str, str] = key(map_of(text()), "The text that such a line has at each place.", None, required=True)
    columns: Columns | None = key(_COLUMNS, "The place of each column in such a line.")


@dataclass(frozen=True)
class Unpivot:
    names: tuple[str, ...] = key(TEXTS, "A column for each row of the header.", required=True)
    value: str = key(_FILLED, "The column for the cell's value.", required=True)
    keep: tuple[str, ...] = key(TEXTS, "The columns that stay as they are.")


@dataclass(frozen=True)
class ExtraColumn:
    origin: str = key(text(_origin), "path, sheet, or a cell such as B3.", name="from", required=True)
    pattern: str | None = key(text(_pattern, filled=True), "A regular expression, whose first group is the value.")


@dataclass(frozen=True)
class FileSettings:
    format: str | None = key(
        choice("csv", "xlsx", "xls", "parquet", "json", "jsonl", "fixed", "xml", "dbf", "html", "debezium"),
        "The files' format.",
    )
    encoding: str | None = key(text(_encoding), "The text encoding, like utf-8 or cp1252.")
    delimiter: str | None = key(text(_delimiter), "The one character between fields.")
    quote: str | None = key(choice('"', "'", "none"), "The sign around a field that holds the delimiter.")
    escape: str | None = key(choice("backslash", "none"), "Whether a backslash makes the next character plain text.")
    header_line: int | tuple[int, ...] | None = key(
        either(whole_number(1), list_of(whole_number(1), filled=True)),
        "The line or sheet row of the header, from 1. A list for a header of several rows.",
    )
    sheet: str | None = key(_FILLED, "The workbook's sheet. With `*`, every sheet that matches.")
    as_of_format: str | None = key(
        text(check_format), "The strptime format of the date in each file's name, like %Y-%m-%d."
    )
    columns: Columns | None = key(
        _COLUMNS,
        "For a file with no header: the names in order, or each name's place (field 3, characters 153-165, a path).",
    )
    records: str | None = key(_FILLED, "What a row is: a path in XML or JSON, or one of `record_types`.")
    record_types: Mapping[str, RecordType] = key(
        map_of(section("record_type", RecordType)), "The kinds of line in the file, outermost first."
    )
    unpivot: Unpivot | None = key(section("unpivot", Unpivot), "Makes a row of each filled cell outside `keep`.")
    skip_lines: str | None = key(
        text(_pattern, filled=True), "A regular expression. Lines that start with a match are not records."
    )
    extra_columns: Mapping[str, ExtraColumn] = key(
        map_of(section("extra_column", ExtraColumn)), "Columns taken from the file's path, the sheet's name or a cell."
    )
    reader: str | None = key(
        text(_reader), "Your own Python, as module:function. It takes a binary stream and yields dicts."
    )
    min_age: timedelta | None = key(
        text(parse_duration), "How long a file must have been left unchanged before it lands, like 10m.", shapes=False
    )

    @property
    def header_lines(self) -> tuple[int, ...]:
        return (self.header_line,) if isinstance(self.header_line, int) else self.header_line or ()

    @property
    def stored(self) -> dict[str, Any]:
        """A manifest's `file_settings`."""
        stored = shaping(self)
        if self.record_types:  # Their order says which are parents, and a JSON object has none.
            stored["record_types"] = [{"name": name, **keys} for name, keys in stored["record_types"].items()]
        return stored


@dataclass(frozen=True)
class FileSource:
    path: str = key(text(filled=True), "The files to land: a path or glob from the project's root, or a URL.", "")
    settings: FileSettings = key(
        section("file", FileSettings),
        "How to read the files, where it cannot be found without being told.",
        FileSettings(),
        name="file",
    )


@dataclass(frozen=True)
class DatabaseSource:
    url: str | None
    """As written, `${VAR}` and all: only `ingest` resolves it."""
    query: str = key(text(filled=True), "The SQL that extracts the rows from the source database.", "")
    cursor_column: str | None = key(text(filled=True), "The column of the query by which only new rows are extracted.")
    cursor_lookback: timedelta | int | None = key(
        text(_lookback), "How far behind the cursor to look for late rows: a time like 2d, or a whole number."
    )
