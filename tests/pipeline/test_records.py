"""Which record wins, what quarantine keeps, and what the control table counts, over two builds."""

import hashlib
import json
from datetime import date, datetime
from decimal import Decimal

import pytest

from support.project import ScratchProject

LOADS = "control.control_silver_technical_loads"
FIRST_BUILD, SECOND_BUILD = datetime(2026, 3, 2, 9), datetime(2026, 3, 3, 9)
ORDERED = {
    "primary_key": ["id"],
    "data_types": {"id": "integer", "valor": "decimal(8,2)", "em": "date"},
    "deduplication": {"order_by": ["em desc"]},
    "max_reject_percent": 100,
}
PAIRS = {"data_types": {"a": "string", "b": "string"}}
TIES = ["id;valor;em", "1;1,50;2026-01-01", "1;R$ 1,5;2026-01-01", "2;1;2026-01-01", "2;2;2026-01-01"]
REPEATS = ["a;b", "x;1", "x;1", "x;"], ["a;b", "x;1", "x;", "y;2"]

# The rules, the file before the first build, and the file before the second.
ENTITIES = {
    "latest": (
        ORDERED,
        [
            "id;valor;em",
            *("1;1;2026-01-02", "1;2;2026-01-01"),
            *("2;1;", "2;2;2026-01-01"),
            *("3;1;2026-01-05", "4;1;2026-01-05", "5;1;2026-01-05", "6;1;2026-01-05"),
        ],
        ["id;valor;em", "3;2;2026-01-04", "4;2;2026-01-05", "5;;2026-01-06", "6;x;2026-01-06"],
    ),
    "ties": (ORDERED, TIES, None),
    "later_line": (ORDERED | {"deduplication": {"order_by": ["em desc", "_metadata_row_number desc"]}}, TIES, None),
    "appended": (PAIRS, *REPEATS),
    "distinct": (PAIRS | {"write_strategy": "append_dedup"}, *REPEATS),
    "hashed": (PAIRS | {"primary_key": ["a", "b"]}, ["a;b", "a|b;c", "a;b|c"], None),
    "dirty": (
        {
            "primary_key": ["id"],
            "required_columns": ["nome"],
            "data_types": {"id": "integer", "nome": "string", "valor": "decimal(8,2)", "em": "date", "uf": "string"},
            "columns": {"uf": {"valid_values": ["SP"]}},
            "max_reject_percent": 100,
        },
        [
            "ID;Nome;Valor;Em;UF",
            "1;ok;1;25/12/2026;SP",
            ";a;1;;",
            "3;;1;;",
            "4.5;a;1;;",
            "5; Açaí ;1,234;31/02/2026;SP",
            "6;a;1;10/07/26;",
            "7;a\ufffd;1;;",
            "8;a;1;;XX",
            "9;a;1;;SP;mais",
            "10;a;1;30/02/2026;",
        ],
        None,
    ),
    "undelivered": (ORDERED, None, None),
    "engine_words": (
        {"primary_key": ["rowid"], "data_types": {"rowid": "string", "filename": "string"}},
        ["ROWID;filename", "1;a", "2;a"],
        ["ROWID;filename", "1;b"],
    ),
    "evolved": (PAIRS | {"on_schema_drift": "evolve", "null_values": ["-"]}, ["a;b;c;d", "-;NULL;-;NULL"], None),
    "expired": (
        ORDERED | {"delete_when": "em < _metadata_as_of"},
        ["id;valor;em", "1;1;2026-03-01", "2;1;2026-03-03"],
        None,
    ),
}


def sha256(*fields):
    return hashlib.sha256("\x1f".join("\x1e" if field is None else field for field in fields).encode()).hexdigest()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("records"))
    project.contract({name: rules for name, (rules, *_) in ENTITIES.items()})
    project.prata("generate")
    for turn, now in enumerate((FIRST_BUILD, SECOND_BUILD)):
        project.env["PRATA_NOW"] = now.isoformat()
        for name, (_, *files) in ENTITIES.items():
            if files[turn]:
                project.deliver(name, *files[turn])
        project.prata("ingest", *(f"fin.{name}" for name, (_, *files) in ENTITIES.items() if files[turn]))
        assert not [node for node in project.build().values() if node.failed]
    return project


def counts(project, entity):
    return project.rows(
        "select record_count_bronze, record_count_silver, record_count_duplicate, record_count_quarantine,"
        f" quality_score from {LOADS} where entity = '{entity}' order by batch_id"
    )


@pytest.mark.parametrize(
    ("key", "valor"),
    [
        pytest.param(1, 1, id="order_by beats the line"),
        pytest.param(2, 2, id="null loses"),
        pytest.param(3, 1, id="a late record loses"),
        pytest.param(4, 2, id="the newer batch settles a tie"),
        pytest.param(5, None, id="the winner is taken whole"),
        pytest.param(6, 1, id="an invalid record does not compete"),
    ],
)
def test_last_record_wins(project, key, valor):
    assert project.value(f"select valor from fin.latest where id = {key}") == valor


def test_counts_are_of_each_batch_on_its_own(project):
    assert counts(project, "latest") == [(8, 6, 2, 0, 100), (4, 3, 0, 1, 75)]


def test_ties_are_one_record_if_their_typed_values_agree_and_else_unresolvable(project):
    assert project.rows("select id, valor from fin.ties") == [(1, Decimal("1.5"))]
    assert project.rows(
        "select source_line, regra_violada from quarantine.records where entity = 'ties' order by 1"
    ) == [(4, "unresolvable_duplicate"), (5, "unresolvable_duplicate")]
    assert counts(project, "ties") == [(4, 1, 1, 2, 50)]


def test_the_row_number_lets_the_later_line_win(project):
    assert project.rows("select id, valor from fin.later_line order by 1") == [(1, Decimal("1.5")), (2, 2)]


def test_append_keeps_every_row_and_append_dedup_each_content(project):
    query = 'select a, b, count(*) from fin."{}" group by all order by all'
    assert project.rows(query.format("appended")) == [("x", "1", 3), ("x", None, 2), ("y", "2", 1)]
    assert project.rows(query.format("distinct")) == [("x", "1", 1), ("x", None, 1), ("y", "2", 1)]


def test_hashes_are_sha256_of_the_typed_values(project):
    assert project.rows("select _metadata_business_key_hash from fin.hashed order by a") == [
        (sha256("a", "b|c"),),
        (sha256("a|b", "c"),),
    ]
    assert project.rows("select _metadata_silver_row_hash from fin.latest where id in (1, 5) order by id") == [
        (sha256("1", "1.00", "2026-01-02"),),
        (sha256("5", None, "2026-01-06"),),
    ]


def test_a_row_says_where_it_came_from(project):
    (row,) = project.dicts("from fin.latest where id = 4")
    assert row["_metadata_batch_id"] == project.batches("latest")[1].name
    assert (row["_metadata_source_file"], row["_metadata_row_number"]) == ("data/latest/002.csv", 2)
    assert (row["_metadata_processed_at"], row["_metadata_is_reprocess"]) == (SECOND_BUILD, False)


def test_each_rejected_record_has_its_reason(project):
    assert project.rows(
        "select source_line, campo_com_erro, regra_violada from quarantine.records where entity = 'dirty' order by 1"
    ) == [
        (3, "id", "missing_key"),
        (4, "nome", "missing_required"),
        (5, "id", "invalid_type"),
        (6, "valor", "invalid_decimal"),
        (7, "em", "ambiguous_value"),
        (8, "nome", "corrupt_string"),
        (9, "uf", "invalid_value"),
        (10, None, "malformed_record"),
        (11, "em", "invalid_date"),
    ]
    assert counts(project, "dirty") == [(10, 1, 0, 9, 10)]


def test_a_quarantine_row_keeps_the_record_what_could_be_typed_and_every_error(project):
    (row,) = project.dicts("from quarantine.records where entity = 'dirty' and source_line = 6")
    batch = project.batches("dirty")[0].name
    assert row["record_original"] == '{"id":"5","nome":" Açaí ","valor":"1,234","em":"31/02/2026","uf":"SP"}'
    assert row["record_normalizado_parcial"] == '{"id":"5","nome":"Açaí","valor":null,"em":null,"uf":"SP"}'
    errors = json.loads(row["errors"])
    assert [(error["column"], error["rule"]) for error in errors] == [
        ("valor", "invalid_decimal"),
        ("em", "invalid_date"),
    ]
    assert row["erro_detectado"] == errors[0]["message"]
    assert (row["quarantine_id"], row["batch_id"]) == (sha256(f"fin.dirty/{batch}/5"), batch)
    assert (row["source_system"], row["domain"], row["source_file"]) == ("Erp", "fin", "data/dirty/001.csv")
    assert (row["status"], row["reprocess_flag"]) == ("SILVER_TECH_QUARANTINED", False)
    assert row["data_processamento"] == FIRST_BUILD


def test_a_broken_line_is_kept_whole(project):
    original = project.value("select record_original from quarantine.records where regra_violada = 'malformed_record'")
    assert json.loads(original)["_malformed"] == "9;a;1;;SP;mais"


def test_a_control_row_describes_its_attempt_and_a_build_with_nothing_to_do_adds_none(project):
    manifest = json.loads((project.batches("hashed")[0] / "manifest.json").read_text())
    (row,) = project.dicts(f"from {LOADS} where entity = 'hashed'")
    expected = {
        "batch_id": manifest["batch_id"],
        "bronze_load_id": manifest["bronze_load_id"],
        "parent_batch_id": None,
        "schema_hash_input": manifest["schema_hash"],
        "bronze_table": "bronze.fin_erp.hashed",
        "silver_table": "silver_tecnica.fin.hashed",
        "load_type": "incremental",
        "write_strategy": "merge",
        "status": "SILVER_TECH_PROCESSED",
        "transformation_version": project.value("select distinct _metadata_transformation_version from fin.hashed"),
        "started_at": FIRST_BUILD,
        "finished_at": FIRST_BUILD,
        "is_reprocess": False,
        "error_message": None,
    }
    assert {name: row[name] for name in expected} == expected


def test_a_table_exists_before_anything_has_landed(project):
    assert project.rows("select id, valor, em from fin.undelivered") == []
    assert counts(project, "undelivered") == []
    assert project.rows("select ready, loads_processed from control.promotion where entity = 'undelivered'") == [
        (False, False)
    ]


@pytest.mark.parametrize(
    ("entity", "rows"),
    [
        pytest.param("engine_words", [("1", "b"), ("2", "a")], id="columns named as DuckDB's hidden ones"),
        pytest.param("evolved", [(None, "NULL", None, "NULL")], id="null_values reach an evolved column"),
        pytest.param("expired", [(2, 1, date(2026, 3, 3))], id="delete_when reads metadata"),
    ],
)
def test_rules_reach_every_column(project, entity, rows):
    assert project.rows(f"select columns('^[a-z]') from fin.{entity} order by 1") == rows
