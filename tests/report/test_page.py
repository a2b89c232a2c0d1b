import errno
import re
from datetime import timedelta
from pathlib import Path

import pytest

from prata.engines.duckdb.database import DuckWarehouse
from support.project import ScratchProject, call_prata
from support.reports import MARKUP, NOW, OWNERS, entries, grow, health_by_table, owner_sections, report_of, words

SALES = f"Vendas {MARKUP}"


@pytest.fixture(scope="module")
def page(loaded):
    return report_of(loaded)


def test_each_table_has_its_verdict_and_the_worst_come_first(page):
    assert list(health_by_table(page).items()) == [
        ("fin.clientes", "incidents"),
        ("main.resumo", "unwatched"),
        ("fin.pedidos", "healthy"),
        ("fin.bruto", "bronze"),
    ]
    assert "<h1>2 of 4 tables need attention</h1>" in page


def test_each_trouble_is_in_its_owners_section(page):
    found = owner_sections(page)
    assert found.keys() == {"Financeiro", "Auditoria", "No owner"}
    assert "fin.clientes Batch held data/clientes/002.csv: the column nascimento is missing" in found["Financeiro"]
    assert "fin.clientes Check fails Enough customers · value 2" in found["Auditoria"]
    assert "main.resumo Unwatched" in found["No owner"]
    assert "control.batches Check fails row_count > 99" in found["No owner"]


def test_a_table_shows_its_loads_quarantine_profile_and_lineage(page):
    customers, orders = (words(entries(page)[name]) for name in ("fin.clientes", "fin.pedidos"))
    assert "Quarantine 1 open record," in customers
    assert "nascimento invalid_date 1 100%" in customers
    assert "processed data/clientes/001.csv 3 2 0 1 66.7%" in customers
    assert "nascimento PII date 50% 1 1" in customers
    assert "A held batch has other columns than the agreed ones" in customers
    assert "Records delivered latest 4" in customers
    assert "Reads from bronze.fin_erp.pedidos Feeds main.resumo Unwatched" in orders
    assert "It has 1 batch in Bronze" in words(entries(page)["fin.bruto"])


def test_erased_records_are_counted_where_there_are_any(project, page):
    project.tamper("update control.control_silver_technical_loads set record_count_erased = 7 where entity = 'pedidos'")
    assert "Erased" not in page
    assert re.search("Quarantine Erased Score .* 2 2 0 0 7 100%", words(entries(report_of(project))["fin.pedidos"]))


def test_no_value_of_any_row_is_in_the_page(loaded, page):
    assert "segredo" in loaded.value("select message from control.batches where is_blocking")
    assert loaded.value("select minimo from meta.perfil where columna = 'nota'") == "particular"
    assert not re.search("segredo|1971|particular", page)


def test_an_engines_error_loses_what_it_quotes(project):
    project.tamper("update control.entities set error_message = 'Conversion Error: segredo' where entity = 'pedidos'")
    page = report_of(project)
    assert re.search("fin.pedidos Load failed .* Technical detail Conversion Error", owner_sections(page)[SALES])
    assert "segredo" not in page


def test_a_measure_goes_as_soon_as_the_contract_calls_it_personal(project, page):
    contract = project.read("contracts/Fin_Erp.yml")
    project.write("contracts/Fin_Erp.yml", contract.replace("origem:", "security.classification: PII\n    origem:"))
    assert "987,654" in page
    assert "987,654" not in report_of(project)


def test_no_spanish_code_is_in_an_english_page(page):
    assert not re.search("apto|incidencias|vigilancia|vigente|validez|completitud", page)


def test_markup_stays_text(page):
    assert "<img" not in page
    assert page.count("</script>") == page.count("</style>") == 1
    for text in (f"Emissão {MARKUP}", SALES, f"origem {MARKUP}", f"Largest {MARKUP}", "<img src=x>.csv"):
        assert text in words(entries(page)["fin.pedidos"])


def test_a_verdict_past_its_age_is_not_healthy(project):
    project.env["PRATA_NOW"] = (NOW + timedelta(days=3)).isoformat()
    page = report_of(project)
    assert health_by_table(page)["fin.pedidos"] == "stale"
    assert "fin.pedidos Not current" in owner_sections(page)[SALES]
    assert re.search("Not current closed .* 3 days ago", words(entries(page)["fin.pedidos"]))


def test_a_table_that_is_not_promotable_needs_attention_though_its_checks_pass(project):
    project.tamper("update control.batches set quality_score = 90 where entity = 'pedidos'")
    assert "fin.pedidos Not promotable The latest delivery scores under" in owner_sections(report_of(project))[SALES]


def test_a_batch_that_waits_in_bronze_needs_attention(project):
    project.deliver("pedidos", "nota,valor", "a,3")
    project.prata("ingest", "fin.pedidos")
    assert "fin.pedidos Batches waiting" in owner_sections(report_of(project))[SALES]


def test_replaced_batches_and_closed_quarantine_do_not_count(project):
    project.tamper("update control.batches set is_replaced = true where is_blocking")
    project.tamper("update quarantine.records set status = 'SILVER_TECH_REPROCESSED'")
    customers = words(entries(report_of(project))["fin.clientes"])
    assert "Records delivered latest 3" in customers
    assert "invalid_date" not in customers


def test_a_warehouse_that_was_never_scanned(project):
    project.tamper("drop schema meta cascade")
    page = report_of(project)
    assert health_by_table(page) == {"fin.clientes": "unscanned", "fin.pedidos": "unscanned", "fin.bruto": "bronze"}
    assert "Batch held" in owner_sections(page)["Financeiro"]


def test_a_project_with_no_warehouse_gets_a_report_and_still_no_warehouse(tmp_path):
    project = ScratchProject.init(tmp_path)
    assert "<h1>No tables yet</h1>" in report_of(project)
    project.contract({"t": {}})
    assert "<h1>Nothing has reached Silver yet</h1>" in report_of(project)
    project.contract({"t": {"primary_key": ["id"]}})
    assert "fin.t Not scanned" in owner_sections(report_of(project))["Financeiro"]
    assert not list(tmp_path.glob("warehouse/*.duckdb"))


def test_it_changes_nothing_and_asks_the_same_of_any_warehouse(project, monkeypatch):
    asked, query = [], DuckWarehouse.query
    monkeypatch.setattr(DuckWarehouse, "query", lambda self, sql, *rest: asked.append(sql) or query(self, sql, *rest))
    database = project.root / "warehouse/silver_tecnica.duckdb"
    before = database.read_bytes()
    report_of(project)
    of_few = asked.copy()
    assert database.read_bytes() == before
    assert not re.search(r"record_original|record_normalizado|minimo|maximo|\bfin\b", " ".join(of_few))

    grow(project, tables=3, days=400)
    asked.clear()
    page = report_of(project)
    assert asked == of_few
    assert "Records delivered, 2025-03-03 to 2026-03-02" in entries(page)["big.t1"]
    assert "the latest 8 of 400" in entries(page)["big.t1"]


def test_a_full_section_is_folded_and_loses_nothing(project):
    grow(project, tables=6 * OWNERS, days=1)
    project.tamper("update meta.calidad set estado = 'error' where responsable = 'Team 0'")
    section = owner_sections(report_of(project))["Team 0"]
    assert "2 more tables" in section
    assert section.count("Check did not run") == project.value(
        "select count(*) from meta.calidad where estado = 'error'"
    )


def test_out_is_taken_from_the_current_folder(loaded, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = call_prata("report", "--project", loaded.root, "--out", "new/r.html", env=loaded.env).expecting(0)
    assert outcome.stdout.endswith(f"{tmp_path / 'new/r.html'}\n")
    assert Path("new/r.html").read_text(encoding="utf-8") == page


@pytest.mark.parametrize("name", ["contracts", "prata.yml", "prata.yml/r.html"])
def test_a_wrong_out_is_refused(project, name):
    settings = project.read("prata.yml")
    assert "--out" in project.prata("report", "--out", project.root / name, expect=2).stderr
    assert project.read("prata.yml") == settings


def test_a_write_that_fails_leaves_the_last_report(project, monkeypatch):
    last = report_of(project)
    files = set(project.root.iterdir())

    def fill_the_disk(path, text, **_):
        path.write_bytes(text[:99].encode())
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    assert "report.html cannot be written: No space left" in project.prata("report", expect=2).stderr
    assert project.read("report.html") == last
    assert set(project.root.iterdir()) == files
