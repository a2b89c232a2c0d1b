"""`validate` binds a contract's SQL."""

import subprocess
import sys

import pytest
import yaml

from prata.contract.changes import compare_contracts
from prata.contract.load import load_contracts
from prata.generate.rules import transformation_version
from support.project import ScratchProject

TYPES = {"id": "string", "fim": "date", "v": "decimal", "d": "double", "user": "string"}


@pytest.fixture
def load(tmp_path):
    def loaded(on_duckdb=True, **keys):
        ScratchProject(tmp_path).contract({"t": {"primary_key": ["id"], "data_types": TYPES} | keys})
        return load_contracts(tmp_path, is_on_duckdb=lambda: on_duckdb)

    return loaded


def rule(expect, on_fail="quarantine", name="r"):
    return {"name": name, "expect": expect, "on_fail": on_fail}


@pytest.mark.parametrize(
    ("expect", "on_fail", "words"),
    [
        ("fim >= fin", "warn", "reads `fin`"),
        ("v + 1", "warn", "not true or false"),
        ("v >", "warn", "cannot run"),
        ("nada(v)", "warn", "nada"),
        ("sum(v) > 0", "quarantine", "`on_fail: hold`"),
        ("v > 0", "hold", "needs an aggregate"),
        ("v = max(v)", "hold", "outside its aggregates"),
        ("first(v) > 0", "hold", "order of reading"),
        ("fim < now()", "warn", "`now`"),
        ("fim < current_date", "warn", "`current_date`"),
        ("fim < today()", "warn", "`today`"),
        ("fim < localtimestamp", "warn", "`localtimestamp`"),
        ("age(fim) > interval 1 day", "warn", "`age`"),
        ("max(random()) < 1", "hold", "`random`"),
        ("fim::timestamptz > '2026-01-01'", "warn", "time zone"),
        ("id in (select id from fin.outra)", "warn", "another table"),
        ("exists (from 'ids.csv')", "warn", "another table"),
        ("v > lag(v) over ()", "warn", "window"),
        ("v > 0 or error('no')", "warn", "`message`"),
    ],
)
def test_a_rule_is_refused_at_its_line(load, tmp_path, expect, on_fail, words):
    (error,) = load(rules=[rule("v > 0", name="first"), rule(expect, on_fail)]).errors
    assert words in error.message
    line = (tmp_path / error.place.file).read_text().splitlines()[error.place.line - 1]
    assert yaml.safe_load(line) == {"expect": expect}


@pytest.mark.parametrize(
    "sound",
    [
        rule("year(fim) > 2000 and fim + interval 1 day <= _metadata_as_of and age(fim, fim) is not null"),
        rule("id <> 'now()' and \"user\" <> 'select' and V in (1, 2)"),
        rule("len(list_filter(split(id, '-'), lambda part: part = '')) = 0"),
        rule("count(*) filter (where v > 0) = count(distinct id)", "hold"),
        rule("last(v order by _metadata_row_number) > 0 and abs(sum(d) - 1) < 0.01", "hold"),
    ],
)
def test_a_rule_that_repeats_is_taken(load, sound):
    assert not load(rules=[sound]).problems


def test_an_exact_sum_of_doubles_is_warned_of(load):
    assert [problem.severity for problem in load(rules=[rule("sum(d) = max(v)", "hold")]).problems] == ["warning"]


def test_names_are_plain_and_distinct(load):
    assert "two rules" in load(rules=[rule("v > 0"), rule("v < 9")]).errors[0].message
    assert "`message`" in load(rules=[rule("v > 0", name="it's")]).errors[0].message
    assert "`expect` is missing" in load(rules=[{"name": "r"}]).errors[0].message


def transform(sql):
    return {"columns": {"v": {"transform": sql}}}


@pytest.mark.parametrize(
    ("keys", "severities"),
    [
        (transform("value || id"), ["error"]),
        (transform("value * 2"), ["error"]),
        (transform("value * 2") | {"on_duckdb": False}, ["warning"]),
        (transform("a_macro_of_the_warehouse(value)"), ["warning"]),
        (transform("case when value = '' then error('no') else value || year(now()) end"), []),
        ({"delete_when": "id = op"}, ["error"]),
        ({"delete_when": "id = op", "on_schema_drift": "evolve"}, ["warning"]),
        ({"delete_when": "fim"}, ["error"]),
        ({"delete_when": "length(id)"}, []),
        ({"delete_when": "fim < current_date or _metadata_source_file like '%del%'"}, []),
    ],
)
def test_other_sql_is_refused_only_if_it_cannot_run(load, keys, severities):
    assert [problem.severity for problem in load(**keys).problems] == severities


def test_a_rule_changes_the_version_and_may_be_breaking(load):
    plain, warning, rejecting = load(), load(rules=[rule("v > 0", "warn")]), load(rules=[rule("v > 0")])
    versions = [transformation_version(each.entities[0]) for each in (plain, load(rules=[]), warning, rejecting)]
    assert versions[0] == versions[1]
    assert len(set(versions)) == 3
    steps = [(plain, warning), (plain, rejecting), (rejecting, plain), (warning, plain)]
    assert [compare_contracts(*step)[0].breaking for step in steps] == [False, True, False, True]


def test_a_contract_without_sql_needs_no_duckdb(load, tmp_path):
    load()
    code = (
        "import pathlib, sys; from prata.contract.load import load_contracts;"
        " assert load_contracts(pathlib.Path()).entities and 'duckdb' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)
