"""Fails where a dbt has changed something that prata/dbt/internals.py lists."""

import marshal
import re
import subprocess
import sys
from pathlib import Path

import pytest

from prata.dbt.build import NodeResult, dbt_build, downstream_models
from prata.dbt.macros import open_macros
from prata.engines.base import QueryError
from prata.project import Project
from prata.support.errors import UsageError

ROOT = Path(__file__).parents[2]
FILES = {
    "dbt_project.yml": "{name: bare, profile: p, flags: {send_anonymous_usage_stats: false}}",
    "profiles.yml": "p: {target: dev, outputs: {dev: {type: duckdb, path: bare.duckdb, threads: 2}}}",
    "macros/all.sql": """
        {% macro prata_drop_staged() %}{% endmacro %}
        {% macro fetched(sql) %}{{ return(adapter.execute(sql, fetch=true)[1].rows[0][0]) }}{% endmacro %}
        {% macro variable(name) %}{{ return(env_var(name)) }}{% endmacro %}
        {% macro mark() %}{% do model.update({'mark': 'kept'}) %}{% endmacro %}
        {% macro marked() %}{{ return(model.pop('mark')) }}{% endmacro %}
        {% materialization probe, default %}
          {% do mark() %}
          {% set is_lake = adapter.is_ducklake(api.Relation.create(database=target.database)) %}
          {% set found = [graph.setdefault('first', model.name), marked(), render(pre_hooks[0].sql), is_lake] %}
          {% do store_raw_result('main', message=found | join(' '), code='OK', rows_affected=none) %}
          {% do return({'relations': []}) %}
        {% endmaterialization %}
    """,
    "models/a.sql": "{{ config(materialized='probe', pre_hook='{{ this.name }}') }} select 1",
    "models/b.sql": "{{ config(materialized='probe', pre_hook='{{ this.name }}', tags=['t']) }} {{ ref('a') }}",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return Project(tmp_path)


def test_a_build_gives_its_events_its_results_and_the_context_that_the_macros_need(project):
    said = []
    assert dbt_build(Project(project.root, progress=said.append)) == (
        NodeResult("a", "model", "success", "a kept a False", str(Path("models/a.sql")), (), ()),
        NodeResult("b", "model", "success", "a kept b False", str(Path("models/b.sql")), ("t",), ("a",)),
    )
    assert said == ["building a", "building b"]
    assert downstream_models(project, ["a"]) == {"a": ("b",)}
    # Another process can open the file only if dbt has let go of it.
    subprocess.run([sys.executable, "-c", "import duckdb; duckdb.connect('bare.duckdb')"], cwd=project.root, check=True)


def test_a_project_that_dbt_cannot_read_is_the_users_mistake(project):
    (project.root / "macros/broken.sql").write_text("{% macro broken() %}{{ 1 + }}{% endmacro %}")
    with pytest.raises(UsageError, match="dbt cannot read the project"):
        dbt_build(project)
    with pytest.raises(UsageError, match="dbt cannot read the project"), open_macros(project):
        pass


def test_macros_are_called_on_one_connection_and_leave_no_file(project):
    with open_macros(project) as macros:
        macros.call("fetched", sql="create temp table t as select 7")
        assert macros.call("fetched", sql="from t") == 7
        assert macros.call("variable", name="DO_NOT_TRACK") == "1"
        with pytest.raises(QueryError, match="nowhere"):
            macros.call("fetched", sql="from nowhere")
    assert not (project.root / "logs").exists() and not (project.root / "target").exists()


def test_macros_are_parsed_and_compiled_through_the_cache(project):
    (project.root / "macros/new.sql").write_text("{% macro never_seen() %}1{% endmacro %}")
    with open_macros(project) as macros:
        assert macros.call("never_seen") == "1"
    (cache,) = project.root.glob("cache/prata/*")
    assert {key[0] for key in marshal.loads(cache.read_bytes()) if "never_seen" in key[-1]} == {"tree", "code"}


def test_no_other_module_imports_dbt():
    imports = re.compile(r"(?m)^\s*(?:from|import) (dbt(?:_common)?\b[\w.]*)")
    found = {
        (path.name, module)
        for path in (ROOT / "tooling").rglob("*.py")
        for module in imports.findall(path.read_text("utf-8"))
        # The documented ways to write a plugin, and to log from an adapter.
        if module not in ("dbt.adapters.duckdb.plugins", "dbt.adapters.events.logging")
    }
    assert {name for name, _ in found} == {"internals.py"}
