"""dbt's flags and configs on prata's models, and the generated workflow. One project, from empty to loaded."""

import json
import os
import subprocess

import pytest
import yaml

from support.project import PROGRAMS, ScratchProject

pytestmark = pytest.mark.slow

STATE = ("from fin.t", "from control.batches", "from control.entities", "from control.control_silver_technical_loads")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("features"))
    keys = {"primary_key": ["id"], "data_types": {"id": "integer"}, "description": "It's {{ all }} here"}
    project.contract({"t": keys | {"freshness": {"max_age": "1d"}}})
    configs = "models: {+persist_docs: {relation: true, columns: true}, +grants: {select: [reader]}}\n"
    project.write("dbt_project.yml", project.read("dbt_project.yml") + configs)
    project.write("packages.yml", "packages: [{local: vendor}]")
    project.write("vendor/dbt_project.yml", "name: vendor")
    project.write(
        "models/ids.sql", "{{ config(materialized='table') }} from {{ prata_require_promotion(ref('fin__t')) }}"
    )
    project.write("models/raw.sql", "select id from {{ source('bronze_fin_erp', 't') }}")
    project.write("models/after_raw.sql", "from {{ ref('raw') }}")
    project.prata("generate")
    return project


def test_the_workflow_passes_with_packages_and_models_over_bronze(project):
    steps = yaml.safe_load(project.read(".github/workflows/prata.yml"))["jobs"]["contracts"]["steps"]
    script = "\n".join(step["run"] for step in steps if "dbt " in step.get("run", ""))
    env = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=project.root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    built = project.dbt_statuses()
    assert {"fin__t", "ids", "prata_unique_key__fin__t"} <= set(built) and not {"raw", "after_raw"} & set(built)


def test_a_source_that_never_landed_is_stale(project):
    project.command("dbt", "source", "freshness")
    assert [each["status"] for each in json.loads(project.read("target/sources.json"))["results"]] == ["warn"]


def test_a_trial_of_a_new_warehouse_leaves_tables_to_read(project, tmp_path):
    (project.root / "warehouse/silver_tecnica.duckdb").unlink()
    project.deliver("t", "id", "1")
    project.prata("ingest")
    project.command("dbt", "build", "--empty")
    assert project.rows("select id from fin.t") == project.rows("from control.batches") == []
    project.prata("run")
    assert project.rows("select id from fin.t") == [(1,)]


def test_descriptions_reach_the_table_and_grants_reach_dbt(project):
    assert project.value("select comment from duckdb_tables() where table_name = 't'") == "It's {{ all }} here"
    assert "Grants for relations are not supported" in project.read("logs/dbt.log")


@pytest.mark.parametrize("flag", ["--empty", "--sample=3 days"])
def test_a_trial_loads_nothing_and_vouches_for_nothing(project, flag):
    tested = "select control, escaneado_en from meta.calidad where herramienta = 'dbt' and activo = 'fin.t' order by 1"
    project.deliver("t", "id", "2")
    project.prata("ingest")
    before = [project.rows(sql) for sql in (*STATE, tested)]
    project.command("dbt", "build", "--full-refresh", flag)
    project.prata("scan")
    assert [project.rows(sql) for sql in (*STATE, tested)] == before
    assert (
        project.value("select estado from meta.calidad where activo = 'main.ids' and control = 'dbt build'") == "error"
    )


def test_a_run_after_a_trial_makes_all_whole(project):
    assert "DBT_EMPTY" in ScratchProject(project.root, {"DBT_ENGINE_EMPTY": "true"}).prata("run", expect=2).text
    project.prata("run")
    assert project.rows("select id from ids order by 1") == [(1,), (2,)]
    assert project.rows("from meta.calidad where estado = 'error'") == []


def test_a_model_with_a_failed_microbatch_fails_the_run(project):
    project.write(
        "models/daily.sql",
        """
        {% set today = modules.datetime.datetime.now(modules.pytz.utc) %}
        {{ config(materialized='incremental', incremental_strategy='microbatch', event_time='day', batch_size='day',
          begin=(today - modules.datetime.timedelta(days=2)).strftime('%Y-%m-%d')) }}
        {% set fails = model.batch and model.batch.event_time_end > today %}
        select timestamp '2020-01-01' as day, cast('{{ "x" if fails else 1 }}' as integer) as n
        """,
    )
    assert "daily" in project.prata("run", expect=1).text
    assert project.dbt_statuses()["daily"] == "partial success"
    assert project.rows("select activo from meta.calidad where estado = 'error'") == [("main.daily",)]


def test_plain_dbt_refuses_a_url_for_bronze(project):
    said = ScratchProject(project.root, {"PRATA_BRONZE_ROOT": "nosuch://lake"}).command("dbt", "build", expect=2).text
    assert "URL (nosuch)" in said
