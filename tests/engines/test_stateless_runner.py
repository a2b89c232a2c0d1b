"""The target of docs/containers.md, with each step in a folder of its own."""

import itertools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import yaml

from support import databases, object_stores
from support.parity import LOADS, before_each_statement, build_models
from support.project import REPOSITORY, ScratchProject

pytestmark = pytest.mark.engines
TOTAL = "select count(*), cast(sum(n) as integer) from fin.t"


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("runners"), itertools.count()
    image = ScratchProject.init(folder / "image")
    image.contract({"t": {"data_types": {"n": "integer"}}})  # With no key, so that a batch loaded twice shows.
    profiles = yaml.safe_load(image.read("profiles.yml"))
    page = (REPOSITORY / "docs/containers.md").read_text(encoding="utf-8")
    next(iter(profiles.values()))["outputs"] = yaml.safe_load(re.search(r"(?s)```yaml\n(prod:.*?)```", page)[1])
    image.write("profiles.yml", yaml.safe_dump(profiles))
    with object_stores.s3() as s3, databases.postgresql() as catalog, pytest.MonkeyPatch.context() as patch:
        url = catalog.url
        env = {"PGHOST": url.host, "PGPORT": url.port, "PGDATABASE": url.database, "PGUSER": url.username}
        env |= {"PGPASSWORD": url.password, "PRATA_TARGET": "prod", "HOME": folder}
        env |= {"PRATA_BRONZE_ROOT": s3.new_url(), "LAKE_URL": f"{s3.new_url()}/"}
        env |= {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"}
        for name, value in env.items():
            patch.setenv(name, str(value))
        (httpfs,) = [file for file in os.environ["PRATA_DUCKLAKE_EXTENSION"].split(",") if "httpfs." in file]
        subprocess.run([sys.executable, "-c", f"import duckdb; duckdb.install_extension({httpfs!r})"], check=True)
        image.prata("generate")

        def fresh(**files):
            runner = ScratchProject(shutil.copytree(image.root, folder / str(next(numbers))))
            for name, lines in files.items():
                runner.deliver("t", "n", *lines, name=f"{name}.csv")
            return runner

        yield fresh, catalog, s3, folder


def test_each_step_runs_in_a_fresh_folder_and_two_at_once(cloud):
    fresh, _, s3, folder = cloud
    first = {"a": [*range(500), "x"]}
    assert fresh().rows("select count(*) from information_schema.tables") == [(0,)]
    fresh(**first).prata("ingest")
    fresh().command("dbt", "build")
    assert fresh().rows(TOTAL) == [(500, 124_750)]

    runs = [fresh(**first, b=[1000]).start("prata", "run", "--no-generate") for _ in range(2)]
    outputs = [run.communicate(timeout=600) for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs
    assert sum("waiting for another prata run" in "".join(output) for output in outputs) == 1
    assert fresh().rows(TOTAL) == [(501, 125_750)]
    assert fresh().rows(f"select status, count(*) from {LOADS} group by 1") == [("SILVER_TECH_PROCESSED", 2)]

    fix = folder / "fix.csv"
    fresh().prata("quarantine", "export", "fin.t", "--out", fix)
    fix.write_bytes(re.sub(rb"([;,])x\b", rb"\g<1>7", fix.read_bytes()))
    fresh().prata("reprocess", "fin.t", "--quarantine", fix, "--reason", "typo")
    assert fresh().rows(TOTAL) == [(502, 125_757)]
    fresh().prata("verify")
    fresh().prata("gate", "fin.t")

    kept = [path for path in folder.rglob("*") if path.is_file() and ".duckdb" not in path.parts]
    assert not [path for path in kept if path.suffix in (".parquet", ".duckdb", ".sqlite")]
    secrets = (s3.secret.encode(), databases.PASSWORD.encode())
    assert not [path for path in kept if any(secret in path.read_bytes() for secret in secrets)]


def test_a_load_whose_lock_is_cut_commits_nothing(cloud):
    fresh, catalog, _, _ = cloud
    fresh(c=[-1]).prata("ingest")

    def cut(statement):
        if statement == "begin":
            catalog.run("select pg_terminate_backend(pid, 5000) from pg_locks where locktype = 'advisory'")

    with before_each_statement(cut), pytest.raises(Exception, match="lock in the DuckLake's catalog was lost"):
        build_models(fresh(), "fin__t")
    fresh().prata("run")
    assert fresh().value("select count(*) from fin.t where n = -1") == 1


def test_maintain_leaves_no_deleted_byte_in_the_bucket_or_the_catalog(cloud):
    fresh, catalog, _, _ = cloud
    fresh().tamper(
        "create schema if not exists serving; create table serving.few as select 'Zuleica' as name;"
        " create table serving.many as select if(n = 5, 'Zuleica', 'Rui') as name from range(100) r(n);"
        " delete from serving.few; delete from serving.many where name = 'Zuleica'"
    )

    def holders():
        catalog.run("checkpoint")
        pages = fresh().value(
            "from postgres_query('__ducklake_metadata_silver_tecnica', $$select count(*) from pg_class"
            " where relkind = 'r' and relname like 'ducklake%'"
            " and position('Zuleica' in pg_read_binary_file(pg_relation_filepath(oid))) > 0$$)"
        )
        files = f"read_parquet('{os.environ['LAKE_URL']}serving/many/*', union_by_name = true)"
        return pages > 0, fresh().value(f"select count(*) from {files} where name = 'Zuleica'") > 0

    fresh().prata("maintain")
    assert holders() == (True, True)
    assert "write-ahead log" in fresh().prata("maintain", "--keep", "0s").text
    assert holders() == (False, False)
    assert fresh().value("select count(*) from serving.many") == 99


def test_a_catalog_that_is_down_or_refuses_says_which(cloud):
    fresh = cloud[0]
    for env, status in (({"PGPORT": str(databases.free_port())}, 3), ({"PGPASSWORD": "hunter2"}, 1)):
        with mock.patch.dict(os.environ, env):
            for command in ("run", "status"):
                said = fresh().prata(command, expect=status).text
                assert "DuckLake's catalog" in said and "hunter2" not in said
