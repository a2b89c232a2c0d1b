import re
import threading
from datetime import timedelta

import pytest

from support.databases import PASSWORD, free_port
from support.destinations import Files
from support.serving_copy import TYPES, ServingCopy, held, verdict

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("place", ["postgres"], indirect=True)]


def test_only_changed_rows_move_and_what_users_added_stays(copy, place):
    copy.contract(description="d'água 100%", columns={"v": {"description": "Valor \\ R$"}})
    copy.send()
    place.run(
        "create view painel as select * from fin.t; create index mine on fin.t (nome); grant select on fin.t to public;"
        "alter table fin.t add column nota text"
    )
    writers = "select id, xmin::text from fin.t order by id"
    before = place.run(writers)
    copy.holds_rows(("1", "a", 1), ("2", "b", 20), ("4", "d", 4))
    copy.send()
    assert [row["id"] for row in place.run(writers) if row in before] == ["1"]
    copy.sql("alter table serving.fin__t add column n bigint default 7")
    copy.send()
    assert place.run(
        "select (select sum(v) from painel), obj_description('fin.t'::regclass), col_description('fin.t'::regclass, 3),"
        " format_type(atttypid, atttypmod), has_table_privilege('public', 'fin.t', 'select') as granted,"
        " (select count(nota) + sum(n) from fin.t) as added,"
        " array(select indexname::text from pg_indexes where tablename = 't' order by 1) as indexes"
        " from pg_attribute where attrelid = 'fin.t'::regclass and attname = 'v'"
    ) == [
        {"sum": 25, "obj_description": "d'água 100%", "col_description": "Valor \\ R$", "format_type": "numeric(12,2)"}
        | {"granted": True, "added": 21, "indexes": ["mine", "t_id_idx"]}
    ]


def test_its_own_writes_are_not_taken_for_edits(copy, place):
    for rows in ([("1", "a", 1), ("2", "b", 2)], [("1", "a", 1), ("3", "c", 3)]):
        copy.holds_rows(*rows)
        copy.send()
        (found,) = place.run(
            "select sum(xmin::text::bigint), col_description('fin.t'::regclass, 4)::json as mark from fin.t"
        )
        assert (found["mark"]["rows"], found["mark"]["writers"]) == (2, found["sum"])


@pytest.mark.parametrize(
    "edit",
    [
        "insert into fin.t (id) values ('9')",
        "insert into fin.t select * from fin.t limit 1",
        "truncate fin.t",
        "update fin.t set _metadata_served_hash = 5",
        "alter table fin.t drop column nome",
        "alter table fin.t drop column nome; alter table fin.t add column nome text",
        "alter table fin.t alter column v type integer",
    ],
)
def test_edits_are_undone(copy, place, edit):
    copy.send()
    before = held(place)
    place.run(edit)
    assert copy.differences()
    copy.send()
    assert (held(place), copy.differences()) == (before, [])


def test_a_change_that_breaks_a_view_is_refused_and_the_way_out_works(copy, place):
    copy.send()
    place.run("create view painel as select id, v from fin.t")
    before = place.read("fin.t")
    copy.holds("select '1' id, 'x' v, 1::bigint n")
    message = copy.send(status=1).problems[0].message
    assert "drops or retypes v, and that would break these views: painel" in message
    assert (place.read("fin.t"), verdict(place)) == (before, ("con incidencias", False, "atrasada"))
    assert "painel" in copy.drop(status=1).problems[0].message
    copy.scrub()
    assert place.read("painel") == []
    place.run("drop view painel")
    copy.send()
    assert ([row["v"] for row in place.read("fin.t")], verdict(place)[0]) == (["x"], "apto")


def test_a_reader_sees_whole_tables_and_never_waits(copy, place):
    def send(n):
        copy.holds(f"select range::varchar id, 'a' nome, {n}::decimal(12,2) v from range(20000)")
        copy.send()

    send(1)
    seen = set()
    with place.connect() as old, place.connect(autocommit=True, options="-c lock_timeout=1") as reader:
        old.execute("set transaction isolation level repeatable read").execute("select from fin.t")
        writer = threading.Thread(target=send, args=[2])
        writer.start()
        while writer.is_alive():
            seen.add(reader.execute("select sum(v) from fin.t").fetchone()["sum"])
        assert old.execute("select sum(v) from fin.t").fetchone()["sum"] == 20000
        assert reader.execute("select sum(v) from fin.t").fetchone()["sum"] == 40000
        assert seen <= {20000, 40000}
        copy.sql("alter table serving.fin__t add column n bigint")
        assert "holds a lock" in copy.send(status=3).problems[0].message
        assert verdict(place)[0] == "con incidencias"
    copy.send()


def test_a_refused_row_leaves_the_table_whole_and_is_not_quoted(copy, place):
    copy.send()
    place.run("alter table fin.t add constraint short check (length(nome) < 3)")
    before = held(place)
    copy.holds_rows(("1", "Maria", 1))
    message = copy.send(status=1).problems[0].message
    assert "the constraint short" in message and "Maria" not in message
    assert held(place) == before


def test_erased_bytes_leave_the_files_and_the_statistics(copy, place):
    def is_stored():
        place.run("checkpoint")
        return place.run(
            "select bool_or(position('Maria' in pg_read_binary_file(pg_relation_filepath(oid))) > 0)"
            " or exists (select from pg_stats s where s::text like '%Maria%' and tablename = 't') as found"
            " from pg_class where relnamespace = 'fin'::regnamespace"
        )[0]["found"]

    copy.holds_rows(("Maria", "Maria", 1), ("2", "b", 2))
    copy.send()
    place.run("analyze fin.t")
    copy.holds_rows(("2", "b", 2))
    with place.connect() as old:
        old.execute("set transaction isolation level repeatable read").execute("select 1")
        assert "open transaction" in copy.scrub(status=3).problems[0].message
        assert is_stored()
    copy.scrub()
    assert not is_stored()


def test_long_names_stay_apart(copy, place):
    for ending in "ab":
        copy.contract("t" * 100 + ending, data_types=TYPES)
        copy.holds_rows(("1", ending, 1))
        copy.send()
    tables = place.run("select tablename from pg_tables where schemaname = 'fin'")
    assert sorted(place.read(f"fin.{row['tablename']}")[0]["nome"] for row in tables) == ["a", "b"]


def test_a_renamed_project_takes_its_table_over_as_it_is_told(copy, place, tmp_path):
    copy.send()
    renamed = ServingCopy(tmp_path / "two", place)
    renamed.holds_rows(("9", "z", 9))
    place.run(renamed.send(status=1).problems[0].message.partition("over with: ")[2])
    renamed.send()
    assert (held(place), verdict(place)[0]) == ([("9", "z", 9)], "apto")


def test_vigente_lapses_with_no_scan(copy, place):
    copy.send(max_age=timedelta(hours=1))
    place.run("update meta.prata_veredictos set recibido_en = recibido_en - interval '2 hours'")
    assert verdict(place) == ("apto", False, "al día")


def test_one_that_is_down_or_refuses_does_not_stop_the_others(copy, place, tmp_path):
    files = Files(tmp_path / "lago", "parquet")
    copy.serve_to(place.settings, files.settings)
    for status, url in (
        (3, re.sub(r":\d+/", f":{free_port()}/", place.url)),
        (3, place.url + "_dropped"),
        (2, place.url.replace("@127", "x@127")),
    ):
        copy.env["DW_URL"] = url
        (problem,) = copy.send(status=status).problems
        assert "s3cr" not in problem.message
        assert verdict(files)[0] == "apto"
    copy.env["SENHA"] = PASSWORD
    copy.serve_to({"url": "postgresql://erp:${SENHA}@" + place.url.rpartition("@")[2]})
    copy.send()
    assert held(place) == held(files)


@pytest.mark.parametrize("action", ["cascade", "set null"])
def test_a_change_never_reaches_a_users_rows_through_a_foreign_key(copy, place, action):
    copy.send()
    key = "alter table notas add constraint mine foreign key (id) references fin.t (id) on delete"
    place.run(f"create unique index on fin.t (id); create table notas as select '1' as id; {key} {action}")
    copy.holds_rows(("1", "changed", 1))
    assert "mine of notas" in copy.send(status=1).problems[0].message
    copy.scrub(status=1)
    assert place.read("notas") == [{"id": "1"}]
    place.run(f"alter table notas drop constraint mine; {key} no action deferrable initially deferred")
    copy.send()
    assert (held(place), place.read("notas")) == ([("1", "changed", 1)], [{"id": "1"}])


@pytest.mark.parametrize(
    ("event", "body", "status"),
    [
        ("delete", "return null", 1),
        ("insert", "return null", 1),
        ("insert", "new.nome = upper(new.nome); return new", 1),
        ("insert", "return new", 0),
    ],
)
def test_a_trigger_that_changes_what_is_written_is_refused(copy, place, event, body, status):
    copy.send()
    before = held(place)
    place.run(
        f"create function f() returns trigger language plpgsql as 'begin {body}; end';"
        f"create trigger mine before {event} on fin.t for each row execute function f()"
    )
    copy.holds_rows(("1", "changed", 1))
    assert ["trigger mine" in each.message for each in copy.send(status=status).problems] == [True] * status
    assert (held(place), verdict(place)[2]) == ((before, "atrasada") if status else ([("1", "changed", 1)], "al día"))
