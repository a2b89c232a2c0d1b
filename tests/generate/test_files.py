"""`prata generate` keeps its own files in step, and no others."""

import os
import subprocess

import pytest

from support.project import PROGRAMS, ScratchProject

RULES = {"primary_key": ["id"], "data_types": {"id": "integer", "nome": "string"}, "ignore_columns": list("zyxw")}
MODEL = "models/silver_tecnica/fin/fin__a.sql"


@pytest.fixture
def project(tmp_path):
    project = ScratchProject.init(tmp_path / "lago")
    project.contract({"a": RULES, "b": RULES})
    project.prata("generate")
    return project


def snapshot(project):
    return {path.relative_to(project.root): path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


def test_the_bytes_depend_on_neither_the_folder_nor_the_process(project, tmp_path):
    other = ScratchProject.init(tmp_path / "elsewhere" / "lago")
    other.write("contracts/Fin_Erp.yml", project.read("contracts/Fin_Erp.yml"))
    settings = {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C", "PRATA_BRONZE_ROOT": "/srv/bronze"}
    subprocess.run([PROGRAMS / "prata", "generate", "--project", other.root], env=os.environ | settings, check=True)
    assert snapshot(other) == snapshot(project)


def test_fresh_files_are_not_written_again_and_need_no_warehouse(project):
    written_at = (project.root / MODEL).stat().st_mtime_ns
    assert "fresh" in project.prata("generate").stdout
    assert (project.root / MODEL).stat().st_mtime_ns == written_at
    assert [path.name for path in (project.root / "warehouse").iterdir()] == [".gitkeep"]


@pytest.mark.parametrize("name", [MODEL, "checks/generated/fin__a.yml", "macros/prata/materialization.sql"])
def test_an_edited_or_missing_file_is_stale_and_comes_back(project, name):
    fresh = snapshot(project)
    for spoil in (lambda path: path.write_text(path.read_text() + " "), lambda path: path.unlink()):
        spoil(project.root / name)
        spoilt = snapshot(project)
        assert name in project.prata("generate", "--check", expect=1).stderr
        assert snapshot(project) == spoilt
        project.prata("generate")
        assert snapshot(project) == fresh


def test_a_checkout_with_crlf_is_fresh(project):
    project.write(MODEL, project.read(MODEL).replace("\n", "\r\n").encode())
    project.prata("generate", "--check")


def test_orphans_go_and_the_users_files_beside_them_stay(project):
    own = ["models/silver_tecnica/fin/mine.sql", "models/bronze/mine.yml", "macros/prata/mine.sql", "checks/mine.yml"]
    for name in own:
        project.write(name, "# Not Generated")
    project.write("macros/prata/of_an_older_release.sql", project.read("macros/prata/entity.sql"))
    project.contract({"a": RULES})
    assert project.prata("generate").stdout.count("removed ") == 4
    assert not [path for path in snapshot(project) if "fin__b" in path.name or "older" in path.name]
    assert {project.read(name) for name in own} == {"# Not Generated"}


def test_a_users_file_in_the_way_is_not_overwritten(project):
    project.write(MODEL, "select 1")
    assert MODEL in project.prata("generate", expect=2).stderr
    assert project.read(MODEL) == "select 1"


def test_an_invalid_contract_removes_nothing(project):
    project.write("contracts/Fin_Erp.yml", "config: [")
    before = snapshot(project)
    project.prata("generate", expect=2)
    assert snapshot(project) == before


@pytest.mark.parametrize(
    ("edit", "changes_the_model"),
    [
        ({"description": "x", "tags": {"a": "b"}, "checks": ["row_count > 0"], "serve": True}, False),
        ({"columns": {"nome": {"description": "x", "tags": {"a": "b"}}}}, False),
        ({"columns": {"nome": {"case": "upper"}}}, True),
    ],
)
def test_only_rules_change_a_model(project, edit, changes_the_model):
    project.contract({"a": RULES | edit, "b": RULES})
    assert (f"wrote {MODEL}" in project.prata("generate").stdout) == changes_the_model


@pytest.mark.parametrize("name", ["entity.schema.json", "contract.schema.json", "contract-2.0.yml"])
def test_a_users_own_schema_is_kept(project, name):
    project.write(f"schemas/{name}", '{"title": "written by the team"}')
    project.prata("generate")
    project.prata("generate", "--check")
    assert project.read(f"schemas/{name}") == '{"title": "written by the team"}'


@pytest.mark.parametrize(("name", "title"), [("entity", "entity (flat file)"), ("contract", "contract")])
def test_a_schema_of_an_earlier_release_is_refreshed(project, name, title):
    path = f"schemas/{name}.schema.json"
    fresh = project.read(path)
    head = f'{{\r\n  "$schema": "http://json-schema.org/draft-07/schema#",\r\n  "title": "prata {title}",\r\n'
    project.write(path, f'{head}  "type": "object"\r\n}}\r\n'.encode())
    project.prata("generate")
    assert project.read(path) == fresh
