"""dBASE and FoxPro tables, by dbfread."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

from prata.bronze.cells import NumberText, typed_row
from prata.bronze.limits import Unreadable, check_column_count
from prata.bronze.readers.request import ReadRequest
from prata.bronze.records import Records, Row, in_chunks

_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
_FLAGS = "0"
"""The type of Visual FoxPro's hidden field, whose bits say which values are null or short."""
_NULLABLE = 2
_USUAL = re.compile("[áàâãçéêíñóôõúüºª°]", re.IGNORECASE)
_SAMPLE_VALUES = 5_000


def read_dbf(path: Path, request: ReadRequest) -> Iterator[Records]:
    import dbfread

    try:
        table = _open(path, "latin-1", raw=True)
        check_column_count(len(table.fields))
        deleted = _check_whole(path, table)
        encoding = request.found["encoding"] = request.settings.encoding or _code_page(table)
        table = _open(path, encoding, parserclass=_exact_parser(dbfread.FieldParser))
        yield from in_chunks([field.name for field in table.fields if field.type != _FLAGS], _rows(table))
    except dbfread.MissingMemoFile:
        raise Unreadable(
            "its memo fields are in a .dbt or .fpt file, which is not beside it. Unpack both into one local folder."
        ) from None
    except (ValueError, struct.error, OverflowError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, 22):
            raise
        raise Unreadable("it is a damaged DBF file, or of a kind that is not read. Export it as CSV.") from None
    request.count("deleted", deleted)


def _open(path: Path, encoding: str, **options: Any) -> Any:
    from dbfread import DBF

    return DBF(str(path), encoding, ignorecase=False, recfactory=None, char_decode_errors="replace", **options)


def _check_whole(path: Path, table: Any) -> int:
    """The library takes a cut file for a shorter one. Gives the number of deleted records."""
    header = table.header
    if header.recordlen != 1 + sum(field.length for field in table.fields):
        raise ValueError("The fields do not fill the record.")
    if path.stat().st_size < header.headerlen + header.numrecords * header.recordlen:
        raise Unreadable(
            f"it is too short for the {header.numrecords:,} records that its DBF header counts."
            " Have it sent again. If it is a compressed .dbc, unpack it first."
        )
    live, deleted = len(table.records), len(table.deleted)
    if live + deleted != header.numrecords:
        raise Unreadable(
            f"its DBF header counts {header.numrecords:,} records, and it has {live + deleted:,}. Have it sent again."
        )
    return deleted


def _code_page(table: Any) -> str:
    """Many state none. Those are as often from DOS as from Windows, so the one that gives letters is taken."""
    from dbfread.codepages import guess_encoding

    with suppress(LookupError):
        if (stated := str(guess_encoding(table.header.language_driver))) != "ascii":
            return stated
    texts = (
        value.rstrip(b"\0 ")
        for record in table
        for field, (_, value) in zip(table.fields, record, strict=True)
        if field.type == "C" and not value.isascii()
    )
    sample = b"\n".join(islice(texts, _SAMPLE_VALUES))
    if sample.decode(errors="ignore").encode() == sample:
        return "utf-8"
    accented = bytes(byte for byte in sample if byte > 127)
    usual = {name: len(_USUAL.findall(accented.decode(name, "replace"))) for name in ("cp1252", "cp850")}
    best = max(usual, key=usual.__getitem__)
    if usual[best] < 0.8 * len(accented) or usual["cp1252"] == usual["cp850"]:
        raise Unreadable("it is a DBF file that states no code page. Set `file.encoding`, as in cp850 or cp1252.")
    return best


def _exact_parser(base: Any) -> type:
    """Numbers keep their digits. What is no number or date, such as an overflow's `***`, lands as text."""

    class Parser(base):  # type: ignore[misc]
        def parse(self, field: Any, data: bytes) -> object:
            if field.type == "V":
                return data
            if field.type not in "NFDL":
                return super().parse(field, data)
            text = self.decode_text(data).strip(" \0")
            if field.type in "NF":
                return NumberText(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text.strip(".") or None
            if field.type == "L":
                return {"T": True, "Y": True, "F": False, "N": False, "?": None, "": None}.get(text.upper(), text)
            with suppress(ValueError):
                return date.fromisoformat(text)
            return text if text.strip("0 ") else None

    return Parser


def _rows(table: Any) -> Iterator[Row]:
    flags_at = next((at for at, field in enumerate(table.fields) if field.type == _FLAGS), None)
    for record in table:
        values = [value for _, value in record]
        if flags_at is not None:
            values = list(_flagged(table, values, int.from_bytes(values[flags_at], "little")))
        if any(value not in (None, "") for value in values):
            yield typed_row(values)


def _flagged(table: Any, values: list[Any], bits: int) -> Iterator[object]:
    """A field of varying length takes a bit, and then a nullable one takes a bit."""
    for field, value in zip(table.fields, values, strict=True):
        if field.type == "V":
            value, bits = (value[: value[-1]] if bits & 1 else value).decode(table.encoding, "replace"), bits >> 1
        if field.type == _FLAGS:
            continue
        if field.reserved1 & _NULLABLE:
            value, bits = None if bits & 1 else value, bits >> 1
        yield value
