"""The gate knows what is missing."""

import errno
import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from prata import api
from prata.bronze import store
from prata.bronze.ingest import ingest_entities
from prata.bronze.results import IngestResult, Skipped
from prata.bronze.unlanded import record_unlanded
from prata.engines.connect import open_warehouse
from prata.operate.lock import run_lock
from support.project import call_prata

CUT = "PK\x03\x04 cut off"


@pytest.fixture
def green(lake):
    lake.contract(t={"serve": True}, u={"path": "other/*"})
    lake.load()
    lake.load("u")
    assert lake.scan().served == ("fin.t",)
    return lake


def alerts(lake):
    return lake.sql("select tipo, estado from meta.avisos order by numero")


def test_a_file_that_cannot_land_closes_the_gate_until_it_is_gone(green):
    green.write("data/2.xlsx", CUT)
    api.ingest(green.project)
    assert (green.verdict()[0], green.verdict("fin.u")[0]) == ("con incidencias", "apto")
    assert alerts(green) == [("entrega", "abierto")]
    assert "2.xlsx" in green.gate().reasons[0]
    assert "2.xlsx" in call_prata("--project", green.root, "status").text
    call_prata("--project", green.root, "report", "--out", green.root / "r.html").expecting(0)
    assert "data/2.xlsx could not be taken in" in (green.root / "r.html").read_text()

    green.load()
    api.ingest(green.project, ["fin.u"])
    green.scan("u")
    assert green.verdict()[0] == "con incidencias"
    assert green.scan().served == ()

    (green.root / "data/2.xlsx").unlink()
    api.ingest(green.project)
    assert green.verdict()[0] == "apto"
    assert green.scan().served == ("fin.t",)
    assert alerts(green) == [(kind, state) for state in ("abierto", "resuelto") for kind in ("entrega", "puerta")]


def test_the_gate_asks_bronze_when_the_warehouse_was_busy(green):
    green.write("data/2.xlsx", CUT)
    with run_lock(green.project):
        api.ingest(green.project)
    assert alerts(green) == []
    assert not green.gate().is_open
    assert api.status(green.project).entities[0].verdict == "con incidencias"


def test_a_target_that_only_reads_bronze_knows_too(green):
    green.write("data/2.xlsx", CUT)
    ingest_entities(green.project, green.entities)
    green.write("prata.yml", "format_version: 1\ntargets: {dev: {bronze_read_only: true}}\n")
    (green.root / "data/2.xlsx").unlink()
    api.ingest(green.project)
    assert ("entrega", "abierto") in [(alert.tipo, alert.estado) for alert in green.scan().alerts]
    assert not green.gate().is_open


def test_a_disk_too_full_for_the_cause_still_closes_the_gate(green, monkeypatch):
    def full(path, *_):
        path.write_text("")
        raise OSError(errno.ENOSPC, "No space left on device")

    green.write("data/2.xlsx", CUT)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        ingest_entities(green.project, green.entities)
    assert "full disk" in green.gate().reasons[0]


def test_a_bronze_that_cannot_be_written_closes_the_gate(green, monkeypatch):
    green.write("data/2.csv", "id\n2\n")
    (green.root / "mount").symlink_to(green.root / "unmounted")
    monkeypatch.setenv("PRATA_BRONZE_ROOT", str(green.root / "mount"))
    assert api.ingest(green.project)[0].status == 1
    assert "could not land" in green.gate().reasons[0]
    (green.root / "unmounted").mkdir()
    assert api.ingest(green.project)[0].landed
    assert green.gate().is_open


def test_neither_a_busy_lock_nor_a_file_that_waits_changes_what_is_known(green):
    project, entity = replace(green.project, lock_timeout=0), green.entities[0]
    green.write("data/2.xlsx", CUT)
    with store.locked(project, entity):
        assert ingest_entities(project, [entity])[0].status == 3
    assert green.gate().is_open
    ingest_entities(project, [entity])
    waits = Skipped("data/2.xlsx", "it changed while it was read, and waits for the next run")
    record_unlanded(project, entity, IngestResult(entity.id, skipped=(waits,)))
    assert not green.gate().is_open


def test_a_batch_may_wait_in_bronze_for_max_age(green):
    green.write("data/2.csv", "id\n2\n")
    [batch] = api.ingest(green.project)[0].landed
    green.wait(hours=23)
    assert green.scan().gates[0].is_open
    green.wait(hours=2)
    assert green.verdict() == ("con incidencias", True)
    assert "from data/2.csv on" in green.gate(max_age=timedelta(days=7)).reasons[0]
    assert [alert.tipo for alert in green.scan().alerts] == ["espera", "puerta"]
    with open_warehouse(green.project) as warehouse:
        warehouse.insert("control.batches", [{"domain": "fin", "entity": "t", "batch_id": batch.batch_id}])
    assert green.verdict()[0] == "apto"


def test_an_entity_that_never_loaded_is_not_fit(green):
    green.sql("delete from control.batches where entity = 't'")
    shutil.rmtree(green.root / "warehouse/serving")
    assert green.scan().served == ()
    assert green.verdict()[0] == "sin vigilancia"
    assert api.status(green.project).unwatched == ()


def test_an_advisory_check_alerts_and_leaves_the_gate_open(lake):
    lake.contract(t={"serve": True, "checks": [{"missing_count(email) = 0": {"attributes": {"blocking": False}}}]})
    lake.load("t", "select 1 as id, null::text as email")
    scan = lake.scan()
    assert ([alert.tipo for alert in scan.alerts], scan.served) == (["control"], ("fin.t",))
    assert lake.sql("select estado from meta.calidad where not bloquea") == [("fail",)]
    assert lake.verdict() == ("apto", True)
    lake.contract(t={"checks": [{"row_count > 0": {"attributes": {"blocking": "never"}}}]})
    assert "neither true nor false" in str(api.validate(lake.project).errors[0])
