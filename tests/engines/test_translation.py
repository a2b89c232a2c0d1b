"""SQL on its way to Spark. What Spark then makes of it is in test_spark.py."""

import subprocess
import sys

import duckdb
import pytest

from prata.engines.base import QueryError
from prata.engines.spark.translation import bronze_tables, translate
from prata.generate.spark_sql import for_spark


@pytest.mark.parametrize(
    ("expression", "sql"),
    [
        ("replace(regexp_extract(value, 'a'), 'a', 'g')", "REPLACE(REGEXP_EXTRACT(value, '(?d)a', 0), 'a', 'g')"),
        (r"regexp_replace(value, '(a)', '\10$')", r"REGEXP_REPLACE(value, '(?d)\\A((?s:.*?))((a))', '$1$3\\0\\$')"),
        ("\"op\" = 'it''s ${a}'", r"`op` = 'it\'s $\u007Ba}'"),
        ("date_format(value, 'yyyy')", "DATE_FORMAT(value, 'yyyy')"),
        ("excluido", "excluido"),
    ],
)
def test_a_contracts_sql_is_translated(expression, sql):
    assert for_spark(expression) == {"sql": sql, "may_mean_null": False}


def test_null_in_quotes_is_not_a_null():
    assert not for_spark("cast(replace(value, 'null', '0') as int)")["may_mean_null"]
    assert for_spark("try_cast(value as int)")["may_mean_null"]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("regexp_replace(value, 'a', 'b', 'gl')", "flags 'gl'"),
        ("regexp_replace(value, '(a)', '$1', 'g')", r"as \1"),
        ("regexp_replace(value, value, '')", "one text in quotes"),
        ("regexp_matches(value, '[[:digit:]]')", "[:digit:]"),
        ("list_transform([value], x -> error('no'))", "error() in a lambda"),
        ("value ~ 'a'", "regexp_full_match"),
        ("value[1:2]", "substring"),
        ("`op` = 1", "double ones"),
        ("value +", "not one expression"),
    ],
)
def test_what_would_mean_something_else_is_refused(expression, words):
    assert words in for_spark(expression)["refusal"]


@pytest.mark.parametrize(
    ("expression", "raised"),
    [
        ("case value when 'a' then error('it''s') when 'b' then error(value) else value end", [1, 0, None, None]),
        ("coalesce(if(value = 'b', error('x'), value), error('y'))", [None, 1, None, 2]),
    ],
)
def test_a_translation_says_which_error_is_reached(expression, raised):
    sql = f"select {for_spark(expression)['raises']} from unnest(['a', 'b', 'c', null]) as cells(value)"
    assert [number for (number,) in duckdb.execute(sql).fetchall()] == raised


def test_sqlglot_is_imported_only_for_sql():
    code = "import sys, prata.generate.rules as r; r.with_spark_sql({}, 'x'); assert 'sqlglot' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_only_what_is_outside_quotes_and_comments_is_rewritten():
    untouched = "'?', \"it''s ?\", `bronze.a.b`, r'\\', x.bronze.a.b, bronze.a.c /* ' bronze.a.b ? */"
    sql = f"explain select ?, 'ç''''', '', {untouched} from Bronze.\"a\".`b` -- it's ?"
    assert bronze_tables(sql) == {"a.b", "a.c"}
    assert translate(sql, ["o'?"], {"a.b"}) == (
        f"explain select 'o\\'?', 'ç\\'\\'', '', {untouched} from bronze__a__b -- it's ?"
    )


def test_an_open_quote_is_named():
    with pytest.raises(QueryError, match="does not end"):
        translate("select 'a")
