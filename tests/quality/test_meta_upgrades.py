"""`meta` moves to a new format by ordered steps. These tests give it two more than it has."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from prata.engines.connect import open_warehouse
from prata.quality import views
from prata.quality.formats import STEPS, Step
from prata.quality.meta import ensure_meta
from support.project import call_prata

TODAY = len(STEPS)
LATER = [
    Step(
        {"ejecuciones": "minutos double, nota string", "notas": "nota string"},
        ["update meta.ejecuciones set minutos = segundos / 60 where minutos is null"],
    ),
    Step(
        {"notas": "minutos double"},
        ["delete from meta.notas", "insert into meta.notas by name select minutos from meta.ejecuciones"],
    ),
]
# Upgrades a copy of the warehouse again and again, killed after a later write each time, until one gets to its end.
KILLED = """
import contextlib, itertools, os, shutil, signal, sys
from pathlib import Path
import pyarrow.dataset
from prata.engines.connect import open_warehouse
from prata.project import open_project
from prata.quality.meta import ensure_meta
from test_meta_upgrades import LATER, STEPS

STEPS += LATER
pyarrow.array([1])  # What it imports on first use is then imported once.
project, file = open_project(), Path("warehouse/silver_tecnica.duckdb")
before = file.read_bytes()
for last_write in itertools.count(1, 4 if sys.argv[1] == "True" else 1):
    if not os.fork():
        with open_warehouse(project) as warehouse:
            query, writes = warehouse.query, itertools.count(1)

            def dying(sql, *parameters):
                table = query(sql, *parameters)
                if not sql.lstrip().startswith(("select", "describe")) and next(writes) == last_write:
                    os.kill(os.getpid(), signal.SIGKILL)
                return table

            warehouse.query = dying
            if sys.argv[1] == "False":
                warehouse.transaction = contextlib.nullcontext
            ensure_meta(project, warehouse)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    print(status, flush=True)
    if status != -signal.SIGKILL:
        break
    shutil.move("warehouse", f"killed_{last_write}")
    file.parent.mkdir()
    file.write_bytes(before)
"""


@pytest.fixture
def scanned(lake):
    lake.contract(t={})
    lake.load()
    lake.scan()
    lake.sql("insert into meta.ejecuciones by name select 'fin.t' as activo, 120 as segundos")
    return lake


@pytest.fixture
def later_prata(scanned):
    STEPS.extend(LATER)
    yield
    del STEPS[TODAY:]


def upgrade(lake):
    with open_warehouse(lake.project) as warehouse:
        ensure_meta(lake.project, warehouse)


def prata(lake, *arguments):
    return call_prata("--project", lake.root, *arguments)


def test_steps_run_in_order_and_once_and_keep_every_row(scanned, later_prata):
    results = scanned.sql("from meta.calidad_historial")
    upgrade(scanned)
    assert scanned.sql("select format_version from meta.formato") == [(TODAY + 2,)]
    assert scanned.sql("from meta.notas") == [(None, 2)]
    assert scanned.sql("from meta.calidad_historial") == results
    scanned.sql("update meta.notas set nota = 'kept'; drop table meta.ejecuciones")
    assert scanned.scan().gates[0].is_open
    assert scanned.sql("from meta.notas") == [("kept", 2)]
    assert scanned.sql("select minutos from meta.ejecuciones") == []


@pytest.mark.parametrize("has_transactions", [True, False])
def test_a_kill_in_the_middle_heals(scanned, later_prata, has_transactions):
    script = f"import sys; sys.path += {[str(folder) for folder in Path(__file__).parents[:2]]}\n{KILLED}"
    command = [sys.executable, "-c", script, str(has_transactions)]
    *killed, last = map(int, subprocess.check_output(command, cwd=scanned.root).split())
    assert (set(killed), last) == ({-signal.SIGKILL}, 0)
    whole = scanned.all_of_meta()
    for folder in list(scanned.root.glob("killed_*")):
        (scanned.root / "warehouse").rename(folder.with_suffix(".done"))
        folder.rename(scanned.root / "warehouse")
        upgrade(scanned)
        assert scanned.all_of_meta() == whole, folder.name


def test_readers_of_an_older_format_name_the_one_step(scanned, later_prata):
    for command in (["status"], ["gate", "fin.t"], ["report"]):
        assert "`prata scan` upgrades it" in prata(scanned, *command).expecting(2).text
    assert "apto" in prata(scanned, "query", "select veredicto from meta.veredictos").expecting(0).text
    prata(scanned, "scan").expecting(0)
    prata(scanned, "gate", "fin.t").expecting(0)


def test_a_later_format_is_refused_and_left_alone(scanned):
    scanned.sql(f"update meta.formato set format_version = {TODAY + 1}; alter table meta.calidad add column new int")
    before = scanned.all_of_meta()
    for command in (["scan"], ["status"], ["gate", "fin.t"], ["report"]):
        assert "of a later prata. Upgrade prata." in prata(scanned, *command).expecting(2).text
    assert scanned.all_of_meta() == before


def test_a_view_is_made_again_when_its_sql_changes(scanned, monkeypatch):
    monkeypatch.setattr(views, "_DELIVERIES", f"select *, 7 as new from ({views._DELIVERIES}) old")
    upgrade(scanned)
    assert scanned.sql("select new from meta.entregas") == [(7,)]


def test_the_views_read_control_before_and_after_it_gains_columns(scanned, monkeypatch):
    before = scanned.all_of_meta()
    for table in ("batches", "entities"):
        scanned.sql(f"alter table control.{table} add column extra bigint default 3")
    assert scanned.all_of_meta() == before
    columns = views._CONTROL_COLUMNS
    monkeypatch.setitem(columns, "control.batches", columns["control.batches"] + ", later bigint")
    monkeypatch.setattr(views, "_DELIVERIES", "select later from {batches} b")
    upgrade(scanned)
    assert scanned.sql("from meta.entregas") == [(None,)]
    scanned.sql("alter table control.batches add column later bigint default 4")
    upgrade(scanned)
    assert scanned.sql("from meta.entregas") == [(4,)]
