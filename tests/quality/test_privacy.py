"""Personal values stay out of `meta` and of Soda's output; and plain `soda scan` shares prata's history."""

import os
import subprocess
import sys

import pytest

from prata.quality.privacy import PersonalData
from support.lake import PII

TYPES = {"id": "integer", "email": "string", "salario": "integer", "nascimento": "date"}
PERSON = "select 1 as id, 'segredo@example.com' as email, 987654 as salario, date '1961-07-19' as nascimento"
SECRETS = ("segredo", "987654", "1961")
PRYING = """
checks for fin.t:
  - max(salario) < 5
  - max(email) < 5
  - change for sum(salario) > 5
  - freshness(nascimento) < 1d
  - missing_count(email) = 1
  - max(id) < 0
  - top < 5: {top expression: max(salario)}
  - top_too < 5: {top_too query: select max(salario) from fin.t}
  - counted = 0: {counted query: select count(*) from fin.t where email is not null}
  - ids < 0: {ids query: select sum(id) from fin.t}
  - word < 5: {word query: select email from fin.t}
  - failed rows: {fail condition: "cast(email as integer) > 0"}
  - failed rows: {fail query: select * from fin.t, samples limit: 10}
  - duplicate_count(email) > 0
  - values in (email) must exist in fin.t (id)
  - group by:
      query: select email, count(*) as n from fin.t group by 1
      fields: [email]
      checks: [{n > 5: {name: each}}]
  - group evolution:
      query: select email from fin.t
      fail: {when forbidden group present: ["%"]}
"""


def classified(lake):
    lake.contract(t={"data_types": TYPES, "columns": {name: {"tags": PII} for name in TYPES if name != "id"}})


def soda_scan(lake, *paths):
    home = {"HOME": str(lake.root / "home")}  # So that only the project's own settings turn the statistics off.
    command = [sys.executable, "-m", "soda", "scan", "-d", "lago", "-c", lake.root / "configuration.yml", *paths]
    return subprocess.run(command, cwd=lake.root, env=os.environ | home, capture_output=True, text=True)


def test_no_check_or_profile_gives_a_personal_value_away(lake):
    classified(lake)
    lake.load("t", PERSON)
    lake.write("checks/mine.yml", PRYING)
    result = lake.scan()
    plain = soda_scan(lake, "-V", "checks")
    assert "max(salario) < 5 [checks/mine.yml] [FAILED]" in plain.stdout
    everything = repr(result) + lake.all_of_meta() + plain.stdout + plain.stderr
    assert [secret for secret in SECRETS if secret in everything] == []
    shown = lake.sql("select control from meta.calidad where valor > 0 order by 1")
    assert shown == [("counted = 0",), ("failed rows",), ("ids < 0",), ("max(id) < 0",)]
    assert lake.sql("select columna, minimo from meta.perfil where minimo is not null") == [("id", "1")]


def test_a_column_classified_later_loses_its_stored_values(lake):
    lake.contract(t={"data_types": TYPES})
    lake.load("t", PERSON)
    lake.write("checks/mine.yml", "checks for fin.t:\n  - max(salario) < 5\n")
    lake.scan()
    assert all(secret in lake.all_of_meta() for secret in SECRETS)
    classified(lake)
    lake.wait(hours=1)
    lake.scan()
    assert [secret for secret in SECRETS if secret in lake.all_of_meta()] == []


def test_plain_soda_passes_a_first_load_and_shares_results_and_history(lake):
    lake.contract(t={"freshness": {"max_age": "1d"}, "checks": ["change for row_count < 2"]})
    lake.generate()
    lake.load()
    first = soda_scan(lake, "checks")
    assert first.returncode == 0, first.stdout
    assert "Soda Cloud" not in first.stdout
    assert not (lake.root / "home/.soda").exists()
    assert lake.verdict() == ("apto", True)
    lake.load("t", "select range::int as id, 'x' as email from range(5)")
    lake.scan()
    assert lake.results("(estado, valor)")["change for row_count < 2"] == ("fail", 4)
    before = lake.results()
    lake.write("checks/mine.yml", "checks for fin.t:\n  - change for row_count = 0\n")
    assert soda_scan(lake, lake.root / "checks/mine.yml").returncode == 0
    assert lake.results() == before | {"change for row_count = 0": "pass"}


@pytest.mark.parametrize(
    ("sql", "is_personal"),
    [
        ("select count(*) from fin.t where salario > 5; -- the rich", False),
        ("/* how many */ select count(distinct lower(email)) as n from fin.t", False),
        ("with rich as (select * from fin.t where salario > 5) select count(*) from rich", False),
        ("select count(*) filter (where salario > ${LIMIT}) from fin.t", False),
        ("select sum(id * 2) / count(*) from fin.t", False),
        ("select count(*) from fin.t where false union all select max(salario) from fin.t", True),
        ("select count(*) filter (where true) * max(salario) from fin.t", True),
        ("select count(*) from fin.t; select max(salario) from fin.t", True),
        ("select distinct * from fin.t", True),
        ("from fin.t", True),
        ("select max(columns('sal.+')) from fin.t", True),
        ("select max(#3) from fin.t", True),
        ("select max(c) from fin.t as x(a, b, c)", True),
        ("select max(hash(x)) from fin.t x", True),
        ("select max(salario) from query_table('fin.t')", True),
        ("select id from fin.t where where", True),
        ("select id from fin.other where where", False),
    ],
)
def test_hand_written_sql_is_judged_by_what_it_gives(lake, sql, is_personal):
    classified(lake)
    assert PersonalData(lake.entities, {"fin.t"}, [], {}, "duckdb").in_query(sql) is is_personal
