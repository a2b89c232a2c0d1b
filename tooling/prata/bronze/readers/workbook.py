"""Spreadsheets: xlsx and xls, and through the same library xlsb and ods."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from prata.bronze.cells import NumberText, cell_text, typed_row
from prata.bronze.limits import HEADER_SEARCH_ROWS, MAX_WORKBOOK_BYTES, MIB, Unreadable, check_column_count
from prata.bronze.readers.archives import DAMAGE, check_expansion
from prata.bronze.readers.header import Cells, check_titles, filled, find_header, known_count, repeats_header
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.sheet_details import SheetDetails, xls_details, xlsx_details
from prata.bronze.records import Records, Row, in_chunks

_EXCEL_DIGITS = 15


@dataclass(frozen=True)
class _Sheet:
    content: calamine.CalamineSheet
    details: SheetDetails
    header_line: int
    headers: list[str]
    above: list[Cells]


def read_workbook(path: Path, request: ReadRequest) -> Iterator[Records]:
    kind = request.found["format"]
    try:
        with ExitStack() as stack:
            archive = None if kind == "xls" else stack.enter_context(zipfile.ZipFile(path))
            if archive:
                _check_size(archive, path)

            def details_of(name: str) -> SheetDetails:
                if archive is None:
                    return xls_details(path, name)
                return xlsx_details(archive, name) if kind == "xlsx" else SheetDetails()

            book = stack.enter_context(calamine.CalamineWorkbook.from_filelike(stack.enter_context(path.open("rb"))))
            sheet = _choose_sheet(book, details_of, request)
    except calamine.PasswordError:
        raise Unreadable("the workbook is protected by a password. Save it without one.") from None
    except BaseException as error:
        is_damage = isinstance(error, (calamine.CalamineError, ParseError, LookupError, StopIteration, *DAMAGE))
        if not is_damage and type(error).__name__ != "PanicException":  # Rust's panic has no class to import.
            raise
        raise Unreadable("it is not a whole workbook. Open it and save it again, or remove it.") from None
    if sheet is None:
        return
    if sheet.details.unsaved_formula:
        raise Unreadable(
            f"the formula in cell {sheet.details.unsaved_formula[0]} of sheet `{sheet.content.name}` has no saved"
            " result. Open the workbook in a spreadsheet program and save it."
        )
    check_titles(sheet.above, sheet.headers, sheet.header_line)
    request.found.update(sheet=sheet.content.name, header_line=sheet.header_line)
    yield from in_chunks(sheet.headers, _body(sheet))


def _check_size(archive: zipfile.ZipFile, path: Path) -> None:
    size = sum(member.file_size for member in archive.infolist())
    check_expansion(size, path.stat().st_size)
    if size > MAX_WORKBOOK_BYTES:
        raise Unreadable(
            f"it unpacks to more than {MAX_WORKBOOK_BYTES // MIB} MiB, which is the limit. Save it as CSV."
        )


def _choose_sheet(
    book: calamine.CalamineWorkbook, details_of: Callable[[str], SheetDetails], request: ReadRequest
) -> _Sheet | None:
    """The one that `file.sheet` names, else the one visible sheet with data, else the one with the contract's names."""
    sheets = [item for item in book.sheets_metadata if item.typ == calamine.SheetTypeEnum.WorkSheet]
    if request.settings.sheet is not None:
        names = [_named(request.settings.sheet, [item.name for item in sheets])]
    else:
        names = [item.name for item in sheets if item.visible == calamine.SheetVisibleEnum.Visible]
    best, scores = None, {}
    for name in names:
        details = details_of(name)
        if sheet := _with_header(book.get_sheet_by_name(name), details, request):
            # A sheet of notes has a single column; it competes only with its like.
            scores[name] = known_count(sheet.headers, request.known_names), len(filled(sheet.headers)) > 1
            best = sheet if scores[name] == max(scores.values()) else best
    tied = [name for name, score in scores.items() if score == max(scores.values())]
    if len(tied) > 1:
        raise Unreadable(f"any of its sheets {', '.join(tied)} could be the table. Name one in `file.sheet`.")
    if best is None and request.settings.header_line:
        raise Unreadable(f"row {request.settings.header_line} holds no header. Correct `file.header_line`.")
    return best


def _named(wanted: str, names: list[str]) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise Unreadable(f"it has no sheet `{wanted}`. Set `file.sheet` to one of: {', '.join(names)}.")


def _with_header(content: calamine.CalamineSheet, details: SheetDetails, request: ReadRequest) -> _Sheet | None:
    first_line = request.settings.header_line or 1
    rows = (row for row in _rows(content, details) if (row.line or 0) >= first_line)
    sample = list(islice(rows, HEADER_SEARCH_ROWS + (content.start or (0, 0))[0]))
    index = 0 if request.settings.header_line else find_header([row.cells for row in sample], request.known_names)
    if index is None or not sample or not filled(sample[index].cells):
        return None
    check_column_count(len(filled(sample[index].cells)))
    return _Sheet(
        content,
        details,
        sample[index].line or 1,
        [cell or "" for cell in sample[index].cells],
        [row.cells for row in sample[:index]],
    )


def _body(sheet: _Sheet) -> Iterator[Row]:
    names = filled(sheet.headers)
    for row in _rows(sheet.content, sheet.details, sheet.header_line):
        if filled(row.cells):
            yield row._replace(malformed=True) if repeats_header(row.cells, names) else row


def _rows(content: calamine.CalamineSheet, details: SheetDetails, skip: int = 0) -> Iterator[Row]:
    """From the first column in use. In the body, a cell merged over several rows holds for each of them."""
    if content.start is None:
        return
    left = content.start[1]
    merged_down: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in (content.merged_cell_ranges or []) if skip else []:
        if bottom > top and 0 <= column - left < content.width:
            merged_down.setdefault(top, []).append((column - left, bottom))
    carried: dict[int, tuple[object, int]] = {}
    for index, cells in enumerate(content.iter_rows()):
        if index < skip:
            continue
        values = [_value(cell) for cell in cells]
        for column, error in details.errors.get(index, {}).items():
            values[column - left] = error
        for column, digits in details.digits.get(index, {}).items():
            if 0 <= column - left < len(values) and type(number := values[column - left]) is int and number >= 0:
                values[column - left] = NumberText(f"{number:0{digits}}")
        carried = {column: held for column, held in carried.items() if held[1] >= index}
        carried |= {column: (values[column], bottom) for column, bottom in merged_down.get(index, ())}
        for column, (value, _) in carried.items():
            values[column] = value
        yield typed_row(values, index + 1)


def _value(cell: object) -> object:
    """A spreadsheet keeps 15 digits: what lies beyond them (0.1 + 0.2) is no part of the number that it shows."""
    if type(cell) is not float:
        return cell
    if cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return NumberText(cell_text(float(f"{cell:.{_EXCEL_DIGITS}g}")))
