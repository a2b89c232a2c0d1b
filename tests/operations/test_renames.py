"""`renamed_from`, `prata drop` and leftovers, in one project that goes through them in turn."""

import shutil

import pytest

from prata import api
from prata.contract.renames import LOCK_FILE
from support.project import ScratchProject

pytestmark = pytest.mark.slow

PLAIN = {"primary_key": ["id"], "data_types": {"v": "integer"}, "min_quality_score": 0}
HISTORY = PLAIN | {
    "write_strategy": "scd2",
    "delete_when": "v = 0",
    "serve": True,
    "path": "data/t/*",
    "checks": [
        {"change for row_count < 100": {"name": "growth"}},
        {"max(v) < 0": {"name": "red", "attributes": {"blocking": False}}},
    ],
}
A, B = (PLAIN | {"path": f"data/{name}/*"} for name in "ab")
FIRST = {"t": HISTORY, "a": A, "b": B, "gone": PLAIN}
RENAMED = {"clientes": HISTORY | {"renamed_from": "t"}, "b": A | {"renamed_from": "a"}, "a": B | {"renamed_from": "b"}}
LOADS = "select silver_tech_load_id from control.control_silver_technical_loads where entity = '{}' order by 1"
QUARANTINE = "select quarantine_id, status from quarantine.records where entity = '{}' order by 1"


def copy_of(project, folder):
    shutil.copytree(project.root, folder / "p")
    return ScratchProject(folder / "p")


def leftovers(project):
    return {each["name"]: each for each in project.prata("status", "--format", "json").json()["leftovers"]}


def values(project, name):
    return [value for (value,) in project.rows(f"select v from fin.{name} order by 1")]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("first"))
    project.contract(FIRST)
    project.deliver("t", "id;v", "1;1", "2;x", "3;y", "4;4", "5;0")
    project.deliver("t", "id;v", "1;2")
    for name, value in (("a", 10), ("b", 20), ("gone", 30)):
        project.deliver(name, "id;v", f"1;{value}", "2;x")
    project.prata("run")
    wrong = project.rows(QUARANTINE.format("t"))[0][0]
    project.prata("quarantine", "discard", "fin.t", "--id", wrong, "--reason", "a test record")
    return project


@pytest.fixture(scope="module")
def renamed(first, tmp_path_factory):
    """By plain dbt, and of one entity only."""
    project = copy_of(first, tmp_path_factory.mktemp("renamed"))
    project.contract(RENAMED)
    project.prata("generate")
    assert not any(node.failed for node in project.build("tag:fin__clientes").values())
    project.summary = project.prata("run").stdout
    return project


def test_a_rename_keeps_everything_and_lands_nothing(first, renamed):
    for old, new in (("t", "clientes"), ("a", "b"), ("b", "a")):
        for sql in ("select * from fin.{} order by all", LOADS, QUARANTINE):
            assert renamed.rows(sql.format(new)) == first.rows(sql.format(old)) != []
        assert len(renamed.batches(old)) == len(first.batches(old))
    assert renamed.summary.count("nothing new") == 3 and not renamed.batches("clientes")
    assert renamed.value("select count(*) from bronze.fin_erp.clientes") == 6
    renamed.prata("verify")
    renamed.prata("gate", "fin.clientes")


def test_the_quality_record_goes_on(first, renamed):
    since = "select fallando_desde, control_id from meta.calidad where activo = 'fin.{}' and control = 'red'"
    assert renamed.rows(since.format("clientes")) == first.rows(since.format("t")) != []
    past = "select control, escaneado_en, valor from meta.calidad_historial where activo = 'fin.{}'"
    assert set(renamed.rows(past.format("clientes"))) > set(first.rows(past.format("t")))
    assert set(renamed.rows(past.format("a"))) > set(first.rows(past.format("b")))
    assert not renamed.rows(past.format("t"))
    metrics = "select distinct metrica from meta.mediciones"
    assert renamed.rows(metrics) == first.rows(metrics) != []
    assert renamed.rows("select activo, estado from meta.avisos where asunto = 'red'") == [("fin.clientes", "abierto")]


def test_before_the_build_nothing_takes_one_entity_for_another(first, tmp_path):
    project = copy_of(first, tmp_path)
    project.contract(RENAMED)
    assert "fin.clientes is still called fin.t" in project.prata("status").stdout
    assert list(leftovers(project)) == ["fin.gone"]
    project.prata("verify")
    project.prata("scan", "fin.b")
    assert project.value("select count(*) from meta.calidad where activo = 'fin.t' and control = 'red'") == 1
    for command in (
        ("drop", "fin.t", "--reason", "x"),
        ("reprocess", "fin.a", "--all", "--reason", "x"),
        ("quarantine", "export", "fin.a", "--out", tmp_path / "x.csv"),
    ):
        assert "carries out the rename" in project.prata(*command, expect=2).stderr


def test_leftovers_are_listed_and_dropped(renamed, tmp_path):
    project = copy_of(renamed, tmp_path)
    found = leftovers(project)
    assert {name: (each["renamed_to"], each["bronze"]) for name, each in found.items()} == {
        "fin.t": ("fin.clientes", []),
        "fin.gone": (None, ["fin_erp/gone"]),
    }
    assert "prata drop fin.t" in project.prata("status").stdout and values(project, "t") == [1, 2, 4]
    for arguments, words in (
        (["fin.t", "--bronze"], "fin.clientes reads the Bronze of fin.t"),
        (["fin.a"], "a contract still has fin.a"),
        (["fin.gon"], "Did you mean `fin.gone`"),
        (["fin.t", "--reason", " "], "--reason is empty"),
    ):
        assert words in project.prata("drop", "--reason", "x", *arguments, expect=2).stderr

    assert api.drop(project.project, "fin.t", "readers moved").removed == (
        "warehouse/serving/dev/fin__t.parquet",
        "serving.fin__t",
        "fin.t",
    )
    assert values(project, "clientes") == [1, 2, 4] and project.value("select count(*) from serving.fin__clientes")
    project.prata("drop", "fin.gone", "--reason", "it's over")
    assert project.batches("gone") and not leftovers(project)["fin.gone"]["has_tables"]
    assert not project.rows(QUARANTINE.format("gone")) and project.rows(LOADS.format("gone"))
    project.prata("drop", "fin.gone", "--reason", "for good", "--bronze")
    assert not project.batches("gone") and not leftovers(project)
    assert not project.rows("select 1 from information_schema.tables where table_name in ('t', 'gone')")
    assert project.rows("select name, reason, bronze from control.drops order by dropped_at")[1:] == [
        ("fin.gone", "it's over", None),
        ("fin.gone", "for good", "fin_erp/gone"),
    ]


@pytest.fixture(scope="module")
def later(renamed, tmp_path_factory):
    """The contract is renamed too, the swap's keys are gone, and a new entity has the first name."""
    project = copy_of(renamed, tmp_path_factory.mktemp("later"))
    project.contract({"b": A, "a": B, "t": PLAIN | {"path": "data/new/*"}})
    project.contract({"pessoas": HISTORY | {"renamed_from": "fin.clientes"}}, "Cadastro_Crm")
    project.deliver("new", "id;v", "1;40")
    project.deliver("t", "id;v", "1;3", "5;5")
    project.prata("run")
    return project


def assert_as_later(project):
    assert [values(project, name) for name in "abt"] == [[20], [10], [40]]
    assert project.rows("select v from cadastro.pessoas order by 1") == [(1,), (2,), (3,), (4,), (5,)]
    project.prata("verify")


def test_renames_chain_and_an_old_name_is_free(later):
    assert_as_later(later)
    assert list(leftovers(later)) == ["fin.clientes", "fin.gone"]
    assert not (later.root / "warehouse/serving/dev/fin__t.parquet").exists()


def test_a_target_that_missed_a_rename_catches_up(first, later, tmp_path):
    project = copy_of(later, tmp_path)
    for database in first.root.glob("warehouse/*.duckdb"):
        shutil.copy(database, project.root / "warehouse")
    project.prata("run")
    assert_as_later(project)
    assert list(leftovers(project)) == ["fin.gone"]


def test_an_erasure_reaches_an_old_name_and_names_what_no_contract_has(renamed, tmp_path):
    project = copy_of(renamed, tmp_path)
    project.env["PRATA_PRIVACY_KEY"] = "a key that is long enough for the tests"
    project.contract(RENAMED | {"clientes": RENAMED["clientes"] | {"columns": {"id": {"subject": "cliente"}}}})
    said = project.prata("erase", "cliente", "4", "--reason", "asked").stdout
    assert "fin.gone is in no contract" in said
    for table in ("fin.t", "serving.fin__t", "fin.clientes", "bronze.fin_erp.clientes"):
        assert project.rows(f"select count(*) > 0, count(case when id = '4' then 1 end) from {table}") == [(True, 0)]


def test_without_the_key_and_the_lock_nothing_starts_again(renamed, tmp_path):
    project = copy_of(renamed, tmp_path)
    project.contract({"clientes": HISTORY})
    (project.root / LOCK_FILE).unlink()
    (project.root / "data/t/001.csv").unlink()
    assert "Restore contracts/renames.lock" in project.prata("run", expect=1).stdout
    assert values(project, "clientes") == [1, 2, 4]
    project.prata("gate", "fin.clientes", expect=1)


def test_a_swap_that_is_cut_short_after_any_write_is_finished(first, tmp_path):
    """With no transaction, as on Spark. Each try dies one write later than the one before."""
    from prata.dbt.macros import open_macros
    from prata.generate.model_rules import model_rules

    project = copy_of(first, tmp_path)
    project.contract(RENAMED)
    project.prata("generate")
    statements = project.root / "macros/prata/engines/statements.sql"
    text = (
        statements.read_text()
        .replace("prata_execute('begin') if", "none if")
        .replace("prata_execute('commit') if", "none if")
    )
    dying = (
        "{% if modules.re.match('\\\\s*(insert|update|drop)', sql) and not model.lives.pop() %}"
        "{% do prata_stop('died') %}{% endif %}"
    )
    start = "{% macro prata_execute(sql) %}"
    statements.write_text(
        text.replace(start, start + dying)
        + (
            "{% macro try_renames(models, lives) %}{% do model.update({'lives': [false] + [true] * lives}) %}"
            "{% do prata_follow_renames(models, prata_stored_names()) %}{% endmacro %}"
        )
    )
    models, deaths = [model_rules(entity) for entity in api.selected_entities(project.project)], 0
    with open_macros(project.project) as macros:
        for lives in range(30):
            try:
                macros.call("try_renames", models=models, lives=lives)
                break
            except Exception as error:
                assert "died" in str(error)
                deaths += 1
    assert 5 < deaths < 30
    project.prata("run")
    for old, new in (("t", "clientes"), ("a", "b"), ("b", "a")):
        for sql in ("select * from fin.{} order by all", LOADS, QUARANTINE):
            assert project.rows(sql.format(new)) == first.rows(sql.format(old))
