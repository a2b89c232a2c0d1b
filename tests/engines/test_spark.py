"""One project, so that Spark starts once."""

import itertools
import re
import sys
import unicodedata
from datetime import date

import pytest

from prata.dbt.macros import open_macros
from prata.engines.connect import open_warehouse
from prata.engines.spark.session import stop_spark
from prata.generate.rules import with_spark_sql
from prata.support import clock
from prata.support.errors import PrataError
from support import user_sql
from support.parity import ENTITIES, LOADS, before_each_statement, build_models, load_dirty_batches, on_target, state
from support.project import ScratchProject

pytestmark = pytest.mark.engines
LASTING_WRITE = re.compile(r"(insert into|merge into|update|delete from|create or replace table) `\S+")
EVENTS = {
    "primary_key": ["id"],
    "data_types": {"id": "string", "op": "string", "seq": "string"},
    "deduplication": {"order_by": ["seq desc"]},
    "delete_when": "op = 'D'",
}


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRATA_LEASE_SECONDS", "3600")  # So that no renewal shifts the count of writes.
        # Over so few rows, the optimizing compiler costs more than it saves.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m")
        yield ScratchProject.init(tmp_path_factory.mktemp("spark"), env={"PRATA_TARGET": "spark"})
    stop_spark()


@pytest.fixture(scope="module")
def twin(spark):
    return load_dirty_batches(spark)


@pytest.mark.parametrize("entity", ENTITIES)
def test_spark_holds_the_rows_hashes_reasons_and_counts_of_duckdb(spark, twin, entity):
    found = state(spark, entity)
    assert found["table"] and found["quarantine"]
    assert found == state(twin, entity)


def test_old_dates_survive(spark, twin):
    days = spark.rows("select dia from fin.cells where dia < date '1800-01-01' order by 1")
    assert days == [(date(1, 1, 1),), (date(1582, 10, 10),), (date(1753, 3, 5),)]


@pytest.mark.parametrize(
    "sql",
    [
        "select activo, controles, incidencias, veredicto, vigente from meta.veredictos order by 1",
        "select activo, control, estado, valor from meta.calidad order by 1, 2",
        "select * from control.promotion order by entity",
        "select total from main.total",
        "select \"v\", 'it''s', 'bronze.fin_erp.merged' from bronze.fin_erp.merged where id = '6'",
        "select batch_id, as_of, record_count, has_typed_cells from bronze.control.manifests order by 1",
    ],
)
def test_a_query_finds_what_it_does_on_duckdb(spark, twin, sql):
    assert spark.rows(sql) == twin.rows(sql) != []


@pytest.mark.parametrize(
    "sql", ["drop table fin.merged", "delete from fin.merged", "with a as (select 1) insert into fin.merged select 1"]
)
def test_query_only_reads(spark, twin, sql):
    assert "only reads" in spark.prata("query", sql, expect=2).text


def test_verify_passes_and_leaves_nothing_staged(spark, twin):
    spark.prata("verify", "fin.versions")
    assert not list(spark.root.glob("warehouse/spark/prata_staging*"))


@pytest.mark.parametrize("expression", user_sql.EXPRESSIONS)
def test_a_contracts_sql_gives_what_it_does_on_duckdb(spark, expression):
    with open_warehouse(spark.project) as warehouse:
        assert user_sql.on_spark(warehouse, expression) == user_sql.on_duckdb(expression)


@pytest.mark.parametrize("count", [0, 10_000])
def test_records_become_a_select_of_text(spark, count):
    with open_warehouse(spark.project) as warehouse:
        found = warehouse.query(warehouse.records_sql([{"a": "d'ação ${x}"}] * count, ["a", "b"]))
    assert (found.columns, found.rows) == (("a", "b"), [("d'ação ${x}", None)] * count)


def test_a_transform_runs_translated_or_says_why_not(spark):
    def transformed(transform):
        column = with_spark_sql({"name": "cpf", "transform": transform}, "transform")
        sql = macros.call("prata_try_transform", column=column, value_sql="'1-2'")
        return macros.fetch(f"select {sql} as result")[0]["result"]

    with open_macros(spark.project) as macros:
        assert transformed(r"replace(regexp_replace(value, '(.)-(.)', '\2\1', 'g'), '1', 'g')") == "T2g"
        assert transformed("cast(value as int)") is None
        assert transformed("nullif(value, '1-2')") == "T"
        with pytest.raises(PrataError, match="The `transform` of cpf cannot run on Spark: Spark has no slices"):
            transformed("value[1:2]")
        with pytest.raises(PrataError, match="Cannot resolve function `STRIP_ACCENTS`"):
            transformed("strip_accents(value)")
        with pytest.raises(PrataError, match="Run `prata generate`"):
            macros.call("prata_user_sql", rules={"name": "t", "delete_when": "true"}, key="delete_when")


def test_nfc_is_pythons(spark, twin):
    letters = (chr(code) for code in itertools.chain(range(0xC0, 0x3100), range(0xAC00, 0xD7A4, 37)))
    forms = {form for letter in letters for form in (letter, unicodedata.normalize("NFD", letter))}
    wanted = {form: composed for form in forms if (composed := unicodedata.normalize("NFC", form)) != form}
    wanted = {form: composed for form, composed in wanted.items() if len(composed) == 1 and not composed.isspace()}
    with open_macros(spark.project) as macros:
        text = macros.call("prata_literal", text=" ".join(wanted))
        ((composed,),) = (row.values() for row in macros.fetch(f"select {macros.call('prata_nfc', sql=text)} as t"))
    assert len(wanted) > 1000
    assert dict(zip(wanted, composed.split(" "), strict=True)) == wanted


class Events:
    """An entity whose every load changes the table, its shadow and quarantine, and answers a request."""

    def __init__(self, spark):
        self.spark, self.twin, self.count = spark, on_target(spark, "dev"), 0
        spark.contract({"events": EVENTS}, name="Log_Erp")
        spark.prata("generate")
        self.deliver()
        build_models(spark, "log__events")

    def deliver(self):
        n = self.count = self.count + 1
        self.spark.deliver("events", "id,op,seq", f"a,U,{n:03}", f"k{n},U,0", f"k{n - 1},D,1", ",U,0")
        self.spark.prata("ingest", "log")
        for target in (self.twin, self.spark) if n > 1 else ():
            batch = self.spark.batches("events")[-2].name
            target.prata("reprocess", "log.events", "--batch", batch, "--reason", "again", "--request-only")
        build_models(self.twin, "log__events")

    def die_after(self, count):
        """No statement after that many writes reaches Spark, those of dbt's last hook included. Returns the writes."""
        writes = []

        def die(statement):
            if len(writes) == count:
                raise SystemError("killed")
            writes.extend(found[0] for found in [LASTING_WRITE.match(statement)] if found)

        with before_each_statement(die):
            try:
                build_models(self.spark, "log__events")
            except (AssertionError, PrataError):
                assert len(writes) == count
        return writes

    def assert_heals(self, after):
        build_models(self.spark, "log__events")
        assert state(self.spark, "events", "log") == state(self.twin, "events", "log"), after
        assert not self.spark.rows("select * from control.leases"), after
        assert not list(self.spark.root.glob("warehouse/spark/prata_staging*")), after


@pytest.fixture(scope="module")
def events(spark, twin):
    return Events(spark)


def test_a_run_killed_between_any_two_writes_heals(spark, events):
    for count in itertools.count(1):
        events.deliver()
        writes = events.die_after(count)
        if writes[-1] == "delete from `control`.`leases`":
            break
        spark.tamper("update control.leases set expires_at = timestamp '2000-01-01'")
        events.assert_heals(after=writes)
    tables = {re.sub(r".* |`", "", write) for write in writes}
    assert {"log.events", "control.shadow__log__events", "quarantine.records", "control.batches", LOADS} < tables


def test_a_run_waits_for_a_lease_to_expire(spark, events):
    spark.tamper(
        "insert into control.leases select 'log', 'events', 'another', null, false,"
        " localtimestamp(), localtimestamp() + interval 8 seconds"
    )
    expires_at = spark.value("select expires_at from control.leases")
    times = []
    with before_each_statement(lambda sql: "`control`.`batches`" in sql and times.append(clock.now())):
        events.assert_heals(after="a lease")
    assert min(times) >= expires_at


def test_a_run_that_was_taken_for_dead_stops(spark, events, monkeypatch):
    def take_over(statement):
        if statement.startswith("merge into `log`.`events`"):
            spark.tamper("delete from control.leases")

    events.deliver()
    monkeypatch.setenv("PRATA_LEASE_SECONDS", "1")
    with before_each_statement(take_over), pytest.raises(AssertionError, match="Another run took over"):
        build_models(spark, "log__events")
    monkeypatch.setenv("PRATA_LEASE_SECONDS", "3600")
    events.assert_heals(after="a takeover")


def test_a_changed_contract_gives_the_table_other_types_and_columns(spark, events):
    types = EVENTS["data_types"] | {"seq": "integer", "dia": "date"}
    spark.contract({"events": EVENTS | {"data_types": types}}, name="Log_Erp")
    spark.prata("generate")
    build_models(events.twin, "log__events")
    events.assert_heals(after="a changed contract")
    assert spark.rows("select seq, dia from log.events where id = 'a'") == [(events.count, None)]


def test_threads_are_refused_where_the_metastore_would_lose_their_commits(spark, events):
    profiles = spark.read("profiles.yml")
    events.deliver()
    spark.write("profiles.yml", profiles.replace("threads: 1", "threads: 2"))
    with pytest.raises(AssertionError, match="Set `threads: 1` for the target spark"):
        build_models(spark, "log__events")
    spark.write("profiles.yml", profiles)
    events.assert_heals(after="a refusal")


@pytest.mark.parametrize(
    ("env", "words"),
    [({"PRATA_SPARK_JARS": "gone.jar"}, "PRATA_SPARK_JARS lists gone.jar"), ({"JAVA_HOME": "nowhere"}, "Java 17")],
)
def test_what_spark_lacks_is_named(tmp_path, env, words):
    project = ScratchProject.init(tmp_path, env={"PRATA_TARGET": "spark"} | env)
    assert words in project.prata("query", "select 1", expect=2).text


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    project = ScratchProject.init(tmp_path, env={"PRATA_TARGET": "spark"})
    assert "prata[spark]" in project.prata("query", "select 1", expect=2).text


def test_a_jar_that_maven_cannot_give_leads_to_the_setting(tmp_path):
    project = ScratchProject.init(tmp_path, env={"PRATA_TARGET": "spark", "PRATA_SPARK_JARS": ""})
    only_an_empty_folder = project.write(
        "ivy.xml",
        f"""
        <ivysettings>
          <settings defaultResolver="empty"/>
          <caches defaultCacheDir="{tmp_path}/ivy"/>
          <resolvers><ibiblio name="empty" m2compatible="true" root="{tmp_path.as_uri()}/maven"/></resolvers>
        </ivysettings>
        """,
    )
    setting = f"spark.jars.ivy: {tmp_path}/ivy\n        spark.jars.ivySettings: {only_an_empty_folder}\n        "
    project.write("profiles.yml", project.read("profiles.yml").replace("spark.master:", f"{setting}spark.master:"))
    assert "set PRATA_SPARK_JARS" in project.command("prata", "query", "select 1", expect=2).text
