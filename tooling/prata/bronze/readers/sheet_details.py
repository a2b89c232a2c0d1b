"""What calamine leaves out of a sheet: errors, zero-padded numbers, and its true extent."""

import functools
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from prata.bronze.limits import MAX_RECORD_BYTES, MAX_SHEET_CELLS, MIB, Unreadable

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')
_CELL = rb'<(?:\w+:)?c(?=[^>]*?\sr="([A-Z]{1,3})(\d{1,9})")(?=[^>]*?\s%s)[^>]*+(?<!/)>(.*?)</(?:\w+:)?c>'
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)<")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_ZERO_PADDED = re.compile(r'(?:0|-| |\\.|"[^"\d]*")+')


@dataclass(frozen=True)
class SheetDetails:
    """By row and column, from 0."""

    errors: dict[int, dict[int, str]] = field(default_factory=dict)
    """`#DIV/0!` and its kin, which would otherwise pass for empty cells."""
    digits: dict[int, dict[int, int]] = field(default_factory=dict)
    """How many digits a format such as `00000-000` shows: there, the leading zeros are part of a code."""
    unsaved_formula: list[str] = field(default_factory=list)
    """The first cell whose formula has no result in the file."""


def xls_details(path: Path, sheet: str) -> SheetDetails:
    import xlrd

    details = SheetDetails()
    try:
        options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
        with xlrd.open_workbook(path, logfile=io.StringIO(), **options) as book:
            codes = [getattr(book.format_map.get(style.format_key), "format_str", None) or "" for style in book.xf_list]
            padded = _padded(codes)
            for row, cells in enumerate(book.sheet_by_name(sheet).get_rows()):
                for column, cell in enumerate(cells):
                    if cell.ctype == xlrd.XL_CELL_ERROR:
                        details.errors.setdefault(row, {})[column] = xlrd.error_text_from_code[cell.value]
                    elif cell.xf_index in padded:
                        details.digits.setdefault(row, {})[column] = padded[cell.xf_index]
    except Exception:  # xlrd has no one class for a damaged file.
        raise Unreadable("it is not a whole workbook. Open it and save it again, or remove it.") from None
    return details


def xlsx_details(archive: zipfile.ZipFile, sheet: str) -> SheetDetails:
    """Refuses a sheet whose cells lie so far apart that calamine, which holds the whole rectangle, would run out."""
    details, padded = SheetDetails(), _padded_styles(archive)
    rows = columns = 0
    for xml in _pieces(archive, _sheet_part(archive, sheet)):
        if places := _FILLED_CELL.findall(xml):
            letters, numbers = zip(*places, strict=True)
            rows, columns = max(rows, *map(int, set(numbers))), max(columns, *map(_column, set(letters)))
        if rows * (columns + 1) > MAX_SHEET_CELLS:
            raise Unreadable(
                f"sheet `{sheet}` spans more than {MAX_SHEET_CELLS:,} cells, which is the limit."
                " Delete the stray cells far from the table, or save it as CSV."
            )
        if b't="e"' in xml:
            for row, column, content in _cells(xml, b't="e"'):
                value = _VALUE.search(content)
                details.errors.setdefault(row, {})[column] = value[1].decode() if value else "#VALUE!"
        for style, digits in padded.items():
            for row, column, _ in _cells(xml, b's="%d"' % style):
                details.digits.setdefault(row, {})[column] = digits
        if not details.unsaved_formula and _FORMULA.search(xml):
            for found in re.finditer(_CELL % b"", xml, re.DOTALL):
                if _FORMULA.search(found[3]) and not _VALUE.search(found[3]) and b't="str"' not in found[0]:
                    details.unsaved_formula.append((found[1] + found[2]).decode())
                    break
    return details


def _cells(xml: bytes, attribute: bytes) -> Iterator[tuple[int, int, bytes]]:
    for letters, number, content in re.findall(_CELL % attribute, xml, re.DOTALL):
        yield int(number) - 1, _column(letters), content


@functools.cache
def _column(letters: bytes) -> int:
    return functools.reduce(lambda total, letter: total * 26 + letter - ord("A") + 1, letters, 0) - 1


def _pieces(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """The sheet's XML, cut between rows."""
    with archive.open(part) as stream:
        rest = b""
        while block := stream.read(4 * MIB):
            whole, end, rest = (rest + block).rpartition(b"row>")
            if len(rest) > 4 * MAX_RECORD_BYTES:
                raise Unreadable(f"a row is longer than {MAX_RECORD_BYTES // MIB} MiB, which is the limit. Shorten it.")
            yield whole + end


def _xml(archive: zipfile.ZipFile, part: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(part))


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str:
    entry = next(item for item in _xml(archive, "xl/workbook.xml").iterfind(".//{*}sheet") if item.get("name") == sheet)
    link = next(value for name, value in entry.attrib.items() if name.endswith("}id"))
    targets = {item.get("Id"): item.get("Target", "") for item in _xml(archive, "xl/_rels/workbook.xml.rels")}
    return posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")


def _padded_styles(archive: zipfile.ZipFile) -> dict[int, int]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = _xml(archive, "xl/styles.xml")
    codes = {item.get("numFmtId"): item.get("formatCode", "") for item in styles.iterfind("{*}numFmts/{*}numFmt")}
    return _padded([codes.get(item.get("numFmtId"), "") for item in styles.iterfind("{*}cellXfs/{*}xf")])


def _padded(codes: list[str]) -> dict[int, int]:
    """From each style's number format."""
    return {style: code.count("0") for style, code in enumerate(codes) if "00" in code and _ZERO_PADDED.fullmatch(code)}
