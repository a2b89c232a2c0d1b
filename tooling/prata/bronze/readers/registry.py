"""The formats that can be read. A format is one module and one entry here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from prata.bronze.readers.dbf import read_dbf
from prata.bronze.readers.debezium import read_debezium
from prata.bronze.readers.delimited import read_delimited
from prata.bronze.readers.html_page import read_html
from prata.bronze.readers.json_text import read_json
from prata.bronze.readers.lines import without_signature
from prata.bronze.readers.own_reader import read_with_own_reader
from prata.bronze.readers.parquet import read_parquet
from prata.bronze.readers.record_types import read_fixed, read_typed_lines
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.workbook import read_workbook
from prata.bronze.readers.xml_text import read_xml
from prata.bronze.records import Records


@dataclass(frozen=True)
class Format:
    name: str
    """As in `file.format` and the manifest's `read_as`."""
    read: Callable[[Path, ReadRequest], Iterator[Records]] | None
    """None for an archive, which holds files of other formats."""
    extensions: tuple[str, ...] = ()
    signature: bytes | None = None
    """A pattern for the first bytes of a binary format. It wins over the setting and the name."""
    zip_member: str | None = None
    """For a format that is a zip, the member that tells it from others."""
    text_start: bytes | None = None
    """A pattern for the start of a text format, tried when neither the setting nor the name says."""
    has_lines: bool = False
    """Lines or a sheet's rows, with fields or characters to count."""
    is_markup: bool = False
    """Its start wins over the name."""
    has_paths: bool = False
    """`records` and `columns` are paths in it."""

    @property
    def is_text(self) -> bool:
        return not (self.signature or self.zip_member)


def _read_text(path: Path, request: ReadRequest) -> Iterator[Records]:
    with without_signature(path, request.scratch) as unsigned:
        yield from (read_typed_lines if request.settings.record_types else read_delimited)(unsigned, request)


_PROLOGUE = rb"(?is)\s*(?:<\?.*?>\s*|<!--.*?-->\s*)*+"
_HTML_TAGS = rb"html|head|body|meta|table|style|script|link|title|div|span|p|br|hr|h[1-6]|font|center|form|img|b|tr"
_HTML = _PROLOGUE + rb"<(?:!doctype\s+html|(?:" + _HTML_TAGS + rb")[\s/>])"
_XML = rb"\s*<(?:\?[xX][mM][lL]|!--|!DOCTYPE|[A-Za-z_][\w:.-]*(?:\s+[\w:.-]+\s*=|\s*/?>\s*<))"
# A version, a date, and after the header the first field's name and type.
_DBF = (
    rb"(?s)[\x02-\x05\x30-\x32\x43\x63\x83\x8b\x8e\xcb\xf5\xfb].[\0-\x0c][\0-\x1f].{28}(?=[^\0]{1,10}\0).{11}[A-Z0@+]"
)

_ENTRIES = (
    Format("csv", _read_text, has_lines=True),
    Format("fixed", read_fixed, has_lines=True),
    Format("html", read_html, ("html", "htm"), text_start=_HTML, has_lines=True, is_markup=True),
    Format("xml", read_xml, ("xml",), text_start=_XML, is_markup=True, has_paths=True),
    Format("dbf", read_dbf, ("dbf",), _DBF),
    Format("reader", read_with_own_reader),
    Format(
        "json", partial(read_json, is_named_lines=False), ("json",), text_start=rb'\s*(\{\s*"|\[\s*\{)', has_paths=True
    ),
    Format("jsonl", partial(read_json, is_named_lines=True), ("jsonl", "ndjson"), has_paths=True),
    Format("debezium", read_debezium),
    Format("parquet", read_parquet, ("parquet",), rb"PAR1[\x00-\x08\x15-\x1f]"),
    Format("xls", read_workbook, ("xls",), rb"\xd0\xcf\x11\xe0", has_lines=True),
    Format("xlsx", read_workbook, ("xlsx", "xlsm"), zip_member="xl/workbook.xml", has_lines=True),
    Format("xlsb", read_workbook, ("xlsb",), zip_member="xl/workbook.bin", has_lines=True),
    Format("ods", read_workbook, ("ods",), zip_member="content.xml", has_lines=True),
    Format("zip", None, ("zip",), rb"PK(\x03\x04|\x05\x06)"),
    Format("gzip", None, ("gz",), rb"\x1f\x8b"),
    Format("bzip2", None, (), rb"BZh\d1AY&SY"),
    Format("xz", None, (), rb"\xfd7zXZ\x00"),
)
FORMATS = {entry.name: entry for entry in _ENTRIES}
