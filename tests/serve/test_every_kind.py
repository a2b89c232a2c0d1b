"""What holds for PostgreSQL, Delta and Parquet alike."""

import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from support.destinations import Postgres
from support.serving_copy import TYPES, ServingCopy, held, verdict

pytestmark = pytest.mark.parametrize(
    "place", [pytest.param("postgres", marks=pytest.mark.slow), "delta", "parquet"], indirect=True
)
FIRST = [("1", "a", 1), ("2", "b", 2), ("3", "c", 3)]
GOOD, BEHIND = ("apto", True, "al día"), ("con incidencias", False, "atrasada")
ABSENT = ("con incidencias", False, "ausente")


def test_it_follows_any_changes_and_repeated_rows(copy, place):
    chance, rows = random.Random(1), list(FIRST)
    for _ in range(10):
        rows = [row for row in rows if chance.random() < 0.8]
        rows += [(str(chance.randrange(4)), chance.choice("ab"), 1) for _ in range(chance.randrange(1, 4))]
        copy.holds_rows(*rows)
        copy.send()
        assert held(place) == sorted(rows)
    assert copy.differences() == []
    copy.sql("delete from serving.fin__t")
    copy.send()
    assert (held(place), verdict(place), copy.differences()) == ([], GOOD, [])


def test_a_rebuild_on_another_runner_sends_nothing(copy, place, tmp_path):
    copy.holds("select '1' id, now()::timestamp _metadata_processed_at")
    assert copy.send().changed
    before, other = place.version("fin.t"), ServingCopy(tmp_path / "elsewhere" / "one", place)
    other.holds("select '1' id, timestamp '2030-01-01' _metadata_processed_at")
    assert other.send().changed == []
    assert (place.version("fin.t"), other.differences()) == (before, [])


def test_every_type_and_odd_text_and_names(copy, place):
    texts = ["\ufeffa", "", None, "\\.", 'd\'água, "x"\r\n\\N\t%s', "NULL", "😀", "a\0b"]
    long, types = "ç" * 40, {"n": "integer", "x": "double", "Sim": "boolean", "order": "date", "t": "timestamp"}
    copy.contract(data_types=TYPES | types | dict.fromkeys((f"{long}1", f"{long}2", "xmin"), "string"))
    copy.holds(
        "select null::varchar nome, '' id, -9999999999999999999999999999.9999999999::decimal(38,10) v,"
        ' -9223372036854775807::bigint n, 0.1::double + 0.2::double x, true "Sim", date \'0001-01-01\' "order",'
        f" timestamp '9999-12-31 23:59:59.999999' t, 'um' {long}1, 'dois' {long}2, 'três' xmin"
    )
    for n, text in enumerate(texts):
        copy.warehouse.query("insert into serving.fin__t (id, nome) values (?, ?)", [str(n), text])
    copy.send()
    copy.sql("update serving.fin__t set n = 1 where id = '1'; update serving.fin__t set n = n - 1 where id = ''")
    copy.send()
    first, *others = sorted(place.read("fin.t"), key=lambda row: row["id"])
    nul = "\ufffd" if isinstance(place, Postgres) else "\0"
    assert [row["nome"] for row in others] == [*texts[:-1], f"a{nul}b"]
    assert list(first.values())[2:11] == [
        *(Decimal("-9999999999999999999999999999.9999999999"), -(2**63), 0.1 + 0.2, True, date.min),
        *(datetime.max.replace(tzinfo=first["t"].tzinfo and UTC), "um", "dois", "três"),
    ]
    assert copy.differences() == []


def test_columns_come_go_and_change_type(copy, place):
    copy.send()
    copy.holds("select '1' id, 1.5::double v, date '2026-01-02' dia")
    assert "other columns" in copy.differences()[0]
    copy.send()
    (row,) = place.read("fin.t")
    row.pop("_metadata_served_hash", None)
    assert row == {"id": "1", "v": 1.5, "dia": date(2026, 1, 2)}
    assert copy.differences() == copy.send().changed == []


def test_a_table_that_was_edited_or_dropped_catches_up(copy, place):
    copy.send()
    place.edit("fin.t")
    assert "it lacks 1 row, and has 1 row that it should not" in copy.differences()[0]
    assert copy.send().changed
    assert held(place) == FIRST
    place.remove("fin.t")
    place.remove("meta.veredictos")
    assert "it is not there" in copy.differences()[0]
    copy.send()
    assert (held(place), verdict(place)) == (FIRST, GOOD)


def test_what_prata_did_not_make_is_never_touched(copy, place):
    place.make_by_hand("fin.t")
    before = place.version("fin.t")
    assert "prata did not make" in copy.send(status=1).problems[0].message
    assert copy.scrub().changed == copy.drop().changed == []
    assert (place.version("fin.t"), verdict(place)) == (before, ABSENT)


def test_nor_are_verdicts_that_it_did_not_make(copy, place):
    place.make_by_hand("meta.veredictos")
    assert "meta.veredictos at" in copy.send(status=1).problems[0].message
    assert (place.read("meta.veredictos"), held(place)) == ([{"id": "mine"}], FIRST)


def test_a_second_project_takes_neither_the_table_nor_its_verdict(copy, place, tmp_path):
    copy.send()
    other = ServingCopy(tmp_path / "two", place)
    other.holds_rows(("9", "z", 9))
    assert "`prata_one/dev`, and this is `prata_two/dev`" in other.send(status=1).problems[0].message
    assert other.drop().changed == []
    assert (held(place), verdict(place)) == (FIRST, GOOD)
    other.contract("u")
    other.holds_rows(("9", "z", 9))
    other.send()
    copy.send()
    owners = {row["activo"]: row["servido_por"] for row in place.read("meta.veredictos")}
    assert owners == {"fin.t": "prata_one/dev", "fin.u": "prata_two/dev"}


def test_a_copy_that_lags_is_never_apto(copy, place):
    copy.send()
    copy.send(scanned=False)
    assert verdict(place) == GOOD
    copy.send(is_open=False)
    assert verdict(place) == BEHIND
    copy.send()
    copy.sql("update meta.veredictos set ultima_carga = '2026-02-01'")
    for scanned in (False, True):
        copy.send(scanned=scanned)
        assert verdict(place) == BEHIND
    copy.sql("update meta.publicaciones set cargado_en = '2026-02-01'")
    copy.send()
    assert verdict(place) == GOOD
    copy.contract(serve=False)
    copy.send()
    assert (verdict(place), held(place)) == (BEHIND, FIRST)
    assert copy.drop().changed
    assert place.read("meta.veredictos") == copy.drop().changed == []
    copy.send()
    assert verdict(place) == ("apto", True, None)


def test_after_an_erasure_a_table_with_no_serving_copy_is_emptied(copy, place):
    copy.send()
    copy.sql("drop table serving.fin__t")
    copy.send()
    assert (held(place), verdict(place)) == (FIRST, BEHIND)
    copy.scrub()
    assert held(place) == []
    copy.holds_rows(*FIRST)
    copy.send()
    assert (held(place), verdict(place)) == (FIRST, GOOD)


def test_a_table_may_begin_empty(copy, place):
    copy.sql("delete from serving.fin__t")
    copy.send()
    assert (held(place), verdict(place), copy.differences()) == ([], GOOD, [])
    copy.holds_rows(*FIRST)
    copy.send()
    assert held(place) == FIRST


@pytest.mark.parametrize("loaded", ["2025-12-01", "2026-01-02"], ids=["earlier", "later"])
def test_a_warehouse_that_lacks_a_batch_does_not_put_its_older_rows_back(copy, place, tmp_path, loaded):
    copy.send()
    stale = ServingCopy(tmp_path / "elsewhere" / "one", place)
    stale.holds_rows(("1", "old", 1))
    stale.sql(f"update meta.veredictos set ultima_carga = '{loaded}'")
    stale.sql(f"update meta.publicaciones set cargado_en = '{loaded}'")
    stale.sql("insert into meta.pendientes values ('fin.t', 'b', '2025-12-31')")
    stale.send(scanned=False)
    assert "this warehouse lacks part of Bronze" in stale.send(status=3).problems[0].message
    assert (held(place), verdict(place)) == (FIRST, GOOD)
    for _ in range(2):
        stale.send(status=3, is_open=False)
        assert (held(place), verdict(place)) == (FIRST, BEHIND)
    stale.sql("delete from meta.pendientes")
    stale.send()
    assert (held(place), verdict(place)) == ([("1", "old", 1)], GOOD)


def test_a_batch_that_landed_since_the_load_there_stops_nothing(copy, place):
    copy.send()
    copy.holds_rows(("1", "new", 1))
    copy.sql("update meta.veredictos set ultima_carga = '2026-02-01'")
    copy.sql("update meta.publicaciones set cargado_en = '2026-02-01'")
    copy.sql("insert into meta.pendientes values ('fin.t', 'b', '2026-01-31')")
    copy.send()
    assert (held(place), verdict(place)) == ([("1", "new", 1)], GOOD)
