import io
import zipfile
from datetime import date, datetime

import pytest
import xlwt

from support.bronze import workbook, xls, zipped

TABLE = [["id", "v"], ["1", "a"]]
CELLS = [
    ["Relatório"],
    [],
    ["código", "valor", "dia", "ok"],
    ["007", 1.234, date(2026, 7, 10), True],
    [],
    [12345678901, "1.234", datetime(2026, 7, 10, 8, 30, 15), False],
    [3, 0.1 + 0.7, "10/07/2026", "sim"],
]


@pytest.mark.parametrize(
    "content", [workbook({"a": CELLS}), workbook({"a": CELLS}, date_1904=True), xls(CELLS)], ids=["xlsx", "1904", "xls"]
)
def test_cells_arrive_typed_one_by_one(bronze, content):
    manifest = bronze.land(content, "1.xls")
    assert bronze.rows(manifest) == [
        ["código", "valor", "dia", "ok"],
        ["007", "1.234", "2026-07-10", "true"],
        ["12345678901", "1.234", "2026-07-10 08:30:15", "false"],
        ["3", "0.8", "10/07/2026", "sim"],
    ]
    assert bronze.values(manifest, "_metadata_typed") == ["|valor|dia|ok|", "|codigo|dia|ok|", "|codigo|valor|"]
    assert bronze.values(manifest, "_metadata_source_line") == [4, 6, 7]


def test_what_a_sheet_shows_is_what_lands(bronze):
    def finish(book):
        sheet = book.worksheets()[0]
        sheet.write_row("C3", ["uf", "cep", "conta"])
        sheet.merge_range("C4:C5", "SP")
        sheet.write("D4", 1310100, book.add_format({"num_format": "00000\\-000"}))
        sheet.write("D5", 5, book.add_format({"num_format": "0.00"}))
        sheet.write_formula("E4", "=1/0", None, "#DIV/0!")
        sheet.write_formula("E5", "=1+1", None, 2)
        sheet.write_row("C6", ["uf", "cep", "conta"])
        sheet.write("C7", "RJ")

    manifest = bronze.land(workbook({"a": []}, finish), "1.xlsx")
    assert bronze.rows(manifest)[1:] == [
        ["SP", "01310100", "#DIV/0!"],
        ["SP", "5", "2"],
        '["uf", "cep", "conta"]',
        ["RJ", "", ""],
    ]
    assert bronze.values(manifest, "_metadata_source_line") == [4, 5, 6, 7]


def test_an_old_workbook_keeps_its_errors_and_leading_zeros(bronze):
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("a")
    sheet.write(1, 1, "cep")
    sheet.write(1, 2, "conta")
    sheet.write(2, 1, 1310100, xlwt.easyxf(num_format_str="00000000"))
    sheet.row(2).set_cell_error(2, "#REF!")
    book.save(out)
    assert bronze.rows(bronze.land(out.getvalue(), "1.xls")) == [["cep", "conta"], ["01310100", "#REF!"]]


def test_a_formula_that_was_never_worked_out_is_not_a_null(bronze):
    with zipfile.ZipFile(io.BytesIO(workbook({"a": [["id", "v"], [1, "=1+1"]]}))) as archive:
        parts = {name: archive.read(name).replace(b"</f><v>0</v>", b"</f><v></v>") for name in archive.namelist()}
    assert "B2" in bronze.refusal(zipped(parts), "1.xlsx")


@pytest.mark.parametrize(
    ("other", "configuration"),
    [
        ([], {}),
        ([["Notas"], ["Fonte: ERP"]], {}),
        ([["x", "y"], [1, 2]], {"columns": ("id", "v")}),
        (TABLE, {"file": {"sheet": "dados"}}),
        (TABLE, {"file": {"sheet": "2"}}),
    ],
)
def test_the_sheet_is_found(bronze, other, configuration):
    manifest = bronze.configure(**configuration).land(workbook({"Capa": other, "Dados": TABLE}), "1.xlsx")
    assert manifest.read_as["sheet"] == "Dados" and bronze.rows(manifest) == TABLE


def test_a_hidden_sheet_does_not_compete(bronze):
    content = workbook({"Dados": TABLE, "Velha": TABLE}, lambda book: book.worksheets()[1].hide())
    assert bronze.land(content, "1.xlsx").read_as["sheet"] == "Dados"


@pytest.mark.parametrize("settings", [{}, {"sheet": "Mar"}])
def test_a_sheet_is_never_guessed(bronze, settings):
    message = bronze.configure(file=settings).refusal(workbook({"Jan": TABLE, "Fev": TABLE}), "1.xlsx")
    assert "Jan, Fev" in message and "file.sheet" in message


def test_text_that_is_called_xls_is_read_as_text(bronze):
    assert bronze.rows(bronze.land("id\tv\n1\ta\n", "1.xls")) == TABLE
