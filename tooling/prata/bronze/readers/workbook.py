"""Spreadsheets: xlsx and xls, and through the same library xlsb and ods."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from prata.bronze.cells import NumberText, cell_text, typed_row
from prata.bronze.limits import MAX_WORKBOOK_BYTES, MIB, Unreadable
from prata.bronze.readers.archives import DAMAGE, check_expansion
from prata.bronze.readers.grid import Grid, no_header
from prata.bronze.readers.header import filled, known_count
from prata.bronze.readers.request import ReadRequest
from prata.bronze.readers.sheet_details import SheetDetails, xls_details, xlsx_details
from prata.bronze.records import Records, Row, Table

_EXCEL_DIGITS = 15
_Opener = Callable[[str], tuple[Grid, SheetDetails]]


def read_workbook(path: Path, request: ReadRequest) -> Iterator[Records]:
    """Each sheet's records have their own `table`. One sheet at a time is in memory."""
    kind = request.found["format"]
    with ExitStack() as stack:
        with _refusing_damage():
            archive = None if kind == "xls" else stack.enter_context(zipfile.ZipFile(path))
            if archive:
                _check_size(archive, path)
            book = stack.enter_context(calamine.CalamineWorkbook.from_filelike(stack.enter_context(path.open("rb"))))

        def open_sheet(name: str) -> tuple[Grid, SheetDetails]:
            with _refusing_damage():
                if archive is None:
                    details = xls_details(path, name)
                else:
                    details = xlsx_details(archive, name) if kind == "xlsx" else SheetDetails()
                content = book.get_sheet_by_name(name)
                table, left = Table(sheet=name, sums=details.sums), (content.start or (0, 0))[1]
                merged = content.merged_cell_ranges or []
                return Grid(_rows(content, details), request, merged, left, table, details.subtotals), details

        names = []
        for grid, details in _chosen_sheets(book, open_sheet, request):
            if details.unsaved_formula:
                raise Unreadable(
                    f"the formula in cell {details.unsaved_formula[0]} of sheet `{grid.table.sheet}` has no saved"
                    " result. Open the workbook in a spreadsheet program and save it."
                )
            names.append(grid.table.sheet or "")
            request.found["sheet"] = ", ".join(names)
            yield from grid.read()
        if not names and request.settings.header_line:
            raise no_header(request)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError:
        raise Unreadable("the workbook is protected by a password. Save it without one.") from None
    except BaseException as error:
        is_damage = isinstance(error, (calamine.CalamineError, ParseError, LookupError, StopIteration, *DAMAGE))
        if not is_damage and type(error).__name__ != "PanicException":  # Rust's panic has no class to import.
            raise
        raise Unreadable("it is not a whole workbook. Open it and save it again, or remove it.") from None


def _check_size(archive: zipfile.ZipFile, path: Path) -> None:
    size = sum(member.file_size for member in archive.infolist())
    check_expansion(size, path.stat().st_size)
    if size > MAX_WORKBOOK_BYTES:
        raise Unreadable(
            f"it unpacks to more than {MAX_WORKBOOK_BYTES // MIB} MiB, which is the limit. Save it as CSV."
        )


def _chosen_sheets(
    book: calamine.CalamineWorkbook, open_sheet: _Opener, request: ReadRequest
) -> Iterator[tuple[Grid, SheetDetails]]:
    sheets = [item for item in book.sheets_metadata if item.typ == calamine.SheetTypeEnum.WorkSheet]
    visible = [item.name for item in sheets if item.visible == calamine.SheetVisibleEnum.Visible]
    wanted = request.settings.sheet
    if wanted is None or "*" not in wanted:  # No sheet's name can have a `*`.
        names = visible if wanted is None else [_named(wanted, [item.name for item in sheets])]
        yield from filter(None, [_likeliest(names, open_sheet, request)])
        return
    pattern = re.compile(".*".join(map(re.escape, wanted.strip().split("*"))), re.IGNORECASE)
    names = [name for name in visible if pattern.fullmatch(name.strip())]
    if not names:
        raise Unreadable(
            f"no visible sheet matches `{wanted}`. Set `file.sheet` to match some of: {', '.join(visible)}."
        )
    first = None
    for name in names:
        grid, details = open_sheet(name)
        if first and grid.goes_on_from(first):
            raise Unreadable(
                f"sheet `{name}` opens with records, where `{first.table.sheet}` has a header. Give it the header,"
                " or name the columns in `file.columns`, with no `file.header_line`."
            )
        if grid.names:
            first = first or grid
            yield grid, details
        elif not grid.is_blank:
            raise Unreadable(f"sheet `{name}` has no header. Correct `file.header_line`, or narrow `file.sheet`.")


def _likeliest(names: list[str], open_sheet: _Opener, request: ReadRequest) -> tuple[Grid, SheetDetails] | None:
    """The one sheet with data, else the one with the contract's names."""
    best, scores = None, {}
    for name in names:
        grid, details = open_sheet(name)
        if grid.names:
            # A sheet of notes has a single column; it competes only with its like.
            is_table = len(filled(grid.names)) > 1 and not grid.is_notes
            scores[name] = known_count(grid.names, request.known_names), is_table
            best = (grid, details) if scores[name] == max(scores.values()) else best
    tied = [name for name, score in scores.items() if score == max(scores.values())]
    if len(tied) > 1:
        raise Unreadable(
            f"any of its sheets {', '.join(tied)} could be the table. Name one in `file.sheet`, or several with `*`."
        )
    return best


def _named(wanted: str, names: list[str]) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise Unreadable(f"it has no sheet `{wanted}`. Set `file.sheet` to one of: {', '.join(names)}.")


def _rows(content: calamine.CalamineSheet, details: SheetDetails) -> Iterator[Row]:
    """Those that are not empty, from the first column in use."""
    if content.start is None:
        return
    left = content.start[1]
    for index, cells in enumerate(content.iter_rows()):
        if cells.count("") == len(cells) and index not in details.errors:
            continue
        values = [_value(cell) for cell in cells]
        for column, error in details.errors.get(index, {}).items():
            values[column - left] = error
        for column, padding in details.paddings.get(index, {}).items():
            if 0 <= column - left < len(values) and type(number := values[column - left]) is int and number >= 0:
                values[column - left] = NumberText(padding.shown(number))
        yield typed_row(values, index + 1)


def _value(cell: object) -> object:
    """A spreadsheet keeps 15 digits: what lies beyond them (0.1 + 0.2) is no part of the number that it shows."""
    if type(cell) is not float:
        return cell
    if cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return NumberText(cell_text(float(f"{cell:.{_EXCEL_DIGITS}g}")))
