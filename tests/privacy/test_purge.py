"""What follows an erasure: users' models, served copies behind a closed gate, `meta`, logs and the file's bytes."""

import json
from unittest import mock

import pyarrow.parquet as pq
import pytest

from support.copies import CPF, TRACES, copy_a_person
from support.residue import holders

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def erased(tmp_path_factory):
    """Stopped just before the file is copied, and finished by the next run."""
    project = copy_a_person(tmp_path_factory.mktemp("purge"), "dev")
    project.before = holders(project.root, *TRACES)
    project.loads_of_unrelated = project.value("select count(*) from unrelated")
    with mock.patch("prata.privacy.purge.keep_up", side_effect=SystemExit(9)):
        project.prata("erase", "cpf", CPF, "--reason", "asked", expect=9)
    project.said = project.prata("run", "fin", expect=1).text
    return project


def test_no_byte_stays(erased):
    assert {name.split("/")[0] for name in erased.before} == {"lake", "logs", "target", "warehouse"}
    assert holders(erased.root, *TRACES) == []
    assert not (erased.root / "report.html").exists()
    assert json.loads(erased.read("target/manifest.json"))["nodes"]


def test_a_closed_gate_loses_the_erased_rows_and_gains_none(erased):
    assert erased.rows("select count(*), min(n), max(n) from serving.fin__clients") == [(20, 1, 1)]
    assert erased.rows("select id, cpf is null, n from serving.fin__sales order by 1") == [
        ("1", True, 5),
        ("2", False, 6),
    ]
    assert pq.read_table(erased.root / "warehouse/serving/dev/fin__clients.parquet").num_rows == 20
    assert pq.read_table(erased.root / "lake/fin/clients").num_rows == 20


def test_what_a_rename_left_is_reached(erased):
    assert erased.rows("select id from fin.requests order by 1") == [("2",), ("99",)]
    assert erased.rows("select id from fin.orders") == erased.rows("select id from serving.fin__orders") == [("2",)]


def test_models_are_rebuilt_past_a_failed_test_and_the_others_left_alone(erased):
    assert erased.value("select count(*) from growing") == erased.value("select count(*) from later") == 21
    assert erased.value("select count(*) from unrelated") == erased.loads_of_unrelated == 2


def test_what_cannot_be_rebuilt_is_named(erased):
    assert erased.value("select count(*) from past") == 21
    assert erased.value("select count(*) from pinned") == 22
    for words in ("dbt snapshot main.past", "main.pinned, which has `full_refresh: false`", "copies: main.by_hand"):
        assert words in erased.said


def test_meta_keeps_what_is_of_many_records(erased):
    history = "select max(valor) from meta.calidad_historial where activo = 'fin.clients' and control ="
    assert erased.value(f"{history} 'max(n) > 0'") == 1
    assert erased.value(f"{history} 'avg(n) > 0'") > 30
    assert erased.value("select count(*) from meta.mediciones where valor = 777") == 0
    assert erased.value("select count(*) from meta.perfil where maximo = '777'") == 0


def test_a_model_that_cannot_be_rebuilt_keeps_the_erasure_open(erased):
    erased.write("models/marts/later.sql", "select no_such_column from {{ ref('growing') }}")
    said = erased.prata("erase", "cpf", "11144477735", "--reason", "asked too", expect=None)
    assert said.status and "main.later could not be rebuilt" in said.text
    assert erased.value("select count(*) from control.entities where erased_at is not null")
