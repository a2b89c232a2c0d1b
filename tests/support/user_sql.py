"""Expressions over `value` that must give on Spark what they give on DuckDB."""

import duckdb

from prata.generate.spark_sql import for_spark

CELLS = ["baac", "12-34-56", "SÃO são", "it's \\_ ${a}", "007", "a\nb", "", None]
EXPRESSIONS = [
    r"regexp_replace(replace(value, 'a', 'g'), '\D', '', 'g') || coalesce(nullif(value, 'g'), 'g')",
    r"regexp_replace(value, '(\d+)-(\d+)', '\2/\10 R$ \\ \0', 'g')",
    r"regexp_replace(value, '(\d)(\d)', '\2\17[\0]')",
    "regexp_replace(value, 'a|-', '')",
    "regexp_replace(value, 'a*', 'X', 'g')",
    "regexp_replace(value, 'a*', 'X')",
    "regexp_replace(value, '^0+|6$', '', 'g')",
    "regexp_replace(value, 'ã', '_', 'gi')",
    "regexp_replace(regexp_replace(value, 'a.b', '1', 's'), '[.-]', '', 'g')",
    r"regexp_extract(value, '-(\d+)') || regexp_extract(value, '(s)ão', 1, 'i')",
    "regexp_matches(value, 'AA', 'i')",
    r"regexp_full_match(value, '\d+|b')",
    r"value similar to 'b.*' or value like '%\_%'",
    r"""concat("value", 'it''s \ ${a} ,''g'')')""",
    "trim(value, '0b') || ltrim(value, '0') || rtrim(value, 'c7')",
    "split(value, '-')[1] || string_split(value, '.')[-1]",
    "strpos(value, 'a') + position('c' in value) + length(value)::tinyint",
    "starts_with(value, 'b') or ends_with(value, '7') or value not in ('', 'x')",
    "translate(value, '.-', '') || left(value, 2) || substring(value, 2, 2) || split_part(value, '-', 2)",
    "case when value = '007' then cast(value as varchar) else sha256(value) end",
    "try_cast(value as int) + cast(log(100) as int) + dayofweek(date '2026-01-04')",
    "extract(year from date '2025-12-31' + interval 1 day)",
    "if(value is null, 'a', upper(value))",
]


def on_duckdb(expression):
    sql = f"select cast(({expression}) as string) from (select ?::string as value)"
    return [duckdb.execute(sql, [cell]).fetchone()[0] for cell in CELLS]


def on_spark(warehouse, expression):
    cells = warehouse.records_sql([{"n": n, "value": cell} for n, cell in enumerate(CELLS)], ["n", "value"])
    sql = f"select cast(({for_spark(expression)['sql']}) as string) from ({cells}) order by n"
    return [result for (result,) in warehouse.query(sql).rows]
