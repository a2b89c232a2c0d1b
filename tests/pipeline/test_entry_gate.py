"""Each reason to hold a batch, and each drift policy. An entity has a sound batch, then the one in question."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.project import ScratchProject

RULES = {"primary_key": ["id"], "data_types": {"id": "integer", "nome": "string", "valor": "integer"}}
SOUND = ("id;nome;valor", "1;a;10")
SECOND = ("id;nome;valor", "2;b;20", "3;c;30")
WIDER = ("id;nome;valor;Cor do Item", "2;b;20;007")
NARROWER = ("id;nome", "2;b")
MOSTLY_INVALID = ("id;nome;valor", "2;b;x", "3;c;x", "4;d;40")
DELETES = {"required_columns": ["nome"], "delete_when": "valor = 0"}

ENTITIES = {
    "no_manifest": ({}, SECOND),
    "no_batch_id": ({}, SECOND),
    "no_columns": ({}, SECOND),
    "not_processed": ({}, SECOND),
    "no_row_hash": ({}, SECOND),
    "foreign": ({}, SECOND),
    "cut_part": ({}, SECOND),
    "changed_part": ({}, SECOND),
    "no_part": ({}, SECOND),
    "headerless": ({"primary_key": [], "on_schema_drift": "evolve"}, SECOND[1:]),
    "only_deletes": (DELETES, ("id;valor", "1;0")),
    "not_only_deletes": (DELETES, ("id;valor", "1;0", "2;20")),
    "miscounted": ({}, SECOND),
    "empty_full": ({"load_type": "full"}, SOUND[:1]),
    "over_limit": ({}, MOSTLY_INVALID),
    "strict": ({"on_invalid_record": "fail"}, (*SECOND, "4;d;x")),
    "block_new": ({}, WIDER),
    "block_lost": ({}, NARROWER),
    "keyless": ({"on_schema_drift": "evolve"}, ("nome;valor", "b;20")),
    "two_claims": ({}, ("id;nome;Nome ;valor", "2;b;B;20")),
    "ignoring": ({"on_schema_drift": "ignore"}, ("id;nome;cor", "2;b;azul")),
    "evolving": ({"on_schema_drift": "evolve"}, WIDER),
    "no_drift": (
        {
            "ignore_columns": ["obs"],
            "columns": {"valor": {"may_be_absent": True}, "nome": {"source": ["nome", "razao"]}},
        },
        ("Obs;Razão;ID", "-;b;2"),
    ),
    "at_limit": ({"data_types": RULES["data_types"] | {"futura": "date"}}, ("id;nome;valor", "2;b;20", "3;c;x")),
}
# The reason, words of its message, the batch's records, and the promotion condition that it alone makes false.
HELD = {
    "no_manifest": ("missing_manifest", "manifest.json", 2, "metadata_preserved"),
    "no_batch_id": ("missing_batch_id", "batch_id", 2, "metadata_preserved"),
    "no_columns": ("missing_metadata", "columns", 2, "metadata_preserved"),
    "not_processed": ("missing_metadata", "BRONZE_PROCESSED", 2, "metadata_preserved"),
    "no_row_hash": ("missing_metadata", "_metadata", 2, "metadata_preserved"),
    "foreign": ("unknown_origin", "CRM", 2, "metadata_preserved"),
    "cut_part": ("damaged_file", "part-00000.parquet has 4 bytes", 2, "counts_reconciled"),
    "changed_part": ("damaged_file", "part-00000.parquet has changed", 2, "counts_reconciled"),
    "no_part": ("damaged_file", "part-00000.parquet is missing", 2, "counts_reconciled"),
    "headerless": ("incompatible_schema", "No header matches", 1, "schema_valid"),
    "not_only_deletes": ("incompatible_schema", "missing: nome", 2, "schema_valid"),
    "miscounted": ("record_count_mismatch", "counts 5 records, and the files hold 2", 2, "counts_reconciled"),
    "empty_full": ("empty_snapshot", "load_type: full", 0, None),
    "over_limit": ("reject_limit_exceeded", "max_reject_percent", 3, "quarantine_within_limit"),
    "strict": ("reject_limit_exceeded", "on_invalid_record", 3, "quarantine_within_limit"),
    "block_new": ("incompatible_schema", '"Cor do Item"', 1, "schema_valid"),
    "block_lost": ("incompatible_schema", "gone: valor", 1, "schema_valid"),
    "keyless": ("incompatible_schema", "missing: id", 1, "schema_valid"),
    "two_claims": ("incompatible_schema", "columns.nome.source", 1, "schema_valid"),
}


def edit_manifest(batch, **changes):
    path = batch / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def blank_column(batch, name):
    (path,) = batch.glob("*.parquet")
    table = pq.read_table(path)
    pq.write_table(table.set_column(table.column_names.index(name), name, pa.nulls(len(table), pa.string())), path)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("gate"))
    project.contract({name: {k: v for k, v in (RULES | keys).items() if v} for name, (keys, _) in ENTITIES.items()})
    for name, (_, lines) in ENTITIES.items():
        project.deliver(name, *SOUND)
        project.deliver(name, *lines)
    project.deliver("over_limit", SOUND[0], "9;z;90")
    project.prata("generate")
    project.prata("ingest")
    second = {name: project.batches(name)[1] for name in ENTITIES}
    (second["no_manifest"] / "manifest.json").unlink()
    edit_manifest(second["no_batch_id"], batch_id=None)
    edit_manifest(second["no_columns"], columns="id, nome")
    edit_manifest(second["not_processed"], status="BRONZE_RUNNING")
    blank_column(second["no_row_hash"], "_metadata_source_record_hash")
    edit_manifest(second["no_row_hash"], format_version=1, parts=None)
    cut, changed, gone = (second[name] / "part-00000.parquet" for name in ("cut_part", "changed_part", "no_part"))
    cut.write_bytes(b"PAR1")
    changed.write_bytes(changed.read_bytes().replace(b"20", b"90", 1))
    gone.unlink()
    edit_manifest(second["foreign"], source_system="CRM")
    edit_manifest(second["miscounted"], record_count=5)
    project.build()
    return project


@pytest.mark.parametrize("entity", HELD)
def test_a_batch_is_held_whole_with_its_reason(project, entity):
    reason, words, records, _ = HELD[entity]
    batch = project.batches(entity)[1].name
    (own_row,) = project.dicts(f"from quarantine.records where entity = '{entity}' and source_row_number = 0")
    assert (own_row["batch_id"], own_row["regra_violada"]) == (batch, reason)
    assert own_row["source_file"] == f"data/{entity}/002.csv"
    assert words in own_row["erro_detectado"]
    assert project.rows(
        "select status, record_count_bronze, record_count_silver, record_count_duplicate, record_count_quarantine"
        f" from control.control_silver_technical_loads where batch_id = '{batch}'"
    ) == [("SILVER_TECH_FAILED" if entity == "strict" else "SILVER_TECH_QUARANTINED", records, 0, 0, records)]
    assert project.rows(f'select id from fin."{entity}" where id < 9') == [(1,)]


@pytest.mark.parametrize("entity", HELD)
def test_a_held_batch_shows_in_promotion(project, entity):
    (row,) = project.dicts(f"from control.promotion where entity = '{entity}'")
    unmet = {name for name, holds in row.items() if holds is False} - {"quality_score_approved"}
    assert unmet == {"ready", "loads_processed", HELD[entity][3]} - {None}


def test_only_the_held_batch_tests_of_those_entities_fail(project):
    failed = {name for name, status in project.dbt_statuses().items() if status in ("fail", "error")}
    assert failed == {f"prata_no_held_batch__fin__{entity}" for entity in HELD}


def test_a_held_batch_keeps_its_invalid_records_and_stops_no_later_one(project):
    assert project.rows(
        "select source_line, regra_violada from quarantine.records"
        " where entity = 'over_limit' and source_row_number > 0 order by 1"
    ) == [(2, "invalid_type"), (3, "invalid_type")]
    assert project.rows("select id from fin.over_limit order by 1") == [(1,), (9,)]


def test_a_batch_of_tombstones_needs_only_the_columns_that_they_use(project):
    assert project.rows("select id from fin.only_deletes") == []
    assert project.value("select ready from control.promotion where entity = 'only_deletes'")


def test_a_batch_just_at_the_limit_is_accepted_and_scores_too_low_for_promotion(project):
    assert project.rows("select id from fin.at_limit order by 1") == [(1,), (2,)]
    (row,) = project.dicts("from control.promotion where entity = 'at_limit'")
    assert {name for name, holds in row.items() if holds is False} == {"ready", "quality_score_approved"}


def test_a_declared_column_that_never_came_is_null_with_a_warning(project):
    assert project.rows("select distinct futura from fin.at_limit") == [(None,)]
    assert "they are null: futura" in project.prata("status", "fin.at_limit").stdout


@pytest.mark.parametrize(
    ("entity", "rows"),
    [
        ("ignoring", [(1, "a", 10), (2, "b", None)]),
        ("evolving", [(1, "a", 10, None), (2, "b", 20, "007")]),
        ("no_drift", [(1, "a", 10), (2, "b", None)]),
    ],
)
def test_drift_that_is_let_through(project, entity, rows):
    assert project.rows(f"select columns('^[a-z]') from fin.{entity} order by id") == rows
    assert project.value(f"select ready from control.promotion where entity = '{entity}'")


def test_status_names_the_file_the_reason_the_column_and_the_setting(project):
    (entity,) = project.prata("status", "fin.block_new", "--format", "json").json()["entities"]
    assert (entity["status"], entity["held_batches"], entity["ready"]) == ("SILVER_TECH_QUARANTINED", 1, False)
    (problem,) = entity["problems"]
    for words in ("data/block_new/002.csv", "incompatible_schema", "Cor do Item", "on_schema_drift"):
        assert words in problem
