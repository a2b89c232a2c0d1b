"""What only Windows can show. `make test-windows` runs it under Wine; on Windows, give this file to pytest.

PRATA_TEST_SHARE names a network share that may be written, such as \\\\server\\share.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from prata.engines.spark.session import _is_locked
from support.project import ScratchProject, call_prata

NAME = "Łukasz 山田"  # Outside cp1252.
RULES = {"primary_key": ["id"], "data_types": {"id": "integer", "nome": "string", "em": "timestamp"}}
HOLD_WAREHOUSE = "import duckdb; held = duckdb.connect('warehouse/silver_tecnica.duckdb')"
HOLD_LOCK = "import msvcrt; held = open('dbex.lck', 'w'); msvcrt.locking(held.fileno(), msvcrt.LK_NBLCK, 100)"


@pytest.fixture(scope="module")
def share():
    assert sys.platform == "win32"
    with tempfile.TemporaryDirectory(dir=os.environ["PRATA_TEST_SHARE"], prefix="área [1] ") as folder:
        yield Path(folder)


@pytest.fixture(scope="module")
def project(tmp_path_factory, share):
    """Its Bronze, a file and a database are on the share."""
    project = ScratchProject.init(tmp_path_factory.mktemp("smoke") / f"d'{NAME}", timezone="America/Sao_Paulo")
    project.write("prata.yml", project.read("prata.yml") + f"targets: {{dev: {{bronze_root: '{share.as_posix()}/b'}}}}")
    (share / "in").mkdir()
    (share / "in" / f"{NAME}.csv").write_bytes(f'id;nome;em\r\n1;"{NAME}";2026-07-10T11:00:00Z\r\n'.encode())
    with closing(sqlite3.connect(share / "erp.db")) as database:
        database.executescript("create table t as select 2 as id, 'b' as nome, null as em")
    project.contract(
        {"t": RULES | {"path": str(share / "in"), "serve": True, "columns": {"nome": {"subject": "nome"}}}}
    )
    source = {"source_type": "relational", "source_system": {"name": "Db", "url": f"sqlite:///{share / 'erp.db'}"}}
    project.contract({"d": RULES | {"query": "select * from t"}}, "Fin_Db", **source)
    project.write("models/marts/nomes.sql", "select nome from {{ ref('fin__t') }}")
    project.prata("run")
    return project


@contextmanager
def another_program(folder, code):
    command = [sys.executable, "-c", f"{code}; print(flush=True); input()"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield
        holder.communicate(b"\n")


def test_a_run_loads_from_a_share_into_a_share(project):
    assert project.rows("select id, nome, cast(em as string) from fin.t") == [(1, NAME, "2026-07-10 08:00:00")]
    assert project.rows("select id from fin.d") == [(2,)]
    assert project.rows("select nome from bronze.fin_erp.t") == [(NAME,)]
    project.prata("gate", "fin.t")
    assert project.prata("verify").text.count("equals a rebuild") == 2
    assert [each["pending_batches"] for each in project.prata("status", "--format", "json").json()["entities"]] == [
        0,
        0,
    ]


def test_redirected_output_is_utf_8_and_arguments_are_as_typed(project):
    command = [sys.executable, "-c", "from prata.cli.main import main; main()", "--project", project.root, "query"]
    done = subprocess.run([*command, "--format", "csv", "select nome, '%OS%' as v from fin.t"], capture_output=True)
    assert done.stdout == f"nome,v\n{NAME},%OS%\n".encode(), done.stderr


def test_a_warehouse_that_is_open_elsewhere_is_waited_for(project):
    with another_program(project.root, HOLD_WAREHOUSE):
        said = project.prata("status", "--lock-timeout", 0.3, expect=3).stderr
    assert "waiting for" in said and "damaged" not in said


def test_an_open_file_is_replaced_once_it_is_let_go_or_else_named(project):
    project.prata("report")
    with (project.root / "report.html").open("rb") as reader:
        assert "open in another program" in project.prata("report", expect=None).stderr
        threading.Timer(2, reader.close).start()
        project.prata("report")


def test_work_in_temporary_folders_leaves_nothing_open(project):
    project.write("data/novos/1.csv", f"id;nome\n1;{NAME}\n")
    project.prata("infer", "data/novos/*.csv", "--write", "Rh_Planilhas")
    project.prata("plan")
    assert "rh.novos" in json.dumps(project.prata("status", "--format", "json").json())


def test_an_erasure_replaces_the_files_that_held_the_person(project):
    ScratchProject(project.root, {"PRATA_PRIVACY_KEY": "k" * 40}).prata("erase", "nome", NAME, "--reason", "asked")
    assert project.rows("select id from fin.t") == []
    assert NAME not in str(project.rows("select nome from bronze.fin_erp.t"))


def test_the_example_runs_from_a_share(share):
    call_prata("init", share / "example", "--example", "--locale", "pt_BR").expecting(0)
    example = ScratchProject(share / "example")
    example.prata("run")
    example.prata("test")
    assert example.value("select count(*) from serving.financeiro__titulos") == 10
    shutil.rmtree(example.root)  # Which fails while any of its files is open.


def test_sparks_jars_and_metastore(project):
    spark = ScratchProject(project.root, {"PRATA_TARGET": "spark"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRATA_SPARK_JARS", r"C:\a.jar,D:\b.jar")
        assert spark.project.connection["server_side_parameters"]["spark.driver.extraClassPath"] == r"C:\a.jar;D:\b.jar"
    with another_program(project.root, HOLD_LOCK):
        assert _is_locked(project.root / "dbex.lck")
    assert not _is_locked(project.root / "dbex.lck")
