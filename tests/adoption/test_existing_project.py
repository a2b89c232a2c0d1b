"""`prata init` in a dbt project with its own profile, folders, schemas and `generate_schema_name`."""

import re
from textwrap import dedent

import pytest

from support.project import ScratchProject, call_prata

pytestmark = pytest.mark.slow

FILES = {
    "dbt_project.yml": """
        name: loja
        profile: armazem
        model-paths: [transform/modelos]
        macro-paths: [transform/macros]
        on-run-start: ["create schema if not exists auditoria"]
        models:
          loja:
            +materialized: table
            +schema: analise
            +post-hook: "create or replace table auditoria.{{ this.name }} as select count(*) from {{ this }}"
            staging: {+materialized: view, +schema: bruto}
        """,
    "config/profiles.yml": """
        armazem:
          target: local
          outputs:
            local: {type: duckdb, path: loja.duckdb, schema: equipe, threads: 4}
        """,
    "transform/macros/nomes.sql": """
        {% macro generate_schema_name(custom_schema_name, node) -%}
          {{ target.name }}_{{ custom_schema_name or target.schema }}
        {%- endmacro %}
        """,
    "transform/modelos/staging/lojas.sql": "select 1 as id",
    "transform/modelos/resumo.sql": "select count(*) as lojas from {{ ref('lojas') }}",
    ".gitignore": "target/\n",
}
ENTITIES = ("a", "b", "c", "d", "e")
RELATIONS = "select table_schema, table_name, table_type from information_schema.tables"


def existing_project(root, files=FILES):
    project = ScratchProject(root, {"DBT_PROFILES_DIR": str(root / "config")})
    for name, text in files.items():
        project.write(name, text)
    return project


def adopt(project, files=FILES):
    """Returns the lines that init asks for, by file."""
    said = call_prata("init", project.root, env=project.env).expecting(0).stdout
    assert {name: project.read(name) for name in files} == {name: dedent(t).lstrip("\n") for name, t in files.items()}
    assert not {"profiles.yml", "models", "macros"} & {path.name for path in project.root.iterdir()}
    project.contract({name: {"primary_key": ["id"], "data_types": {"id": "integer"}} for name in ENTITIES})
    for name in ENTITIES:
        project.deliver(name, "id", "1", "2", "x")
    project.write("transform/modelos/ids.sql", "select id from {{ prata_require_promotion(ref('fin__a')) }}")
    project.deliver("a", "id", "3")
    return [(name, dedent(lines)) for name, lines in re.findall(r"Add to (\S+):\n((?:    .*\n)+)", said)]


def assert_all_is_built(project, schema="local_{}"):
    assert set(project.rows(RELATIONS)) >= {
        (schema.format("bruto"), "lojas", "VIEW"),
        (schema.format("analise"), "resumo", "BASE TABLE"),
        *(("fin", name, "BASE TABLE") for name in ENTITIES),
    }
    assert project.rows(f"select id from {schema.format('analise')}.ids order by 1") == [(1,), (2,), (3,)]
    assert project.value("select count(*) from quarantine.records") == len(ENTITIES)
    assert project.value("from auditoria.a") == 3
    project.prata("gate", "fin.a")


def test_without_the_printed_lines(tmp_path):
    project = existing_project(tmp_path)
    adopt(project)
    project.prata("run")
    assert_all_is_built(project)


def test_with_the_printed_lines(tmp_path):
    project = existing_project(tmp_path)
    for name, lines in adopt(project):
        text = project.read(name)
        if name.endswith(".sql"):
            text = text.replace("-%}\n", f"-%}}\n{lines}", 1)
        elif lines.startswith("on-run-start"):
            text = text.replace('auditoria"]', f'auditoria", {lines.partition("- ")[2].strip()}]')
        else:
            text += lines
        project.write(name, text)
    assert "Add to" not in call_prata("init", tmp_path, env=project.env).stdout
    project.prata("ingest")
    project.command("dbt", "build", "--warn-error")
    project.prata("scan")
    assert_all_is_built(project)
    schemas = {schema for schema, *_ in project.rows(RELATIONS)}
    assert schemas == {"local_bruto", "local_analise", "auditoria", "fin", "control", "quarantine", "meta"}


def test_a_project_with_dbts_own_naming_keeps_it(tmp_path):
    files = {name: text for name, text in FILES.items() if not name.endswith("nomes.sql")}
    project = existing_project(tmp_path, files)
    adopt(project, files)
    project.prata("run")
    assert_all_is_built(project, "equipe_{}")
