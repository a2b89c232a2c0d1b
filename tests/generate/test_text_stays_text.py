"""What a contract or a file says passes through Jinja, YAML and SQL unchanged."""

import csv
import io
import json

import pytest

from support.project import ScratchProject

TEXTS = [
    "{{ 7 * 7 }} {% if %} {# nota #} }} {{{",
    "{% endraw %}{{ env_var('NOT_SET') }}",
    "d'água'); drop table x; -- \"aspas\" /* $$ ? %s",
    "C:\\novo\\u0041\\",
    "chave: valor # &a *a [1] 🥈",
    "duas\nlinhas",
    "007",
]
PROSE = " | ".join(TEXTS)
TAGS = {f"tag{n}": text for n, text in enumerate(TEXTS)}
HEADER = 'd\'água {{ 1 }} "x" \\'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("text"))
    words = {"valid_values": TEXTS, "null_values": ["{{ none }}'"], "source": HEADER}
    rules = {
        "description": PROSE,
        "tags": TAGS,
        "primary_key": ["select"],
        "data_types": {"select": "integer", "group": "string"},
        "columns": {"group": words | {"description": PROSE, "tags": TAGS}},
    }
    project.contract({"order": rules}, name="Table_Erp", source_system={"name": PROSE})
    content = io.StringIO()
    csv.writer(content).writerows([("select", HEADER), *enumerate([*TEXTS, "{{ none }}'", "49"])])
    project.write("data/order/it's {{ 1 }}.csv", content.getvalue().encode())
    project.prata("run")
    return project


def test_values_and_file_names(project):
    assert project.rows('select "group" from "table"."order" order by "select"') == [(t,) for t in [*TEXTS, None]]
    assert project.rows("select regra_violada, source_file from quarantine.records") == [
        ("invalid_value", "data/order/it's {{ 1 }}.csv")
    ]


def test_descriptions_and_tags_in_dbt(project):
    manifest = json.loads(project.read("target/manifest.json"))
    (model,) = (node for node in manifest["nodes"].values() if node["name"] == "table__order")
    (source,) = (node for node in manifest["sources"].values() if node["name"] == "order")
    for node in (model, model["columns"]["group"], source):
        assert node["description"] == PROSE
        assert {name: node["config"]["meta"][name] for name in TAGS} == TAGS


def test_descriptions_and_tags_in_meta(project):
    assert project.value("select descripcion from meta.activos where activo = 'table.order'") == PROSE
    tags = project.rows("select etiqueta, valor from meta.etiquetas where columna is null and etiqueta like 'tag%'")
    assert dict(tags) == TAGS
    assert project.rows("select control from meta.calidad where estado = 'error'") == []
