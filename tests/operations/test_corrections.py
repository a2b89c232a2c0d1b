"""Quarantined records go out to a spreadsheet and come back."""

import csv
import json

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from prata.control import spreadsheet
from support.project import ScratchProject

KEYED = {
    "primary_key": ["id"],
    "data_types": {"id": "string", "nota": "string", "valor": "decimal(10,3)", "dia": "date"},
    "deduplication": {"order_by": ["dia desc"]},
    "max_reject_percent": 100,
}
OPEN = "select count(*) from quarantine.records where entity = '{}' and status = 'SILVER_TECH_QUARANTINED'"


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=";"))


def save_as_excel_does(path, rows):
    with path.open("w", encoding="cp1252", errors="replace", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("corrections"))
    project.contract({"t": KEYED, "x": KEYED, "years": {"data_types": {"jan2024": "integer"}}})
    project.deliver("years", "jan2024", "1", "dez")
    project.deliver(
        "t",
        "ID;Nota;Valor;Dia",
        "007;=1+1;dez;2026-01-01",
        "2;Łódź;dez;2026-01-01",
        "3;c;dez;2026-01-01",
        "4;arroz; feijao;4;2026-01-01",
        "5;first;5;2026-01-01",
        "5;second;5;2026-01-01",
        "6;f;dez;2026-01-01",
    )
    project.deliver("t", "ID;Nota;Valor;Dia", "6;newer;66;2026-01-01")
    typed = [{"id": "01", "valor": 1.234, "dia": "ontem"}, {"id": "02", "valor": "dez", "dia": "2026-01-01"}]
    project.deliver("x", *map(json.dumps, typed), name="1.jsonl")
    project.prata("run")
    project.prata("quarantine", "export", "fin.t", "--out", project.root / "export.csv")
    return project


@pytest.fixture(scope="module")
def corrected(project):
    header, *rows = read_csv(project.root / "export.csv")
    for n, value in {0: "1,5", 1: "2", 2: "still wrong", 6: "6"}.items():
        rows[n][4] = value
    rows[3][3:] = ["arroz; feijao", "4", "01/01/2026"]
    save_as_excel_does(project.root / "fix.csv", [header, *rows])
    project.prata("quarantine", "discard", "fin.t", "--id", rows[4][0], "--reason", "the other", "--request-only")
    project.prata("reprocess", "fin.t", "--quarantine", project.root / "fix.csv", "--reason", "typed by hand")
    return project


def test_the_export_is_safe_to_open(project):
    header, first, *rest = read_csv(project.root / "export.csv")
    assert header == ["quarantine_id", "regra_violada", "id", "nota", "valor", "dia"]
    assert first[1].startswith("invalid_decimal: valor")
    assert first[2:] == ["'007", "'=1+1", "dez", "'2026-01-01"]
    assert rest[2][1].endswith("It came as: 4;arroz; feijao;4;2026-01-01")


def test_corrections_take_their_originals_place(corrected):
    assert corrected.rows(
        "select id, nota, valor::text, _metadata_parent_batch_id is not null from fin.t order by 1"
    ) == [
        ("007", "=1+1", "1.500", True),
        ("2", "Łódź", "2.000", True),
        ("4", "arroz; feijao", "4.000", True),
        ("5", "second", "5.000", False),
        ("6", "newer", "66.000", False),
    ]
    reprocessed = (
        "select status, reprocess_reason, parent_batch_id = batch_id from control.control_silver_technical_loads"
    )
    assert corrected.rows(f"{reprocessed} where is_reprocess and entity = 't'") == [
        ("SILVER_TECH_REPROCESSED", "typed by hand", True)
    ]


def test_a_correction_that_is_still_wrong_stays_open_once(corrected):
    found = corrected.rows(
        "select status, record_original from quarantine.records where entity = 't' and source_line = 4"
    )
    assert [(status, json.loads(record)["valor"]) for status, record in found] == [
        ("SILVER_TECH_QUARANTINED", "still wrong")
    ]
    listed = corrected.prata("quarantine", "list", "fin.t", "--format", "json").json()
    assert [(group["reason"], group["column"], group["records"]) for group in listed] == [
        ("invalid_decimal", "valor", 1)
    ]


def test_importing_again_changes_nothing(corrected):
    before = corrected.batches("t")
    again = corrected.prata(
        "reprocess", "fin.t", "--quarantine", corrected.root / "fix.csv", "--reason", "x", "--request-only"
    )
    assert "0 corrected, 7 left" in again.text
    assert corrected.batches("t") == before


def test_explain_tells_of_corrections_and_discards(corrected):
    events = corrected.prata("explain", "fin.t", "6", "5", "--format", "json").json()
    assert [(event["key"], event["line"], event["fate"]) for event in events] == [
        ("6", 8, "corrected, lost"),
        ("6", 2, "won"),
        ("5", 6, "discarded"),
        ("5", 7, "won"),
    ]
    assert "to data/t/002.csv:2, on the batch's age" in events[0]["why"]
    assert "typed by hand" in events[0]["why"]


def test_a_workbook_keeps_typed_cells_and_zeros(project):
    path = project.root / "x.xlsx"
    project.prata("quarantine", "export", "fin.x", "--out", path)
    header, first, second = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    assert first[6:] == ["01", "", "1,234", "ontem"]
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(
            [header, [*first[:7], "new", first[8], "02/03/2026"], [*second[:8], 2.345, second[9]]]
        ):
            sheet.write_row(line, 0, row)
    project.prata("reprocess", "fin.x", "--quarantine", path, "--reason", "in a workbook")
    assert project.rows("select id, nota, valor::text, dia::text from fin.x order by 1") == [
        ("01", "new", "1.234", "2026-03-02"),
        ("02", None, "2.345", "2026-01-01"),
    ]
    assert project.value(OPEN.format("x")) == 0


@pytest.mark.parametrize(
    ("entity", "spoil", "cause"),
    [
        ("fin.t", lambda rows: [rows[0], ["f" + rows[1][0], *rows[1][1:]]], "bad.csv:2: the quarantine_id is not in"),
        ("fin.t", lambda rows: [rows[0], ["", *rows[1][1:]]], "bad.csv:2: the quarantine_id is missing"),
        ("fin.t", lambda rows: [*rows[:2], rows[1]], "bad.csv:3: the quarantine_id stands at"),
        ("fin.t", lambda rows: [row[1:] for row in rows], "the column quarantine_id is missing"),
        ("fin.t", lambda rows: [[*rows[0][:-1], "day"], *rows[1:]], "has no column `day`"),
        ("fin.t", lambda rows: [rows[0], [*rows[1][:4], "#N/D", rows[1][5]]], "bad.csv:2: `valor` has a spreadsheet's"),
        ("fin.t", lambda rows: [rows[0], [*rows[1][:3], "#REF!", *rows[1][4:]]], "`nota` has a spreadsheet's error"),
        ("fin.x", lambda rows: rows, "is of another entity, fin.t"),
        ("fin.t", lambda rows: [["<html>"], *rows], "bad.csv: it is not the csv file"),
    ],
)
def test_a_faulty_file_is_refused_whole(project, entity, spoil, cause):
    save_as_excel_does(project.root / "bad.csv", spoil(read_csv(project.root / "export.csv")))
    before = project.batches("*")
    refusal = project.prata("reprocess", entity, "--quarantine", project.root / "bad.csv", "--reason", "x", expect=2)
    assert cause in refusal.text
    assert project.batches("*") == before


def test_decisions_outlive_silver(corrected):
    queries = [
        "select * exclude (_metadata_is_reprocess, _metadata_processed_at) from fin.t order by id",
        "select quarantine_id, status, regra_violada, record_original from quarantine.records"
        " where entity = 't' and source_line <> 7 order by 1",  # Line 7 was freed by the discard of its twin.
    ]
    before = list(map(corrected.rows, queries))
    (corrected.root / "warehouse/silver_tecnica.duckdb").unlink()
    corrected.build()
    assert list(map(corrected.rows, queries)) == before


@pytest.mark.parametrize(
    "text",
    ["=A1", "+55", "-5", "@x", " =1", "'a", "007", "123456789012", "1e3", "1/2", "1.234", "10:05:01", "1-mar", "true"],
)
def test_what_a_spreadsheet_would_run_or_convert_is_escaped(text):
    assert spreadsheet.escape(text) == f"'{text}"
    assert spreadsheet.unescape(spreadsheet.escape(text)) == text


@pytest.mark.parametrize("text", ["dez", "42", "0", "Rua 7", "d'Ávila", ""])
def test_other_cells_stay_as_they_are(text):
    assert spreadsheet.escape(text) == text


def test_a_header_that_was_escaped_comes_back(project):
    path = project.root / "years.csv"
    project.prata("quarantine", "export", "fin.years", "--out", path)
    header, row = read_csv(path)
    assert header[2] == "'jan2024"
    save_as_excel_does(path, [header, [*row[:2], "10"]])
    said = project.prata("reprocess", "fin.years", "--quarantine", path, "--reason", "typed", "--request-only").stdout
    assert "1 corrected" in said
