"""What calamine leaves out of a sheet: errors, zero-padded numbers, formulas of totals, and its true extent."""

import functools
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from prata.bronze.limits import (
    FREE_SHEET_CELLS,
    MAX_RECORD_BYTES,
    MAX_SHEET_CELLS,
    MAX_SHEET_SPARSENESS,
    MIB,
    Unreadable,
)
from prata.bronze.readers.extra_columns import column_index
from prata.bronze.readers.padding import Padding, padding_of

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')
_CELL = rb'<(?:\w+:)?c(?=[^>]*?\sr="([A-Z]{1,3})(\d{1,9})")(?=[^>]*?\s%s)[^>]*+(?<!/)>(.*?)</(?:\w+:)?c>'
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)<")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_UNPLACED_CELL = re.compile(rb'<(?:\w+:)?c(?:\s(?![^>]*?\br=")|/?>)')
_ROW_OR_CELL = re.compile(rb"<((?:\w+:)?(row|c))(?=[\s/>])([^>]*)>")
_PLACE = re.compile(rb"""\sr=["']([A-Z]{0,3})(\d{1,9})["']""")
_TOTAL = re.compile(
    rb"<(?:\w+:)?f\b[^>]*>[=+]?(?:(SUM)\(|SUBTOTAL\(\d+, ?)"
    rb"(?:\$?([A-Z]+)\$?(\d+):\$?\2\$?(\d+)|[^()\[@<]*\[[^@#()<]+\])\)<"
)


@dataclass(frozen=True)
class SheetDetails:
    """By row and column, from 0."""

    errors: dict[int, dict[int, str]] = field(default_factory=dict)
    """`#DIV/0!` and its kin, which would otherwise pass for empty cells."""
    paddings: dict[int, dict[int, Padding]] = field(default_factory=dict)
    subtotals: set[int] = field(default_factory=set)
    """The lines, from 1, with a SUBTOTAL of other rows of its own column."""
    sums: set[int] = field(default_factory=set)
    """The lines, from 1, with a SUM of the rows right above."""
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
            content, count = book.sheet_by_name(sheet), 0
            rows = columns = 0
            for row, cells in enumerate(content.get_rows()):
                for column, cell in enumerate(cells):
                    if cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                        rows, columns, count = row + 1, max(columns, column + 1), count + 1
                    if cell.ctype == xlrd.XL_CELL_ERROR:
                        details.errors.setdefault(row, {})[column] = xlrd.error_text_from_code[cell.value]
                    elif cell.xf_index in padded:
                        details.paddings.setdefault(row, {})[column] = padded[cell.xf_index]
    except Exception:  # xlrd has no one class for a damaged file.
        raise Unreadable("it is not a whole workbook. Open it and save it again, or remove it.") from None
    _check_span(sheet, rows * columns, count)
    return details


def xlsx_details(archive: zipfile.ZipFile, sheet: str) -> SheetDetails:
    details, padded = SheetDetails(), _padded_styles(archive)
    rows = columns = count = 0
    for xml in _with_places(_pieces(archive, _sheet_part(archive, sheet))):
        if places := _FILLED_CELL.findall(xml):
            letters, numbers = zip(*places, strict=True)
            rows, columns = max(rows, *map(int, set(numbers))), max(columns, *map(_column, set(letters)))
            count += len(places)
        _check_span(sheet, rows * (columns + 1), MAX_SHEET_CELLS)
        if b"SUBTOTAL(" in xml or b"SUM(" in xml:
            _find_totals(xml, details)
        if b't="e"' in xml:
            for row, column, content in _cells(xml, b't="e"'):
                value = _VALUE.search(content)
                details.errors.setdefault(row, {})[column] = value[1].decode() if value else "#VALUE!"
        for style, padding in padded.items():
            for row, column, _ in _cells(xml, b's="%d"' % style):
                details.paddings.setdefault(row, {})[column] = padding
        if not details.unsaved_formula and _FORMULA.search(xml):
            for found in re.finditer(_CELL % b"", xml, re.DOTALL):
                if _FORMULA.search(found[3]) and not _VALUE.search(found[3]) and b't="str"' not in found[0]:
                    details.unsaved_formula.append((found[1] + found[2]).decode())
                    break
    _check_span(sheet, rows * (columns + 1), count)
    return details


def _check_span(sheet: str, span: int, filled: int) -> None:
    """calamine holds the whole rectangle, however few of its cells are filled."""
    limit = min(MAX_SHEET_CELLS, max(FREE_SHEET_CELLS, MAX_SHEET_SPARSENESS * filled))
    if span > limit:
        reason = "" if limit == MAX_SHEET_CELLS else f" for one with {filled:,} filled"
        raise Unreadable(
            f"sheet `{sheet}` spans more than {limit:,} cells, which is the limit{reason}."
            " Delete the stray cells far from the table, or save it as CSV."
        )


def _find_totals(xml: bytes, details: SheetDetails) -> None:
    """A record may hold a SUBTOTAL too, to number the visible rows, but of another column or of its own row."""
    for row, column, content in _cells(xml, b""):
        if found := _TOTAL.search(content):
            line, is_sum = row + 1, bool(found[1])
            if found[2] is None:  # A column of an Excel table, as its row of totals has it.
                details.subtotals.update(() if is_sum else [line])
            elif _column(found[2]) == column and not int(found[3]) <= line <= int(found[4]):
                if not is_sum:
                    details.subtotals.add(line)
                elif int(found[3]) < int(found[4]) < line:
                    details.sums.add(line)


def _with_places(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Gives each cell its `r`, which a writer may leave out of a row or a cell that follows the one before."""
    row = column = 0

    def placed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        place = _PLACE.search(tag[3])
        if tag[2] == b"row":
            row, column = int(place[2]) if place else row + 1, 0
            return tag[0]
        row, column = (int(place[2]), _column(place[1]) + 1) if place else (row, column + 1)
        return b'<%b r="%b%d"%b>' % (tag[1], _letters(column), row, _PLACE.sub(b"", tag[3]).replace(b"'", b'"'))

    for xml in pieces:
        if _UNPLACED_CELL.search(xml):
            xml = _ROW_OR_CELL.sub(placed, xml)
        elif places := _PLACE.findall(xml[xml.rfind(b' r="') :]):
            row = int(places[-1][1])
        yield xml


def _letters(number: int) -> bytes:
    """Of a column, from 1."""
    return _letters((number - 1) // 26) + bytes([ord("A") + (number - 1) % 26]) if number else b""


def _cells(xml: bytes, attribute: bytes) -> Iterator[tuple[int, int, bytes]]:
    for letters, number, content in re.findall(_CELL % attribute, xml, re.DOTALL):
        yield int(number) - 1, _column(letters), content


@functools.cache
def _column(letters: bytes) -> int:
    return column_index(letters.decode())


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


def _padded_styles(archive: zipfile.ZipFile) -> dict[int, Padding]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = _xml(archive, "xl/styles.xml")
    codes = {item.get("numFmtId"): item.get("formatCode", "") for item in styles.iterfind("{*}numFmts/{*}numFmt")}
    return _padded([codes.get(item.get("numFmtId"), "") for item in styles.iterfind("{*}cellXfs/{*}xf")])


def _padded(codes: list[str]) -> dict[int, Padding]:
    """From each style's number format."""
    return {style: padding for style, code in enumerate(codes) if (padding := padding_of(code))}
