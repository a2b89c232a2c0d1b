"""Reads a file of any format: finds the format, opens archives, and passes the records through the layout steps."""

import re
import zipfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from prata.bronze.limits import MAX_ARCHIVE_DEPTH, Unreadable
from prata.bronze.readers import archives
from prata.bronze.readers.registry import FORMATS, Format
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.reshaping import unpivoted, with_extra_columns
from prata.bronze.records import Records

_MARKUP_START = re.compile(rb"\s*<(\?xml|!doctype|html|table|head|body|meta)", re.IGNORECASE)


def read_file(path: Path, name: str, request: ReadRequest) -> Iterator[Records]:
    """Yields nothing for a file without even a header."""
    return _read(path, name, request, path.stat().st_size, 0, (name,))


def _with_layout(chunks: Iterator[Records], request: ReadRequest, names: tuple[str, ...]) -> Iterator[Records]:
    """The steps between any reader and the writer, in order. Each takes and gives the records of one table."""
    settings = request.settings

    def steps(records: Iterator[Records]) -> Iterator[Records]:
        if settings.unpivot:
            records = unpivoted(records, settings.unpivot)
        if settings.extra_columns:
            records = with_extra_columns(records, request, names)
        return records

    if "*" not in (settings.sheet or ""):
        return steps(chunks)
    sheets = groupby(chunks, lambda records: records.table and records.table.sheet)
    advice = "Give them the same header, or narrow `file.sheet`."
    return archives.as_one_table(((f"sheet `{name}`", steps(records)) for name, records in sheets), advice)


def _read(
    path: Path, name: str, request: ReadRequest, packed_size: int, depth: int, names: tuple[str, ...]
) -> Iterator[Records]:
    """`names` are the file's, then those of the zip members that lead here."""
    if not path.stat().st_size:
        return
    found = _format(path, name, request.settings.format)
    request.found["format"] = found.name
    if found.read:
        yield from _with_layout(found.read(path, request), request, names)
        return
    if depth == MAX_ARCHIVE_DEPTH:
        raise Unreadable(f"it has archives nested over {MAX_ARCHIVE_DEPTH} deep, which is the limit. Unpack it.")
    yield from archives.as_one_table(
        (inner, _read_member(copy, inner, request, packed_size, depth + 1, names, is_named=found.name == "zip"))
        for copy, inner in archives.unpack(path, name, found.name, request.scratch, packed_size)
    )


def _read_member(
    path: Path, name: str, request: ReadRequest, packed_size: int, depth: int, names: tuple[str, ...], is_named: bool
) -> Iterator[Records]:
    try:
        yield from _read(path, name, request, packed_size, depth, (*names, name) if is_named else names)
    except Unreadable as error:
        raise Unreadable(f"{name} in it: {error}" if is_named else str(error)) from None


def _format(path: Path, name: str, setting: str | None) -> Format:
    """By the first bytes, then `file.format`, then the name."""
    with path.open("rb") as stream:
        head = stream.read(1024)
    formats = FORMATS.values()
    if signed := next((item for item in formats if item.signature and re.match(item.signature, head)), None):
        return _zip_format(path) if signed.name == "zip" else signed
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if _MARKUP_START.match(text) and setting != "csv":
        raise Unreadable("it is an HTML or XML page, not a table. Open it and save it as xlsx or CSV.")
    extension = name.rpartition(".")[2].lower()
    claimed = setting or next((item.name for item in formats if extension in item.extensions), None)
    if claimed and FORMATS[claimed].is_text:
        return FORMATS[claimed]
    # Many systems export delimited text and call it .xls.
    if claimed is None or (claimed == "xls" and re.search(rb"[\t;,].*[\r\n]", text)):
        return next((item for item in formats if item.text_start and re.match(item.text_start, text)), FORMATS["csv"])
    raise Unreadable(f"it is not the {claimed} file that it claims to be. Have it sent again, or set `file.format`.")


def _zip_format(path: Path) -> Format:
    try:
        with zipfile.ZipFile(path) as archive:
            members = set(archive.namelist())
    except (*archives.DAMAGE, NotImplementedError):
        raise Unreadable("it is not a whole zip file or workbook. Have it sent again, or remove it.") from None
    return next((item for item in FORMATS.values() if item.zip_member in members), FORMATS["zip"])
