"""Batches appear whole or not at all, and can be read back."""

import itertools
import json
import os
import resource
import shutil
import signal
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

from prata.bronze.records import Records, Row
from prata.bronze.store import batch_ids, locked, read_manifests, replace_files, stored_files
from prata.bronze.views import attach_bronze
from prata.bronze.writer import open_writer
from prata.contract.model import FileSource
from prata.support.errors import UsageError
from support.bronze import Bronze

A = "id,v\n1,a\n"
LARGE = "id,v\n" + "".join(f"{n},value {n}\n" for n in range(300_000))


def test_ids_and_times_rise_under_a_stopped_or_turned_back_clock(bronze, monkeypatch):
    for number, now in enumerate(["2026-07-10", "2026-07-10", "2020-01-01"]):
        monkeypatch.setenv("PRATA_NOW", now)
        bronze.ingest({f"{number}{part}.csv": f"id\n{number}{part}\n" for part in "ab"})
    manifests = read_manifests(bronze.project, bronze.entity)
    assert [manifest.source_file[5:7] for manifest in manifests] == ["0a", "0b", "1a", "1b", "2a", "2b"]
    assert [manifest.ingestion_at.microsecond for manifest in manifests] == list(range(6))


def test_a_decision_keeps_the_row_numbers_that_it_is_given(bronze):
    data = bronze.land(A)
    records = Records.from_rows(["v"], [Row(["b"], line=8)], [7], {"_quarantine_errors": ["[]"]})
    with open_writer(bronze.project, bronze.entity) as writer:
        decision = writer.append(records, "fix.csv", kind="correction", parent_batch_id=data.batch_id, reason="typo")
    assert read_manifests(bronze.project, bronze.entity) == (data, decision)
    (row,) = bronze.table(decision).to_pylist()
    assert [row[name] for name in ("v", "_metadata_row_number", "_metadata_source_line", "_quarantine_errors")] == [
        "b",
        7,
        8,
        "[]",
    ]


@pytest.mark.parametrize("damage", [None, "", "{", "[]", "{}", '{"ingestion_at": 1}'])
def test_a_damaged_manifest_is_left_to_the_gate(bronze, damage):
    spoilt, sound = bronze.land(A), bronze.land("id\n2\n", "2.csv")
    path = bronze.folder / spoilt.batch_id / "manifest.json"
    path.unlink() if damage is None else path.write_text(damage)
    assert read_manifests(bronze.project, bronze.entity) == (sound,)
    assert batch_ids(bronze.project, bronze.entity) == (spoilt.batch_id, sound.batch_id)


def test_a_newer_format_is_refused(bronze):
    path = bronze.folder / bronze.land(A).batch_id / "manifest.json"
    path.write_text(json.dumps({"format_version": 3}))
    with pytest.raises(UsageError, match="Upgrade prata"):
        read_manifests(bronze.project, bronze.entity)


def test_a_second_writer_waits_and_then_gives_up(bronze):
    said = []
    with open_writer(bronze.project, bronze.entity):
        bronze.project = replace(bronze.project, lock_timeout=0.1, progress=said.append)
        result = bronze.ingest({"1.csv": A})
    assert result.status == 3 and "--lock-timeout" in result.problems[0].message and "waiting" in said[0]
    assert bronze.ingest().landed


def test_a_write_that_fails_leaves_nothing_and_later_files_wait(bronze):
    (bronze.root / "data/1.csv").write_text(LARGE)
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, limits[1]))
    try:
        result = bronze.ingest({"2.csv": A})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert result.status == 1 and "1.csv did not land" in result.problems[0].message
    assert "waits for data/1.csv" in result.skipped[0].why
    assert not any(path.is_dir() for path in bronze.folder.iterdir())
    first, second = bronze.ingest().landed
    assert (first.record_count, second.source_file) == (300_000, "data/2.csv")


def test_a_killed_run_leaves_no_lock_and_no_half_batch(bronze):
    (bronze.root / "data/1.csv").write_text(LARGE)
    with bronze.ingest_elsewhere() as process:
        while process.poll() is None and not any(bronze.folder.glob(".staging/*/*.parquet")):
            time.sleep(0.002)
        process.kill()
    assert process.returncode == -signal.SIGKILL and not batch_ids(bronze.project, bronze.entity)
    assert bronze.ingest().landed[0].record_count == 300_000
    assert not (bronze.folder / ".staging").exists()


def test_two_runs_at_once_land_each_file_once(bronze):
    for number in range(30):
        (bronze.root / f"data/{number}.csv").write_text(f"id\n{number}\n")
    with bronze.ingest_elsewhere() as one, bronze.ingest_elsewhere() as other:
        assert one.wait() == other.wait() == 0
    assert len(batch_ids(bronze.project, bronze.entity)) == 30


def test_bronze_is_a_catalog_beside_a_read_only_silver(tmp_path):
    bronze = Bronze(tmp_path / "it's [a] v=1")
    first = bronze.configure(tags={"a.b": "c"}).land(A)
    bronze.land("id,novo\n2,x\n", "2.csv")
    with open_writer(bronze.project, bronze.entity) as writer:
        writer.append(
            Records.from_rows(["id"], [Row(["9"])], [1]), "", kind="correction", parent_batch_id=first.batch_id
        )
    duckdb.connect(tmp_path / "silver.duckdb").close()
    with duckdb.connect(tmp_path / "silver.duckdb", read_only=True) as connection:
        entities = [bronze.entity, replace(bronze.entity, name="not_landed")]
        attach_bronze(connection, bronze.project, entities, "select 1")
        assert not connection.execute("show all tables").fetchall()
        for sql, expected in {
            "select id, v, novo from bronze.FIN_ERP.t order by 1": [("1", "a", None), ("2", None, "x")],
            "select kind, record_count, columns[1].header, tags ->> 'a.b' from bronze.control.manifests limit 1": [
                ("data", 1, "id", "c")
            ],
        }.items():
            attach_bronze(connection, bronze.project, entities, sql)
            assert connection.execute(sql).fetchall() == expected


def test_the_listing_has_every_part_and_manifest_but_nothing_hidden(bronze):
    assert stored_files(bronze.project, bronze.entity) == []
    batch = bronze.folder / bronze.land(A).batch_id
    for name in ("x - Copia", ".aside"):
        shutil.copytree(batch, bronze.folder / name)
    (bronze.folder / "notes.txt").touch()
    (batch / "notes.txt").touch()
    paths = [bronze.folder / f / n for f in (batch.name, "x - Copia") for n in ("manifest.json", "part-00000.parquet")]
    expected = [(path.parent.name, path.name, path.stat().st_size, int(path.stat().st_mtime)) for path in paths]
    assert stored_files(bronze.project, bronze.entity) == expected


@pytest.mark.parametrize("number", range(6))
def test_a_replacement_that_is_cut_short_at_any_rename_is_whole_or_undone(bronze, monkeypatch, number):
    batches, renames = (bronze.land(A), bronze.land("id\n2\n", "2.csv")), itertools.count()
    project, entity, files = bronze.project, bronze.entity, {}
    for batch in batches:
        (folder := bronze.root / batch.batch_id).mkdir()
        files[batch.batch_id] = [folder / "manifest.json", folder / "part-00000.parquet"]
        for path in files[batch.batch_id]:
            path.write_bytes(b"new")

    def cut_short(path, target):
        if next(renames) == number:
            raise KeyboardInterrupt
        os.replace(path, target)  # noqa: PTH105

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt), locked(project, entity):
        patch.setattr(Path, "rename", cut_short)
        patch.setattr(Path, "replace", cut_short)
        replace_files(project, entity, files)
    bronze.configure(source=FileSource("nothing/*")).ingest()
    assert [path.read_bytes() == b"new" for path in bronze.folder.glob("*/*")] == [number > 0] * 4
