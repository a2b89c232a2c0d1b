"""The keys that say where an entity's data is, and those of `file`. No change to one of them is breaking."""
# ruff: noqa: RUF009

import codecs
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from prata.contract.durations import parse_duration
from prata.contract.keys.declaration import key, section, shaping
from prata.contract.keys.shapes import choice, text, whole_number
from prata.contract.literals import check_format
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


@dataclass(frozen=True)
class FileSettings:
    format: str | None = key(choice("csv", "xlsx", "xls", "parquet", "json", "jsonl"), "The files' format.")
    encoding: str | None = key(text(_encoding), "The text encoding, like utf-8 or cp1252.")
    delimiter: str | None = key(text(_delimiter), "The one character between fields.")
    header_line: int | None = key(whole_number(1), "The line or sheet row of the header, from 1.")
    sheet: str | None = key(text(filled=True), "The workbook's sheet.")
    as_of_format: str | None = key(
        text(check_format), "The strptime format of the date in each file's name, like %Y-%m-%d."
    )

    @property
    def stored(self) -> dict[str, Any]:
        """A manifest's `file_settings`."""
        return shaping(self)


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
