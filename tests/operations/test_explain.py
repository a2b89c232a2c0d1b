"""The story of a key, under each mechanism."""

import pytest

from support.project import ScratchProject

TYPES = {"id": "integer", "v": "string", "dia": "date"}
DATED = {"primary_key": ["id"], "data_types": TYPES, "deduplication": {"order_by": ["dia desc"]}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("explain"))
    snapshots = {"load_type": "full", "file": {"as_of_format": "%Y-%m-%d"}}
    project.contract(
        {
            "merged": DATED | {"delete_when": "v = 'D'"},
            "history": DATED | {"write_strategy": "scd2"},
            "swept": snapshots | {"primary_key": ["id", "dia"], "data_types": TYPES},
        }
    )
    project.deliver("merged", "id;v;dia", "7;a;2026-01-01", "7;b;never", "8;a;2026-01-01", "007;c;2026-01-02")
    project.deliver("merged", "id;v;dia", "7;D;2026-01-03")
    project.deliver("merged", "id;v;dia;fax", "7;e;2026-01-04;1")
    project.deliver("history", "id;v;dia", "7;a;2026-01-01", "7;a;2026-01-02", "7;b;2026-01-03")
    project.deliver("history", "id;v;dia", "7;c;2026-01-03")
    project.deliver("swept", "id;v;dia", "7;a;2026-07-10", "8;a;2026-07-10", name="2026-01-01.csv")
    project.deliver("swept", "id;v;dia", "8;a;2026-07-10", name="2026-01-02.csv")
    project.prata("run", expect=1)
    project.deliver("history", "id;v;dia", "7;d;2026-01-04")
    project.prata("ingest")
    return project


def story(project, *arguments):
    events = project.prata("explain", *arguments, "--format", "json").json()
    return [f"{event['file'].rpartition('/')[2]}:{event['line']} {event['fate']}: {event['why']}" for event in events]


def test_a_merged_key(project):
    lost, quarantined, lost_too, deleted, held = story(project, "fin.merged", "7")
    assert lost == "001.csv:2 lost: to data/merged/002.csv:2, on dia (2026-01-03 against 2026-01-01)"
    assert quarantined.startswith("001.csv:3 quarantined: invalid_date: dia")
    assert lost_too.startswith("001.csv:5 lost")
    assert deleted == "002.csv:2 deleted: it is a tombstone (delete_when)"
    assert held.startswith("003.csv:2 held: its batch is held: incompatible_schema")


def test_a_key_with_history(project):
    assert story(project, "fin.history", "7") == [
        "001.csv:2 won: the version from 2026-01-01 00:00:00 to 2026-01-03 00:00:00",
        "001.csv:3 repeated: no tracked column changed at 2026-01-02 00:00:00",
        "001.csv:4 lost: to data/history/002.csv:2, on the batch's age (_metadata_as_of, _metadata_ingestion_at)",
        "002.csv:2 won: the version from 2026-01-03 00:00:00, still current",
        "003.csv:2 pending: no build has taken its batch yet",
    ]


def test_a_composite_key_that_a_snapshot_deleted(project):
    assert story(project, "fin.swept", "7", "10/07/2026") == [
        "2026-01-01.csv:2 won: until the key was deleted",
        "2026-01-02.csv:None deleted: the key is absent from the snapshot of 2026-01-02 00:00:00",
    ]
    assert "(id, dia)" in project.prata("explain", "fin.swept", "7", expect=2).text


def test_an_unknown_key(project):
    assert "No Bronze row" in project.prata("explain", "fin.merged", "x'; --").text


def test_a_key_whose_strategy_was_edited_since_the_load(project):
    loaded = project.read("contracts/Fin_Erp.yml")
    project.contract({"merged": DATED | {"write_strategy": "versioned_append"}})
    try:
        assert len(story(project, "fin.merged", "8")) == 1
    finally:
        project.write("contracts/Fin_Erp.yml", loaded)
