"""The memory limit that a load lowers for a while."""

import pytest

from prata.dbt.macros import open_macros
from support.project import ScratchProject

SETTINGS = "    settings:\n        memory_limit: 3.95GiB\n        threads: 1\n"
LIMIT = "parse_formatted_bytes(current_setting('memory_limit'))"


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    scratch = ScratchProject.init(tmp_path_factory.mktemp("memory"))
    scratch.write("profiles.yml", scratch.read("profiles.yml").replace("    settings:\n", SETTINGS, 1))
    return scratch


def limit_while_picking(macros, text):
    macros.call("prata_execute", sql=f"create or replace table big as select {text} as t from range(3)")
    macros.call("prata_execute", sql="create or replace table void as select * from big where false")
    columns = [{"name": "t", "type": "string"}]
    sql = f"select {LIMIT} as bytes from big"
    staged = macros.call("prata_stage_picked", name="picked", sql=sql, tables=["big", "void"], columns=columns)
    return macros.fetch(f"select max(bytes) as bytes from {staged}")[0]["bytes"]


def test_rows_are_picked_under_a_limit_that_leaves_room_for_the_longest_text(scratch):
    with open_macros(scratch.project) as macros:
        short, long, huge = (limit_while_picking(macros, f"repeat('x', {size})") for size in (10, 50_000, 500_000))
        assert short < 3e8
        assert long > 4 * 2048 * 50_000
        assert long < huge == macros.fetch(f"select {LIMIT} as bytes")[0]["bytes"]


def test_the_limit_comes_back_however_often_it_is_lowered(scratch):
    with open_macros(scratch.project) as macros:
        for _ in range(5):
            limit_while_picking(macros, "'x'")
        assert macros.fetch(f"select {LIMIT} as bytes")[0]["bytes"] > 3.75 * 2**30  # Read twice, in tenths.


def test_a_table_may_have_more_columns_than_an_expression_has_levels(scratch):
    columns = [{"name": f"t{n}", "type": "string"} for n in range(1100)]
    texts = ", ".join(f"'x' as {column['name']}" for column in columns)
    with open_macros(scratch.project) as macros:
        macros.call("prata_execute", sql=f"create table wide as select {texts}")
        staged = macros.call("prata_stage_picked", name="picked", sql="from wide", tables=["wide"], columns=columns)
        assert macros.fetch(f"select t1099 from {staged}") == [{"t1099": "x"}]
