"""SQL Server and Oracle, for which there is no server: the SQL that they are sent, and their documented errors."""

import struct
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
import sqlglot
from sqlalchemy.dialects.mssql import pyodbc
from sqlalchemy.dialects.oracle import oracledb

from prata.bronze.cells import cell_text
from prata.bronze.databases.exact import mend_for, odbc_datetimeoffset
from prata.bronze.databases.failures import is_out_of_reach, is_passing, query_cause
from prata.bronze.databases.query import Query, Start
from prata.bronze.databases.rows import wrappings

MSSQL, ORACLE = pyodbc.dialect(), oracledb.dialect()


def sent(sql, dialect, described=(), header="dia"):
    found = list(wrappings(Query(sql, dialect.name), dialect, described, Start(header, "5")))
    for text in found:
        sqlglot.parse_one(text, read={"mssql": "tsql"}.get(dialect.name, dialect.name))
    return [" ".join(text.split()) for text in found]


def column(name, kind="DB_TYPE_NUMBER"):
    return name, SimpleNamespace(name=kind), None, None, None, None, True


@pytest.mark.parametrize(
    ("sql", "before", "inside"),
    [
        ("select dia from v order by dia", "", "select dia from v order by dia offset 0 rows"),
        ("select top 9 dia from v order by dia", "", None),
        ("select dia from v order by dia offset 2 rows", "", None),
        ("select rank() over (order by dia) as dia, 'order by' as [with] from v", "", None),
        (";with a(dia) as (select 1) select dia from a", "with a(dia) as (select 1) ", "select dia from a"),
    ],
)
def test_sql_server_gets_no_inner_with_and_no_bare_inner_order(sql, before, inside):
    where = "where prata_source.[dia] >= 5 or prata_source.[dia] is null"
    assert sent(sql, MSSQL) == [f"{before}select * from ( {inside or sql} ) prata_source {where}"]


def test_oracle_is_asked_by_position_or_by_its_own_spelling():
    by_position, by_name = sent('with a as (select 1 n from dual) select n "dia" from a', ORACLE, [column("dia")])
    assert by_position == (
        'with a as (select 1 n from dual) , prata_source(c0) as ( select n "dia" from a )'
        " select c0 from prata_source where c0 >= 5 or c0 is null"
    )
    assert 'prata_source."dia" >= 5' in by_name
    assert 'prata_source."DIA" >= 5' in sent("select dia from v", ORACLE, [column("DIA")])[1]


def test_zoned_timestamps_keep_their_offset():
    zoned = column("DIA", "DB_TYPE_TIMESTAMP_TZ")
    assert "TZH:TZM') from prata_source where c0 >= 5" in sent("select dia from v", ORACLE, [zoned])[0]
    assert cell_text(mend_for("oracle", zoned).read("2026-07-10 22:00:00.000000-03:30")) == "2026-07-10 22:00:00-03:30"
    packed = struct.pack("<6hI2h", 2026, 7, 10, 22, 0, 0, 0, -3, -30)
    assert cell_text(odbc_datetimeoffset(packed)) == "2026-07-10 22:00:00-03:30"


def odbc(state, text, number):
    return MSSQL, Exception(state, f"[{state}] [Microsoft][SQL Server]{text} ({number}) (SQLExecDirectW)")


def oracle(code):
    return ORACLE, Exception(SimpleNamespace(full_code=code, message="ana@example.com"))


@pytest.mark.parametrize(
    ("failure", "may_pass", "is_shown"),
    [
        (odbc("22018", "Falha ao converter o valor 'ana@example.com' em int.", 245), False, False),
        (odbc("42000", "Erro ao converter ana@example.com (207)", 8114), False, False),
        (odbc("42S22", "Nome de coluna 'ana@example.com' inválido.", 207), False, True),
        (odbc("28000", "Falha de logon.", 18456), False, False),
        (odbc("42000", "O banco de dados não está disponível.", 40613), True, False),
        (odbc("HYT00", "Tempo esgotado.", 0), True, False),
        (oracle("ORA-01722"), False, False),
        (oracle("ORA-01017"), False, False),
        (oracle("ORA-00904"), False, True),
        (oracle("DPY-4011"), True, True),
    ],
)
def test_an_error_is_judged_by_its_code(failure, may_pass, is_shown):
    dialect, error = failure
    assert is_passing(error, dialect) == is_out_of_reach(error, SimpleNamespace(dialect=dialect)) == may_pass
    assert ("ana@" in query_cause(error, dialect, sa.URL.create(dialect.name))) == is_shown
