"""A file that was read while the one before it was written lands as it would have in its turn."""

import threading
import time
from concurrent.futures import wait

import pyarrow.parquet as pq
import pytest

from prata.bronze import read_ahead, store
from prata.bronze.readers import formats


@pytest.fixture
def reads(monkeypatch):
    """Each reading, as the file's name and whether it was ahead of its turn."""
    read_file, seen = formats.read_file, []

    def noted(path, name, request):
        seen.append((path.name, threading.current_thread() is not threading.main_thread()))
        return read_file(path, name, request)

    monkeypatch.setattr(formats, "read_file", noted)
    return seen


def at_rest(bronze, files):
    for name, content in files.items():
        (bronze.root / "data" / name).write_bytes(content)
    time.sleep(0.05)


def values(bronze, result):
    parts = (store.parts(bronze.project, bronze.entity, batch.batch_id) for batch in result.landed)
    return [pq.read_table(paths)["v"].to_pylist() for paths in parts]


def test_each_file_keeps_its_own_records_and_findings(bronze, reads):
    first = b"id,v\n1,a\n"
    files = [first, "id;v\n2;São João\n".encode("cp1252"), first, b"id|v\n4|d\n", b"%PDF-1.7", b"id,v\n6,f\n"]
    at_rest(bronze, {f"{number}.csv": content for number, content in enumerate(files, 1)})
    result = bronze.ingest()
    assert values(bronze, result) == [["a"], ["São João"], ["d"], ["f"]]
    found = [(batch.read_as["delimiter"], batch.read_as["encoding"]) for batch in result.landed]
    assert found == [(",", "utf-8"), (";", "cp1252"), ("|", "utf-8"), (",", "utf-8")]
    assert [item.source_file for item in result.skipped] == ["data/3.csv"]
    assert [item.message.split()[0] for item in result.problems] == ["data/5.csv"]
    assert [name for name, is_ahead in reads if is_ahead] == ["2.csv", "3.csv", "5.csv"]
    assert ("2.csv", False) not in reads


def test_a_file_that_changes_after_it_was_read_ahead_is_read_again(bronze, reads, monkeypatch):
    begin = read_ahead.ReadAhead.begin

    def then_changed(self, file):
        begin(self, file)
        if file:
            wait([self._begun[1]])
            (bronze.root / file.name).write_text("id,v\n2,new\n")

    monkeypatch.setattr(read_ahead.ReadAhead, "begin", then_changed)
    at_rest(bronze, {"1.csv": b"id,v\n1,a\n", "2.csv": b"id,v\n2,old\n"})
    assert values(bronze, bronze.ingest()) == [["a"], ["new"]]
    assert reads == [("1.csv", False), ("2.csv", True), ("2.csv", False)]


def test_a_file_with_too_much_in_it_is_read_whole_in_its_turn(bronze, reads, monkeypatch):
    monkeypatch.setattr(read_ahead, "_MOST_CHUNKS", 0)
    at_rest(bronze, {"1.csv": b"id,v\n1,a\n", "2.csv": b"id,v\n2,b\n"})
    assert values(bronze, bronze.ingest()) == [["a"], ["b"]]
    assert reads[-1] == ("2.csv", False)
