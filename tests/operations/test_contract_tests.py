"""`prata test`. One call runs every test of the project, so each entity's share a pass and could disturb each other."""

import pytest

from prata import api
from support.project import ScratchProject

FILES = {
    "1.csv": "id;v\n1;1\n2;1.234\n3;x\n",
    "2.csv": "id;v\n1;2,5\n",
    "b/2.csv": "id;v\n1;7\n",
    "again.csv": "id;v\n1;2,5\n",
    "other.csv": "id;v\n9;9\n",
    "twice.csv": "id;v\n1;5\n2;5\n",
    "narrow.csv": "id\n4\n",
    "wide.csv": "id;v;z\n1;1;novo\n",
    "bad.csv": "id;v\n1;x\n2;y\n3;1\n",
    "empty.csv": "",
    "broken.xlsx": "PK\x03\x04 not a workbook",
    "rows.csv": "\ufeffv;id\r\n1234.00;2\r\n2.50;1\r\n",
    "a/2026-02-01.csv": "id;v\n1;2\n",
    "b/2026-02-01.csv": "id;v\n3;3\n",
    "a/2026-01-01.csv": "id;v\n1;1\n2;1\n",
    "types.jsonl": '{"id": 7, "v": 0.1, "ok": true, "dia": "2026-01-31", "em": "2026-01-31 10:00:00.5", "t": null}\n',
}
MERGE = {"primary_key": ["id"], "data_types": {"v": "decimal"}}
RULES = [
    {"name": "alto", "expect": "v < 8", "on_fail": "warn"},
    {"name": "soma", "expect": "sum(v) < 10", "on_fail": "hold"},
]
TYPES = {"id": "integer", "v": "double", "ok": "boolean", "dia": "date", "em": "timestamp", "t": "string"}
TYPED = {"id": "07", "v": "1e-1", "ok": "yes", "dia": "2026-01-31", "em": "2026-01-31T10:00:00.500", "t": None}


def case(given, rows=None, says=(), **more):
    """`rows` may be `id=v` pairs. A test that `says` something must fail, with those words."""
    if isinstance(rows, str) and "=" in rows:
        rows = [dict(zip(("id", "v"), pair.split("="), strict=True)) for pair in rows.split()]
    keys = {"given": [f"fixtures/{name}" for name in given.split()], **({} if rows is None else {"rows": rows})}
    return keys | more, says


CASES = {
    "merge": (MERGE, {
        "last_wins": case("1.csv 2.csv", "1=2.5 2=1234", quarantined={"invalid_decimal": 1}),
        "listed_order": case("2.csv 1.csv", "1=1 2=1234", quarantined={"invalid_decimal": 1}),
        "one_name_in_two_folders": case("b/2.csv 2.csv", "1=2.5"),
        "csv": case("1.csv 2.csv", "fixtures/rows.csv", quarantined={"invalid_decimal": 1}),
        "a_copy_is_skipped": case("2.csv b/2.csv again.csv", "1=7"),
        "lacks_what_other_tests_have": case("narrow.csv", [{"id": "4", "v": None}]),
        "lacks_what_it_had": case("2.csv narrow.csv", "1=2.5", held={"incompatible_schema": 1}),
        "held": case("bad.csv", [], held={"reject_limit_exceeded": 1}),
        "held_and_counted": case("bad.csv", held={"reject_limit_exceeded": 1}, quarantined={"invalid_decimal": 2}),
        "multiset": case("twice.csv", [{"v": 5}, {"v": 5}]),
        "one_of_two": case("twice.csv", [{"v": 5}], ["found, not expected: {v: 5}"]),
        "wrong": case("2.csv", "1=25", ['expected, not found: {id: "1", v: 25}', 'not expected: {id: "1", v: 2.5}']),
        "text_is_not_a_number": case("2.csv", "01=2.5", ['{id: "01"']),
        "not_empty": case("2.csv", [], ["found, not expected"]),
        "unexpected_quarantine": case("1.csv", "1=1 2=1234", ["invalid_decimal: expected 0, found 1", "1.csv:4: v is"]),
        "absent_quarantine": case("2.csv", says=["expected 1, found 0"], quarantined={"missing_key": 1}),
        "unexpected_hold": case("2.csv wide.csv", "1=2.5", ["held as incompatible_schema", 'New columns: "z"']),
        "empty": case("empty.csv", [], ["fixtures/empty.csv does not land"]),
        "unreadable": case("broken.xlsx", [], ["fixtures/broken.xlsx cannot be read"]),
        "unknown_metadata": case("2.csv", [{"_metadata_row_numbr": 1}], ["`_metadata_row_number`?"]),
    }),
    "ruled": (MERGE | {"rules": RULES}, {
        "warns": case("2.csv other.csv", [{"id": "1"}, {"id": "9", "_metadata_warnings": ["alto"]}]),
        "holds": case("twice.csv", [], held={"broken_rule": 1}),
        "unexpected_hold": case("twice.csv", [], ["held as broken_rule", "soma"]),
    }),
    "snapshots": (MERGE | {"load_type": "full"}, {
        "absent_goes": case("twice.csv 2.csv", "1=2.5"),
        "back_to_the_same_bytes": case("2.csv other.csv again.csv", "1=2.5"),
        "newest_of_all": case("other.csv", "9=9"),
    }),
    "history": (MERGE | {"load_type": "full", "write_strategy": "scd2", "file": {"as_of_format": "%Y-%m-%d"}}, {
        "dated": case("a/2026-02-01.csv a/2026-01-01.csv", [
            {"id": "1", "v": 1, "_metadata_valid_to": "2026-02-01"},
            {"id": "2", "v": 1, "_metadata_valid_to": "2026-02-01"},
            {"id": "1", "v": 2},
        ]),
        "two_parts": case("a/2026-02-01.csv b/2026-02-01.csv", "1=2 3=3"),
        "never_closed": case("a/2026-01-01.csv", [{"_metadata_is_current": True}] * 2),
        "undated": case("2.csv", [], ["no date of the form"]),
    }),
    "overwrite": (MERGE | {"write_strategy": "overwrite", "on_schema_drift": "evolve", "file": {"min_age": "1h"}}, {
        "evolves": case("2.csv wide.csv", [{"id": "1", "z": "novo"}]),
        "does_not": case("2.csv", [{"z": None}], ["no column `z`"]),
        "newest_of_all": case("2.csv other.csv", "9=9"),
    }),
}  # fmt: skip
RELATIONAL = {"typed": case("types.jsonl", [TYPED]), "each_is_an_extract": case("types.jsonl types.jsonl", [{}, {}])}


def with_tests(keys, cases):
    return keys | {"tests": [{"name": name, **test} for name, (test, _) in cases.items()]}


@pytest.fixture(scope="module")
def tried(tmp_path_factory):
    elsewhere = {"PRATA_TARGET": "none_such", "PRATA_BRONZE_ROOT": "real_bronze"}
    project = ScratchProject.init(tmp_path_factory.mktemp("tried"), timezone="UTC", env=elsewhere)
    for name, text in FILES.items():
        project.write(f"fixtures/{name}", text.encode())
    project.contract({name: with_tests(keys, cases) for name, (keys, cases) in CASES.items()})
    database = {"source_type": "relational", "source_system": {"name": "Db", "url": "${NOT_SET}"}}
    project.contract({"db": with_tests({"query": "select 1", "data_types": TYPES}, RELATIONAL)}, "Fin_Db", **database)
    before = sorted(project.root.rglob("*"))
    results = project.prata("test", "--format", "json", expect=1).json()
    assert sorted(project.root.rglob("*")) == before
    return {(result["entity"], result["name"]): result for result in results}


@pytest.mark.parametrize(
    ("entity", "name", "says"),
    [
        pytest.param(entity, name, says, id=f"{entity}-{name}")
        for entity, (_, cases) in (CASES | {"db": ({}, RELATIONAL)}).items()
        for name, (_, says) in cases.items()
    ],
)
def test_passes_or_says_what_differs(tried, entity, name, says):
    differences = "\n".join(tried[f"fin.{entity}", name]["differences"])
    assert bool(differences) == bool(says), differences
    assert [words for words in says if words not in differences] == [], differences


def test_a_skipped_fixture_is_noted(tried):
    (note,) = tried["fin.merge", "a_copy_is_skipped"]["notes"]
    assert "fixtures/again.csv does not land" in note


CONTRACT = """
config: {template_version: "2.0", source_type: file, source_system: {name: Erp}, tags: {governance.data_owner: F}}
entities:
  - name: t
    path: data/*
    data_types: {v: decimal}
    tests:
      - name: um
        %s
        %s
"""


@pytest.mark.parametrize(
    ("given", "expects", "place", "words"),
    [
        ("given: 1.csv", "", "Fin_Erp.yml:7", "asserts nothing"),
        ("given: 1.csv", "rows:", "Fin_Erp.yml:7", "asserts nothing"),
        ("given: []", "rows: []", "Fin_Erp.yml:7", "given no file"),
        ("given: [1.csv, 2.csv]", "rows: []", "Fin_Erp.yml:8", "no file `2.csv`"),
        ("given: 1.csv", "rows: [{vv: 1}]", "Fin_Erp.yml:9", "no column `vv`"),
        ("given: 1.csv", 'rows: [{v: "2,5"}]', "Fin_Erp.yml:9", "like 1234.5"),
        ("given: 1.csv", "rows: [{v: [1]}]", "Fin_Erp.yml:9", "one value"),
        ("given: 1.csv", "held: {x: 0}", "Fin_Erp.yml:9", ""),
        ("given: 1.csv", "rows: none.csv", "Fin_Erp.yml:9", "no file `none.csv`"),
        ("given: 1.csv", "rows: 1.csv", "1.csv:3", "`x` is not a value"),
        ("given: 1.csv", "rows: w.csv", "w.csv:1", "no column `w`"),
        ("given: 1.csv", "rows: []\n      - {name: um, given: 1.csv, rows: []}", "Fin_Erp.yml:10", "another test"),
    ],
)
def test_a_test_that_cannot_run_is_refused_at_its_line(tmp_path, given, expects, place, words):
    project = ScratchProject(tmp_path)
    for name, text in {"prata.yml": "{}", "1.csv": "v\n1\nx\n", "w.csv": "w\n1\n"}.items():
        project.write(name, text)
    project.write("contracts/Fin_Erp.yml", CONTRACT % (given, expects))
    (error,) = api.validate(project.project).errors
    assert str(error.place).endswith(place)
    assert words in error.message
    assert place in project.prata("test", expect=2).text


def test_tests_shape_nothing_and_their_fixtures_need_not_be_deployed(tmp_path):
    project = ScratchProject.init(tmp_path)
    project.contract({"t": MERGE})
    project.prata("generate")
    project.contract({"t": with_tests(MERGE, {"um": case("missing.csv", [])})})
    project.prata("generate", "--check")
