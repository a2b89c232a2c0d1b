"""What is said of a Bronze URL before any store is asked."""

import os
import sys

import pytest

from support.project import ScratchProject


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setitem(sys.modules, "s3fs", None)
    project = ScratchProject.init(tmp_path)
    project.contract({"t": {"data_types": {"n": "integer"}}})
    project.deliver("t", "n", 1)
    return project


@pytest.mark.parametrize(
    ("root", "words"),
    [
        ("s3://lago/bronze", "pip install 'prata[s3]'"),
        ("abfs://lago/bronze", "AZURE_STORAGE_CONNECTION_STRING"),
        ("${LAKE_THAT_IS_NOT_SET}/bronze", "LAKE_THAT_IS_NOT_SET"),
    ],
)
def test_contracts_need_no_store_and_landing_says_what_it_lacks(project, root, words):
    project.write("prata.yml", f"targets: {{dev: {{bronze_root: '{root}'}}}}")
    project.prata("validate")
    assert words in project.prata("ingest", expect=2).text
    assert not list(project.root.rglob("*.parquet"))


@pytest.mark.parametrize(
    "root", ["abfs://lago/b?sig=hunter2", "s3://lago/../hunter2", "s3:/hunter2", "s3://l/*hunter2"]
)
def test_a_url_that_is_not_plain_is_refused_and_not_shown(project, root):
    said = ScratchProject(project.root, {"PRATA_BRONZE_ROOT": root}).prata("ingest", expect=2).text
    assert "not a plain one" in said and "hunter2" not in said
