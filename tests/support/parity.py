"""The same dirty Bronze, loaded by two targets of one project."""

import json
from collections import Counter
from contextlib import contextmanager
from unittest import mock

from prata.dbt.build import dbt_build
from support.project import ScratchProject
from support.stated_cells import STATED
from support.value_reader import Typed

_DATED = {
    "primary_key": ["id"],
    "data_types": {"id": "string", "v": "string", "op": "string", "dia": "date"},
    "deduplication": {"order_by": ["dia desc"]},
}
_UNKEYED = {"data_types": _DATED["data_types"]}
_SNAPSHOTS = {"load_type": "full", "file": {"as_of_format": "%Y-%m-%d"}}
_RULES = [
    {"name": "século", "expect": "dia >= date '1000-01-01'", "message": "It's \\ ${user.dir} {{ old }}"},
    {"name": "raises", "expect": "case when v = 'late' then cast(v as int) > 0 end"},
    {"name": "by zero", "expect": "1 / (length(v) - 1) < 1", "on_fail": "warn"},
    {"name": "early", "expect": "year(dia) > 2000 and dia < _metadata_as_of", "on_fail": "warn"},
]
_TOTALS = [
    {"name": "dated", "expect": "count(*) <> 4 or count(dia) = count(*)", "on_fail": "hold"},
    {"name": "keys", "expect": "count(distinct id) <= max(_metadata_row_number)", "on_fail": "hold"},
]
_REFUSING = "case value when 'z' then error('it''s z') when 'x' then error(value) else value end"
STRATEGIES = {
    "merged": _DATED | {"delete_when": "op = 'D'", "serve": True},
    "appended": _UNKEYED | {"write_strategy": "append", "on_schema_drift": "evolve"},
    "deduplicated": _UNKEYED | {"write_strategy": "append_dedup"},
    "overwritten": _DATED | _SNAPSHOTS | {"write_strategy": "overwrite", "rules": _TOTALS},
    "partitioned": _UNKEYED | {"write_strategy": "replace_partition", "partition_by": ["v"]},
    "history": _DATED | _SNAPSHOTS | {"write_strategy": "scd2"},
    "versions": _DATED
    | {"write_strategy": "versioned_append", "rules": _RULES, "max_reject_percent": 100}
    | {"columns": {"v": {"transform": _REFUSING}}},
}
_HEADER = "id;v;op;dia"
_FIRST = {
    "2026-01-01.csv": [
        *("1;A;U;01/01/2026", "1;A;U;01/01/2026", "1;A;U;2026-01-03", "2; SÃ£o ;U;1753-01-01", "3;;U;0001-01-01"),
        *("4;x;U;2026-01-01", "4;y;U;2026-01-01", "5;z;U;31/02/2026", "6;it's \\ ${user.dir};U;2026-01-01"),
        *("7;broken", "8;a|b;D;2026-01-05", "9;k;U;2026-01-01", ";no key;U;2026-01-01"),
    ],
    "2026-01-03.csv": ["1;C;U;2026-01-04", "2;São;U;1753-01-02", "9;k;U;2026-01-02"],
}
_LATE = {"2026-01-02.csv": ["1;B;U;2026-01-02", "8;late;U;2026-01-04", "9;;D;2026-01-09", "3;A;U;never"]}

_CELLS = {
    "texto": ["Jose\u0301", "\u200b a\u00a0", "S\ufffdo", "straße", "\u1112\u1161\u11ab \u0438\u0306", "e\u0302\u0323"],
    "inteiro": ["1.234.567", "1.5", "7.0", "(12)", "1e3", "9223372036854775808", "-9223372036854775808"],
    "valor": ["R$ 1.234,56", "1,234", "0,125", "12,50-", "1.234", "N/A", "99999999999,00"],
    "real": ["10000000", "0,1", "1e16", "0,00001", "Infinity", "-0,0", "2e23"],
    "certo": ["Sim", "NÃO", "talvez", "0"],
    "dia": ["0001-01-01", "10/07/26", "5 de março de 1753", "2024", "1582-10-10", "20240229", "2024-01-05 junk"],
    "quando": ["2018-11-04T02:30:00Z", "25/12/2026 1:05 PM", "0001-01-01 00:00:00.1234567", "2026-01-01 25:00"],
    "cpf": ["123.456-7", "12x"],
    "documento": ["529.982.247-25", "1234567890", "12.abc.345/01de-35", "191", "111.111.111-11", "1234567890.0"],
    "fiscal": ["20-26756539-3", "12.531.909-2", "es b-58378431", "x2482300w", "1234567L", "12531909-3", "ß"],
}
_VALUES = {
    "primary_key": ["id"],
    "timezone": "America/Sao_Paulo",
    "max_reject_percent": 100,
    "data_types": {"id": "integer", "texto": "string", "inteiro": "integer", "valor": "decimal(12,2)"}
    | {"real": "double", "certo": "boolean", "dia": "date", "quando": "timestamp", "cpf": "integer"}
    | {"documento": "string", "fiscal": "string"},
    "columns": {
        "texto": {"case": "upper"},
        "documento": {"identifier": ["cpf", "cnpj"]},
        "fiscal": {"identifier": ["cuit", "rut", "nif"]},
        "cpf": {"transform": "cast(regexp_replace(value, '[.\\-]', '', 'g') as bigint)"},
    },
}
_STATED = _VALUES | {
    "data_types": {"id": "integer"} | {name: kind for name, (kind, _, _) in STATED.items()},
    "columns": {name: keys for name, (_, keys, _) in STATED.items() if keys},
}
_SUMMER = {
    "write_strategy": "scd2",
    "primary_key": ["id"],
    "timezone": "Europe/Madrid",
    "max_reject_percent": 100,
    "data_types": {"id": "string", "v": "string", "ts": "timestamp"},
    "columns": {"v": {"source": ["v", "w"]}},
    "deduplication": {"order_by": ["ts desc"]},
}
_EVENTS = {
    "file": {"format": "debezium"},
    "partial_updates": True,
    "write_strategy": "scd2",
    "primary_key": ["id"],
    "data_types": {"id": "integer", "v": "string", "n": "integer", "cdc_op": "string", "cdc_at": "timestamp"},
    "deduplication": {"order_by": ["cdc_at desc"]},
    "delete_when": "cdc_op = 'd'",
}
_UNAVAILABLE = "__debezium_unavailable_value"
_BOOKKEEPING = {"_metadata_processed_at", "_metadata_is_reprocess", "data_processamento", "processed_at"}
_BOOKKEEPING |= {"silver_tech_load_id", "started_at", "finished_at", "duration_seconds"}
LOADS = "control.control_silver_technical_loads"
ENTITIES = STRATEGIES | {"cells": _VALUES, "stated": _STATED, "summer": _SUMMER, "changes": _EVENTS}


def on_target(project, target):
    """On the same Bronze."""
    project.write("prata.yml", project.read("prata.yml").replace("bronze_per_target: true", "bronze_per_target: false"))
    return ScratchProject(project.root, project.env | {"PRATA_TARGET": target})


def load_dirty_batches(project):
    """In two runs, so that late rows meet stored ones. Some batches are held. Returns the project on DuckDB."""
    project.contract(ENTITIES)
    project.write("models/marts/total.sql", "select count(*) as total from {{ ref('fin__merged') }}")
    _deliver_cells(project, "cells", _CELLS)
    _deliver_cells(project, "stated", {name: cases for name, (_, _, cases) in STATED.items()})
    second_pass = ["1;B;;2026-10-25T01:15:00Z", "1;;C;25/10/2026 02:45:30 +01", "2;A;B;2026-10-25", "3;A;A;2026-10-25"]
    project.deliver("summer", "id;v;w;ts", *second_pass)
    _deliver_events(
        project, (1, "c", {"v": "A", "n": 1}), (3, "u", {"v": _UNAVAILABLE, "n": None}), (4, "u", {"n": "x"})
    )
    twin = on_target(project, "dev")

    _deliver(project, _FIRST)
    project.prata("generate")
    project.prata("ingest")
    for target in (twin, project):
        build_models(target, *(f"fin__{name}" for name in ENTITIES))

    _deliver(project, _LATE)
    _deliver_events(project, (2, "u", {"v": "B"}), (5, "d", {"v": "gone"}), (6, "u", {"n": 6}))
    _deliver_events(project, (7, "t", {}))
    project.deliver("summer", "id;w;ts", "1;A;2026-10-25 02:45:30", "1;D;2026-10-25T02:00:00Z")
    project.deliver("appended", f"{_HEADER};extra", "1;A;U;2026-01-01;new", name="2026-01-04.csv")
    project.deliver("deduplicated", f"{_HEADER};extra", "1;A;U;2026-01-01;new", name="2026-01-04.csv")
    for target in (twin, project):
        assert "incompatible_schema" in target.prata("run", expect=1).text
    return twin


def build_models(project, *models):
    """Without their tests, which are dear on Spark."""
    nodes = dbt_build(project.project, models, exclude=["resource_type:test"])
    failures = [node.message for node in nodes if node.failed]
    assert not failures, failures


def _deliver_cells(project, entity, columns):
    """A line for each cell of text."""
    cells = [(name, cell) for name, listed in columns.items() for cell in listed if not isinstance(cell, Typed)]
    lines = (
        ";".join([str(n), *(cell if name == of else "" for name in columns)]) for n, (of, cell) in enumerate(cells)
    )
    project.deliver(entity, ";".join(["id", *columns]), *lines)


def _deliver_events(project, *changes):
    """Of one key: each change's second, operation and fields."""
    events = (
        {"op": op, "before" if op == "d" else "after": {"id": 1} | fields, "source": {"ts_ms": second * 1000}}
        for second, op, fields in changes
    )
    project.deliver("changes", *map(json.dumps, events), name=f"{changes[0][0]}.jsonl")


def _deliver(project, files):
    for entity in STRATEGIES:
        for name, lines in files.items():
            project.deliver(entity, _HEADER, *lines, name=name)


def state(project, entity, domain="fin"):
    """All that a load leaves, but for when and by which run. Failed attempts are no part of it."""
    own = f"where domain = '{domain}' and entity = '{entity}'"
    sources = {
        "table": f"{domain}.{entity}",
        "quarantine": f"quarantine.records {own}",
        "loads": f"{LOADS} {own} and status <> 'SILVER_TECH_FAILED'",
        "batches": f"control.batches {own}",
        "requests": f"control.reprocess_requests {own}",
    }
    return {
        part: Counter(
            tuple(item for item in row.items() if item[0] not in _BOOKKEEPING)
            for row in project.dicts(f"select * from {source}")
        )
        for part, source in sources.items()
    }


@contextmanager
def before_each_statement(callback):
    """Of a dbt that runs in this process."""
    from dbt.adapters.sql import SQLConnectionManager

    execute = SQLConnectionManager.execute

    def watched(manager, sql, *arguments, **options):
        callback(" ".join(sql.split()))
        return execute(manager, sql, *arguments, **options)

    with mock.patch.object(SQLConnectionManager, "execute", watched):
        yield
