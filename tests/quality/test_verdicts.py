"""Verdicts, the gate, serving and profiles."""

from datetime import timedelta

import pyarrow.parquet

from prata.engines.connect import open_warehouse
from prata.engines.duckdb.database import DuckWarehouse
from prata.quality.artifacts import entities_with_current_green_tests
from prata.quality.profile import EXACT_UP_TO_ROWS
from prata.quality.verdicts import long_failing_checks, read_verdicts

FILLED = {"checks": [{"missing_count(email) = 0": {"name": "Filled"}}]}
NO_EMAIL = "select 1 as id, null::text as email"


def read(lake, reader):
    with open_warehouse(lake.project, read_only=True) as warehouse:
        return reader(warehouse)


def test_an_empty_warehouse_has_no_verdicts_and_a_closed_gate(lake):
    lake.contract(t={})
    for reader in (read_verdicts, long_failing_checks, entities_with_current_green_tests):
        assert not read(lake, reader)
    assert "has not been loaded" in lake.gate().reasons[0]
    assert not lake.scan().gates[0].is_open
    lake.load()
    assert lake.scan().gates[0].is_open


def test_results_age_and_the_gate_takes_a_longer_or_shorter_age(lake):
    lake.contract(t={})
    lake.load()
    lake.scan()
    lake.wait(hours=2)
    assert lake.verdict() == ("apto", True)
    assert lake.gate().is_open
    assert "not current" in lake.gate(max_age=timedelta(hours=1)).reasons[0]
    lake.wait(days=2)
    assert lake.verdict() == ("apto", False)
    assert not lake.gate().is_open
    assert lake.gate(max_age=timedelta(days=3)).is_open
    lake.scan()
    assert lake.verdict() == ("apto", True), "dbt's results do not age"


def test_a_load_a_held_batch_and_a_failed_build_show_with_no_new_scan(lake):
    lake.contract(t={})
    lake.load()
    lake.scan()
    lake.load()
    assert lake.verdict() == ("apto", False)
    assert not lake.gate(max_age=timedelta(days=9)).is_open
    lake.sql("update control.entities set error_message = 'disk full'")
    assert lake.verdict()[0] == "con incidencias"
    lake.load(held="incompatible_schema")
    assert lake.verdict()[0] == "con incidencias"
    assert "(data/1.csv) is held: incompatible_schema" in lake.gate().reasons[0]


def test_soda_alone_does_not_make_an_entity_current(lake):
    lake.contract(t={})
    lake.load()
    lake.sql("delete from meta.calidad")
    assert not lake.scan().gates[0].is_open
    assert lake.verdict() == ("apto", False)


def test_an_entity_is_current_only_once_its_generated_checks_have_run(lake):
    lake.contract(t={}, u={})
    lake.load("t")
    lake.load("u", held="empty_snapshot")
    lake.write("checks/mine.yml", "checks for fin.t:\n  - row_count = 1\n")
    lake.scan()
    lake.sql("delete from meta.calidad where origen like 'checks/generated/%'")
    assert (lake.verdict(), lake.verdict("fin.u")) == (("apto", False), ("con incidencias", True))


def test_a_partial_scan_keeps_the_rest_and_what_is_removed_leaves(lake):
    lake.contract(t=FILLED, u=FILLED)
    lake.load("t", NO_EMAIL)
    lake.load("u", NO_EMAIL)
    lake.write("checks/mine.yml", "checks for fin.u:\n  - row_count = 1\n")
    lake.scan()
    before = lake.results("escaneado_en", "fin.u")
    lake.wait(hours=1)
    lake.contract(t={}, u={})
    assert [verdict.verdict for verdict in lake.scan("t").verdicts] == ["apto"]
    assert lake.results("escaneado_en", "fin.u") == before
    lake.contract(t={})
    (lake.root / "checks/mine.yml").unlink()
    lake.scan()
    for table in ("calidad", "activos", "etiquetas", "veredictos"):
        assert lake.sql(f"select distinct activo from meta.{table}") == [("fin.t",)]
    assert lake.sql("select count(*) from meta.calidad_historial where control = 'Filled'") == [(2,)]


def test_a_check_is_listed_after_six_months_without_a_pass(lake):
    lake.contract(t=FILLED)
    lake.load("t", NO_EMAIL)
    for days, listed in ((0, []), (100, []), (90, ["Filled"])):
        lake.wait(days=days)
        lake.scan()
        assert [check.control for check in read(lake, long_failing_checks)] == listed
    lake.load()
    lake.scan()
    lake.load("t", NO_EMAIL)
    lake.scan()
    assert read(lake, long_failing_checks) == ()


def test_serving_keeps_the_last_good_data(lake):
    lake.contract(t=FILLED | {"serve": True})
    file = lake.root / "warehouse/serving/dev/fin__t.parquet"

    def served():
        rows = lake.sql("select email from serving.fin__t")
        assert [(each,) for each in pyarrow.parquet.read_table(file)["email"].to_pylist()] == rows
        return rows

    lake.load()
    assert lake.scan().served == ("fin.t",)
    assert lake.scan().served == ()
    lake.load("t", NO_EMAIL)
    [alert] = [each for each in lake.scan().alerts if each.tipo == "puerta"]
    assert "serving is not refreshed" in alert.mensaje
    assert alert.responsable == "Financeiro"
    assert served() == [("a@example.com",)]
    lake.load("t", "select 1 as id, 'b' as email")
    with file.open("rb") as reader_in_progress:
        lake.scan()
        assert pyarrow.parquet.read_table(reader_in_progress)["email"].to_pylist() == ["a@example.com"]
    file.unlink()
    lake.scan()
    assert served() == [("b",)]


def test_profiles_are_dated_and_measured_again_only_after_a_change(lake):
    lake.contract(t={}, big={})
    lake.load("t", "select *, 'h' as _metadata_x from (values (1, 'b'), (10, null), (2, 'b')) v(id, email)")
    lake.load("big", f"select range as id from range({EXACT_UP_TO_ROWS + 1})")
    lake.scan()
    assert lake.sql(
        "select columna, filas, nulos, distintos, minimo, maximo from meta.perfil where not distintos_aproximados"
    ) == [("id", 3, 0, 3, "1", "10"), ("email", 3, 1, 1, "b", "b")]
    assert lake.sql("select activo from meta.perfil where distintos_aproximados") == [("fin.big",)]
    for change in (lambda: None, lambda: lake.sql("delete from fin.t where id < 3"), lake.load):
        lake.wait(hours=1)
        change()
        lake.scan("t")
    assert lake.sql(
        "select maximo, medido_en = escaneado_en from meta.perfil where activo = 'fin.t' and columna = 'id'"
        " order by escaneado_en"
    ) == [("10", True), ("10", False), ("10", True), ("1", True)]


def test_a_large_table_is_measured_in_full_once_a_day_or_when_its_size_has_moved(lake, monkeypatch):
    monkeypatch.setattr("prata.quality.profile.DAILY_FROM_ROWS", 100)
    lake.contract(t={})
    for count, hours in ((1000, 0), (1030, 1), (1060, 1), (1061, 1), (1061, 25)):
        lake.wait(hours=hours)
        lake.load("t", f"select case when range < 1020 or range > 1040 then range end as id from range({count})")
        lake.scan()
    assert lake.sql("select filas, nulos, maximo, medido_en = escaneado_en from meta.perfil order by escaneado_en") == [
        (1000, 0, "999", True),
        (1030, 10, "999", False),
        (1060, 21, "1059", True),
        (1061, 21, "1059", False),
        (1061, 21, "1060", True),
    ]


def test_a_scan_and_a_gate_fetch_no_row_for_each_old_batch(lake, monkeypatch):
    lake.contract(t={})
    lake.write("target/manifest.json", "{}")
    fetched, query = [], DuckWarehouse.query

    def counting(*arguments):
        table = query(*arguments)
        fetched.append(len(table.rows))
        return table

    def work():
        lake.load()
        fetched.clear()
        lake.scan()
        assert lake.gate().is_open
        return sum(fetched)

    monkeypatch.setattr(DuckWarehouse, "query", counting)
    *_, beside_few = work(), work()
    earlier = "timestamp '2020-01-01' - to_hours(range::int)"
    for table, changes in {
        "control.batches": f"'b' || range as batch_id, {earlier} as as_of, {earlier} as ingestion_at",
        "meta.calidad_historial": f"{earlier} as escaneado_en",
        "meta.perfil": f"{earlier} as escaneado_en",
        "meta.mediciones": f"{earlier} as medido_en",
    }.items():
        lake.sql(f"insert into {table} select one.* replace ({changes}) from (from {table} limit 1) one, range(5000)")
    lake.sql("insert into meta.artefactos by name select range::text as invocacion from range(5000)")
    assert work() < 1.1 * beside_few  # With a history, a few more checks have a result.
