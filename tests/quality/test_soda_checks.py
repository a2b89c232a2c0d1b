"""Each kind of SodaCL check, through real Soda."""

from datetime import datetime

import pytest

from prata.support.errors import UsageError

PEOPLE = """
select * from (values (1, 'a@example.com', 'interno', 10.0), (2, null, 'd''água', 20), (2, 'no mail', 'outro', 30),
    (4, 'd@example.com', 'interno', 40)) v(id, email, tipo, valor)
"""


def numbers(count):
    return f"select range as id, 'x' as email from range({count})"


def test_each_kind_of_check_gives_its_state_value_and_dimension(lake):
    lake.contract(t={}, u={})
    lake.load("t", PEOPLE)
    lake.load("u", numbers(3))
    lake.write(
        "checks/mine.yml",
        """
        filter fin.t [small]:
          where: id < 2
        checks for fin.t [small]:
          - row_count = 1
        checks for t:
          - missing_percent(email) < 5 %: {name: missing, attributes: {owner: CRM, priority: 1}}
          - duplicate_count(id) = 0: {name: duplicate}
          - invalid_count(tipo) = 0: {name: listed, valid values: [interno, d'água, NO]}
          - invalid_count(email): {name: format, valid format: email, warn: when > 0}
          - invalid_count(tipo) = 0: {name: regex, valid regex: "^[\\\\w'á]+$"}
          - percentile(valor, 0.5) = 20: {name: percentile}
          - values in (id) must exist in fin.u (id): {name: reference}
          - row_count same as fin.u: {name: same}
          - failed rows: {name: condition, fail condition: valor > 15}
          - failed rows: {name: query, fail query: "select * from fin.t where id = 2;"}
          - total = 100: {name: expression, total expression: sum(valor), attributes: {dimension: validez}}
          - total = 100: {name: namesake, total expression: sum(id)}
          - schema:
              name: shape
              fail: {when wrong column type: {email: string, valor: decimal}, when required column missing: [id]}
          - group by:
              name: groups
              query: select tipo, count(*) as n from fin.t group by 1
              fields: [tipo]
              checks: [{n: {name: each, warn: when < 2}}]
        for each dataset T:
          datasets: ["fin_%", exclude t]
          checks: [row_count > 3]
        """,
    )
    lake.scan()
    found = lake.sql(
        "select control, activo, columna, estado, valor, fallos, dimension from meta.calidad"
        " where origen = 'checks/mine.yml'"
    )
    assert {row[0]: row[1:] for row in found} == {
        "row_count = 1 [small]": ("fin.t", None, "pass", 1, None, "completitud"),
        "missing": ("fin.t", "email", "fail", 25, 1, "completitud"),
        "duplicate": ("fin.t", "id", "fail", 1, 1, "unicidad"),
        "listed": ("fin.t", "tipo", "fail", 1, 1, "validez"),
        "format": ("fin.t", "email", "warn", 1, 1, "validez"),
        "regex": ("fin.t", "tipo", "pass", 0, 0, "validez"),
        "percentile": ("fin.t", "valor", "pass", 20, None, "exactitud"),
        "reference": ("fin.t", "id", "fail", 1, 1, "consistencia"),
        "same": ("fin.t", None, "fail", 1, None, "consistencia"),
        "condition": ("fin.t", None, "fail", 3, 3, "validez"),
        "query": ("fin.t", None, "fail", 2, 2, "validez"),
        "expression": ("fin.t", None, "pass", 100, None, "validez"),
        "namesake": ("fin.t", None, "fail", 9, None, "exactitud"),
        "shape": ("fin.t", None, "pass", None, None, "consistencia"),
        "groups": ("fin.t", None, "warn", 2, 2, "exactitud"),
        "row_count > 3": ("fin.u", None, "fail", 3, None, "completitud"),
    }
    owners = lake.results("responsable")
    assert (owners["missing"], owners["duplicate"]) == ("CRM", "Financeiro")


def test_a_check_that_cannot_run_is_an_error_and_stops_no_other(lake):
    broken = [
        "missing_percent(gone) < 5",
        "duplicate_percent(gone) < 5",
        "values in (id) must exist in fin.gone (id)",
        "freshness(email) < 1d",
        "max(email) < 5",
        {"avg(id) > 0": {"filter": "id < 0"}},
        {"failed rows": {"fail query": "select * from gone"}},
        {"mine = 0": {"mine query": "select email from fin.t"}},
    ]
    lake.contract(t={"checks": [*broken, "row_count = 1"]})
    lake.load()
    lake.write("checks/mine.yml", "checks for fin.gone:\n  - schema: {fail: {when required column missing: [id]}}\n")
    lake.scan()
    states = lake.results()
    assert states.pop("row_count = 1") == states.pop("Quarantine share of fin.t") == "pass"
    assert list(states.values()) == ["error"] * len(broken)
    assert "gone" in lake.results("detalle")["missing_percent(gone) < 5"]
    assert lake.results(asset="fin.gone") == {"schema": "error"}
    assert lake.verdict() == ("con incidencias", True)


def test_change_checks_wait_for_history_and_count_it_in_days(lake):
    checks = {
        "previous": "change for row_count < 1000",
        "avg": "change avg last 7 for row_count < 1000",
        "max": "change max last 2 percent for row_count between -25 and 25",
        "week": "change same day last week for row_count < 1000",
    }
    lake.contract(t={"checks": [{text: {"name": name}} for name, text in checks.items()]})

    def scan_with(count, days=0):
        lake.wait(days=days)
        lake.load("t", numbers(count))
        lake.scan()
        return {name: value for name, value in lake.results("valor").items() if name in checks}

    assert scan_with(1000) == {}
    assert lake.verdict() == ("apto", True)
    assert scan_with(10, days=20) == {"previous": -990}
    for _ in range(3):
        scan_with(40, days=6 if _ == 0 else 0)
    assert scan_with(20, days=1) == {"previous": -20, "avg": -5, "max": -50, "week": 10}
    assert lake.results()["max"] == "fail"


def test_a_schema_change_is_told_once_with_its_columns(lake):
    lake.contract(t={})
    states = []
    for rows in (numbers(1), numbers(1), "select 1 as id, 2 as fax", "select 1 as id, 2 as fax"):
        lake.load("t", rows)
        lake.scan()
        states.append(lake.results().get("Schema of fin.t"))
    assert states == [None, "pass", "warn", "pass"]
    [(detail,)] = lake.sql("select detalle from meta.calidad_historial where estado = 'warn'")
    assert "additions = [fax]" in detail
    assert "deletions = [email]" in detail


def test_freshness_reads_a_column_on_the_entitys_wall_clock(lake):
    common = {"timezone": "America/Sao_Paulo", "data_types": {"id": "integer", "d": "timestamp"}}
    lake.contract(
        t=common | {"freshness": {"column": "d", "max_age": "2h"}, "checks": ["freshness(_metadata_as_of) < 2h"]},
        u=common | {"freshness": {"column": "d", "max_age": "90s"}},
    )
    lake.load("t", "select timestamp '2026-03-02 08:00' as d, d as _metadata_as_of")
    lake.load("u", "select date '2026-03-01' as d")
    lake.set_clock(datetime(2026, 3, 2, 12))
    lake.scan()
    assert lake.results("(estado, valor)")["Freshness of fin.t"] == ("pass", 1)
    assert lake.results("(estado, valor)")["freshness(_metadata_as_of) < 2h"] == ("fail", 4)
    assert lake.results("(estado, valor)", "fin.u")["Freshness of fin.u"] == ("warn", 9)


def test_generated_checks_take_names_that_are_words_of_sql_and_sodacl(lake):
    types = dict.fromkeys(("id", "values", "order"), "integer")
    references = {"values": {"references": "fin.order.order"}, "order": {"references": "fin.order.id"}}
    lake.contract(owner="${ 1 / 0 }", order={"data_types": types, "columns": references})
    lake.load("order", 'select 1 as id, 7 as "values", 7 as "order"')
    lake.scan()
    assert lake.results("(estado, responsable)", "fin.order") == {
        "Quarantine share of fin.order": ("pass", "${ 1 / 0 }"),
        "Reference from values to fin.order.order": ("pass", "${ 1 / 0 }"),
        "Reference from order to fin.order.id": ("fail", "${ 1 / 0 }"),
    }


def test_invalid_sodacl_is_refused_and_loses_no_result(lake):
    lake.contract(t={})
    lake.load()
    lake.write("checks/mine.yml", "checks for fin.t:\n  - row_count > 5\n")
    lake.scan()
    lake.write("checks/mine.yml", "checks for fin.t:\n  - row_count >> 5\n")
    with pytest.raises(UsageError, match=r"checks/mine\.yml:2"):
        lake.scan()
    assert lake.results()["row_count > 5"] == "fail"
