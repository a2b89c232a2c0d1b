"""`prata init`, as far as it can be seen without dbt."""

import json

import jsonschema
import pytest
import yaml

from support.project import REPOSITORY, ScratchProject, call_prata


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    root = tmp_path_factory.mktemp("init") / "example"
    call_prata("init", root, "--example").expecting(0)
    return ScratchProject(root)


@pytest.mark.parametrize("folder", ["lago", "2026 Análises", "dbt", "日本"])
def test_a_new_project_is_valid_fresh_and_asks_for_nothing(tmp_path, folder):
    said = call_prata("init", tmp_path / folder, "--locale", "es_AR", "--timezone", "America/Lima").expecting(0)
    assert "Add to" not in said.text
    project = ScratchProject(tmp_path / folder)
    assert "0 valid entities, 0 errors, 0 warnings" in project.prata("validate").stdout
    project.prata("generate", "--check")
    assert (project.project.settings.locale, project.project.settings.timezone) == ("es_AR", "America/Lima")
    assert project.project.dbt_project["name"].isidentifier()
    assert project.project.dbt_project["flags"]["send_anonymous_usage_stats"] is False
    assert yaml.safe_load(project.read(".soda/config.yml"))["send_anonymous_usage_stats"] is False


@pytest.mark.parametrize("option", [("--locale", "portugues"), ("--timezone", "Brasilia")])
def test_a_wrong_option_makes_nothing(tmp_path, option):
    assert option[1] in call_prata("init", tmp_path / "x", *option).expecting(2).stderr
    assert not (tmp_path / "x").exists()


def test_a_dbt_project_on_another_engine_is_told_so(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("{name: loja, profile: loja}")
    (tmp_path / "profiles.yml").write_text("loja: {target: dev, outputs: {dev: {type: postgres}}}")
    assert "target `dev` is of type `postgres`" in call_prata("init", tmp_path).expecting(0).stdout


def test_init_again_overwrites_nothing(tmp_path):
    project = ScratchProject.init(tmp_path, example=True)
    edited = {name: f"# mine\n{project.read(name)}" for name in ("README.md", "prata.yml", "contracts/Vendas_PDV.yml")}
    for name, text in edited.items():
        project.write(name, text)
    assert "Added 0 files" in call_prata("init", tmp_path, "--example").expecting(0).stdout
    assert {name: project.read(name) for name in edited} == edited


def test_editors_are_led_to_a_schema_that_accepts_each_contract(example):
    covered = set()
    for schema, pattern in json.loads(example.read(".vscode/settings.json"))["yaml.schemas"].items():
        for contract in example.root.glob(pattern):
            text = contract.read_text(encoding="utf-8")
            jsonschema.validate(yaml.safe_load(text), json.loads(example.read(schema)))
            in_first_line = text.partition("\n")[0].removeprefix("# yaml-language-server: $schema=")
            assert (contract.parent / in_first_line).samefile(example.root / schema)
            covered.add(contract)
    assert covered == set(example.root.glob("contracts/**/*.yml")) != set()


@pytest.mark.parametrize(
    "name",
    [
        "profiles.yml",
        "configuration.yml",
        ".soda/config.yml",
        ".vscode/settings.json",
        "macros/generate_schema_name.sql",
    ],
)
def test_the_repositorys_own_project_is_as_init_makes_it(example, name):
    assert ScratchProject(REPOSITORY).read(name) == example.read(name)
