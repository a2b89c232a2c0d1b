"""Delta and Parquet, on disk and in object storage."""

import io
import os
from pathlib import Path
from unittest import mock

import pyarrow.parquet as pq
import pytest

from prata.serve import delta
from support.databases import free_port
from support.destinations import Files
from support.serving_copy import TYPES, ServingCopy, held, verdict

on_delta = pytest.mark.parametrize("place", ["delta"], indirect=True)


def mentions(place, text):
    def plain(name, content):
        return str(pq.read_table(io.BytesIO(content)).to_pylist()) if name.endswith(".parquet") else str(content)

    return [name for name, content in place.contents("fin.t").items() if text in plain(name, content)]


@on_delta
def test_timestamps_are_instants_at_reader_version_1(copy, place):
    walls = {
        "2026-07-10 08:00": "2026-07-10 11:00:00",
        "2018-02-17 23:30": "2018-02-18 01:30:00",  # Twice that night: the first pass.
        "2018-11-04 00:30": "2018-11-04 03:30:00",  # Skipped.
        "9999-12-31 23:59:59": "9999-12-31 23:59:59",
    }
    history = {"write_strategy": "scd2", "deduplication": {"order_by": ["t desc"]}}
    copy.contract(data_types=TYPES | {"t": "timestamp"}, timezone="America/Sao_Paulo", **history)
    copy.holds(
        "select t, t _metadata_valid_from, t _metadata_as_of, null::timestamp _metadata_repeated_hour"
        f" from (select unnest({list(walls)})::timestamp t)"
        " union all select timestamp '2018-02-17 23:45', null, null, timestamp '2018-02-18'"
    )
    copy.send()
    rows = [[str(value)[:19] for value in row.values()][:3] for row in place.read("fin.t")]
    expected = [[instant, instant, f"{wall}:00"[:19]] for wall, instant in walls.items()]
    assert sorted(rows) == sorted([*expected, ["2018-02-18 02:45:00", "None", "None"]])
    for name in ("fin.t", "meta.veredictos"):
        assert place.delta(name).protocol().min_reader_version == 1
    assert copy.differences() == []


@on_delta
def test_new_rows_are_appended_and_small_files_compacted_and_vacuumed(copy, place):
    copy.contract(description="Títulos", columns={"v": {"description": "Valor"}})
    copy.send()
    table = place.delta("fin.t")
    assert (table.metadata().description, table.schema().fields[2].metadata) == ("Títulos", {"comment": "Valor"})
    table.alter.set_table_properties({"delta.deletedFileRetentionDuration": "interval 0 seconds"})
    assert copy.send().changed == []
    for n in range(17):
        copy.sql(f"insert into serving.fin__t values ('n{n}', 'x', 1)")
        copy.send()
        if n == 1:
            assert next(iter(place.delta("fin.t").history(1)))["operationMetrics"]["num_added_rows"] == 1
    assert len(list(Path(place.folder("fin.t")).glob("*.parquet"))) == 2
    assert (len(held(place)), copy.differences()) == (20, [])


@on_delta
def test_a_restored_version_and_a_lost_file_catch_up(copy, place):
    copy.send()
    copy.holds_rows(("1", "a", 10))
    copy.send()
    place.delta("fin.t").restore(0)
    copy.send()
    assert held(place) == [("1", "a", 10)]
    for file in Path(place.folder("fin.t")).glob("*.parquet"):
        file.unlink()
    copy.send()
    assert held(place) == [("1", "a", 10)]


@on_delta
def test_a_first_write_that_was_killed_is_not_taken_for_a_strangers(copy, place):
    folder = Path(place.folder("fin.t"))
    folder.mkdir(parents=True)
    (folder / "part-0.parquet").write_bytes(b"cut")
    copy.send(status=1)
    (folder / "_prata_first_write").touch()
    copy.send()
    assert len(held(place)) == 3


@on_delta
def test_a_new_mask_takes_the_former_versions_away(copy, place):
    copy.holds_rows(("1", "Maria", 1))
    copy.send()
    copy.holds_rows(("1", "M****", 1))
    copy.sql("update meta.publicaciones set mascaras = 'nome'")
    copy.send()
    assert (mentions(place, "Maria"), held(place), copy.send().changed) == ([], [("1", "M****", 1)], [])


def erase_and_drop(copy, place):
    copy.holds_rows(("1", "Maria", 1), ("2", "b", 2))
    copy.send()
    if place.format == "delta":
        place.delta("fin.t").create_checkpoint()
    copy.holds_rows(("1", "Maria", 5), ("2", "b", 2))
    copy.send()
    assert (held(place), copy.differences(), copy.send().changed) == ([("1", "Maria", 5), ("2", "b", 2)], [], [])
    assert mentions(place, "Maria")
    copy.holds_rows(("2", "b", 2))
    copy.scrub()
    assert (mentions(place, "Maria"), held(place), verdict(place)[0]) == ([], [("2", "b", 2)], "apto")
    copy.drop()
    assert place.contents("fin.t") == {}


@pytest.mark.parametrize("place", ["delta", "parquet"], indirect=True)
def test_erased_values_leave_every_file(copy, place):
    erase_and_drop(copy, place)


@pytest.mark.slow
@pytest.mark.parametrize("file_format", ["delta", "parquet"])
def test_object_storage(store, file_format, tmp_path):
    place = Files(store.new_url(), file_format)
    copy = ServingCopy(tmp_path, place)
    erase_and_drop(copy, place)
    if store.url.startswith("s3"):  # Azure's client takes a minute to give up.
        with mock.patch.dict(os.environ, store.env_at(free_port())):
            assert store.secret not in copy.send(status=3).problems[0].message


@on_delta
@pytest.mark.parametrize(
    "change", ["insert into serving.fin__t values ('4', 'd', 4)", "update serving.fin__t set v = 9"]
)
def test_of_two_runners_at_once_one_is_told_to_try_again(copy, place, change):
    copy.send()
    copy.sql(change)
    apply = delta._apply

    def after_another_runner(*arguments):
        with mock.patch.object(delta, "_apply", apply):
            copy.send()
        apply(*arguments)

    with mock.patch.object(delta, "_apply", after_another_runner):
        assert "at the same time" in copy.send(status=3).problems[0].message
    assert copy.differences() == []
