"""Personal data follows the source header, and what may quote it stays out of summaries, logs and alerts."""

import pytest
import yaml

from prata.contract.model import is_pii
from prata.generate.properties import model_properties
from prata.odcs.exporting import export_odcs
from support.lake import PII
from support.project import ScratchProject, call_prata

PUBLIC = {"security.classification": "public"}


@pytest.mark.parametrize(("path", "nested"), [("data/*", {"nome_social"}), ("data/*.csv", set())])
def test_the_tag_passes_to_all_that_reads_the_header(lake, path, nested):
    columns = {
        "nome": {"tags": PII, "source": ["Nome", "Cliente"]},
        "maiusculas": {"source": ["NOME", "Titular"], "tags": PUBLIC},
        "dono": {"source": "titular"},
        "primeiro": {"source": "cliente.primeiro"},
        "nome_social": {},
        "nome_loja": {"tags": PUBLIC},
        "nomeado": {},
    }
    lake.contract(t={"path": path, "data_types": dict.fromkeys(columns, "string"), "columns": columns})
    [entity] = lake.entities
    personal = {column.name for column in entity.columns if is_pii(column.tags)}
    assert personal == {"nome", "maiusculas", "dono", "primeiro"} | nested
    assert model_properties(entity).count("PII") == export_odcs(entity).count("classification: PII") == len(personal)


def test_a_renamed_column_loses_the_values_stored_under_its_old_name(lake):
    lake.contract(t={"data_types": {"id": "integer", "salario": "integer"}, "checks": ["max(salario) < 5"]})
    lake.load("t", "select 1 as id, 987654 as salario")
    lake.scan()
    for tags in ({}, PII):
        lake.contract(t={"data_types": {"renda": "integer"}, "columns": {"renda": {"source": "salario", "tags": tags}}})
        assert "987654" in lake.all_of_meta()
        lake.load("t", "select 1 as id, 987654 as renda")
        lake.scan()
    assert "987654" not in lake.all_of_meta()


def test_evolved_columns_are_personal_and_their_names_stay_out_of_alerts(lake):
    lake.contract(t={"on_schema_drift": "evolve", "columns": {"email": {"tags": PII}}})
    lake.load()
    lake.scan()
    lake.load("t", "select 1 as id, 'a' as email, 'segredo' as email_antigo, 'segredo' as zuleica")
    scan = lake.scan()
    assert "column_additions" in repr(scan.alerts) and "zuleica" not in repr(scan)
    assert "segredo" not in lake.all_of_meta()


def test_a_record_taken_for_the_header_and_an_engines_error_are_not_shown(tmp_path):
    project = ScratchProject.init(tmp_path)
    entity = {"primary_key": ["id"], "data_types": {"id": "string", "nome": "string"}}
    entity |= {"columns": {"nome": {"tags": PII}}}
    project.contract({"headless": entity, "failing": entity})
    settings = yaml.safe_load((tmp_path / "dbt_project.yml").read_text())
    hook = "{% if this.name == 'failing' %}select sum(cast(nome as integer)) from {{ this }}{% endif %}"
    settings.setdefault("models", {})["+post-hook"] = hook
    project.write("dbt_project.yml", yaml.safe_dump(settings))
    project.deliver("headless", "id,Zuleica", "2,Rui")
    project.deliver("failing", "id,nome", "1,Zuleica")
    shown = project.prata("run", expect=1).text
    assert "Only one header matches" in shown and "The load failed: Conversion Error" in shown
    for command in (["status"], ["quarantine", "list", "fin.headless"]):
        shown += call_prata("--project", project.root, *command).text
    shown += call_prata("--project", project.root, "query", "select mensaje from meta.avisos").text
    assert "zuleica" not in shown.lower()
    log = (project.root / "logs/dbt.log").read_text()
    assert [line[:200] for line in log.lower().splitlines() if "zuleica" in line] == []
