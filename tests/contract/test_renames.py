"""Which Bronze each entity reads, through a series of contracts."""

import pytest

from prata import api
from prata.contract.changes import compare_contracts
from prata.contract.load import load_project_contracts
from prata.contract.renames import LOCK_FILE
from support.project import ScratchProject


@pytest.fixture
def project(tmp_path):
    return ScratchProject.init(tmp_path)


def write(project, entities, contract="Fin_Erp"):
    """`entities` is like `a<t:x b`: `a` is renamed from `t` and reads the folder `x`."""
    for path in project.root.glob("contracts/*.yml"):
        path.unlink()
    listed = {}
    for entity in entities.split():
        names, _, folder = entity.partition(":")
        name, _, old = names.partition("<")
        listed[name] = {"path": f"data/{folder or 'x'}/*"} | ({"renamed_from": old} if old else {})
    project.contract(listed, contract)
    return load_project_contracts(project.project)


def step(project, *arguments):
    write(project, *arguments)
    api.generate(project.project)
    assert not api.generate(project.project, check=True).changed
    return " ".join(entity.bronze_folder.removeprefix("fin_erp/") for entity in api.selected_entities(project.project))


@pytest.mark.parametrize(
    "steps",
    [
        {"t": "t", "a<t": "t", "b<a": "t", "b": "t", "c<b": "t", "c<t": "t"},
        {"t": "t", "a<t": "t", "t<a": "t", "a<fin.t": "t", "t ": "t"},
        {"t": "t", "a<t t:y": "t t-2", "a t:y": "t t-2", "a<t b<t:y": "t t-2", "a b:y t:z": "t t-2 t-3"},
        {"t": "t", "a<t": "t", "b<a a:y": "a t", "a:y": "a", "a:y b": "a t"},
        {"a b:y": "a b", "a<b:y b<a": "b a", "a:y b": "b a", "a<b:y b<a ": "b a", "a<b b<a:y": "a b"},
        {"a b:y c:z": "a b c", "a<c:z b<a c<b:y": "c a b"},
        {"a<t": "t", "a": "t"},
    ],
    ids=["chain", "back", "old name", "middle name", "swap", "circle", "new project"],
)
def test_bronze_follows_the_entity(project, steps):
    assert {entities: step(project, entities) for entities in steps} == steps


@pytest.mark.parametrize(
    ("contract", "key"), [("Contas_Erp", "fin.t"), ("Fin_Sap", "fin.t"), ("Contas_Sap_Br", "fin.t"), ("Fin_Sap", "t")]
)
def test_a_contract_may_be_renamed(project, contract, key):
    step(project, "t")
    assert step(project, f"t<{key}", contract) == step(project, "t", contract) == "t"
    assert api.selected_entities(project.project)[0].origin.source_system == "Erp"


def test_an_old_contract_that_nothing_remembers_is_named(project):
    step(project, "t")
    step(project, "t", "Fin_Sap")
    assert "old contract's name" in write(project, "t<fin.t", "Fin_Sap").errors[0].message
    assert step(project, "t<Fin_Erp.t", "Fin_Sap") == "t"


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (["clientes"], "a<clientez", "Did you mean `fin.clientes`?"),
        (["t"], "a<t b<t", "renamed from fin.t too"),
        (["t"], "a<t t", "fin.t is still at"),
        (["t"], "t<t", "own name"),
        (["t"], "a<x.y.z", "not an entity's name"),
        (["t", "a<t"], "a<t b<t", "has been renamed to fin.a"),
        (["t", "a<t"], "a<t b<a:y", "fin.a is still at"),
    ],
)
def test_a_rename_that_would_guess_is_refused_at_its_line(project, before, after, words):
    for entities in before:
        step(project, entities)
    error = write(project, after).errors[0]
    assert words in error.message
    assert "renamed_from" in project.read(error.place.file).splitlines()[error.place.line - 1]


def test_a_damaged_lock_stops_everything(project):
    step(project, "a<t")
    project.write(LOCK_FILE, project.read(LOCK_FILE).replace("fin_erp/t", "../t"))
    assert str(write(project, "a").errors[0].place) == f"{LOCK_FILE}:2"


def test_a_rename_is_one_breaking_change(project):
    before = write(project, "t")
    (change,) = compare_contracts(before, write(project, "a<t"))
    assert (change.entity, change.breaking) == ("fin.a", True) and "renamed from fin.t" in change.message
