"""Picks the reader for a file: by its first bytes, then `file.format`, then its name."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from prata.bronze.limits import MAX_ARCHIVE_DEPTH, Unreadable
from prata.bronze.readers import archives
from prata.bronze.readers.delimited import read_delimited
from prata.bronze.readers.json_text import read_json
from prata.bronze.readers.parquet import read_parquet
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.totals import with_totals_marked
from prata.bronze.readers.workbook import read_workbook
from prata.bronze.records import Records

_SIGNATURES = {
    "parquet": re.compile(rb"PAR1[\x00-\x08\x15-\x1f]"),
    "xls": re.compile(rb"\xd0\xcf\x11\xe0"),
    "zip": re.compile(rb"PK(\x03\x04|\x05\x06)"),
    "gzip": re.compile(rb"\x1f\x8b"),
    "bzip2": re.compile(rb"BZh\d1AY&SY"),
    "xz": re.compile(rb"\xfd7zXZ\x00"),
}
_WORKBOOK_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_BY_EXTENSION = {
    **{name: name for name in ("parquet", "xlsx", "xls", "xlsb", "ods", "zip", "json", "jsonl")},
    "xlsm": "xlsx",
    "gz": "gzip",
    "ndjson": "jsonl",
}
_JSON_START = re.compile(rb'\s*(\{\s*"|\[\s*\{)')
_MARKUP_START = re.compile(rb"\s*<(\?xml|!doctype|html|table|head|body|meta)", re.IGNORECASE)


def read_file(path: Path, name: str, request: ReadRequest) -> Iterator[Records]:
    """Yields nothing for a file without even a header."""
    return _read(path, name, request, path.stat().st_size, depth=0)


def _read(path: Path, name: str, request: ReadRequest, packed_size: int, depth: int) -> Iterator[Records]:
    if not path.stat().st_size:
        return
    kind = request.found["format"] = _format(path, name, request.settings.format)
    if kind == "zip" or kind in archives.DECOMPRESSORS:
        if depth == MAX_ARCHIVE_DEPTH:
            raise Unreadable(f"it has archives nested over {MAX_ARCHIVE_DEPTH} deep, which is the limit. Unpack it.")
        members = archives.unpack(path, name, kind, request.scratch, packed_size)
        yield from archives.as_one_table(
            (inner, _read_member(copy, inner, request, packed_size, depth + 1, is_named=kind == "zip"))
            for copy, inner in members
        )
    elif kind == "parquet":
        yield from read_parquet(path)
    elif kind in ("xls", *_WORKBOOK_PARTS.values()):
        yield from with_totals_marked(read_workbook(path, kind, request))
    else:
        with path.open("rb") as stream:
            if kind == "csv":
                yield from with_totals_marked(read_delimited(stream, request))
            else:
                yield from read_json(stream, request, is_named_lines=kind == "jsonl")


def _read_member(
    path: Path, name: str, request: ReadRequest, packed_size: int, depth: int, is_named: bool
) -> Iterator[Records]:
    try:
        yield from _read(path, name, request, packed_size, depth)
    except Unreadable as error:
        raise Unreadable(f"{name} in it: {error}" if is_named else str(error)) from None


def _format(path: Path, name: str, setting: str | None) -> str:
    with path.open("rb") as stream:
        head = stream.read(1024)
    if kind := next((kind for kind, signature in _SIGNATURES.items() if signature.match(head)), None):
        return _zip_format(path) if kind == "zip" else kind
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if _MARKUP_START.match(text) and setting != "csv":
        raise Unreadable("it is an HTML or XML page, not a table. Open it and save it as xlsx or CSV.")
    claimed = setting or _BY_EXTENSION.get(name.rpartition(".")[2].lower())
    if claimed in ("csv", "json", "jsonl"):
        return claimed
    # Many systems export delimited text and call it .xls.
    if claimed is None or (claimed == "xls" and re.search(rb"[\t;,].*[\r\n]", text)):
        return "json" if _JSON_START.match(text) else "csv"
    raise Unreadable(f"it is not the {claimed} file that it claims to be. Have it sent again, or set `file.format`.")


def _zip_format(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            parts = set(archive.namelist())
    except (*archives.DAMAGE, NotImplementedError):
        raise Unreadable("it is not a whole zip file or workbook. Have it sent again, or remove it.") from None
    return next((kind for part, kind in _WORKBOOK_PARTS.items() if part in parts), "zip")
