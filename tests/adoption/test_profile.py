"""prata's own connection against the one that dbt makes of the same profile."""

import subprocess
import sys

import duckdb
import pytest
import yaml

from prata.dbt.macros import open_macros
from prata.project import open_project
from support.project import ScratchProject

TARGET = {
    "type": "duckdb",
    "path": "~/silver.duckdb",
    "config_options": {"default_order": "desc"},
    "settings": {"autoinstall_known_extensions": False, "default_null_order": "{{ env_var('NULLS', 'nulls_first') }}"},
    "secrets": [{"type": "http", "scope": "http://127.0.0.1:1", "extra_http_headers": {"X": "it's"}}],
    "filesystems": [{"fs": "memory"}],
    "attach": [{"path": "it's.duckdb", "alias": "other", "read_only": "{{ 'True' | as_bool }}"}, {"path": "~/b.c.db"}],
}
QUESTIONS = [
    "select database_name, path is null as in_memory from duckdb_databases() where not internal order by 1",
    "select current_setting('default_order') as a, current_setting('default_null_order') as b",
    "select name, type, secret_string from duckdb_secrets()",
    "select n from other.t union all select n from b.t order by 1",
]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    project = ScratchProject(tmp_path / "project")
    project.write("prata.yml", "format_version: 1")
    project.write("dbt_project.yml", "{name: bare, profile: p, flags: {send_anonymous_usage_stats: false}}")
    return project


def use(project, target):
    project.write("profiles.yml", yaml.safe_dump({"p": {"target": "dev", "outputs": {"dev": target}}}))


def table_in(path, number):
    with duckdb.connect(path) as connection:
        connection.execute(f"create table t as select {number} as n")


def test_both_connections_give_the_same_answers(project, tmp_path):
    use(project, TARGET)
    table_in(project.root / "it's.duckdb", 1)
    table_in(tmp_path / "b.c.db", 2)
    project.write(
        "macros/all.sql",
        """
        {% macro prata_drop_staged() %}{% endmacro %}
        {% macro rows(sql) %}{{ return(adapter.execute(sql, fetch=true)[1].rows | map('list') | list) }}{% endmacro %}
        """,
    )
    with open_macros(project.project) as macros:
        macros.call("rows", sql="create table made_by_dbt as select 7")
        answers = [list(map(tuple, macros.call("rows", sql=sql))) for sql in QUESTIONS]
    assert all(answers) and [project.rows(sql) for sql in QUESTIONS] == answers
    assert project.value("from made_by_dbt") == 7
    assert not (project.root / "~").exists()

    code = "import sys; from prata.operate.query import run_query; from prata.project import open_project;"
    code += "run_query(open_project(), 'from other.t'); assert 'dbt' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=project.root, check=True)


def test_silver_may_be_an_attached_file(project):
    use(project, {"type": "duckdb", "database": "silver", "attach": [{"path": "x.duckdb", "alias": "silver"}]})
    table_in(project.root / "x.duckdb", 5)
    assert project.rows("select current_database(), n from t") == [("silver", 5)]


def test_an_entry_that_fails_stops_only_the_queries_that_need_it(project):
    use(project, {"type": "duckdb", "path": "s.duckdb", "attach": [{"path": "hunter2.duckdb", "alias": "gone"}]})
    assert project.value("select 1") == 1
    said = project.prata("query", "from gone.t", expect=2).text
    assert "attachment 1" in said and "hunter2" not in said


@pytest.mark.parametrize("path", [":memory:", "md:lake?motherduck_token=hunter2", "s3://lake/x.duckdb"])
def test_a_warehouse_that_is_no_file_is_refused(project, path):
    use(project, {"type": "duckdb", "path": path})
    said = project.prata("query", "select 1", expect=2).text
    assert "needs a file" in said and "hunter2" not in said


@pytest.mark.parametrize("prefix", ["DBT_", "DBT_ENGINE_"])
def test_dbts_variables_are_honoured(project, monkeypatch, prefix):
    project.write("conf/profiles.yml", "q: {target: a, outputs: {a: {path: a}, b: {path: b}}}")
    for name, value in {
        "PROFILES_DIR": "conf",
        "PROFILE": "q",
        "TARGET": "b",
        "TARGET_PATH": "t",
        "LOG_PATH": "l",
    }.items():
        monkeypatch.setenv(f"DBT_{name}", "the older name loses")
        monkeypatch.setenv(prefix + name, value)
    opened = open_project(project.root)
    assert opened.connection == {"path": "b"}
    assert (opened.dbt_output("target"), opened.dbt_output("log")) == (project.root / "t", project.root / "l")
    assert open_project(project.root, "a").target == "a"


def test_a_views_paths_start_at_the_project_whatever_the_current_folder(project, tmp_path, monkeypatch):
    use(project, {"type": "duckdb", "path": "s.duckdb"})
    for root in (project.root, tmp_path):
        ScratchProject(root).write("warehouse/b/part-0.csv", f"name\n{root.name}\n")
    monkeypatch.chdir(project.root)
    project.tamper("create view v as from read_csv('warehouse/[!.]*/part-*.csv', header = true)")
    monkeypatch.chdir(tmp_path)
    assert project.rows("from v") == [("project",)]


@pytest.mark.parametrize("url", ["s3://key:hunter2@lake/bronze", "hdfs:/bronze", "simplecache::gs://lake", "file:///b"])
def test_a_url_is_not_taken_for_bronzes_folder(project, url):
    scheme = url.partition(":")[0]
    by_variable = ScratchProject(project.root, {"PRATA_BRONZE_ROOT": url}).prata("ingest", expect=2).text
    project.write("prata.yml", f"targets: {{prod: {{bronze_root: '{url}'}}}}")
    for said in (by_variable, project.prata("ingest", expect=2).text):
        assert f"URL ({scheme})" in said and "hunter2" not in said
