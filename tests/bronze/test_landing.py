"""Which files land, and as what."""

import hashlib
import json
import os
import time
from dataclasses import replace
from datetime import datetime

import pytest

from prata.bronze.as_of import as_of_in_name
from prata.bronze.ingest import ingest_entities
from prata.bronze.limits import Unreadable
from prata.bronze.readers import formats
from prata.bronze.records import Records
from prata.bronze.store import batch_ids
from prata.bronze.writer import open_writer
from prata.contract.model import FileSource
from prata.settings import Settings, TargetSettings
from prata.support.errors import UsageError

A, B = "id,v\n1,a\n", "id,v\n1,b\n"
DATED = {"as_of_format": "%Y-%m-%d"}


def names(result):
    return [manifest.source_file.removeprefix("data/") for manifest in result.landed]


def discard(bronze, manifest):
    with open_writer(bronze.project, bronze.entity) as writer:
        no_rows = Records.from_rows([], [])
        writer.append(no_rows, "", kind="discard", parent_batch_id=manifest.batch_id, whole_batch=True, reason="wrong")


def test_the_manifest_describes_the_batch(bronze):
    manifest = bronze.configure(tags={"owner": "Finanças"}).land(A)
    stored = json.loads((bronze.folder / manifest.batch_id / "manifest.json").read_bytes())
    expected = {
        "format_version": 2,
        "kind": "data",
        "batch_id": manifest.batch_id,
        "parent_batch_id": None,
        "source_system": "Erp",
        "domain": "fin",
        "entity": "t",
        "status": "BRONZE_PROCESSED",
        "source_file": "data/1.csv",
        "source_file_hash": hashlib.sha256(A.encode()).hexdigest(),
        "record_count": 1,
        "tags": {"owner": "Finanças"},
    }
    assert {name: stored[name] for name in expected} == expected
    (row,) = bronze.table(manifest).to_pylist()
    assert row["_metadata_as_of"] == row["_metadata_ingestion_at"] == datetime.fromisoformat(stored["ingestion_at"])
    assert (row["_metadata_batch_id"], row["_metadata_source_file"]) == (manifest.batch_id, "data/1.csv")


def test_new_files_land_in_order_of_name_and_unfinished_ones_do_not(bronze):
    passed_over = dict.fromkeys([".a.csv", "~$a.xlsx", "a.csv.part", "a.TMP"], "x\n1\n")
    result = bronze.ingest({"b.csv": B, "a.csv": A, **passed_over})
    assert names(result) == ["a.csv", "b.csv"] and not result.skipped
    again = bronze.ingest()
    assert not again.landed and all("already landed" in item.why for item in again.skipped)


@pytest.mark.parametrize(
    ("load_type", "settings", "deliveries", "parents"),
    [
        ("incremental", {}, [("a", A), ("b", A), ("a", B), ("a", A)], [None, "skipped", None, "skipped"]),
        ("full", {}, [("a", A), ("a", A), ("a", B), ("a", A), ("b", A)], [None, "skipped", None, None, None]),
        ("full", DATED, [("2026-01-01", A), ("2026-01-02", A)], [None, None]),
        ("full", DATED, [("2026-01-01", A), ("2026-01-01", B), ("2026-01-01", A)], [None, 0, 1]),
        ("incremental", DATED, [("2026-01-01", A), ("2026-01-01", B), ("2026-01-01", A)], [None, 0, 1]),
        ("incremental", DATED, [("2026-01-01", A), ("2026-01-02", A)], [None, None]),
        ("full", DATED, [("2026-01-01", A), ("2026-01-01 (1)", A), ("2026-01-01", B)], [None, "skipped", 0]),
        ("incremental", DATED, [("2026-01-01", A), ("2026-01-02", B), ("2026-01-01", B)], [None, None, 0]),
        ("incremental", {}, [("a", A[:-2]), ("a", A), ("b", A[:-2]), ("a", A + "2,b\n")], [None, 0, "skipped", 1]),
        ("full", {}, [("a", A), ("a", A + "2,b\n")], [None, None]),
    ],
)
def test_a_delivery_is_new_a_repeat_or_a_replacement(bronze, load_type, settings, deliveries, parents):
    """Each of `parents` is the delivery that one replaces."""
    bronze.configure(load_type=load_type, file=settings)
    landed = [bronze.ingest({f"{name}.csv": content}).landed for name, content in deliveries]
    index = {batches[0].batch_id: position for position, batches in enumerate(landed) if batches}
    assert [index.get(batches[0].parent_batch_id) if batches else "skipped" for batches in landed] == parents
    assert not bronze.ingest().landed


def test_new_settings_replace_batches_in_their_places(bronze):
    first = [bronze.land(B, "b.csv"), bronze.land(A, "a.csv")]
    (bronze.root / "data/a.csv").rename(bronze.root / "data/moved.csv")
    result = bronze.configure(file={"delimiter": ","}).ingest({"0.csv": "id,v\n0,0\n"})
    assert names(result) == ["0.csv", "b.csv", "moved.csv"]
    assert [(item.parent_batch_id, item.as_of, item.ingestion_at) for item in result.landed[1:]] == [
        (item.batch_id, item.as_of, item.ingestion_at) for item in first
    ]
    assert not bronze.ingest().landed


@pytest.mark.parametrize("load_type", ["incremental", "full"])
def test_a_discarded_file_does_not_come_back_by_itself(bronze, load_type):
    discard(bronze, bronze.configure(load_type=load_type).land(A))
    assert "discarded" in bronze.ingest().skipped[0].why
    assert not bronze.configure(file={"delimiter": ","}).ingest().landed
    assert names(bronze.ingest({"1.csv": B})) == ["1.csv"]


@pytest.mark.parametrize(
    ("name", "form", "expected"),
    [
        ("data/2025-01-01/v2_2026-07-10_a.csv", "%Y-%m-%d", datetime(2026, 7, 10)),
        ("data/2026/07/10/a.csv", "%Y/%m/%d", datetime(2026, 7, 10)),
        ("loja_12345678_20260710.csv", "%Y%m%d", datetime(2026, 7, 10)),
        ("20260710083000.csv", "%Y%m%d", datetime(2026, 7, 10)),
        ("a_10.07.26_0830.csv", "%d.%m.%y_%H%M", datetime(2026, 7, 10, 8, 30)),
        ("2026-01-01_a_2026-01-31.csv", "a_%Y-%m-%d", datetime(2026, 1, 31)),
    ],
)
def test_the_date_in_a_name(name, form, expected):
    assert as_of_in_name(name, form) == expected


@pytest.mark.parametrize("name", ["a.csv", "2026-02-30.csv", "2026-01-01_a_2026-01-31.csv"])
def test_a_name_without_one_date_is_an_error(name):
    with pytest.raises(Unreadable, match="as_of_format"):
        as_of_in_name(name, "%Y-%m-%d")


def test_a_file_that_changes_while_it_is_read_waits(bronze, monkeypatch):
    read_file = formats.read_file

    def read_while_it_grows(path, *rest):
        yield from read_file(path, *rest)
        path.write_text(A + "2,b\n")

    with monkeypatch.context() as patch:
        patch.setattr(formats, "read_file", read_while_it_grows)
        result = bronze.ingest({"1.csv": A})
    assert not result.landed and result.status == 0 and "changed" in result.skipped[0].why
    assert bronze.ingest().landed[0].record_count == 2


def test_an_unchanged_file_is_not_read_again_and_an_edit_in_place_is_seen(bronze, monkeypatch):
    path = bronze.root / "data/1.csv"
    path.write_text(A)
    time.sleep(0.05)
    bronze.ingest()
    with monkeypatch.context() as patch:
        patch.delattr(hashlib, "file_digest")
        assert bronze.ingest().skipped
    before = path.stat()
    path.write_text(B)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert bronze.ingest().landed


def test_nothing_new_imports_no_heavy_library(bronze):
    bronze.land(A)
    report = bronze.report_from_elsewhere()
    assert report["rows"] == 0 and report["problems"] == report["heavy_imports"] == []


def test_an_empty_file_is_no_increment_and_no_snapshot(bronze):
    assert bronze.ingest({"1.csv": "\n"}).skipped[0].why == "it is empty"
    assert "empty" in bronze.configure(load_type="full").refusal("")


@pytest.mark.parametrize("path", ["data/[1]", "data/**/*.csv", "./data/../data/[[]1]/?.csv", "${INBOX}/**"])
def test_ways_to_name_files(bronze, path, monkeypatch):
    monkeypatch.setenv("INBOX", str(bronze.root / "data"))
    (bronze.root / "data/[1]").mkdir()
    assert names(bronze.configure(source=FileSource(path)).ingest({"[1]/a.csv": A})) == ["[1]/a.csv"]


def test_bronze_is_never_its_own_source(bronze):
    bronze.configure(source=FileSource("**/*.[cjp][sa]*")).land(A)
    assert [item.source_file for item in bronze.ingest().skipped] == ["data/1.csv"]
    assert len(batch_ids(bronze.project, bronze.entity)) == 1


def test_one_entitys_trouble_stops_no_other(bronze):
    (bronze.root / "data/1.csv").write_text(A)
    entities = [
        replace(bronze.entity, name=f"t{n}", source=FileSource(path))
        for n, path in enumerate(["${UNSET}", "no/*", "data/*"])
    ]
    unset, unmatched, fine = ingest_entities(bronze.project, entities)
    assert unset.status == 2 and "UNSET" in unset.problems[0].message
    assert unmatched.status == 0 and "no/*" in unmatched.problems[0].message
    assert names(fine) == ["1.csv"]


def test_a_target_that_only_reads_bronze_lands_nothing(bronze):
    bronze.project = replace(bronze.project, settings=Settings(targets={"dev": TargetSettings(bronze_read_only=True)}))
    result = bronze.ingest({"1.csv": A})
    assert result.status == 0 and "only reads" in result.problems[0].message
    with pytest.raises(UsageError, match="bronze_read_only"), open_writer(bronze.project, bronze.entity):
        pass
    assert not bronze.project.bronze_root.exists()
