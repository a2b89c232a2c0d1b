"""An edited contract: what `plan` and `status` say of it, and what the next run does."""

import hashlib
import subprocess

import pytest

from support.project import ScratchProject


def entity(id_type="string", valor="decimal(10,2)", **keys):
    return {"primary_key": ["id"], "data_types": {"id": id_type, "valor": valor}} | keys


BEFORE = dict.fromkeys(("freed", "emptied", "tagged", "shouted", "removed"), entity())
AFTER = {
    "freed": entity(valor="decimal(10,4)"),
    "emptied": entity(id_type="integer"),
    "tagged": entity(tags={"security.sensitivity": "internal"}, description="New", checks=["row_count > 0"]),
    "shouted": entity(columns={"id": {"case": "upper"}, "valor": {"max": "2"}}, max_reject_percent=90),
}


def files_of(project):
    found = (path for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in found}


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("rules"))
    project.contract(BEFORE)
    project.write("models/marts/total.sql", "select count(*) as n from {{ ref('fin__freed') }}")
    project.write("models/marts/twice.sql", "select 2 * n as n from {{ ref('total') }}")
    for name in BEFORE:
        project.deliver(name, "id;valor", "a1;1,2345", "a2;2", "a3;3")
    project.prata("run")
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "x"],
    ):
        subprocess.run(["git", *command], cwd=project.root, check=True, capture_output=True)
    project.contract(AFTER)
    before = files_of(project)
    plans = {plan["entity"]: plan for plan in project.prata("plan", "--format", "json").json()}
    assert files_of(project) == before
    return project, plans, project.prata("status").text, project.prata("plan", "--against", "HEAD").text


@pytest.fixture(scope="module")
def applied(edited):
    project = edited[0]
    return project, project.prata("run", expect=1).text


def test_plan_shows_rows_leaving_quarantine_and_the_models_downstream(edited):
    plan = edited[1]["fin.freed"]
    assert plan["leaving_quarantine"] == [{"column": "valor", "reason": "invalid_decimal", "records": 1}]
    assert plan["column_changes"] == ["valor goes from decimal(10,2) to decimal(10,4)"]
    assert (plan["rows_added"], plan["rows_removed"], plan["rows_changed"]) == (1, 0, 0)
    assert plan["downstream"] == ["total", "twice"]


def test_plan_shows_changed_rows_and_rows_entering_quarantine(edited):
    plan = edited[1]["fin.shouted"]
    assert plan["entering_quarantine"] == [{"column": "valor", "reason": "invalid_value", "records": 1}]
    assert (plan["rows_removed"], plan["changed_by_column"], plan["needs_rule_change"]) == (1, {"id": 1}, False)


def test_plan_shows_batches_that_would_be_held(edited):
    plan = edited[1]["fin.emptied"]
    assert plan["needs_rule_change"]
    assert "data/emptied/001.csv" in plan["held_batches"][0]
    assert "max_reject_percent" in plan["held_batches"][0]


def test_plan_against_a_commit_lists_the_breaking_changes(edited):
    assert "breaking: fin.emptied: column `id`: the type changes from string to integer" in edited[3]
    assert "breaking: fin.tagged" not in edited[3]


def test_status_says_when_the_versions_differ(edited):
    assert "fin.freed: The generated model is" in edited[2]
    assert "fin.freed: The table was loaded under" in edited[2]
    assert "fin.tagged: The" not in edited[2]


def test_only_a_changed_rule_reprocesses(applied):
    project, _ = applied
    done = (
        "select entity from control.control_silver_technical_loads where status = 'SILVER_TECH_REPROCESSED' order by 1"
    )
    assert project.rows(done) == [("freed",), ("shouted",)]
    assert project.value("select count(*) from fin.freed") == 3
    assert project.value("select status from quarantine.records where entity = 'freed'") == "SILVER_TECH_REPROCESSED"


def test_a_removed_entity_keeps_its_table_and_leaves_promotion(applied):
    project, _ = applied
    assert {name for (name,) in project.rows("select entity from control.promotion")} == set(AFTER)
    assert project.value("select count(*) from fin.removed") == 2


def test_the_guard_keeps_the_old_table_until_it_is_overridden(applied):
    project, said = applied
    assert "prata reprocess fin.emptied --rule-change" in said
    assert project.rows("select id from fin.emptied order by 1") == [("a2",), ("a3",)]
    assert project.value("select contract_met from control.promotion where entity = 'emptied'") is False
    project.prata("reprocess", "fin.emptied", "--rule-change", "--reason", "ids are numbers now", expect=1)
    assert project.value("select count(*) from fin.emptied") == 0
    assert project.value("select error_message from control.entities where entity = 'emptied'") is None
