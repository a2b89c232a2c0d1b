"""Tables in a terminal: no name or value is cut or broken while some layout has room for it."""

import pytest

from prata.cli.layout import table_lines

COLUMNS = ["entity", "status", "verdict"]
ROWS = [["fin.a", "SILVER_TECH_PROCESSED", "apto"], ["fin.b", "SILVER_TECH_FAILED", "con incidencias"]]


def words(columns, rows, width):
    lines = table_lines(columns, rows, width)
    assert all(len(line) <= (width or len(line)) and not line.endswith(" ") for line in lines)
    return [" ".join(line.split()) for line in lines if "─" not in line]


@pytest.mark.parametrize("width", [None, 48])
def test_a_table_that_fits_has_a_line_for_each_row(width):
    assert words(COLUMNS, ROWS, width) == [" ".join(row) for row in [COLUMNS, *ROWS]]


def test_a_wider_one_is_split_in_two_under_its_first_column():
    assert words(COLUMNS, ROWS, 47) == [
        *("entity status", "fin.a SILVER_TECH_PROCESSED", "fin.b SILVER_TECH_FAILED", ""),
        *("entity verdict", "fin.a apto", "fin.b con incidencias"),
    ]


def test_rows_that_the_first_column_does_not_tell_apart_become_blocks():
    block = ["entity fin.a", "status SILVER_TECH_PROCESSED", "verdict apto"]
    assert words(COLUMNS, ROWS[:1] * 2, 35) == [*block, "", *block]


def test_a_last_column_of_prose_wraps():
    lines = words(["reason", "message"], [["invalid_date", "word " * 9 + "end"]], 45)
    assert lines == ["reason message", "invalid_date" + " word" * 6, "word word word end"]


def test_many_columns_and_no_rows_list_the_names():
    names = [f"column_{n}" for n in range(30)]
    assert words(names, [], 100) == names
