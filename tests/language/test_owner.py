"""One real load with every kind of fault, as its owner reads it."""

import csv
import json
import re
import shutil
import zipfile

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from prata.contract.keys.declaration import keys_of
from prata.contract.keys.entity import Rules
from prata.contract.model import Column
from prata.wording.batches import explain_hold
from support.project import REPOSITORY, ScratchProject
from support.reports import entries, owner_sections, report_of, words

# By column: its type, its keys, a good value, a bad one, and what the owner is told.
COLUMNS = {
    "uf": ("string", {"valid_values": ["PA", "RN"]}, "PA", "XX", "valores permitidos. O que é aceito: PA ou RN."),
    "taxa": ("double", {"valid_values": [1.125, 2]}, "2", "3", "O que é aceito: 1,1250 ou 2."),
    "nome": (
        "string",
        {"description": "Nome do cliente."},
        "Ana",
        "",
        "é obrigatório. O que é aceito: um texto (Nome do",
    ),
    "rua": ("string", {}, "A", "S\ufffdo", "uma letra que se perdeu"),
    "cpf": ("string", {"identifier": ["cpf", "cnpj"]}, "52998224725", "52998224726", "não é um CPF ou CNPJ válido"),
    "cep": ("string", {"pattern": r"\d{5}-\d{3}"}, "", "123", "no formato 99999-999"),
    "qtd": (
        "integer",
        {"min": 1, "max": 5000},
        "1",
        "0",
        "fora do intervalo permitido. O que é aceito: um número inteiro, de 1 a",
    ),
    "itens": ("integer", {}, "1", "1,5", "não é um número inteiro"),
    "valor": ("decimal(4,2)", {}, "1,5", "dez", "como 87,43, com até 2 dígitos antes do separador decimal e 2 depois"),
    "centavos": ("decimal(9,2)", {"implied_decimals": 2}, "100", "1,00", "os últimos 2 são as casas decimais"),
    "juros": ("decimal(5,4)", {"percent": True}, "1%", "12", "dois números diferentes. O que é aceito: um percentual"),
    "ativo": ("boolean", {}, "sim", "talvez", "O que é aceito: sim ou não."),
    "dia": ("date", {}, "2026-01-25", "31/02/2026", "O que é aceito: uma data, como 31/12/2030."),
    "prazo": ("date", {}, "2026-01-25", "01/02/26", "duas datas diferentes"),
    "visto": ("timestamp", {"format": "%d%m%Y %H%M"}, "", "ontem", "como 31122030 1845."),
    "serie": ("timestamp", {"format": "excel"}, "", "ontem", "como 47848,78125."),
    "epoca": ("timestamp", {"format": "epoch_ms"}, "", "ontem", "como 1924973100000."),
    "loja": ("string", {"transform": "value::int::text"}, "1", "um", "não pode ser convertido"),
    "setor": ("string", {"transform": "if(value = 'z', error('setor extinto'), value)"}, "a", "z", "setor extinto."),
}
GOOD = {name: good for name, (_, _, good, _, _) in COLUMNS.items()}
OTHERS = [
    ({"id": ""}, "missing_key: O campo id está vazio, e é ele que identifica"),
    ({"id": "90", "nome": "Bia"}, "unresolvable_duplicate: Outro registro desta entrega repete id"),
    ({"id": "90"}, "unresolvable_duplicate: "),
    (
        {"id": "91", "prazo": "2026-01-01"},
        "broken_rule: O prazo vence antes da venda. O que é aceito: valores que atendam",
    ),
    (
        {"id": "92", "itens": "99"},
        "viola a regra “poucos”. O que é aceito: valores que atendam à regra “poucos” (itens < 50).",
    ),
    ({"id": "93", "setor": "a;b"}, "malformed_record: A linha não corresponde"),
]
LAYOUTS = {
    ("id;v", "1;1", "2;2"): None,
    ("v", "3"): "falta a coluna id",
    ("id", "3"): "falta a coluna v",
    ("id;v;V;extra", "4;4;4;4"): "a coluna v aparece mais de uma vez; tem 1 coluna não prevista",
    ("a;b", "5;5"): "parece ser outro arquivo",
    ("id;v", "6;x", "7;x", "8;8"): "2 de 3 registros são inválidos",
    ("id;v", "9;900"): "viola a regra “teto”: Soma alta. Confira",
}
ENGLISH = re.compile(r"\b(the|is|not|of|and|with|ago|rows?|checks?|fails?|batch)\b", re.IGNORECASE)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("owner"), env={"PRATA_NOW": "2026-03-02T09:00:00"})
    keyed = {"primary_key": ["id"], "max_reject_percent": 100}
    sales = keyed | {
        "data_types": {"id": "string"} | {name: each[0] for name, each in COLUMNS.items()},
        "columns": {name: each[1] for name, each in COLUMNS.items() if each[1]},
        "required_columns": ["nome"],
        "deduplication": {"order_by": ["dia desc"]},
        "rules": [
            {"name": "vencimento", "expect": "prazo >= dia", "message": "O prazo vence antes da venda"},
            {"name": "poucos", "expect": "itens < 50"},
        ],
    }
    ceiling = {"name": "teto", "expect": "sum(v) < 100", "on_fail": "hold", "message": "Soma alta. Confira."}
    batches = {"primary_key": ["id"], "data_types": {"v": "integer"}, "rules": [ceiling]}
    events = keyed | {"file": {"format": "debezium"}, "data_types": {"nome": "string"}, "on_schema_drift": "ignore"}
    project.contract({"vendas": sales, "lotes": batches, "eventos": events})
    faulty = [{"id": str(n), name: each[3]} for n, (name, each) in enumerate(COLUMNS.items())]
    rows = [{"id": ""} | GOOD | changes for changes in (*faulty, *(changes for changes, _ in OTHERS))]
    project.deliver("vendas", ";".join(rows[0]), *(";".join(row.values()) for row in rows))
    for lines in LAYOUTS:
        project.deliver("lotes", *lines)
    project.write("data/lotes/008.xlsx", b"PK\x03\x04 cut short")
    for name, op, after in [("1", "u", {"id": 1, "nome": "__debezium_unavailable_value"}), ("2", "t", None)]:
        event = {"before": None, "after": after, "op": op, "source": {"ts_ms": 1}}
        project.deliver("eventos", json.dumps(event), name=f"{name}.jsonl")
    project.speaking("pt").prata("run", expect=1)
    return project


@pytest.fixture
def project(loaded, tmp_path):
    shutil.copytree(loaded.root, tmp_path / "project", ignore=shutil.ignore_patterns("logs"))
    return ScratchProject(tmp_path / "project", loaded.env)


def export(project, name, entity="fin.vendas"):
    path = project.root / name
    project.prata("quarantine", "export", entity, "--out", path)
    if path.suffix == ".xlsx":
        return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=";"))


def save(path, rows):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(rows):
            sheet.write_row(line, 0, row)
    return path


def take_back(project, path, *options):
    return project.prata(
        "reprocess", "fin.vendas", "--quarantine", path, "--reason", "conferido", *options, expect=None
    ).text


@pytest.fixture(scope="module")
def notes(loaded):
    header, *rows = export(loaded, "pt.csv")
    assert header == ["quarantine_id", "regra_violada", "id", *COLUMNS]
    return [row[1] for row in rows]


def test_each_row_says_where_it_is_from_what_is_wrong_and_what_is_accepted(notes):
    expected = [*(each[4] for each in COLUMNS.values()), *(said for _, said in OTHERS)]
    for line, (note, said) in enumerate(zip(notes, expected, strict=True), 2):
        assert said in note
        assert re.search(rf"O que é aceito: .+ Origem: data/vendas/001.csv, linha {line}\.", note)
        assert not ENGLISH.search(note)


def test_no_key_of_the_contract_is_in_an_english_export(project):
    keys = {"data_types", "required_columns", "order_by", "transform", "identifier", "columns"}
    keys |= {key for holder in (Column, Rules) for key in keys_of(holder) if "_" in key}
    said = " ".join(row[1] for row in export(project.speaking("en"), "en.csv"))
    assert "uf is not one of the allowed values. Accepted: PA or RN. From data/vendas/001.csv, line 2." in said
    assert [key for key in keys if re.search(rf"\b{key}\b", said)] == []


def test_a_value_that_the_database_did_not_send(loaded):
    _, row = export(loaded, "events.csv", "fin.eventos")
    assert "O banco de dados de origem não enviou o valor de nome." in row[1]


def test_every_example_is_accepted_when_typed_back_under_another_language(project):
    header, *rows = export(project, "fix.xlsx")
    typed = {"taxa": "1,1250"}
    for row, name in zip(rows, COLUMNS, strict=False):
        if example := re.search(r"como (\d[\d,/ %-]*?)(, |$)", row[header.index("O que é aceito")]):
            typed[name] = example[1]
        row[header.index(name)] = typed.get(name, row[header.index(name)])
    assert len(typed) == 10
    rows[list(COLUMNS).index("dia")][header.index("prazo")] = "2031-01-01"
    rows[list(COLUMNS).index("itens")][header.index("itens")] = typed["itens"][:1]  # Under the rule `poucos`.
    assert "10 corrected" in take_back(project.speaking("es"), save(project.root / "fix.xlsx", [header, *rows]))
    assert project.value("select count(*) from fin.vendas") == 10
    moments = "select max(visto)::text, max(serie)::text, max(epoca)::text, min(taxa) from fin.vendas"
    assert project.rows(moments) == [("2030-12-31 18:45:00",) * 3 + (1.125,)]


def test_an_untouched_workbook_and_one_of_the_first_release_import(project):
    header, first, *_ = export(project.speaking("es"), "es.xlsx")
    assert "0 corrected" in take_back(project.speaking("pt"), project.root / "es.xlsx", "--request-only")
    old = [[*header[:2], *header[6:]], [first[0], "invalid_value: uf has a value that…", first[6], "RN", *first[8:]]]
    assert "1 corrected" in take_back(project, save(project.root / "old.xlsx", old), "--request-only")


def test_the_workbook_marks_cells_freezes_the_header_offers_lists_and_hides_the_id(loaded):
    header, first, *_ = export(loaded, "pt.xlsx")
    assert first[2:6] == ["data/vendas/001.csv", 2, "O campo uf não tem um dos valores permitidos.", "uf: PA ou RN"]
    with zipfile.ZipFile(loaded.root / "pt.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert re.search('<col min="1"[^>]* hidden="1"', sheet)
    assert re.search('<pane ySplit="1"[^>]* state="frozen"', sheet)
    assert re.findall(r'sqref="(\w+):\w+"><formula1>(.*?)<', sheet) == [("H2", '"PA,RN"'), ("I2", "lists!$I$1:$I$2")]
    assert [
        row[-1] for row in CalamineWorkbook.from_path(loaded.root / "pt.xlsx").get_sheet_by_name("lists").to_python()
    ] == ["1,1250", "2"]

    wrong = re.search(r'<c r="H2" s="(\d+)"', sheet)[1]
    marked = {}
    for letter, line in re.findall(rf'<c r="([A-Z])(\d+)" s="{wrong}"', sheet):
        marked.setdefault(int(line), []).append(header[ord(letter) - ord("A")])
    assert list(marked.values())[:-1] == [*([name] for name in COLUMNS), *[["id"]] * 3, ["dia", "prazo"], ["itens"]]


def test_the_gate_says_why_each_batch_is_held(loaded):
    said = loaded.prata("gate", "fin.lotes", expect=1).text
    for number, why in list(enumerate(LAYOUTS.values(), 1))[1:]:
        assert f"(data/lotes/{number:03}.csv) está retido: {why}" in said
    assert "colunas diferentes das combinadas (schema_valid)" in said
    assert "receber uma entrega (detalhe técnico: data/lotes/008.xlsx cannot be read" in said
    assert not ENGLISH.search(re.sub(".*detalhe técnico.*", "", said))
    assert "a origem esvaziou sua tabela" in loaded.prata("gate", "fin.eventos", expect=1).text


def test_every_reason_for_a_hold_in_the_runbook_has_a_sentence():
    table = (REPOSITORY / "docs/runbook.md").read_text("utf-8").split("## A held batch")[1].split("\n## ")[0]
    reasons = re.findall(r"\w+", " ".join(re.findall(r"(?m)^\| (`.*?) \|", table)))
    assert "truncate_event" in reasons
    assert [reason for reason in reasons if explain_hold(reason, None) == explain_hold(None, None)] == []


def test_json_and_stored_rows_stay_in_english(project):
    reasons = project.prata("gate", "fin.lotes", "--format", "json", expect=1).json()
    assert reasons == project.speaking("en").prata("gate", "fin.lotes", "--format", "json", expect=1).json()
    assert "(data/lotes/002.csv) is held: incompatible_schema" in " ".join(reasons["reasons"])
    stored, translated = project.rows("select mensaje, traduccion from meta.avisos where clave = 'puerta:fin.vendas'")[
        0
    ]
    assert stored.startswith("fin.vendas: the gate is closed: quality_score_approved is false")
    assert translated.startswith("fin.vendas: o uso está bloqueado: a última entrega ficou abaixo")


@pytest.mark.parametrize(("language", "tag"), [("pt", "pt-BR"), ("es", "es")])
def test_the_report_keeps_to_one_language_and_folds_errors_away(project, language, tag):
    project.tamper("update control.entities set error_message = 'Binder Error: the column is not there'")
    project.tamper(
        "update meta.calidad set estado = 'error', detalle = 'Catalog Error: no table' where activo = 'fin.eventos'"
    )
    page = report_of(project.speaking(language))
    assert f'<html lang="{tag}">' in page
    folded = re.findall(r'<details class="more technical">.*?</details>', page)
    for error in ("Binder Error", "Catalog Error", "008.xlsx cannot be read"):
        assert page.count(error) == "".join(folded).count(error) > 0
    shown = re.sub(r'<details class="more technical">.*?</details>|<(style|script)>.*?</\1>', "", page, flags=re.DOTALL)
    labels = re.findall(r'(?:aria-label|data-label|placeholder|data-other|data-some)="(.*?)"', shown)
    assert ENGLISH.findall(words(shown) + " ".join(labels)) == []


def test_the_report_speaks_of_batches_records_and_dates(loaded):
    page = report_of(loaded)
    section = owner_sections(page)["Financeiro"]
    assert 'tem 1 coluna não prevista: "extra"' in section
    assert "Não foi possível receber o arquivo data/lotes/008.xlsx" in section
    assert "uf invalid_value 1 4% O campo uf não tem um dos valores permitidos." in words(entries(page)["fin.vendas"])
    assert "Situação em 02/03/2026 09:00 UTC" in words(page)
    assert not re.search("incidencias|vigilancia|vigente|validez|completitud", page)
