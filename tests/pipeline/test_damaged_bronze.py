"""Bronze is damaged after it was loaded: the table, which may be the one good copy, stays until a person decides."""

import shutil

import pytest

from support.project import ScratchProject

RULES = {"primary_key": ["id"], "data_types": {"id": "integer", "v": "string"}}
DAMAGED = {"changed": "part-00000.parquet has changed", "emptied": "no readable manifest.json"}


def tables(project):
    return {name: project.rows(f"select id, v from fin.{name} order by 1") for name in (*DAMAGED, "copied")}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("damaged"))
    project.contract(dict.fromkeys((*DAMAGED, "copied"), RULES))
    for name in (*DAMAGED, "copied"):
        project.deliver(name, "id;v", "1;original")
    project.prata("run")
    shutil.rmtree(project.root / "data")
    (changed,), (emptied,), (copied,) = map(project.batches, (*DAMAGED, "copied"))
    part = changed / "part-00000.parquet"
    whole = part.read_bytes()
    part.write_bytes(whole.replace(b"original", b"tampered"))
    (emptied / "manifest.json").write_text("")
    stray = shutil.copytree(copied, f"{copied} - Copia")

    seen = {"verify": project.prata("verify", expect=1).text}
    project.prata("reprocess", "fin.changed", "--rebuild", "--reason", "doubt", "--request-only")
    seen["run"] = project.prata("run", "--format", "json", expect=1).json()["entities"]
    seen["damaged"] = tables(project)

    part.write_bytes(whole)
    project.prata("quarantine", "discard", "fin.emptied", "--batch", emptied.name, "--reason", "lost", "--request-only")
    shutil.rmtree(stray)
    project.prata("run")
    return seen | {"mended": tables(project), "open": project.rows("select status from quarantine.records")}


def test_verify_names_the_damage_and_does_not_advise_a_rebuild(story):
    assert all(words in story["verify"] for words in (*DAMAGED.values(), "Restore it"))
    assert "--rebuild" not in story["verify"]


def test_a_run_names_it_and_closes_the_gate(story):
    statuses = {each["status"]["entity"]: each["status"] for each in story["run"]}
    for name, words in (DAMAGED | {"copied": "missing_batch_id"}).items():
        assert words in statuses[f"fin.{name}"]["problems"][0]
        assert not statuses[f"fin.{name}"]["ready"]


def test_the_rows_stay_even_when_a_rebuild_is_asked_for(story):
    assert story["damaged"] == {name: [(1, "original")] for name in (*DAMAGED, "copied")}


def test_restoring_discarding_or_deleting_the_copy_ends_it(story):
    assert story["mended"] == {"changed": [(1, "original")], "emptied": [], "copied": [(1, "original")]}
    assert story["open"] == [("SILVER_TECH_DISCARDED",)]
