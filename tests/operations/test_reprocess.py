"""The modes of `reprocess`, `discard`, and `verify` as the judge of each."""

import pytest

from prata import api
from support.project import ScratchProject

KEYED = {
    "primary_key": ["id"],
    "data_types": {"id": "string", "valor": "integer", "dia": "date"},
    "deduplication": {"order_by": ["dia desc"]},
}
HEADER = "id;valor;dia"
ENTITIES = {
    **dict.fromkeys(("window", "whole", "rebuilt", "withdrawn"), KEYED),
    "held": KEYED | {"max_reject_percent": 10},
    "personal": KEYED | {"tags": {"security.classification": "PII"}},
}
REPROCESSED = (
    "select source_file, status, reprocess_reason, parent_batch_id = batch_id"
    " from control.control_silver_technical_loads where is_reprocess and entity = '{}' order by 1"
)


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("reprocess"), env={"PRATA_NOW": "2026-03-10T12:00"})
    project.contract(ENTITIES)
    for name in ENTITIES:
        project.deliver(name, HEADER, "k1;1;2026-01-01", "k2;2;2026-01-01", "k9;x;2026-01-01")
        project.deliver(name, HEADER, "k2;22;2026-02-15", "k3;3;2026-02-20")
    project.prata("run", expect=1)
    project.tamper(
        "update fin.window set valor = 99 where id = 'k2'; update fin.personal set valor = 99 where id = 'k2';"
        "insert into fin.whole select * from fin.whole where id = 'k1'; delete from fin.whole where id = 'k3';"
        "delete from quarantine.records where entity = 'rebuilt'"
    )
    return project, {
        each["entity"]: each["differences"] for each in project.prata("verify", "--format", "json", expect=1).json()
    }


@pytest.fixture(scope="module")
def requested(damaged):
    project, _ = damaged
    held, withdrawn = project.batches("held")[0].name, project.batches("withdrawn")[1].name
    for arguments in (
        ["reprocess", "fin.window", "--from", "2026-01-15", "--to", "2026-02-15", "--by", "update"],
        ["reprocess", "fin.personal", "--from", "2026-03-10", "--to", "2026-03-10"],
        ["reprocess", "fin.whole", "--all"],
        ["reprocess", "fin.whole", "--all"],
        ["reprocess", "fin.rebuilt", "--rebuild"],
        ["reprocess", "fin.held", "--batch", held, "--accept"],
        ["quarantine", "discard", "fin.withdrawn", "--batch", withdrawn],
    ):
        project.prata(*arguments, "--reason", "it's {{ why }}", "--request-only")
    return project, project.rows(REPROCESSED.format("whole"))


@pytest.fixture(scope="module")
def repaired(requested):
    project, _ = requested
    assert not [node for node in project.build().values() if node.failed]
    return project


def test_verify_names_what_differs(damaged):
    _, differences = damaged
    assert differences["fin.window"] == ["id=k2: differs in valor"]
    assert differences["fin.whole"] == ["id=k1: not in the rebuild", "id=k3: missing from the table"]
    assert differences["fin.rebuilt"][0] == "quarantine lacks 1 open row for invalid_type in valor"
    assert "the counts do not reconcile" in differences["fin.rebuilt"][1]
    assert differences["fin.personal"] == ["source_file=data/personal/002.csv, row_number=1: differs in valor"]
    assert differences["fin.held"] == differences["fin.withdrawn"] == []


def test_a_request_waits_once_for_each_batch(requested):
    _, waiting = requested
    assert [row[1] for row in waiting] == ["SILVER_TECH_REPROCESS_REQUESTED"] * 2


@pytest.mark.parametrize(
    ("entity", "files"), [("window", [2]), ("personal", [1, 2]), ("whole", [1, 2]), ("rebuilt", [1, 2]), ("held", [1])]
)
def test_each_mode_takes_its_batches_on_the_record(repaired, entity, files):
    assert repaired.rows(REPROCESSED.format(entity)) == [
        (f"data/{entity}/00{n}.csv", "SILVER_TECH_REPROCESSED", "it's {{ why }}", True) for n in files
    ]
    assert repaired.rows(f'select id, valor from fin."{entity}" order by 1') == [("k1", 1), ("k2", 22), ("k3", 3)]


def test_discarding_a_processed_batch_brings_back_what_it_beat(repaired):
    assert repaired.rows("select id, valor from fin.withdrawn order by 1") == [("k1", 1), ("k2", 2)]


def test_the_repairs_equal_a_rebuild(repaired):
    assert repaired.prata("verify").text.count("equals a rebuild") == len(ENTITIES)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["reprocess", "fin.whole", "--batch", "nope"], "has no batch `nope`"),
        (["reprocess", "fin.whole", "--from", "2026-02-01", "--to", "2026-01-01"], "back to front"),
        (["reprocess", "fin.whole", "--from", "yesterday", "--to", "2026-01-01"], "ISO form"),
        (["reprocess", "fin.whole", "--from", "0001-01-01T00:00+05:00", "--to", "2026-01-01"], "ISO form"),
        (["reprocess", "fin.whole", "--from", "2026-01-01"], "both --from and --to"),
        (["reprocess", "fin.whole", "--all", "--rebuild"], "Choose one"),
        (["reprocess", "fin.whole", "--all", "--accept"], "goes with --batch"),
        (["reprocess", "fin.hole", "--all"], "fin.whole"),
        (["quarantine", "discard", "fin.whole", "--id", "abc"], "not in the quarantine of fin.whole"),
        (["quarantine", "discard", "fin.whole", "--batch", "../held"], "has no batch"),
    ],
)
def test_a_wrong_call_changes_nothing(repaired, arguments, cause):
    before = repaired.batches("*")
    assert cause in repaired.prata(*arguments, "--reason", "x", expect=2).text
    assert repaired.batches("*") == before
    assert repaired.value("select count(*) from control.reprocess_requests") == 0


def test_the_api_requests_verifies_and_refuses_as_the_commands_do(repaired):
    project = repaired.project
    with pytest.raises(api.UsageError, match="Choose one"):
        api.reprocess(project, "fin.whole", "why")
    repair = api.reprocess(project, "fin.whole", "why", rebuild=True)
    assert (repair.exit_status, repair.run.entities[0].work.batches) == (api.ExitStatus.DONE, 2)
    assert [(each.entity, each.differences) for each in api.verify(project, ["fin.whole"])] == [("fin.whole", ())]
    assert [gate.entity for gate in api.scan(project, ["fin.whole"]).gates] == ["fin.whole"]


def test_a_full_refresh_keeps_the_control_history(repaired):
    loads = "select silver_tech_load_id from control.control_silver_technical_loads"
    before = set(repaired.rows(loads))
    repaired.command("dbt", "build", "--full-refresh", "--select", "fin__held")
    assert len(set(repaired.rows(loads)) - before) == 2
    assert before < set(repaired.rows(loads))
    assert repaired.value("select count(*) from fin.held") == 3
