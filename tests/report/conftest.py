"""One real run, which every test of the report reads or copies."""

import shutil

import pytest

from support.project import ScratchProject
from support.reports import MARKUP, NOW, grow


@pytest.fixture(scope="session")
def loaded(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("report"), None, env={"PRATA_NOW": NOW.isoformat()})
    personal = {
        "primary_key": ["id"],
        "data_types": {"id": "integer", "email": "string", "nascimento": "date"},
        "tags": {"security.classification": "PII"},
    }
    orders = {
        "description": f"Emissão {MARKUP}",
        "data_types": {"nota": "string", "valor": "integer"},
        "tags": {"governance.data_owner": f"Vendas {MARKUP}", "origem": MARKUP},
        "checks": [{"max(valor) > 0": {"name": f"Largest {MARKUP}"}}],
    }
    audit = [{"row_count > 5": {"name": "Enough customers", "attributes": {"owner": "Auditoria"}}}]
    project.contract({"clientes": personal | {"checks": audit}, "pedidos": orders, "bruto": {}})
    project.deliver("clientes", "id,email,nascimento", "1,segredo@example.com,1971-03-04", "2,b,segredo", "3,c,")
    # A message quotes the headers only if two of them are columns.
    project.deliver("clientes", "id,email,segredo@example.com", "5,a,segredo@example.org")
    project.deliver("pedidos", "nota,valor", "particular,987654", "particular,2", name="<img src=x>.csv")
    project.deliver("bruto", "a,b", "1,2")
    project.write("models/marts/resumo.sql", "select count(*) as n from {{ ref('fin__pedidos') }}")
    project.write("checks/loose.yml", "checks for control.batches:\n  - row_count > 99\n")
    project.prata("run", expect=1)
    return project


def _copy(project, folder):
    shutil.copytree(project.root, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("macros", "target", "logs"))
    return ScratchProject(folder, project.env)


@pytest.fixture
def project(loaded, tmp_path):
    return _copy(loaded, tmp_path / "project")


@pytest.fixture(scope="session")
def large(loaded, tmp_path_factory):
    return grow(_copy(loaded, tmp_path_factory.mktemp("large")), tables=200, days=400)
