"""The commonest messages that give a fix: each mistake is made, and then mended as its message says."""

import re
import shlex
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal
from typing import NamedTuple

import pytest

from support.project import ScratchProject

KEYED = {"primary_key": ["id"], "data_types": {"id": "integer", "v": "string"}}
ORIGIN = {"extra_columns": {"origin": {"from": "path"}}}


def typed(kind):
    return {"data_types": {"id": "integer", "v": kind}}


class Case(NamedTuple):
    mistake: dict
    says: str
    mended: dict
    files: tuple = ("id;v\n1;a\n",)
    values: tuple = ("a",)
    """Of the column `v`, once mended."""


IN_THE_CONTRACT = {
    "file_in_key": Case(
        {"primary_key": ["id", "_metadata_source_file"]},
        "Add `file: {extra_columns: {origin: {from: path}}}`, and write `origin` here",
        {"primary_key": ["id", "origin"], "file": ORIGIN},
        ("id;v\n1;a\n", "id;v\n1;b\n"),
        ("a", "b"),
    ),
    "row_in_key": Case(
        {"primary_key": ["_metadata_row_number"]},
        "Remove it. With no key, `append` keeps every row",
        {"primary_key": None},
        ("id;v\n1;a\n1;a\n",),
        ("a", "a"),
    ),
    "header_as_name": Case(
        {"primary_key": ["Nº de Nota"]},
        "Write `no_nota`, which matches the same header",
        {"primary_key": ["no_nota"]},
        ("id;Nº de Nota;v\n1;7;a\n",),
    ),
    "sign_as_name": Case(
        {"primary_key": ["#"]}, "write `column_3` for the third", {"primary_key": ["column_3"]}, ("id;v;#\n1;a;7\n",)
    ),
    "sql_type": Case(typed("varchar(9)"), "Did you mean `string`?", typed("string")),
    "history_without_key": Case(
        {"primary_key": None, "write_strategy": "scd2"}, "Add `primary_key`, or use `append`", {"primary_key": ["id"]}
    ),
}
IN_THE_DATA = {
    "identical_headers": Case(
        {},
        "Give each of the 3 columns a name of its own, in order, in file.columns, and set file.header_line",
        {"file": {"columns": ["id", "u", "v"], "header_line": 1}, "ignore_columns": ["u"]},
        ("id;v;v\n1;x;a\n",),
    ),
    "alike_headers": Case(
        {},
        "Set columns.v.source to the exact text of one",
        {"columns": {"v": {"source": "V"}}, "on_schema_drift": "ignore"},
        ("id;v;V\n1;x;a\n",),
    ),
    "new_column": Case({}, "list them in ignore_columns", {"ignore_columns": ["Cor"]}, ("id;v;Cor\n1;a;x\n",)),
    "renamed_key": Case(
        {},
        "list its old and new text in columns.<name>.source",
        {"columns": {"id": {"source": ["id", "codigo"]}}},
        ("id;v\n1;a\n", "codigo;v\n2;b\n"),
        ("a", "b"),
    ),
    "lost_column": Case(
        {},
        "Otherwise set columns.<name>.may_be_absent",
        {"columns": {"v": {"may_be_absent": True}}},
        ("id;v\n1;a\n", "id\n2\n"),
        ("a", None),
    ),
    "no_header": Case(
        {}, "set file.header_line or file.columns", {"file": {"columns": ["id", "v"]}}, ("1;a\n2;b\n",), ("a", "b")
    ),
    "more_decimals": Case(
        typed("decimal(5,2)"),
        "or set columns.v.round",
        {"columns": {"v": {"round": True}}},
        ("id;v\n1;0,126\n",),
        (Decimal("0.13"),),
    ),
    "word_for_null": Case(
        typed("integer"),
        "list it in columns.v.null_values",
        {"columns": {"v": {"null_values": ["isento"]}}},
        ("id;v\n1;isento\n",),
        (None,),
    ),
    "short_year": Case(
        typed("date"),
        "Set columns.v.format",
        {"columns": {"v": {"format": "%d/%m/%y"}}},
        ("id;v\n1;10/07/26\n",),
        (date(2026, 7, 10),),
    ),
    "two_readings": Case(
        typed("decimal") | {"locale": None},
        "Set the locale that the source writes in",
        {"locale": "pt_BR"},
        ("id;v\n1;1.234\n",),
        (1234,),
    ),
    "xml": Case(
        {},
        "Set `file.records` to the element that is a row",
        {"file": {"records": "a/b"}},
        ("<a><b><id>1</id><v>a</v></b></a>",),
    ),
    "undated": Case(
        {"file": {"as_of_format": "%Y%m%d"}}, "correct `file.as_of_format`", {"file": {"as_of_format": "%Y-%m-%d"}}
    ),
}
CASES = IN_THE_CONTRACT | IN_THE_DATA


def write_contract(project, mended):
    project.contract(
        {name: KEYED | case.mistake | (case.mended if name in mended else {}) for name, case in CASES.items()}
    )


def advised(text, command):
    """The arguments of the first such command that the text gives."""
    return shlex.split(re.search(rf"prata ({command}[^`\n]*)", text)[1])


@pytest.mark.slow
def test_the_contracts_advice_mends_the_table(tmp_path):
    project = ScratchProject.init(tmp_path)
    for name, case in CASES.items():
        for day, text in enumerate(case.files, 1):
            project.write(f"data/{name}/2026-01-0{day}.txt", text)
    write_contract(project, ())
    said = project.prata("validate", expect=2).text
    assert [name for name, case in IN_THE_CONTRACT.items() if case.says not in said] == []

    write_contract(project, IN_THE_CONTRACT)
    said = project.prata("run", expect=1).text
    for name, case in IN_THE_DATA.items():
        assert case.says in said + project.prata("quarantine", "list", f"fin.{name}", "--format", "json").stdout, name

    write_contract(project, CASES)
    project.prata("run", expect=None)  # A table whose type changed warns once.
    found = {
        name: tuple(v for (v,) in project.rows(f"select v from fin.{name} order by 1 nulls last")) for name in CASES
    }
    assert found == {name: case.values for name, case in CASES.items()}
    assert project.rows("select entity from control.promotion where not ready") == []


@pytest.mark.slow
def test_the_way_from_a_stub_to_a_table(tmp_path):
    project = ScratchProject.init(tmp_path)
    with closing(sqlite3.connect(tmp_path / "erp.db")) as database:
        database.execute("create table vazia(id integer primary key, dia date)")
    source = {"source_type": "relational", "source_system": {"name": "Erp", "url": "sqlite:///erp.db"}}
    stubs = {"vazia": {"query": "SELECT * FROM Vazia;"}, "parte": {"query": "select dia from vazia"}}
    project.contract(stubs | {"vazia": stubs["vazia"] | {"write_strategy": "scd2"}}, **source)
    assert (
        "take `write_strategy` out until `prata infer DOMAIN.ENTITY --write`"
        in project.prata("validate", expect=2).text
    )

    project.contract(stubs, **source)
    project.prata("ingest")
    for name in stubs:
        project.prata(*advised(project.prata("status", f"fin.{name}").text, "infer"), "--write")
    assert "dia: date" in project.read("contracts/Fin_Erp/vazia.yml")
    assert "dia: string" in project.read("contracts/Fin_Erp/parte.yml")
    project.prata("run", "fin.vazia")
    assert project.rows("select id, dia from fin.vazia") == []
    project.prata("gate", "fin.vazia")
