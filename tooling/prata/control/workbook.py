"""The quarantine export as a workbook: notes to read on the left, and on the right the cells to correct."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from prata.support.errors import DataError

_MOST_ROWS = 1_048_576
_LONGEST_INLINE_LIST = 255
_LINE_HEIGHT, _MOST_LINES = 15, 20
_WIDTHS = {"note": (8, 46), "cell": (12, 32)}
_AS_TEXT = {"num_format": "@", "valign": "top"}
_NOTE = {
    "valign": "top",
    "align": "left",
    "text_wrap": True,
    "bg_color": "#F3F4F6",
    "border": 1,
    "border_color": "#D5D9DF",
}
# A border and bold type too, so that a wrong cell is not told by colour alone.
_WRONG = {"bg_color": "#FFE3E0", "font_color": "#9C1C16", "bold": True, "border": 2, "border_color": "#B92D27"}
_HEADING = {"bold": True, "font_color": "#FFFFFF", "valign": "vcenter", "left": 1, "left_color": "#FFFFFF"}


@dataclass(frozen=True)
class Heading:
    text: str
    role: Literal["hidden", "note", "cell"]
    choices: Sequence[str] = ()


@dataclass(frozen=True)
class Line:
    cells: Sequence[str | int]
    wrong: Collection[str]
    """By heading."""


def write_workbook(path: Path, headings: Sequence[Heading], lines: Sequence[Line], off_the_list: str) -> None:
    """`off_the_list` is the question to whoever types what a drop-down lacks."""
    import xlsxwriter

    if len(lines) >= _MOST_ROWS:
        raise DataError(f"--out {path}: {len(lines):,} records do not fit in a sheet. Export to a .csv file.")
    with path.open("wb") as file, xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet("quarantine")
        as_text, note, wrong = map(book.add_format, (_AS_TEXT, _NOTE, _AS_TEXT | _WRONG))
        widths = [_width(heading, [line.cells[n] for line in lines]) for n, heading in enumerate(headings)]
        for position, heading in enumerate(headings):
            is_note = heading.role == "note"
            cells = [line.cells[position] for line in lines]
            options = {"hidden": heading.role == "hidden"}
            sheet.set_column(position, position, widths[position], None if is_note else as_text, options)
            title = book.add_format(_AS_TEXT | _HEADING | {"bg_color": "#5D6673" if is_note else "#1F55A8"})
            sheet.write_string(0, position, heading.text, title)
            for row, (line, cell) in enumerate(zip(lines, cells, strict=True), 1):
                style = note if is_note else wrong if heading.text in line.wrong else as_text
                if cell != "":
                    (sheet.write_number if isinstance(cell, int) else sheet.write_string)(row, position, cell, style)
                elif style is not as_text:
                    sheet.write_blank(row, position, None, style)
            if heading.choices and lines:
                # Only a warning: the column also reads other spellings, such as another case, or NULL.
                rule = {"validate": "list", "error_type": "warning", "error_message": off_the_list}
                source = _list_source(book, position, heading.choices)
                sheet.data_validation(1, position, len(lines), position, rule | {"source": source})
        sheet.set_row(0, 22)
        notes = {n: widths[n] for n, heading in enumerate(headings) if heading.role == "note"}
        for row, line in enumerate(lines, 1):
            # Not every program fits a row to its wrapped text.
            sheet.set_row(
                row, _LINE_HEIGHT * max(_wrapped_lines(line.cells[n], width) for n, width in notes.items()) + 3
            )
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(lines), len(headings) - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576", "two_digit_text_year": "A1:XFD1048576"})
        first_cell = [heading.role for heading in headings].index("cell")
        sheet.set_selection(1, first_cell, 1, first_cell)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(0)


def _width(heading: Heading, cells: Sequence[str | int]) -> int:
    least, most = _WIDTHS.get(heading.role, (12, 12))
    # The filter's button covers the heading's end.
    return max(least, len(heading.text) + 4, min(most, max((len(str(cell)) + 2 for cell in cells), default=0)))


def _wrapped_lines(cell: str | int, width: int) -> int:
    return min(_MOST_LINES, sum(math.ceil(len(text) / width) for text in str(cell).split("\n")))


def _list_source(book: Any, position: int, choices: Sequence[str]) -> list[str] | str:
    """A list within the rule is short, and split at commas. Any other stands in a hidden sheet."""
    from xlsxwriter.utility import xl_range_abs

    if len(",".join(choices)) <= _LONGEST_INLINE_LIST and all(choice.replace(" ", "").isalpha() for choice in choices):
        return list(choices)
    lists = book.get_worksheet_by_name("lists") or book.add_worksheet("lists")
    lists.hide()
    for row, choice in enumerate(choices):
        lists.write_string(row, position, choice)
    return f"=lists!{xl_range_abs(0, position, len(choices) - 1, position)}"
