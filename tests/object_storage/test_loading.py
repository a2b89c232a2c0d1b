"""Loads, queries and plans over a Bronze in S3 and Azure."""

import gzip
import io
import os
from unittest import mock

import duckdb
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa
import yaml

from prata.bronze import store
from prata.bronze.store.buckets import open_bucket
from prata.support.object_storage import parse_storage
from support.bronze import Bronze
from support.databases import Database, free_port
from support.object_stores import counting
from support.project import ScratchProject

pytestmark = pytest.mark.slow
T = {"data_types": {"n": "integer"}}


@pytest.fixture(scope="module")
def loaded(server, tmp_path_factory):
    """Two batches, and the part of a third whose runner died."""
    project = ScratchProject.init(tmp_path_factory.mktemp("lake"))
    project.write("prata.yml", "targets: {dev: {bronze_root: '${LAKE}/bronze'}, other: {bronze_root: '${UNSET}'}}")
    project.write("models/raw.sql", "select count(*) as landed from {{ source('bronze_fin_erp', 't') }}")
    project.contract({"t": T})
    with mock.patch.dict(os.environ, LAKE=server.new_url()):
        project.prata("generate")
        project.deliver("t", "n", 1, 2)
        project.deliver("t", "n", 3)
        project.prata("ingest")
        bucket = open_bucket(project.project.bronze_root, "fin_erp/t")
        part = next(key for key in bucket.list() if key.endswith(".parquet"))
        bucket.write("20990101T000000_000000_abcdef/part-00000.parquet", bucket.read(part))
        assert not [node.message for node in project.build().values() if node.failed]
        yield project


def test_parts_without_a_manifest_are_no_batch_to_any_reader(loaded):
    tables = ("fin.t", "bronze.fin_erp.t", "control.batches", "bronze.control.manifests")
    counts = ", ".join(f"(select count(*) from {table})" for table in tables)
    assert loaded.rows(f"select landed, {counts} from main.raw") == [(3, 3, 3, 2, 2)]


def test_plan_reads_files_again_without_writing_to_the_store(loaded):
    bucket = open_bucket(loaded.project.bronze_root, "")
    before = bucket.list()
    loaded.contract({"t": T | {"file": {"delimiter": ";"}}})
    try:
        assert "001.csv" in loaded.prata("plan", expect=None).text
    finally:
        loaded.contract({"t": T})
    assert bucket.list() == before


def test_a_run_with_nothing_new_makes_as_many_requests_whatever_has_landed(loaded, server):
    def requests_when_idle():
        loaded.prata("run")
        # Another endpoint makes another client, which has nothing in memory.
        with counting(server) as (env, requests), mock.patch.dict(os.environ, env):
            loaded.prata("run", "fin.t")  # The model `raw` would read every batch.
            assert not loaded.build("fin__t")["fin__t"].failed
        return len(requests)

    with mock.patch.dict(os.environ, PRATA_LEASE_SECONDS="3600"):  # So that no renewal counts.
        few = requests_when_idle()
        for number in range(20):
            loaded.deliver("t", "n", 100 + number)
        assert requests_when_idle() == few < 50


def test_a_store_that_is_down_closes_the_gate_and_empties_nothing(loaded, server):
    loaded.prata("run")
    rows = loaded.rows("from fin.t order by n")
    with mock.patch.dict(os.environ, server.env_at(free_port())):
        assert "out of reach" in loaded.prata("run", expect=3).text
        assert "out of reach" in loaded.build("fin__t")["fin__t"].message
    assert loaded.rows("from fin.t order by n") == rows
    assert loaded.value("select veredicto from meta.veredictos where activo = 'fin.t'") == "con incidencias"
    written = b"".join(path.read_bytes() for path in loaded.root.rglob("*") if path.is_file())
    assert server.secret.encode() not in written


def test_a_changed_part_is_damage(loaded):
    bucket = open_bucket(loaded.project.bronze_root, "fin_erp/t")
    part = min(key for key in bucket.list() if key.endswith(".parquet"))
    sound = bucket.read(part)
    bucket.write(part, sound[:9] + bytes([sound[9] ^ 1]) + sound[10:])
    try:
        assert "its checksum differs" in loaded.prata("verify", expect=1).text
    finally:
        bucket.write(part, sound)


def test_spark_and_a_profile_without_the_plugin_are_refused(loaded):
    on_spark = ScratchProject(loaded.root, {"PRATA_TARGET": "spark", "PRATA_BRONZE_ROOT": "s3://lago/bronze"})
    assert "only from a folder" in on_spark.prata("status", expect=2).text
    text = loaded.read("profiles.yml")
    profiles = yaml.safe_load(text)
    del next(iter(profiles.values()))["outputs"]["dev"]["plugins"]
    loaded.write("profiles.yml", yaml.safe_dump(profiles))
    try:
        assert "this target needs `plugins" in loaded.build("fin__t")["fin__t"].message
    finally:
        loaded.write("profiles.yml", text)


def test_a_part_of_many_blocks_is_read_by_many_threads(server, tmp_path, monkeypatch):
    monkeypatch.setenv("PRATA_BRONZE_ROOT", server.new_url())
    bronze = Bronze(tmp_path)
    batch = bronze.land("id\n" + "".join(f"{n}\n" for n in range(300_000)))
    assert batch.parts[0]["size"] > 8 << 20
    with duckdb.connect(config=bronze.project.duckdb_config | {"threads": 4}) as connection:
        store.lend_files(connection)
        found = connection.execute(
            "select sum(id::int), bool_and(sha256(id) = _metadata_source_record_hash) from read_parquet(?)",
            [store.parts(bronze.project, bronze.entity, batch.batch_id)],
        )
        assert found.fetchall() == [(sum(range(300_000)), True)]


@pytest.mark.parametrize("server", ["s3"], indirect=True)
def test_an_extract_is_compared_with_what_has_landed(server, tmp_path, monkeypatch):
    monkeypatch.setenv("PRATA_BRONZE_ROOT", server.new_url())
    project = ScratchProject.init(tmp_path, env={"ERP_URL": f"sqlite:///{tmp_path}/erp.db"})
    entity = {"query": "select * from t", "cursor_column": "n"} | T
    project.contract({"t": entity}, source_type="relational", source_system={"name": "Erp", "url": "${ERP_URL}"})
    erp = Database(sa.make_url(project.env["ERP_URL"]))
    for statements in (["create table t (n int)", "insert into t values (1), (2)"], ["insert into t values (3)"]):
        erp.run(*statements)
        project.prata("ingest")
    assert project.rows("select n from bronze.fin_erp.t order by n") == [("1",), ("2",), ("3",)]


@pytest.mark.parametrize("server", ["s3"], indirect=True)
def test_an_erasure_leaves_the_value_in_no_object(server, tmp_path):
    root = server.new_url()
    project = ScratchProject.init(tmp_path, env={"PRATA_BRONZE_ROOT": root, "PRATA_PRIVACY_KEY": "k" * 40})
    project.contract({"t": {"data_types": {"email": "string"}, "columns": {"email": {"subject": "email"}}}})
    project.deliver("t", "email", "ana@example.org", "rui@example.org", name="ana@example.org.csv")
    project.prata("run")
    project.prata("erase", "email", "ana@example.org", "--reason", "asked")
    bucket, text = open_bucket(parse_storage(root, "root"), ""), ""
    for key in bucket.list():
        stored = bucket.read(key)
        is_part = key.endswith(".parquet")
        stored = gzip.decompress(stored) if key.endswith(".gz") else stored
        text += str(pq.read_table(io.BytesIO(stored)).to_pylist() if is_part else stored)
    assert "rui@example.org" in text and "ana@example.org" not in text
    assert project.rows("select email from fin.t") == [("rui@example.org",)]
