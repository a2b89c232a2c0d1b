import json
import os
import shutil

import pytest

from support.copies import CPF, TRACES, copy_a_person
from support.parity import ENTITIES, LOADS, before_each_statement, build_models, load_dirty_batches, state
from support.project import ScratchProject
from support.residue import holders

pytestmark = pytest.mark.engines
ON_THE_LAKE = {"PRATA_TARGET": "ducklake"}


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    lake = ScratchProject.init(tmp_path_factory.mktemp("ducklake"), env=ON_THE_LAKE)
    return lake, load_dirty_batches(lake)


@pytest.fixture
def lake(tmp_path):
    """Loaded with one row, and with 500 more in Bronze: too many for DuckLake to keep in its catalog."""
    lake = ScratchProject.init(tmp_path / "first", env=ON_THE_LAKE)
    lake.contract({"t": {"data_types": {"n": "integer"}}})
    lake.deliver("t", "n", 0)
    lake.prata("run")
    lake.deliver("t", "n", *range(500))
    lake.prata("ingest")
    return lake


@pytest.mark.parametrize("entity", ENTITIES)
def test_the_lake_holds_what_duckdb_does(targets, entity):
    lake, twin = targets
    found = state(lake, entity)
    assert found["table"] and found["quarantine"]
    assert found == state(twin, entity)


def test_verdicts_views_and_verify_work_in_the_lake(targets):
    lake, twin = targets
    for sql in (
        "select activo, controles, incidencias, veredicto, vigente from meta.veredictos order by 1",
        "select * from control.promotion order by entity",
        "select total from main.total",
    ):
        assert lake.rows(sql) == twin.rows(sql) != []
    lake.prata("verify")


def test_another_program_reads_the_last_whole_state_during_a_load(lake):
    sql = f"select (select count(*) from fin.t) as n, count(*) as running from {LOADS} where status like '%RUNNING'"
    seen = []

    def read_before_each_commit(statement):
        if statement == "commit":
            seen.extend(lake.command("prata", "--lock-timeout", 0, "query", "--format", "json", sql).json())

    with before_each_statement(read_before_each_commit):
        build_models(lake, "fin__t")
    assert seen[-1] == {"n": 1, "running": 1}
    assert lake.dicts(sql) == [{"n": 501, "running": 0}]


def test_two_plain_builds_at_once_load_a_batch_once(lake):
    builds = [lake.start("dbt", "build", "--target-path", f"target/{n}") for n in range(2)]
    outputs = [build.communicate(timeout=300) for build in builds]
    assert [build.returncode for build in builds] == [0, 0], outputs
    assert lake.value("select count(*) from fin.t") == 501
    assert lake.rows(f"select status, count(*) from {LOADS} group by 1") == [("SILVER_TECH_PROCESSED", 2)]
    lake.command("soda", "scan", "-d", "lago", "-c", "configuration.yml", "checks/generated")


def test_a_project_can_be_moved(lake, tmp_path):
    lake.prata("run")
    assert list(lake.root.glob("warehouse/ducklake/data/fin/t/*.parquet"))
    moved = ScratchProject(shutil.move(lake.root, tmp_path / "second"), ON_THE_LAKE)
    assert json.loads(moved.prata("query", "--format", "json", "select max(n) as n from fin.t").stdout) == [{"n": 499}]


def test_an_extension_that_cannot_be_loaded_is_explained(tmp_path):
    lake = ScratchProject.init(tmp_path, env=ON_THE_LAKE | {"PRATA_DUCKLAKE_EXTENSION": os.fspath(tmp_path / "no.ext")})
    assert "PRATA_DUCKLAKE_EXTENSION" in lake.prata("query", "select 1", expect=2).text


def test_an_erasure_leaves_no_byte_in_the_files_or_the_catalog(tmp_path):
    lake = copy_a_person(tmp_path, "ducklake")
    assert {"warehouse/ducklake/catalog.sqlite", "logs/dbt.log"} <= set(holders(lake.root, *TRACES))
    lake.prata("erase", "cpf", CPF, "--reason", "asked")
    assert holders(lake.root, *TRACES) == []
    counts = [lake.value(f"select count(*) from {name}") for name in ("fin.clients", "serving.fin__clients", "past")]
    assert counts == [21, 20, 21]
