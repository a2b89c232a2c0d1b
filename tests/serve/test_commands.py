"""Through `run`, `scan` and `verify`."""

import re
import sys

import pytest
import yaml

from support.databases import free_port
from support.destinations import Files, Postgres
from support.project import ScratchProject

KEYED = {"primary_key": ["id"]}
DATED = KEYED | {"deduplication": {"order_by": ["t desc"]}, "delete_when": "v = 0"}
ENTITIES = {
    "merged": DATED,
    "appended": {},
    "distinct_rows": {"write_strategy": "append_dedup"},
    "overwritten": {"write_strategy": "overwrite"},
    "sliced": {"write_strategy": "replace_partition", "partition_by": ["id"]},
    "history": DATED | {"write_strategy": "scd2"},
    "versions": DATED | {"write_strategy": "versioned_append"},
    "masked": KEYED | {"columns": {"id": {"mask": "hide"}}},
}
COMMON = {"serve": True, "timezone": "America/Sao_Paulo"}
COMMON["data_types"] = {"id": "string", "v": "integer", "t": "timestamp"}


def serve_to(project, *settings):
    project.write("prata.yml", yaml.safe_dump({"locale": "pt_BR", "targets": {"dev": {"serve_to": list(settings)}}}))


@pytest.mark.slow
def test_every_strategy_reaches_every_destination(server, tmp_path):
    dw, *files = places = Postgres(server), Files(tmp_path / "d", "delta"), Files(tmp_path / "p", "parquet")
    project = ScratchProject.init(tmp_path / "project", env=dw.env)
    serve_to(project, *(place.settings for place in places))
    project.contract({name: COMMON | keys for name, keys in ENTITIES.items()})

    def deliver(*lines):
        for name in ENTITIES:
            project.deliver(name, "id;v;t", *lines)

    def check(place):
        for name in ENTITIES:
            wanted = project.dicts(f"select * from serving.fin__{name}")
            names = [column for column in wanted[0] if column in ("id", "v", "_metadata_is_current")]
            found, wanted = (
                sorted(str([row[c] for c in names]) for row in rows) for rows in (place.read(f"fin.{name}"), wanted)
            )
            assert found == wanted, name
        return {row["activo"]: row["veredicto"] for row in place.read("meta.veredictos")}

    deliver("1;1;2026-01-01 08:00", "1;1;2026-01-01 08:00", "2;2;2026-01-01 08:00", "3;3;2026-01-01 08:00")
    said = project.prata("run").text
    assert "served fin.merged at postgresql://127.0.0.1" in said and "FAIL" not in said
    deliver("1;10;2026-01-02 08:00", "2;0;2026-01-02 08:00", "4;4;2026-01-02 08:00")
    project.env["DW_URL"] = re.sub(r":\d+/", f":{free_port()}/", dw.url)
    outcome = project.prata("run", expect=3)
    assert "is out of reach" in outcome.stderr
    assert len(re.findall(r"^FAIL .* not at every destination$", outcome.stdout, re.M)) == len(ENTITIES)
    for place in files:
        assert set(check(place).values()) == {"apto"}
    project.prata("verify", "fin.merged", expect=3)

    project.env["DW_URL"] = dw.url
    assert "it lacks 2 rows, and has 2 rows" in project.prata("verify", "fin.merged", expect=1).text
    project.deliver("merged", "id;v;t", "1;x;", "5;y;", "6;6;2026-01-03 08:00")
    project.prata("run", expect=1)
    for place in places:
        assert check(place) == {f"fin.{name}": "apto" for name in ENTITIES} | {"fin.merged": "con incidencias"}
    assert sorted(row["v"] for row in dw.read("fin.merged")) == [3, 4, 10]
    assert {row["id"] for row in dw.read("fin.masked")} == {None}
    project.prata("verify", "fin.history", "fin.masked", "fin.appended")
    assert "s3cr" not in project.read("logs/dbt.log")


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ([{"url": "postgresql://u:s3cret@h/db"}], "has a secret written in it"),
        ([{"url": "postgresql://h/db?password=s3cret"}], "has a secret written in it"),
        ([{"url": "abfs://c/f?sig=s3cret", "format": "delta"}], "has a secret written in it"),
        ([{"url": "${NOT_SET}"}], "NOT_SET is not set"),
        ([{"url": "${EMPTY}", "format": "delta"}], "is empty"),
        ([{"url": "${MYSQL}"}], "is not a PostgreSQL URL (mysql)"),
        ([{"url": "${BROKEN}"}], "is not of the form"),
        ([{"url": "${SLASH}"}], "is not of the form"),
        ([{"url": "lago"}], "`format: delta`"),
        ([{"url": "gs://lago", "format": "delta"}], "(gs) of a kind that prata does not know"),
        ([{"url": "postgresql://h/db", "format": "delta"}], "`format` is for files"),
        ([{"url": "lago", "format": "csv"}], "`format` must be delta or parquet"),
        ([{"format": "delta"}], "`url` must be"),
        ([{"url": "lago", "formato": "delta"}], "Did you mean `format`"),
        (["lago"], "`serve_to` must be a list like"),
        ([{"url": "lago", "format": "parquet"}, {"url": "./lago/", "format": "parquet"}], "is listed twice"),
        ([{"url": "lago", "format": "delta"}], "pip install 'prata[delta]'"),
    ],
)
def test_a_wrong_setting_stops_the_run_before_it_starts(tmp_path, monkeypatch, settings, says):
    env = {"MYSQL": "mysql://u:s3cret@h/db", "BROKEN": "postgresql://u:s3cret%zz@h/db", "EMPTY": ""}
    project = ScratchProject.init(tmp_path, env=env | {"SLASH": "postgresql://u:s3cret/1@h/db"})
    serve_to(project, *settings)
    monkeypatch.setitem(sys.modules, "deltalake", None)
    said = project.prata("run", expect=2).text
    assert says in said and "prata.yml:" in said and "s3cret" not in said


@pytest.mark.slow
def test_an_erasure_reaches_them_while_the_gate_is_closed(server, tmp_path):
    dw, *files = places = Postgres(server), Files(tmp_path / "d", "delta"), Files(tmp_path / "p", "parquet")
    project = ScratchProject.init(tmp_path / "project", env=dw.env | {"PRATA_PRIVACY_KEY": "k" * 32})
    serve_to(project, *(place.settings for place in places))
    project.contract({"t": COMMON | KEYED | {"columns": {"id": {"subject": "login"}}}})
    project.deliver("t", "id;v;t", "maria;1;", "ana;2;")
    project.prata("run")
    project.deliver("t", "id;v;t", "eva;x;", "bia;y;", "ana;3;")
    project.prata("run", expect=1)
    file = project.root / "warehouse" / "silver_tecnica.duckdb"
    backup = file.read_bytes()
    project.prata("erase", "login", "maria", "--reason", "request 1")
    for place in places:
        assert [(row["id"], row["v"]) for row in place.read("fin.t")] == [("ana", 2)]
    for place in files:
        assert len([name for name in place.contents("fin.t") if name.endswith(".parquet")]) == 1
    file.write_bytes(backup)
    assert "this warehouse lacks part of Bronze" in project.prata("scan", expect=3).text
    for place in places:
        assert [row["id"] for row in place.read("fin.t")] == ["ana"]
