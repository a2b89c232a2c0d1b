"""Tables are damaged behind prata's back: each generated dbt test fails, and promotion's conditions turn false."""

import re

import pytest
import yaml

from support.project import ScratchProject

RULES = {
    "primary_key": ["id"],
    "required_columns": ["nome"],
    "data_types": {"id": "integer", "nome": "string", "em": "date"},
    "deduplication": {"order_by": ["em desc"]},
    "min_quality_score": 50,
}
HISTORIES = ("twice_current", "overlapping")

# The damage, the one test that it fails, and the one promotion condition that it makes false.
DAMAGE = {
    "repeated": ("update fin.repeated set id = 1", "prata_unique_key", "deduplication_applied"),
    "blanked": ("update fin.blanked set nome = null where id = 1", "prata_required_values", "contract_met"),
    "shrunk": ("delete from fin.shrunk where id = 1", "prata_counts_reconcile", None),
    "forgotten": ("delete from quarantine.records where entity = 'forgotten'", "prata_counts_reconcile", None),
    "miscounted": (
        "update control.control_silver_technical_loads set record_count_silver = 9 where entity = 'miscounted';"
        "update control.batches set record_count_silver = 9 where entity = 'miscounted'",
        "prata_counts_reconcile",
        "counts_reconciled",
    ),
    "twice_current": (
        "update fin.twice_current set _metadata_is_current = true",
        "prata_one_current_row",
        "deduplication_applied",
    ),
    "overlapping": (
        "update fin.overlapping set _metadata_valid_to = _metadata_valid_to + interval 1 day",
        "prata_no_overlap",
        None,
    ),
    "retyped": ("alter table fin.retyped alter em type varchar", None, "types_converted"),
    "untraced": ("update fin.untraced set _metadata_batch_id = null where id = 1", None, "metadata_preserved"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("invariants"))
    project.contract({name: RULES | {"write_strategy": "scd2" if name in HISTORIES else "merge"} for name in DAMAGE})
    for name in DAMAGE:
        project.deliver(name, "id;nome;em", "1;a;2026-01-01", "1;b;2026-01-02", "2;c;2026-01-01", "x;d;2026-01-01")
    project.write("models/marts/promoted.sql", "select id from {{ prata_require_promotion(ref('fin__untraced')) }}")
    project.write("models/marts/unguarded.sql", "select id from {{ ref('fin__untraced') }}")
    project.prata("generate")
    project.prata("ingest")
    assert {node.status for node in project.build().values()} == {"success", "pass"}
    assert project.rows("select distinct ready from control.promotion") == [(True,)]
    assert project.value("select count(key_checksum) from control.entities") == len(DAMAGE)
    for statement, *_ in DAMAGE.values():
        project.tamper(statement)
    return project


@pytest.fixture(scope="module")
def tested_alone(project):
    """With the checksums of the sound tables still on record."""
    project.command("dbt", "test", expect=1)
    return project.dbt_statuses()


@pytest.fixture(scope="module")
def nodes(project, tested_alone):
    for name in ("repeated", *HISTORIES):  # A load of other keys must not vouch for the damaged ones.
        project.deliver(name, "id;nome;em", "7;e;2026-01-03")
    project.prata("ingest")
    return project.build()


def test_damage_is_found_with_no_build_before_the_tests(tested_alone):
    failed = {name.rpartition("__")[2] for name, status in tested_alone.items() if status == "fail"}
    assert failed == {name for name, (_, test, _) in DAMAGE.items() if test}


def test_damaged_keys_have_no_checksum(project, nodes):
    unproved = project.rows("select entity from control.entities where key_checksum is null")
    assert {name for (name,) in unproved} == {"repeated", "retyped", *HISTORIES}


@pytest.mark.parametrize("entity", DAMAGE)
def test_damage_fails_its_test_and_its_condition(project, nodes, entity):
    _, test, condition = DAMAGE[entity]
    failed = {name: node.status for name, node in nodes.items() if node.failed and name.endswith(f"fin__{entity}")}
    assert failed == ({f"{test}__fin__{entity}": "fail"} if test else {})
    if condition:
        (row,) = project.dicts(f"from control.promotion where entity = '{entity}'")
        assert {name for name, holds in row.items() if holds is False} == {"ready", condition}


@pytest.mark.slow
def test_a_delivery_does_not_pass_off_a_table_that_lost_or_gained_rows(tmp_path):
    edits = {
        "merge": "delete from fin.t_merge where id = 2",
        "scd2": "delete from fin.t_scd2 where id = 2",
        "append": "insert into fin.t_append from fin.t_append where id = 2",
    }
    project = ScratchProject.init(tmp_path)
    keys = {"primary_key": ["id"], "data_types": {"id": "integer"}}
    project.contract({f"t_{name}": keys | {"write_strategy": name} for name in edits})
    for name in edits:
        project.deliver(f"t_{name}", "id", "1", "2")
    project.prata("run")
    project.tamper(";".join(edits.values()))
    for name in edits:
        project.deliver(f"t_{name}", "id", "3")
    project.prata("run")
    for name in edits:
        assert project.rows(f"select id from fin.t_{name} order by 1") == [(1,), (2,), (3,)]
    reasons = "select distinct reprocess_reason from control.control_silver_technical_loads where is_reprocess"
    assert project.rows(reasons) == [("the table did not hold the rows that the last load left",)]


def test_the_audits_proof_spares_a_test_its_reading_unless_a_users_sql_may_write(tmp_path):
    def failures():
        return [name for name, node in project.build().items() if node.failed]

    project = ScratchProject.init(tmp_path)
    project.contract({name: RULES | {"write_strategy": "merge"} for name in ("first", "second")})
    plain = project.read("dbt_project.yml")
    hook = "{% if this.name == 'second' %}update fin.first set id = 1{% endif %}"
    project.write("dbt_project.yml", yaml.safe_dump(yaml.safe_load(plain) | {"models": {"+post-hook": hook}}))
    for name in ("first", "second"):
        project.deliver(name, "id;nome;em", "1;a;2026-01-01", "2;b;2026-01-01")
    project.prata("generate")
    project.prata("ingest")
    assert failures() == ["prata_unique_key__fin__first"]

    project.write("dbt_project.yml", plain)
    assert failures() == ["prata_unique_key__fin__first"]
    compiled = (tmp_path / "target/compiled").rglob("prata_unique_key__*.sql")
    assert [path.stem for path in compiled if "where false" in path.read_text()] == ["prata_unique_key__fin__second"]

    project.write("models/writes.sql", "{% do run_query('update fin.second set id = 1') %} select 1 as one")
    assert sorted(failures()) == ["prata_unique_key__fin__first", "prata_unique_key__fin__second"]


def test_no_generic_test_is_left_out(project):
    """prata_no_held_batch fails in the entry gate's tests."""
    defined = set(re.findall(r"{% test (\w+)", project.read("macros/prata/tests/invariants.sql")))
    assert defined == {test for _, test, _ in DAMAGE.values() if test} | {"prata_no_held_batch"}


def test_a_model_that_requires_promotion_is_stopped_and_told_why(nodes):
    assert nodes["promoted"].status == "error"
    assert "fin.untraced is not ready for promotion: metadata_preserved" in nodes["promoted"].message
    assert nodes["unguarded"].status == "success"
