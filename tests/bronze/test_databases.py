import json
import random
import shutil
from collections import Counter
from datetime import date, timedelta

import pytest

from prata.bronze.writer import StagedBatch
from prata.contract.model import DatabaseSource
from support.databases import PASSWORD, free_port, on

SERVERS = ("postgresql", "mariadb")
ALL = ("sqlite", *SERVERS)


def source(bronze, query="select * from vendas", url="${ERP_URL}", cursor=None, lookback=None, **changes):
    return bronze.configure(source=DatabaseSource(url, query, cursor, lookback), **changes)


def extract(bronze):
    result = bronze.ingest()
    assert not result.problems, result.problems
    return [row for manifest in result.landed for row in bronze.rows(manifest)[1:]]


def numbers(bronze):
    return sorted(int(row[0]) for row in extract(bronze))


def check_values(bronze, cases, table="(select 1) as one"):
    query = "select " + ", ".join(f"{sql} as c{n}" for n, (sql, _, _) in enumerate(cases)) + f" from {table}; -- end"
    (manifest,) = source(bronze, query).ingest().landed
    assert bronze.rows(manifest)[1] == [text for _, text, _ in cases]
    typed = "".join(f"c{n}|" for n, (_, _, is_typed) in enumerate(cases) if is_typed)
    assert bronze.values(manifest, "_metadata_typed") == [f"|{typed}"]


@on("postgresql")
def test_postgresql_values_are_exact(bronze, database):
    cases = [
        (r"U&'\FEFF' || E'a\tb\nc\\N' || ' 100% :x é'", "\ufeffa\tb\nc\\N 100% :x é", False),
        ("12345678901234567890.123456789::numeric", "12345678901234567890.123456789", True),
        ("0.1::float8 + 0.2::float8", "0.30000000000000004", True),
        ("12345678901::float8", "12345678901", True),
        ("1234.5::money", "1234.50", True),
        ("true", "true", True),
        ("date '0001-02-03'", "0001-02-03", True),
        ("timestamp '2026-07-10 08:30:00.000123'", "2026-07-10 08:30:00.000123", True),
        ("timestamptz '2026-07-10 22:00'", "2026-07-11 01:00:00+00:00", True),
        ("array[1.50, null]", "[1.50,null]", False),
        ("""'{"a": 1.10}'::jsonb""", '{"a": 1.10}', False),
        (r"'\xff00'::bytea", r"\xff00", False),
        ("''", "", False),
        ("null", None, False),
        (r"'\N'", r"\N", False),
    ]
    check_values(bronze, cases)


@on("mariadb")
def test_mariadb_values_are_exact(bronze, database):
    database.run(
        "set sql_mode = ''",
        "create table vendas (instant timestamp, wall datetime(6), zero date, flag bit(1), span time)",
        "insert into vendas values ('2026-07-10 22:00', '2026-07-10 08:30:00.000123', '0000-00-00', 1, '-30:00:01')",
    )
    cases = [
        ("'100% :x é😀'", "100% :x é😀", False),
        ("12345678901234567890.123456789", "12345678901234567890.123456789", True),
        ("0.0000000001", "0.0000000001", True),
        ("instant", "2026-07-11 01:00:00+00:00", True),
        ("wall", "2026-07-10 08:30:00.000123", True),
        ("zero", "0000-00-00", False),
        ("flag", "1", True),
        ("span", "-30:00:01", False),
    ]
    check_values(bronze, cases, "vendas")


@on("sqlite")
def test_sqlite_values_are_typed_cell_by_cell(bronze, database):
    cases = [("1.234", "1.234", True), ("'1.234'", "1.234", False), ("cast(x'4ae9' as text)", "J\ufffd", False)]
    check_values(bronze, cases)


@on(*ALL)
def test_a_cursor_misses_no_row_at_its_edge_and_doubles_none(bronze, database):
    database.run("create table vendas (n integer, dia date, obs text)")
    source(bronze, "select * from vendas where obs not like '%:x%' -- all", cursor="Dia")
    assert numbers(bronze) == []
    database.run("insert into vendas values (1, '2026-01-01', ''), (2, '2026-01-02', ''), (0, null, '')")
    assert numbers(bronze) == [0, 1, 2]
    database.run("insert into vendas values (2, '2026-01-02', ''), (3, '2026-01-03', ''), (4, null, '')")
    assert numbers(bronze) == [2, 3, 4]
    assert not bronze.ingest().landed
    database.run("alter table vendas add novo integer default 7", "insert into vendas values (5, '2026-01-03', '', 1)")
    assert numbers(bronze) == [5]


@on(*ALL)
@pytest.mark.parametrize("kind", ["integer", "date", "timestamp", "timestamptz"])
def test_random_arrivals_within_the_lookback_each_land_once(bronze, database, kind, monkeypatch):
    monkeypatch.setenv("PRATA_NOW", "2030-01-01")
    backend = database.url.get_backend_name()
    column = (
        {"timestamp": "datetime", "timestamptz": "timestamp null"}.get(kind, kind)
        if backend in ("mariadb", "mysql")
        else kind
    )
    database.run(f"create table vendas (n integer, c {column})")
    source(bronze, cursor="c", lookback=3 if kind == "integer" else timedelta(days=3))
    rng, sent, landed, high = random.Random(kind), [], [], 0
    for _ in range(7):
        rows = [(rng.randrange(3), high + rng.randint(-3, 4)) for _ in range(rng.randrange(6))]
        for n, step in rows:
            day = date(2026, 1, 10) + timedelta(days=step)
            value = {"integer": step, "date": f"'{day}'"}.get(kind, f"'{day}{rng.choice('T ')}23:59:59'")
            database.run(f"insert into vendas values ({n}, {value})")
        sent += [n for n, _ in rows]
        high = max([high, *(step for _, step in rows)])
        landed += numbers(bronze)
        assert Counter(landed) == Counter(sent)


@on(*ALL)
def test_the_cursor_spares_the_source_and_follows_the_manifests(bronze, database):
    database.run("create table vendas (n integer)", "insert into vendas values (10), (20)")
    assert numbers(source(bronze, cursor="n", lookback=5)) == [10, 20]
    database.run("insert into vendas values (14), (15), (30)")
    assert numbers(bronze) == [15, 30]
    shutil.rmtree(max(bronze.folder.glob("2*")))
    assert numbers(bronze) == [15, 30]


@on("sqlite")
@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("31/01/2026", "01/02/2026"),
        ("9", "10"),
        ("9999-12-31", "2026-01-02"),
        ("2026-01-02T01:00+09:00", "2026-01-01T20:00Z"),
    ],
)
def test_a_cursor_whose_order_misleads_loses_nothing(bronze, database, first, then):
    database.run("create table vendas (n, c text)", f"insert into vendas values (1, '2026-01-01'), (2, '{first}')")
    assert numbers(source(bronze, cursor="c")) == [1, 2]
    database.run(f"insert into vendas values (3, '{then}')")
    assert numbers(bronze) == [3]


@on(*ALL)
@pytest.mark.parametrize(
    "query",
    [
        "select a.n, b.n, a.n + 1 from vendas a join vendas b on a.n = b.n",
        "with v as (select n from vendas) select n from v order by n desc -- last first",
    ],
)
def test_a_query_that_works_once_works_with_its_cursor(bronze, database, query):
    database.run("create table vendas (n integer)", "insert into vendas values (10), (20)")
    (first,) = source(bronze, query, cursor="n").ingest().landed
    database.run("insert into vendas values (5), (30), (40)")
    (second,) = bronze.ingest().landed
    assert second.columns == first.columns
    assert [row[0] for row in bronze.rows(second)[1:]] == sorted(["30", "40"], reverse="desc" in query)


@on("mariadb")
def test_a_query_that_fits_in_no_other_is_read_whole_and_doubles_nothing(bronze, database):
    database.run("create table vendas (n integer)")
    source(bronze, "select sql_buffer_result n from vendas", cursor="n")
    for n in (10, 20, 30, 5):
        database.run(f"insert into vendas values ({n})")
        assert numbers(bronze) == [n]


@on("mariadb")
def test_a_float_keeps_its_digits_and_one_that_format_1_rounded_does_not_land_again(bronze, database):
    database.run("create table vendas (n integer, v float)", "insert into vendas values (1, 12345.67)")
    (old,) = source(bronze, "select n, 12345.7e0 as v from vendas", cursor="n").ingest().landed
    path = bronze.folder / old.batch_id / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 1}))
    database.run("insert into vendas values (2, 12345.67), (3, null), (3, 0.1), (3, 16777216)")
    exact = [["2", "12345.67"], ["3", None], ["3", "0.1"], ["3", "16777216"]]
    assert extract(source(bronze, cursor="n")) == exact
    assert extract(source(bronze, "select * from vendas order by n desc, v", load_type="full"))[:4] == [
        *exact[1:],
        exact[0],
    ]
    refused = source(bronze, "select sql_buffer_result v from vendas").ingest()
    assert refused.status == 1 and "0e0" in refused.problems[0].message


@on(*SERVERS)
def test_text_lands_whole_whatever_encoding_the_url_asks_for(bronze, database):
    option = "client_encoding" if database.url.get_backend_name() == "postgresql" else "charset"
    database.run("create table vendas (v text)", "insert into vendas values ('São € 😀')")
    source(bronze, "select v, 'é' as ação from vendas", f"${{ERP_URL}}?{option}=latin1")
    assert bronze.rows(bronze.ingest().landed[0]) == [["v", "ação"], ["São € 😀", "é"]]


@on("postgresql")
def test_a_database_with_no_encoding_is_read_in_that_of_the_url(bronze, database, monkeypatch):
    database.run("create database antigo encoding 'SQL_ASCII' template template0")
    monkeypatch.setenv("ERP_URL", database.plain_url.removesuffix("postgres") + "antigo")
    query = r"select E'S\343o' as v"
    assert source(bronze, query).ingest().status == 1
    assert extract(source(bronze, query, "${ERP_URL}?client_encoding=latin1")) == [["São"]]


@on(*SERVERS)
def test_a_database_that_is_not_there_needs_a_person(bronze, database):
    assert source(bronze, url="${ERP_URL}x").ingest().status == 1


@on("postgresql")
def test_a_server_with_no_free_connection_is_worth_a_retry(bronze, database):
    database.run("create role cheio login password 'x1y2' connection limit 0")
    assert source(bronze, url=f"postgresql://cheio:x1y2@127.0.0.1:{database.url.port}/postgres").ingest().status == 3


@on(*ALL)
def test_a_snapshot_always_lands_and_an_unchanged_increment_does_not(bronze, database):
    database.run("create table vendas (n integer)")
    (empty,) = source(bronze, load_type="full").ingest().landed
    assert bronze.rows(empty) == [["n"]]
    database.run("insert into vendas values (1)")
    assert numbers(bronze) == numbers(bronze) == [1]
    assert source(bronze, load_type="incremental").ingest().skipped


@on(*ALL)
@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        ({"query": "select * from nowhere"}, 1, "nowhere"),
        ({"query": "delete from vendas"}, 1, "query"),
        ({"cursor": "dia"}, 2, "one of: n"),
    ],
)
def test_a_wrong_query_says_so_and_changes_nothing(bronze, database, settings, status, words):
    database.run("create table vendas (n integer)", "insert into vendas values (1)")
    result = source(bronze, **settings).ingest()
    assert result.status == status and words in result.problems[0].message and not result.landed
    assert database.run("select n from vendas") == [(1,)]


@on("postgresql")
def test_an_error_late_in_the_result_lands_nothing_and_shows_no_value(bronze, database):
    query = "select (case when n < 90000 then '1' else 'ana@example.com' end)::int from generate_series(1, 99999) n"
    result = source(bronze, query).ingest()
    assert result.status == 1 and not result.landed and "ana@" not in result.problems[0].message


@on(*SERVERS)
def test_a_connection_cut_in_mid_extract_lands_nothing_and_is_worth_a_retry(bronze, database, monkeypatch):
    query, find, kill = {
        "postgresql": (
            "select generate_series(1, 300000) as n, repeat('x', 200) as pad",
            "select pid from pg_stat_activity where application_name = 'prata'",
            "select pg_terminate_backend({})",
        ),
        "mysql": (
            "with recursive s(n) as (select 1 union all select n + 1 from s where n < 600)"
            " select a.n, repeat('x', 200) as pad from s a, s b",
            "select id from information_schema.processlist where info like 'with recursive%'",
            "kill {}",
        ),
    }[database.url.get_backend_name().replace("mariadb", "mysql")]
    add = StagedBatch.add

    def add_and_cut(batch, records):
        if not batch.record_count:
            database.run(kill.format(database.run(find)[0][0]))
        add(batch, records)

    monkeypatch.setattr(StagedBatch, "add", add_and_cut)
    result = source(bronze, query).ingest()
    assert result.status == 3 and "cut off" in result.problems[0].message
    assert not [path for path in bronze.folder.iterdir() if path.is_dir()]


@on(*SERVERS)
def test_a_password_may_be_a_variable_and_reaches_no_output(bronze, database, monkeypatch, capfd):
    url = f"{database.url.get_backend_name()}://erp:${{ERP_PASSWORD}}@127.0.0.1:{database.url.port}/{database.url.database}"
    monkeypatch.setenv("ERP_PASSWORD", PASSWORD)
    assert numbers(source(bronze, "select 1 as n", url)) == [1]
    assert not any(b"s3cr" in path.read_bytes() for path in bronze.folder.rglob("*") if path.is_file())
    monkeypatch.setenv("ERP_PASSWORD", "s3cr-wrong")
    result = bronze.ingest()
    assert result.status == 1 and "refused" in result.problems[0].message
    assert "s3cr" not in repr(result) + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("url", "status", "words"),
    [
        ("postgres://erp:s3cret@127.0.0.1:{port}/erp", 3, "out of reach"),
        ("mysql://erp:s3cret@127.0.0.1:{port}/erp", 3, "out of reach"),
        ("postgresql://erp:s3@cret@127.0.0.1:{port}/erp", 2, "%40"),
        ("erp:s3cret at the server", 2, "not of the form"),
        ("nothing://erp:s3cret@127.0.0.1:{port}/erp", 2, "cannot be used"),
        ("mssql+pymssql://erp:s3cret@127.0.0.1:{port}/erp", 2, "pymssql"),
        ("sqlite:///absent.db", 3, "absent.db"),
        (None, 2, "ERP_URL"),
    ],
)
def test_a_source_that_cannot_be_reached(bronze, monkeypatch, url, status, words):
    monkeypatch.setenv("ERP_URL", url.format(port=free_port())) if url else monkeypatch.delenv("ERP_URL", raising=False)
    result = source(bronze).ingest()
    assert result.status == status and words in result.problems[0].message and "cret" not in repr(result)
    assert not (bronze.root / "absent.db").exists()
