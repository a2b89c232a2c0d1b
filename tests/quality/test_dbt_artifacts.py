"""dbt's artifacts, from real dbt, in a project with models of the user's own. The last test changes it."""

import os
import subprocess
import sys
from unittest import mock

import pytest
import yaml

from prata.dbt import internals as dbt_internals
from prata.engines.connect import open_warehouse
from prata.generate.scaffold import init_project
from prata.operate.run import run_pipeline
from prata.quality.artifacts import entities_with_current_green_tests
from prata.quality.verdicts import read_verdicts, unwatched_tables
from support.lake import PII, Lake

PROPERTIES = """
models:
  - name: dim
    description: <b>People</b>
    config: {meta: {owner: BI, since: 2026-01-31, more: {a: [2026-01-31]}}}
    columns:
      - {name: id, config: {meta: {security.classification: public}}, data_tests: [not_null]}
      - {name: one, data_tests: [{unique: {config: {severity: warn}}}]}
  - name: after
    columns: [{name: n, data_tests: [not_null]}]
groups: [{name: team, owner: {email: team@example.com}}]
seeds: [{name: codes, config: {group: team}}]
snapshots: [{name: snap, relation: "ref('codes')", config: {unique_key: code, strategy: check, check_cols: all}}]
sources: [{name: other, tables: [{name: far, columns: [{name: a, config: {meta: {unit: kg}}}]}]}]
exposures: [{name: board, type: dashboard, owner: {name: BI}, depends_on: ["ref('dim')"]}]
unit_tests:
  - {name: same, model: bare, given: [{input: "ref('dim')", rows: [{id: 1}]}], expect: {rows: [{id: 1}]}}
"""
VERDICT_QUERY = """
select a.activo, a.capa, count(c.control), count(c.control) filter (c.estado <> 'pass')
from meta.activos a left join meta.calidad c on c.activo = a.activo and c.herramienta = 'dbt' group by all
"""


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        lake = Lake(tmp_path_factory.mktemp("lake"), monkeypatch)
        monkeypatch.delenv("PRATA_NOW")
        for name in ("dbt_project.yml", "profiles.yml"):
            (lake.root / name).unlink()
        init_project(lake.root)
        profiles = yaml.safe_load((lake.root / "profiles.yml").read_text())
        outputs = next(iter(profiles.values()))["outputs"]
        outputs["prod"] = outputs["dev"] | {"path": "warehouse/prod/silver_tecnica.duckdb"}
        lake.write("profiles.yml", yaml.safe_dump(profiles))
        lake.contract(t={"columns": {"email": {"tags": PII}}})
        lake.write("data/1.csv", "id,email\n1,segredo@example.com\n2,b@example.com\n")
        lake.write("models/marts/step.sql", "{{ config(materialized='ephemeral') }} select * from {{ ref('fin__t') }}")
        lake.write("models/marts/dim.sql", "select id, upper(email) as contato, 1 as one from {{ ref('step') }}")
        lake.write("models/marts/bare.sql", "select id from {{ ref('dim') }}")
        lake.write(
            "models/tries/broken.sql",
            "{{ config(materialized='table') }} select email::int as n from {{ ref('fin__t') }} where id = 1",
        )
        lake.write("models/tries/after.sql", "select * from {{ ref('broken') }}")
        lake.write("models/marts/schema.yml", PROPERTIES)
        lake.write("seeds/codes.csv", "code\n1\n")
        lake.write("analyses/look.sql", "select 1")
        lake.write("checks/mine.yml", "checks for dim: [row_count = 2]\nchecks for bronze.fin_erp.t: [row_count = 2]\n")
        lake.first_run = run_pipeline(lake.project, lake.entities)
        yield lake


def dbt(lake, *arguments, status=0):
    command = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", *arguments]
    done = subprocess.run(command, cwd=lake.root, capture_output=True, text=True)
    assert done.returncode == status, done.stdout


def dbt_history(lake):
    return lake.sql(
        "select (select count(*) from meta.calidad_historial where herramienta = 'dbt'),"
        " (select count(*) from meta.ejecuciones)"
    )


def test_models_are_assets_with_their_results_owners_and_lineage(lake):
    assert sorted(lake.sql(VERDICT_QUERY)) == [
        ("fin.t", "silver_tecnica", 4, 0),
        ("main.after", "tries", 1, 1),
        ("main.bare", "marts", 0, 0),
        ("main.broken", "tries", 1, 1),
        ("main.codes", "seeds", 0, 0),
        ("main.dim", "marts", 2, 1),
        ("main.snap", "marts", 0, 0),
    ]
    assert sorted(
        lake.sql("select columna, estado, fallos, dimension, responsable from meta.calidad where activo = 'main.dim'"),
        key=str,
    ) == [
        ("id", "pass", 0, "completitud", "BI"),
        ("one", "warn", 1, "unicidad", "BI"),
        (None, "pass", None, "completitud", "BI"),
    ]
    assert lake.sql("select estado from meta.calidad where activo in ('main.broken', 'main.after')") == [("error",)] * 2
    assert lake.results(asset="bronze.fin_erp.t") == {"row_count = 2": "pass"}
    assert {("bronze.fin_erp.t", "fin.t"), ("fin.t", "quarantine.records"), ("fin.t", "main.dim")} <= set(
        lake.sql("select origen, destino from meta.linaje")
    )
    assert lake.verdict() == ("apto", True)
    with open_warehouse(lake.project, read_only=True) as warehouse:
        assert unwatched_tables(read_verdicts(warehouse)) == ("main.bare", "main.codes", "main.snap")
        assert entities_with_current_green_tests(warehouse) == {"fin.t"}


def test_personal_values_stay_out_also_downstream_and_in_dbts_errors(lake):
    assert "segredo" not in lake.all_of_meta().lower()
    for told in (str(lake.first_run.nodes), (lake.root / "logs/dbt.log").read_text()):
        assert "segredo" not in told
        assert "may quote data" in told
    assert "Conversion Error" in lake.sql("select detalle from meta.calidad where activo = 'main.broken'")[0][0]
    profile = lake.sql("select columna, maximo from meta.perfil where activo = 'main.dim' order by posicion")
    assert profile == [("id", "2"), ("contato", None), ("one", None)]


def test_artifacts_loaded_twice_half_written_or_absent_add_and_lose_nothing(lake):
    before = dbt_history(lake), sorted(lake.sql(VERDICT_QUERY))
    manifest, run = lake.root / "target/manifest.json", lake.root / "target/run_results.json"
    whole = manifest.read_bytes()
    for change in (
        lambda: manifest.write_bytes(whole + b"\n"),
        lambda: manifest.write_bytes(whole[:5000]),
        lambda: (manifest.write_bytes(whole), run.write_text("{")),
        lambda: (manifest.unlink(), run.unlink()),
    ):
        change()
        lake.scan()
        assert (dbt_history(lake), sorted(lake.sql(VERDICT_QUERY))) == before


@pytest.mark.slow
def test_another_targets_run_and_docs_generate_add_nothing(lake, monkeypatch):
    before = dbt_history(lake)
    (lake.root / "warehouse/prod").mkdir()
    with monkeypatch.context() as patch:
        patch.setenv("PRATA_TARGET", "prod")
        dbt(lake, "build", "--select", "fin__t")
    lake.scan()
    dbt(lake, "docs", "generate")
    lake.scan()
    assert dbt_history(lake) == before


def inventory(lake):
    return [
        sorted(lake.sql(f"from meta.{name}"), key=str) for name in ("activos", "etiquetas", "linaje", "ascendencia")
    ]


def test_the_hook_records_the_graph_that_the_manifest_has(lake):
    assert lake.sql("select count(*) from control.dbt_runs") == [(1,)]
    recorded, results = inventory(lake), sorted(lake.sql(VERDICT_QUERY))
    assert ("main.dim", None, "since", "2026-01-31") in recorded[1]
    lake.sql("delete from meta.activos; delete from meta.etiquetas; delete from meta.linaje")
    assert dbt_internals.invoke(["parse", "-q", "--project-dir", str(lake.root), "--profiles-dir", str(lake.root)])
    lake.scan()
    assert (inventory(lake), sorted(lake.sql(VERDICT_QUERY))) == (recorded, results)


@pytest.mark.slow
def test_results_arrive_from_any_target_path_without_json_and_from_retry(lake, tmp_path):
    """The manifest in target/ knows nothing of the new test, and must not retire its result."""
    flag = "select estado from meta.calidad where control = 'flag'"
    lake.write("tests/flag.sql", "select * from {{ ref('fin__t') }} where {{ env_var('FAILS') }}")
    with mock.patch.dict(os.environ, FAILS="true"):
        dbt(lake, "test", "--select", "flag", "--target-path", tmp_path / "a", status=1)
        dbt(lake, "run", "--select", "bare", "--target-path", tmp_path / "b", "--no-write-json")
    (lake.root / "target/manifest.json").write_bytes((lake.root / "target/manifest.json").read_bytes() + b" ")
    lake.scan()
    assert (lake.sql(flag), lake.verdict()[0]) == ([("fail",)], "con incidencias")
    assert lake.sql("select activo, estado from meta.ejecuciones where comando = 'run'") == [("main.bare", "success")]

    with mock.patch.dict(os.environ, FAILS="false"):
        dbt(lake, "retry", "--target-path", tmp_path / "a")
    (lake.root / "tests/flag.sql").unlink()
    lake.scan()
    assert (lake.sql(flag), lake.verdict()[0]) == ([("pass",)], "apto")
    assert lake.sql("select count(*) from control.dbt_runs") == [(1,)]


def test_a_partial_build_mends_what_it_ran_and_a_removed_test_leaves(lake):
    lake.write("models/tries/broken.sql", "select 1 as n")
    lake.write("models/marts/schema.yml", PROPERTIES.replace("{unique: {config: {severity: warn}}}", ""))
    dbt(lake, "build", "--select", "broken+")
    assert {verdict.asset: (verdict.verdict, verdict.current) for verdict in lake.scan().verdicts} == {
        "fin.t": ("apto", True),
        "main.after": ("apto", True),
        "main.bare": ("sin vigilancia", False),
        "main.broken": ("sin vigilancia", False),
        "main.codes": ("sin vigilancia", False),
        "main.dim": ("apto", True),
        "main.snap": ("sin vigilancia", False),
    }
    assert [verdict.asset for verdict in lake.scan("t").verdicts] == ["fin.t", "main.bare", "main.dim"]

    # A load upstream dates the results of the models downstream.
    lake.sql("update control.entities set loaded_at = loaded_at + interval 1 hour")
    assert (lake.verdict("main.dim"), lake.verdict("main.after")) == (("apto", False), ("apto", True))
    with open_warehouse(lake.project, read_only=True) as warehouse:
        assert entities_with_current_green_tests(warehouse) == set()
