"""The formats that can be read. A format is one module and one entry here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from prata.bronze.readers.delimited import read_delimited
from prata.bronze.readers.json_text import read_json
from prata.bronze.readers.parquet import read_parquet
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.workbook import read_workbook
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
    may_end_in_totals: bool = False

    @property
    def is_text(self) -> bool:
        return not (self.signature or self.zip_member)


_ENTRIES = (
    Format("csv", read_delimited, may_end_in_totals=True),
    Format("json", partial(read_json, is_named_lines=False), ("json",), text_start=rb'\s*(\{\s*"|\[\s*\{)'),
    Format("jsonl", partial(read_json, is_named_lines=True), ("jsonl", "ndjson")),
    Format("parquet", read_parquet, ("parquet",), rb"PAR1[\x00-\x08\x15-\x1f]"),
    Format("xls", read_workbook, ("xls",), rb"\xd0\xcf\x11\xe0", may_end_in_totals=True),
    Format("xlsx", read_workbook, ("xlsx", "xlsm"), zip_member="xl/workbook.xml", may_end_in_totals=True),
    Format("xlsb", read_workbook, ("xlsb",), zip_member="xl/workbook.bin", may_end_in_totals=True),
    Format("ods", read_workbook, ("ods",), zip_member="content.xml", may_end_in_totals=True),
    Format("zip", None, ("zip",), rb"PK(\x03\x04|\x05\x06)"),
    Format("gzip", None, ("gz",), rb"\x1f\x8b"),
    Format("bzip2", None, (), rb"BZh\d1AY&SY"),
    Format("xz", None, (), rb"\xfd7zXZ\x00"),
)
FORMATS = {entry.name: entry for entry in _ENTRIES}
