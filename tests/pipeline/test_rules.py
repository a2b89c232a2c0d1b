"""`rules`, through one project that is built twice."""

import json

import pytest
import yaml

from prata import api
from prata.control import decisions
from prata.odcs.exporting import export_odcs
from prata.odcs.reading import translate
from prata.operate.run import prepare_files
from support.project import ScratchProject

MESSAGE = "O fim d'água {{ 1 + 1 }} \\ <b>{}</b> 100%"
REFUSALS = "when 'X' then error('it''s X') when 'Y' then error('Y, no') when 'Z' then error(value)"
ROWS = {
    "primary_key": ["id"],
    "write_strategy": "scd2",
    "data_types": {"id": "string", "inicio": "date", "fim": "date", "n": "string", "op": "string"},
    "columns": {"op": {"transform": f"case value {REFUSALS} else value end"}},
    "deduplication": {"order_by": ["inicio desc"]},
    "delete_when": "op = 'D'",
    "max_reject_percent": 100,
    "min_quality_score": 0,
    "rules": [
        {"name": "vigência", "expect": "fim >= inicio", "message": MESSAGE},
        {"name": "positivo", "expect": "cast(n as int) > 0"},
        {"name": "tem_fim", "expect": "fim is not null or n is null"},
        {"name": "n alto", "expect": "cast(n as tinyint) <= 30", "on_fail": "warn", "message": "Confira"},
        {"name": "futuro", "expect": "inicio <= _metadata_as_of", "on_fail": "warn"},
    ],
}
TOTALS = {
    "write_strategy": "append",
    "data_types": {"v": "integer", "total": "integer", "linhas": "integer"},
    "rules": [
        {"name": "soma", "expect": "sum(v) = max(total)", "on_fail": "hold", "message": "A soma não confere"},
        {"name": "linhas", "expect": "count(*) = max_by(linhas, _metadata_row_number)", "on_fail": "hold"},
    ],
}
FILES = {
    "sound.csv": ["1;3;3", "2;3;3", "x;3;3"],
    "cut.csv": ["1;;"],
    "empty.csv": [],
    "accepted.csv": ["1;9;1"],
    "over.csv": ["x;9;3", "y;9;3", "1;9;3"],
    "corrected.csv": ["1;3;2", "x;3;2"],
    "worsened.csv": ["1;9;2", "x;9;2"],
}


def batches(project):
    rows = project.dicts("select * from control.batches where entity = 'totals' and kind = 'data'")
    return {row["source_file"].rpartition("/")[2]: row for row in rows}


def correct(project, entity, changes):
    """`changes` maps a file's name and a line to new cells."""
    rows = decisions.read_quarantine(project.project, entity, "source_row_number > 0")
    by_place = {(row["source_file"].rpartition("/")[2], row["source_line"]): row for row in rows}
    records = {place: json.loads(by_place[place]["record_original"]) | cells for place, cells in changes.items()}
    corrections = [decisions.Correction(by_place[at], tuple(r), tuple(r.values())) for at, r in records.items()]
    decisions.correct_records(project.project, entity, corrections, "test")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("rules"))
    project.contract({"rows": ROWS, "totals": TOTALS})
    project.deliver(
        "rows",
        "id;inicio;fim;n;op",
        *("ok;2026-01-02;;;U", "two;2026-01-02;2026-01-01;-1;U", "raises;2026-01-02;2026-01-03;secret;U"),
        *("unread;2026-01-02;never;-1;U", "gone;2026-01-02;2026-01-01;x;D", "warned;2026-01-02;2026-01-03;45;U"),
        *("both;2999-01-01;2999-01-02;999;U", "x;2026-01-02;;;X", "y;2026-01-02;;;Y", "z;2026-01-02;;;Z"),
        "warned;2026-01-04;2026-01-03;45;U",
    )
    for name, lines in FILES.items():
        project.deliver("totals", "v;total;linhas", *lines, name=name)
    prepare_files(project.project, api.selected_entities(project.project))
    project.prata("ingest")
    project.build("fin__rows", "fin__totals")
    project.at_first = batches(project)

    rows, totals = api.selected_entities(project.project)
    for name in ("accepted.csv", "over.csv", "worsened.csv"):
        decisions.accept_batch(project.project, totals, project.at_first[name]["batch_id"], "test")
    correct(project, totals, {("corrected.csv", 3): {"v": "2"}, ("worsened.csv", 3): {"v": "2", "linhas": "7"}})
    correct(project, rows, {("001.csv", 12): {"fim": "2026-01-05"}})
    project.deliver("rows", "id;inicio;fim;n;op", "warned;2026-01-03;2026-01-03;5;U")
    project.prata("run", expect=1)
    return project


def faults(project, key):
    found = project.value(f"select errors from quarantine.records where record_original like '%\"{key}\"%'")
    return [tuple(fault.values()) for fault in json.loads(found)]


def test_a_record_lists_each_rule_that_it_breaks(project):
    assert faults(project, "two") == [
        ("vigência", "broken_rule", MESSAGE),
        ("positivo", "broken_rule", "The record breaks the rule positivo: cast(n as int) > 0."),
    ]


def test_a_rule_that_raises_is_broken(project):
    assert faults(project, "raises") == [
        ("positivo", "broken_rule", "The rule positivo raised an error on this record.")
    ]


def test_an_unread_column_breaks_no_rule(project):
    assert [fault[:2] for fault in faults(project, "unread")] == [("fim", "invalid_date"), ("positivo", "broken_rule")]


def test_a_transforms_own_words_reach_quarantine(project):
    assert [faults(project, key) for key in "XYZ"] == [
        [("op", "transformation_error", "op: it's X")],
        [("op", "transformation_error", "op: Y, no")],
        [("op", "transformation_error", "op has a value on which columns.op.transform fails.")],
    ]


def test_warnings_stay_with_their_versions(project):
    assert project.rows("select id, _metadata_warnings from fin.rows order by id, inicio") == [
        ("both", '["n alto","futuro"]'), ("ok", None),
        ("warned", '["n alto"]'), ("warned", None), ("warned", '["n alto"]'),
    ]  # fmt: skip
    assert project.rows("select id, _metadata_warnings from control.shadow__fin__rows") == [("gone", None)]


def test_warnings_are_counted_and_leave_the_gate_open(project):
    counted = "select control, valor, bloquea from meta.calidad where control like 'Rows that break%' order by 1"
    assert project.rows(counted) == [
        ("Rows that break the rule futuro", 1, False),
        ("Rows that break the rule n alto", 2, False),
    ]
    project.prata("gate", "fin.rows")
    status = project.prata("status", expect=None).text
    assert "Rows that break the rule n alto: warn (value 2)" in status
    assert "1 broken_rule in vigência" in status
    assert "warning: n alto: Confira" in project.prata("explain", "fin.rows", "warned").text


def test_a_batch_is_held_for_each_rule_that_is_not_true(project):
    assert {name: (row["reason"], row["broken_rules"]) for name, row in project.at_first.items()} == {
        "sound.csv": (None, None),
        "cut.csv": ("broken_rule", '["soma","linhas"]'),
        "empty.csv": ("broken_rule", '["soma","linhas"]'),
        "accepted.csv": ("broken_rule", '["soma"]'),
        "over.csv": ("reject_limit_exceeded", '["soma"]'),
        "corrected.csv": ("broken_rule", '["soma"]'),
        "worsened.csv": ("broken_rule", '["soma"]'),
    }
    assert project.at_first["accepted.csv"]["message"].startswith("The batch breaks the rule soma: A soma não confere.")
    assert not project.value("select contract_met from control.promotion where entity = 'totals'")


def test_an_acceptance_lifts_only_what_held_the_batch(project):
    now = batches(project)
    assert [name for name in FILES if now[name]["outcome"] == "accepted"] == [
        "sound.csv",
        "accepted.csv",
        "corrected.csv",
    ]
    assert now["over.csv"]["reason"] == "broken_rule"
    assert "rule linhas" in now["worsened.csv"]["message"]
    assert "rule soma" not in now["worsened.csv"]["message"]


def test_it_equals_a_rebuild(project):
    project.prata("verify")


def test_the_report_has_the_rules_as_text(project, tmp_path):
    project.prata("report", "--out", tmp_path / "report.html", expect=None)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;{}&lt;/b&gt; 100%" in page
    assert "<b>{}" not in page
    assert "Rows that break the rule n alto" in page
    assert "fim &gt;= inicio" in page


def test_a_broken_record_is_exported(project, tmp_path):
    project.prata("quarantine", "export", "fin.rows", "--out", tmp_path / "open.csv")
    assert "broken_rule: O fim" in (tmp_path / "open.csv").read_text(encoding="utf-8-sig")


def test_odcs_carries_rules_in_its_own_fields(project):
    exported = export_odcs(api.named_entity(project.project, "fin.rows"))
    (table,) = yaml.safe_load(exported)["schema"]
    assert [rule["name"] for rule in table["quality"]] == [rule["name"] for rule in ROWS["rules"]]
    assert "rules" not in table["customProperties"][0]["value"]
    imported = translate("rows.yaml", exported.encode())
    assert (imported.entities[0]["rules"], imported.omissions) == (ROWS["rules"], ())


def test_plan_counts_what_a_new_rule_would_do(project):
    more = [{"name": "novo", "expect": "id <> 'ok'"}, {"name": "aviso", "expect": "id <> 'both'", "on_fail": "warn"}]
    project.contract({"rows": ROWS | {"rules": ROWS["rules"] + more}, "totals": TOTALS})
    try:
        plan = project.prata("plan", "fin.rows", expect=None).text
    finally:
        project.contract({"rows": ROWS, "totals": TOTALS})
    assert "would enter quarantine: 1 broken_rule in novo" in plan
    assert "rows with a warning: 2 n alto, 1 futuro, 1 aviso" in plan
