"""A wrong call is refused with its cause, before anything lands."""

import pytest

from support.project import ScratchProject, call_prata

RULES = {"primary_key": ["id"], "data_types": {"id": "integer"}}


@pytest.fixture
def project(tmp_path):
    project = ScratchProject.init(tmp_path)
    project.contract({"clientes": RULES})
    project.deliver("clientes", "id", "1")
    return project


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "fin.cliente"], "fin.clientes"),
        (["run", "--target", "prod"], "no target `prod`. Choose one of: dev"),
        (["run", "--no-generate"], "models/silver_tecnica/fin/fin__clientes.sql"),
        (["status", "vendas"], "vendas"),
        (["query", "select * from fin.clientes"], "`prata run` fills it"),
        (["query", "select 'S\udce3o Paulo'"], "not UTF-8"),
        (["reprocess", "fin.clientes", "--all", "--reason", "n\udce3o"], "not UTF-8"),
    ],
)
def test_a_wrong_call(project, arguments, words):
    assert words in project.prata(*arguments, expect=2).stderr
    assert not project.batches("clientes")
    assert not (project.root / "models/silver_tecnica/fin").exists()


@pytest.mark.parametrize("command", ["run", "generate", "ingest", "status"])
def test_an_invalid_contract(project, command):
    project.contract({"clientes": RULES | {"write_strategy": "merg"}})
    assert "contracts/Fin_Erp.yml:" in project.prata(command, expect=2).stderr
    assert not project.batches("clientes")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("models/marts/m.sql", "select * from {{ ref('fin__cliente') }}", "models/marts/m.sql"),
        ("profiles.yml", "other: {}", "no profile"),
        ("prata.yml", "timezon: UTC", "prata.yml:1: unknown setting `timezon`. Did you mean `timezone`?"),
    ],
)
def test_a_mistake_in_the_projects_own_files(project, name, content, words):
    project.write(name, content)
    assert words in project.prata("run", expect=2).stderr


def test_a_folder_that_is_no_project(tmp_path):
    assert "prata init" in call_prata("run", "--project", tmp_path).expecting(2).stderr


def test_a_source_out_of_reach_is_worth_retrying(project):
    project.contract({"t": {"query": "select 1"}}, source_type="relational", source_system={"url": "sqlite:///no.db"})
    assert "no.db" in project.prata("run", expect=3).stderr


def test_a_batch_that_cannot_be_read_is_named_until_it_is_discarded(project):
    project.deliver("clientes", "id", "2")
    project.prata("ingest")
    damaged = project.batches("clientes")[0]
    next(damaged.glob("*.parquet")).write_bytes(b"PAR1 cut short")
    sql = "select id from bronze.fin_erp.clientes"
    assert damaged.name in project.prata("query", sql, expect=2).stderr
    project.prata("quarantine", "discard", "fin.clientes", "--batch", damaged.name, "--reason", "cut", "--request-only")
    assert project.rows(sql) == [("2",)]
