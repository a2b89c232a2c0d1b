"""Kills, leases and changed contracts on Spark. A file of its own, so that it runs beside the comparison."""

import itertools
import re

import pytest

from prata.support import clock
from prata.support.errors import PrataError
from support.parity import LOADS, before_each_statement, build_models, on_target, state

pytestmark = pytest.mark.engines
LASTING_WRITE = re.compile(r"(insert into|merge into|update|delete from|create or replace table) `\S+")
EVENTS = {
    "primary_key": ["id"],
    "data_types": {"id": "string", "op": "string", "seq": "string"},
    "deduplication": {"order_by": ["seq desc"]},
    "delete_when": "op = 'D'",
}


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
def events(spark):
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
    with before_each_statement(lambda sql: "`control`.batches" in sql and times.append(clock.now())):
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


def test_a_load_of_other_keys_does_not_vouch_for_a_repeated_one(spark):
    spark.contract({"keys": {"primary_key": ["id"], "data_types": {"id": "string"}}}, name="Dup_Erp")
    spark.prata("generate")
    for lines, status in [(("a", "b"), "pass"), (("c",), "fail")]:
        if status == "fail":
            spark.tamper("update dup.keys set id = 'a'")
        spark.deliver("keys", "id", *lines)
        spark.prata("ingest", "dup")
        assert spark.build("dup__keys")["prata_unique_key__dup__keys"].status == status
