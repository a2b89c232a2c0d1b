"""Change events, from their files to Silver. The property tests have partial updates at large."""

import csv
import json
from datetime import date, datetime
from decimal import Decimal

import pytest

from support.project import ScratchProject

UNAVAILABLE = "__debezium_unavailable_value"
WHOLE = {
    "file": {"format": "debezium"},
    "timezone": "America/Sao_Paulo",
    "primary_key": ["id"],
    "data_types": {"id": "integer", "nome": "string", "saldo": "decimal(12,3)", "dia": "date"}
    | {"cdc_op": "string", "cdc_at": "timestamp"},
    "deduplication": {"order_by": ["cdc_at desc"]},
    "delete_when": "cdc_op = 'd'",
    "max_reject_percent": 100,
}
PARTIAL = WHOLE | {"partial_updates": True, "on_schema_drift": "evolve"}
FIELDS = [
    {"field": "saldo", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "3"}},
    {"field": "dia", "name": "io.debezium.time.Date"},
]


def event(second, op, **row):
    payload = {"op": op, "before" if op == "d" else "after": row, "source": {"ts_ms": (1783695600 + second) * 1000}}
    return json.dumps({"schema": {"fields": [{"field": "after", "fields": FIELDS}]}, "payload": payload})


FIRST = [
    event(0, "c", id=1, nome="Ana", saldo="BNI=", dia=20644),
    event(2, "u", id=1, nome=UNAVAILABLE, saldo=None),
    event(4, "u", id=1, nome=UNAVAILABLE),
    event(0, "c", id=2, nome="Rui", saldo="BNI="),
    event(2, "u", id=2, nome=UNAVAILABLE),
    event(0, "c", id=3, nome="Eva", saldo="BNI=", dia=20644),
    event(1, "u", id=3, nome=UNAVAILABLE, saldo=None, dia=99999999),
    event(0, "u", id=4, nome=None),
    event(0, "u", id=4, nome=UNAVAILABLE),
    event(0, "c", id=UNAVAILABLE),
]
LATE = [
    event(1, "u", id=1, nome="Ana Maria", saldo="AQ==", cor="azul"),
    event(1, "d", id=2, nome="", saldo=0),
    "null",
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("events"))
    defaulted = {
        "primary_key": ["id"],
        "partial_updates": True,
        "data_types": {"id": "integer", "uf": "string", "n": "integer"},
        "columns": {"uf": {"transform": "coalesce(value, error('empty'))"}, "n": {"transform": "coalesce(value, '0')"}},
        "rules": [{"name": "has_n", "expect": "n is not null", "on_fail": "warn"}],
    }
    history = PARTIAL | {"write_strategy": "scd2", "track_columns": ["nome", "saldo"]}
    history["columns"] = {"nome": {"pattern": "[A-Za-z ]+"}}
    project.contract({"whole": WHOLE, "partial": PARTIAL, "history": history, "defaulted": defaulted})
    for entity in ("whole", "partial", "history"):
        project.deliver(entity, *FIRST, name="1.jsonl")
    project.deliver("whole", event(8, "u", id=3, nome="Bia"), '{"op": "t", "source": {"ts_ms": 1}}', name="2.jsonl")
    project.deliver("history", event(0, "c", id=5, nome="R2", saldo=None, dia=None), name="0.jsonl")
    project.deliver("defaulted", "id;uf;n", "1;SP;5")
    project.deliver("defaulted", "id;uf;n", "1; ;NULL")
    project.prata("generate")
    project.prata("ingest")
    project.build("tag:prata")

    sheet = project.root / "fix.csv"
    project.prata("quarantine", "export", "fin.partial", "--out", sheet)
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines(), delimiter=";"))
    (row,) = (row for row in rows if row["id"] == "3")
    with sheet.open("w", newline="") as stream:
        csv.writer(stream, delimiter=";").writerows([list(row), (row | {"dia": "2026-07-11"}).values()])
    for entity in ("partial", "history"):
        project.deliver(entity, *LATE, name="2.jsonl")
    project.prata("ingest")
    project.prata("reprocess", "fin.partial", "--quarantine", sheet, "--reason", "mended", expect=None)
    project.build("fin__history")
    return project


def test_the_placeholder_inherits_and_a_null_stays_through_a_correction(project):
    assert project.rows("select id, nome, saldo, dia, cor, cdc_at from fin.partial order by 1") == [
        (1, "Ana Maria", None, date(2026, 7, 10), "azul", datetime(2026, 7, 10, 12, 0, 4)),
        (2, None, None, None, None, datetime(2026, 7, 10, 12, 0, 2)),
        (3, "Eva", None, date(2026, 7, 11), None, datetime(2026, 7, 10, 12, 0, 1)),
    ]


def test_later_versions_inherit_from_a_late_event(project):
    assert project.rows("select id, nome, saldo, second(_metadata_valid_from) from fin.history order by 1, 4") == [
        (1, "Ana", Decimal("1.234"), 0),
        (1, "Ana Maria", Decimal("0.001"), 1),
        (1, "Ana Maria", None, 2),
        (2, "Rui", Decimal("1.234"), 0),
        (2, None, None, 2),
        (3, "Eva", Decimal("1.234"), 0),
    ]


def open_quarantine(project, entity):
    return project.rows(
        "select source_row_number, regra_violada, campo_com_erro from quarantine.records"
        f" where entity = '{entity}' and status = 'SILVER_TECH_QUARANTINED' order by 1"
    )


def test_a_null_ties_with_a_placeholder_and_a_key_cannot_inherit(project):
    tie = "unresolvable_duplicate"
    assert open_quarantine(project, "partial") == [(8, tie, "id"), (9, tie, "id"), (10, "invalid_value", "id")]


def test_without_partial_updates_the_placeholder_is_invalid(project):
    refused = [(number, "invalid_value", "nome") for number in (2, 3, 5, 7, 9)]
    assert open_quarantine(project, "whole")[1:-1] == refused
    assert "partial_updates" in project.value(
        "select erro_detectado from quarantine.records where entity = 'whole' and source_row_number = 2"
    )


def test_a_column_that_inherits_does_not_blame_the_placeholder(project):
    said = project.value(
        "select erro_detectado from quarantine.records where entity = 'history' and campo_com_erro = 'nome'"
    )
    assert said == "nome has a value that is not allowed by columns.nome.pattern."


def test_a_truncate_holds_its_batch(project):
    ((reason, message),) = project.rows("select reason, message from control.batches where is_blocking")
    assert (reason, message[:26]) == ("truncate_event", "Line 2 is a truncate event")
    assert project.value("select nome from fin.whole where id = 3") == "Eva"


def test_a_cell_that_was_left_out_is_not_transformed_and_is_null_to_a_rule(project):
    assert project.rows("select uf, n, _metadata_warnings from fin.defaulted") == [("SP", 5, '["has_n"]')]


def test_explain_says_which_record_gave_which_value(project):
    first, _, last, late = (
        each["why"] for each in project.prata("explain", "fin.partial", "1", "--format", "json").json()
    )
    assert first.endswith("; it gave dia to data/partial/1.jsonl:3")
    assert late.endswith("; it gave nome, cor to data/partial/1.jsonl:3")
    assert last == (
        "it is in Silver; it has nome, cor from data/partial/2.jsonl:1; it has dia from data/partial/1.jsonl:1"
    )


def test_the_loads_equal_a_rebuild(project):
    project.prata("verify", "fin.history")
