"""dbt's own commands, with every warning and deprecation made an error."""

import json
import shutil

import pytest

from support.project import ScratchProject

pytestmark = pytest.mark.slow


def dbt(project, *arguments):
    said = project.command("dbt", *arguments, "--warn-error", "--no-use-colors").text
    assert not [line for line in said.splitlines() if "WARNING" in line or "deprecat" in line.lower()]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("example"), example=True)
    shutil.rmtree(project.root / "warehouse")
    dbt(project, "build")
    assert project.rows("from contas_a_receber") == []
    project.prata("ingest")
    dbt(project, "build")
    return project


def test_a_project_with_no_contracts(tmp_path):
    project = ScratchProject.init(tmp_path)
    dbt(project, "build")
    assert "no contracts yet" in project.prata("run").stdout


def test_docs_show_descriptions_tags_owners_and_lineage(example):
    dbt(example, "docs", "generate")
    manifest, catalog = (json.loads(example.read(f"target/{name}.json")) for name in ("manifest", "catalog"))
    package = example.project.dbt_project["name"]
    model = manifest["nodes"][f"model.{package}.comercial__clientes"]
    assert model["description"].startswith("Each customer's history")
    assert (model["meta"]["owner"], model["meta"]["security.sensitivity"]) == ("Comercial", "confidential")
    assert "comercial__clientes" in model["tags"]
    assert model["columns"]["cpf"]["config"]["meta"]["security.classification"] == "PII"
    assert "leading zeros" in model["columns"]["codigo_cliente"]["description"]
    assert catalog["nodes"][model["unique_id"]]["columns"]["limite_credito"]["type"] == "DECIMAL(12,2)"
    assert manifest["parent_map"][model["unique_id"]] == [f"source.{package}.bronze_comercial_crm.clientes"]
    assert f"model.{package}.quarantine__records" in manifest["child_map"][model["unique_id"]]


def test_source_freshness_is_of_the_last_delivery(example):
    def statuses():
        results = json.loads(example.read("target/sources.json"))["results"]
        return {result["unique_id"].rpartition(".")[2]: result["status"] for result in results}

    dbt(example, "source", "freshness")
    assert statuses() == {"pedidos": "pass"}

    shutil.rmtree(example.batches("pedidos")[0].parent)
    ScratchProject(example.root, {"PRATA_NOW": "2020-01-01"}).prata("ingest", "vendas")
    example.command("dbt", "source", "freshness")
    assert statuses() == {"pedidos": "warn"}
