"""Files that are renamed, grow, are young, or land while Bronze is being restored."""

import gzip
import json
import os
import shutil
import time

import pytest

from prata.api import silver_entity
from prata.bronze import store
from prata.bronze.name_order import in_order
from prata.bronze.records import Records, Row
from prata.bronze.writer import open_writer
from prata.cli.ingest import print_ingest
from prata.contract.durations import parse_duration
from prata.contract.keys.source import ExtraColumn
from prata.contract.model import FileSource, Rules, Strategy
from prata.control import decisions
from support.bronze import workbook, zipped
from support.project import ScratchProject

A, B = "id,v\n1,a\n", "id,v\n1,b\n"


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def as_format_1(bronze, manifest, **changes):
    path = bronze.folder / manifest.batch_id / "manifest.json"
    newer = ("source_size", "source_modified", "source_ends_line", "known_by", "last_with_name", "last_alike", "parts")
    kept = {name: value for name, value in json.loads(path.read_text()).items() if name not in newer}
    path.write_text(json.dumps(kept | {"format_version": 1} | changes))
    (bronze.folder / ".hashes.json").unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("locale", "names"),
    [
        (None, ["f9.csv", "f10.csv", "f010a.csv", "g1.csv"]),
        (None, ["x.csv", "x (1).csv", "x (10).csv"]),
        ("pt_BR", ["s_02-01-2026.csv", "s_01-02-2026.csv"]),
        ("en_US", ["s_01-02-2026.csv", "s_02-01-2026.csv"]),
        ("en_US", ["s_31.01.2026.csv", "s_01.02.2026.csv"]),
        (None, ["31-12-2025/a.csv", "1-1-2026/a.csv"]),
        ("pt_BR", ["s31122025.csv", "s20012026.csv", "s01022026.csv"]),
        ("pt_BR", ["20251231.csv", "20260101.csv", "20261012.csv"]),
        ("pt_BR", ["2026-01-31_0900.csv", "2026-01-31_1000.csv", "2026-02-01_0800.csv"]),
        ("pt_BR", ["12-2025.csv", "01-2026.csv"]),
        ("pt_BR", ["31-01-26.csv", "01-02-26.csv"]),
        ("pt_BR", ["26-01-31.csv", "26-02-01.csv"]),
        ("es_AR", ["v_dic_2025.csv", "v_Enero_2026.csv", "v_abr_2026.csv"]),
        ("pt_BR", ["2026/jan.csv", "2026/fev.csv", "2026/abr.csv"]),
        ("pt_BR", ["n201912.csv", "n201913.csv", "n202000.csv", "n202001.csv"]),
        ("pt_BR", ["n122025.csv", "n122026.csv", "n122100.csv", "n130000.csv"]),
    ],
)
def test_the_order_of_names(locale, names):
    assert in_order(names[::-1], locale) == in_order(sorted(names), locale) == names


def test_a_rotated_snapshot_is_not_new_and_a_copy_is(bronze):
    bronze.configure(load_type="full").land(A, "now.csv")
    (bronze.root / "data/now.csv").rename(bronze.root / "data/old.csv")
    bronze.land(B, "now.csv")
    shutil.copy2(bronze.root / "data/now.csv", bronze.root / "data/same.csv")
    assert [item.source_file for item in bronze.ingest().landed] == ["data/same.csv"]


def test_a_copy_does_not_get_ahead_of_the_file_that_grew(bronze):
    first = bronze.land(A, "log.csv")
    (grown,) = bronze.ingest({"copy.csv": A + "2,b\n", "log.csv": A + "2,b\n"}).landed
    assert (grown.source_file, grown.parent_batch_id) == ("data/log.csv", first.batch_id)


@pytest.mark.parametrize(("resent", "is_doubtful"), [(B, True), (A + "2,b\n", False)])
def test_a_copy_whose_original_was_sent_again_is_pointed_out(bronze, capsys, resent, is_doubtful):
    north, south = "2026-01-01_north.csv", "2026-01-01_south.csv"
    old = {f"2025-01-{day}.csv": A for day in range(10, 22)}  # Enough for those that are known to share a line.
    bronze.configure(file={"as_of_format": "%Y-%m-%d"}).ingest(old | {north: A, south: A})
    for result in (bronze.ingest({north: resent}), bronze.ingest()):
        print_ingest([result])
        assert (south in capsys.readouterr().out) == is_doubtful
    assert [item.source_file for item in bronze.ingest({south: A + "\n"}).landed] == [f"data/{south}"]


def test_other_values_from_the_path_make_another_delivery(bronze):
    bronze.configure(file={"extra_columns": {"shop": ExtraColumn(origin="path", pattern=r"shop(\d)")}}).land(
        A, "shop1.csv"
    )
    result = bronze.ingest({"shop1 (1).csv": A, "shop2.csv": A})
    assert [item.path_values for item in result.landed] == [{"shop": "2"}]


def test_a_young_file_waits_with_those_after_it(bronze):
    for name in "123":
        (bronze.root / f"data/{name}.csv").write_text(f"id\n{name}\n")
    age(bronze.root / "data/1.csv", 700), age(bronze.root / "data/3.csv", 700)
    result = bronze.configure(file={"min_age": parse_duration("10m")}).ingest()
    assert [item.source_file for item in result.landed] == ["data/1.csv"] and result.status == 0
    assert "min_age" in result.skipped[0].why and "waits for data/2.csv" in result.skipped[1].why
    assert [item.source_file for item in bronze.configure(file={}).ingest().landed] == ["data/2.csv", "data/3.csv"]


CUT = gzip.compress(A.encode())[:20]


@pytest.mark.parametrize("frozen", [False, True])
def test_files_that_could_not_be_read_keep_their_places(bronze, monkeypatch, frozen):
    if frozen:
        monkeypatch.setenv("PRATA_NOW", "2026-01-01T00:00:00")
    (third,) = bronze.configure(load_type="full").ingest({"1.csv": CUT, "2.csv": CUT, "3.csv": B}).landed
    assert len(bronze.ingest().problems) == 2
    (second,) = bronze.ingest({"2.csv": A + "2,b\n"}).landed
    (first,) = bronze.ingest({"1.csv": A}).landed
    assert first.as_of < second.as_of < third.as_of and first.ingestion_at == first.as_of
    assert bronze.ingest({"1.csv": A + "3,c\n"}).landed[0].as_of > third.as_of


def test_a_name_that_is_used_again_keeps_its_place_only_for_the_same_bytes(bronze):
    bronze.configure(load_type="full").ingest({"1.csv": "id\n1\n", "2.csv": "id\n2\n"})
    bronze.configure(file={"columns": ("id", "v")})
    (third,) = bronze.ingest({"1.csv": CUT, "2.csv": "id,v,w\n1,a,b\n", "3.csv": B}).landed
    landed = {item.source_file: item for item in bronze.configure(file={}).ingest({"1.csv": A}).landed}
    assert landed["data/2.csv"].as_of < third.as_of < landed["data/1.csv"].as_of


def test_a_file_that_none_overtook_is_dated_when_it_lands(bronze, monkeypatch):
    monkeypatch.setenv("PRATA_NOW", "2026-01-01T00:00:00")
    assert bronze.ingest({"1.csv": CUT}).status == 1
    monkeypatch.setenv("PRATA_NOW", "2026-01-09T00:00:00")
    assert bronze.land(A).as_of.day == 9


def test_a_file_may_not_wait_for_ever(bronze, monkeypatch):
    bronze.configure(file={"min_age": parse_duration("10m")})
    (bronze.root / "data/1.csv").write_text(A)
    for now, status in (("01T00:00", 0), ("02T00:05", 0), ("02T00:15", 1)):
        monkeypatch.setenv("PRATA_NOW", f"2020-01-{now}:00")
        result = bronze.ingest()
        assert result.status == status and not result.landed
    assert "data/1.csv has waited for longer than the maximum age" in result.problems[0].message
    os.utime(bronze.root / "data/1.csv", (0, 0))
    assert (result := bronze.ingest()).landed and not result.problems


def test_an_undated_batch_may_not_beat_the_dated_ones_after_it(bronze):
    bronze.configure(load_type="full", rules=Rules((), Strategy.OVERWRITE))
    old, _ = bronze.ingest({"2020-01-01.csv": A, "2020-01-02.csv": B}).landed
    (bronze.root / "data/2020-01-01.csv").unlink()
    result = bronze.configure(file={"as_of_format": "%Y-%m-%d"}).ingest()
    assert result.status == 1 and f"--batch {old.batch_id}" in result.problems[0].message
    result = bronze.ingest({"2020-01-01.csv": A})
    assert result.landed[0].parent_batch_id == old.batch_id and not result.problems


def test_a_missing_final_line_end_is_a_warning_where_earlier_files_had_one(bronze):
    assert not bronze.ingest({"1.csv": "id\n1", "2.csv": "id\n2\n", "3.csv.gz": gzip.compress(b"id\n3\n")}).problems
    result = bronze.ingest({"4.csv": "id\n4"})
    assert result.landed and result.status == 0 and "4.csv lacks the final line end" in result.problems[0].message


@pytest.mark.parametrize("cut", [0, 1, 3])
def test_a_file_of_format_1_may_grow(bronze, cut):
    text = 'id,v\n1,"a\nb"\n2,cde\n'
    as_format_1(bronze, first := bronze.land(text[: len(text) - cut]))
    assert bronze.ingest({"1.csv": text + "3,f\n"}).landed[0].parent_batch_id == first.batch_id


def test_snapshots_of_format_1_may_be_renamed_or_have_absolute_names(bronze):
    inbox = bronze.root.parent / f"{bronze.root.name}_inbox"
    inbox.mkdir()
    (inbox / "a.csv").write_text(A), (inbox / "b.csv").write_text(B)
    first, second = bronze.configure(load_type="full", source=FileSource(f"../{inbox.name}/*")).ingest().landed
    assert first.source_file == f"../{inbox.name}/a.csv"
    as_format_1(bronze, first, source_file=f"/elsewhere/{inbox.name}/a.csv")
    as_format_1(bronze, second, source_file=str(inbox / "b.csv"))
    age(inbox / "a.csv", -60)
    (inbox / "b.csv").rename(inbox / "c.csv")
    assert not bronze.ingest().landed
    (inbox / "a.csv").rename(inbox / "d.csv")
    assert not bronze.ingest().landed


def test_decisions_reach_a_grown_file_wherever_the_run_dies(bronze, monkeypatch):
    first = bronze.land("id,v\n1,x\n2,y\n3,z")
    with open_writer(bronze.project, bronze.entity) as writer:
        corrected = Records.from_rows(["id", "v"], [Row(["1", "10"], typed=(1,)), Row(["3", "30"])], [1, 3])
        writer.append(corrected, "", kind="correction", parent_batch_id=first.batch_id)
        writer.append(Records.from_rows([], [Row([])], [2]), "", kind="discard", parent_batch_id=first.batch_id)
    publish = store.publish
    for allowed in range(3):
        left = iter(range(allowed))

        def dying(*arguments, left=left):
            if next(left, None) is None:
                raise KeyboardInterrupt
            publish(*arguments)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(store, "publish", dying)
            bronze.ingest({"1.csv": "id,v\n1,x\n2,y\n3,zz\n"})
        assert store.data_batches(bronze.project, bronze.entity) == [first.batch_id]
    (grown,) = bronze.ingest().landed
    manifests = store.read_manifests(bronze.project, bronze.entity)
    correction, discard = (item for item in manifests if item.parent_batch_id == grown.batch_id)
    assert bronze.rows(correction)[1:] == [["1", "10"]] and bronze.values(correction, "_metadata_typed") == ["|v|"]
    assert (discard.kind, bronze.values(discard, "_metadata_row_number")) == ("discard", [2])


@pytest.mark.slow
def test_grown_restored_and_reread_files_in_silver(tmp_path):
    scratch = ScratchProject.init(tmp_path)
    keys = {"data_types": {"id": "integer", "v": "integer"}, "max_reject_percent": 50}
    dated = keys | {"file": {"as_of_format": "%Y-%m-%d"}}
    entities = {"log": keys, "gap": keys, "dated": dated, "gone": keys, "reread": keys | {"primary_key": ["id"]}}
    entities["keyed"] = entities["reread"]
    scratch.contract(entities)

    def rows(name):
        return scratch.rows(f"select id, v from fin.{name} order by 1, 2")

    def deliver(name, *lines, file="2026-01-01.csv"):
        scratch.deliver(name, "id;v", *lines, name=file)
        scratch.prata("ingest", f"fin.{name}")

    deliver("log", "1;1", "2;x", "3;y", "4;4")
    deliver("reread", "1;1", "2;2", "3;x")
    deliver("reread", "1;9", file="later.csv")
    for lines in (["1;1"], ["1;1", "2;2"], ["1;1", "2;2", "3;3"]):
        deliver("gone", *lines)
    for count in (1, 2, 3):
        deliver("keyed", *["1;1", "1;2", "1;3"][:count])
        deliver("keyed", "1;0", file="z.csv")
    middle = scratch.batches("gone")[1]
    shutil.rmtree(middle)
    deliver("gap", "1;1"), deliver("dated", "1;1")
    bronze, aside = tmp_path / "warehouse/bronze", tmp_path / "aside"
    bronze.rename(aside)
    deliver("gap", "1;1", "2;2"), deliver("dated", "1;2")
    shutil.copytree(aside, bronze, dirs_exist_ok=True)
    deliver("dated", "1;3", file="2026-01-01 (1).csv"), deliver("dated", "1;3")
    scratch.prata("run", expect=None)
    assert (rows("gap"), rows("dated"), rows("gone")) == ([(1, 1), (2, 2)], [(1, 3)], [(1, 1), (2, 2), (3, 3)])

    assert rows("keyed") == [(1, 3)]

    # The grown file is held, and the decisions are taken on the batch before it only afterwards.
    deliver("log", "1;1", "2;x", "3;y", "4;4", "5;z")
    (tmp_path / "data/reread/later.csv").unlink()
    scratch.contract(entities | {"reread": entities["reread"] | {"file": {"delimiter": ";"}}})
    before = sorted(bronze.rglob("*"))
    (plan,) = scratch.prata("plan", "fin.reread", "--format", "json").json()
    assert plan["read_again"] == ["data/reread/2026-01-01.csv"] and sorted(bronze.rglob("*")) == before
    changes = ("rows_added", "rows_removed", "rows_changed", "entering_quarantine", "pending_batches", "error")
    assert not any(plan[name] for name in changes)
    scratch.prata("run", expect=1)
    assert rows("log") == [(1, 1), (4, 4)] and rows("reread") == [(1, 9), (2, 2)]

    log = silver_entity(scratch.project, "fin.log")
    second, third = decisions.read_quarantine(scratch.project, log, "source_row_number > 0")[:2]
    decisions.correct_records(scratch.project, log, [decisions.Correction(second, ("id", "v"), ("2", "2"))], "r")
    decisions.discard_records(scratch.project, log, [third["quarantine_id"]], "r")
    scratch.prata("run", expect=None)
    assert rows("log") == [(1, 1), (2, 2), (4, 4)]
    still_open = decisions.read_quarantine(scratch.project, log, "status = 'SILVER_TECH_QUARANTINED'")
    assert [row["source_row_number"] for row in still_open] == [5]
    scratch.prata("verify")

    scratch.contract(entities | {"reread": entities["reread"] | {"file": {"delimiter": ","}}})
    assert "would be held: data/reread/2026-01-01.csv" in scratch.prata("plan", "fin.reread").stdout


def test_a_file_that_is_uploaded_again_under_append_counts_once(bronze):
    whole = "id,v\n1,a\n2,b\n3,c\n"
    first = bronze.land(whole)
    assert not bronze.ingest({"1.csv": "id,v\n"}).landed
    for start in ("id,v\n1,a\n", "id,v\n1,a\n2"):
        assert "has shrunk" in bronze.refusal(start)
    assert bronze.land(whole + "4,d\n").parent_batch_id == first.batch_id
    assert bronze.land("id,v\n1,a\n5,e\n").parent_batch_id is None


@pytest.mark.parametrize("name", ["1.xlsx", "1.zip"])
def test_so_does_a_workbook_or_a_zip_that_grows(bronze, name):
    def packed(*ids):
        if name == "1.zip":
            return zipped({f"{each}.csv": f"id,v\n{each},1\n" for each in ids})
        return workbook({"a": [["id", "v"], *([each, 1] for each in ids), ["Total", len(ids)]]})

    first = bronze.land(packed("b", "c"), name)
    assert bronze.land(packed("a", "b", "c", "d"), name).parent_batch_id == first.batch_id
    assert bronze.land(packed("x", "y"), name).parent_batch_id is None


def test_a_link_that_leads_nowhere_is_a_delivery_that_cannot_land(bronze):
    (bronze.root / "data/1.csv").symlink_to(bronze.root / "unmounted/1.csv")
    result = bronze.ingest({"2.csv": A})
    assert [(problem.status, "data/1.csv links to" in problem.message) for problem in result.problems] == [(1, True)]
    assert len(result.landed) == 1
