"""Two runs at once, and another program in the way."""

import signal
import subprocess

import pytest

from faults.site import wait_until
from prata.api import named_entity
from prata.bronze.store import locked

pytestmark = pytest.mark.slow

_HOLD_THE_FILE = """
import duckdb, sys
connection = duckdb.connect("warehouse/silver_tecnica.duckdb", read_only=sys.argv[1] == "reader")
print("holding", flush=True)
sys.stdin.read()
"""


def hold_the_warehouse(site, role):
    holder = site.launch("python", "-c", _HOLD_THE_FILE, role, stdin=subprocess.PIPE)
    wait_until(lambda: "holding" in holder.said(), holder)
    return holder


def assert_ends_well(process):
    assert process.wait() == 0, process.said()


def test_a_second_run_waits_for_the_first_or_gives_up(site):
    first = site.launch("prata", "run")
    wait_until(lambda: len(site.batches("contas")) > 1, first)
    first.send_signal(signal.SIGSTOP)

    assert "--lock-timeout" in site.prata("run", "--lock-timeout", 0.1, expect=3).stderr
    second = site.launch("prata", "run")
    wait_until(lambda: "waiting for another prata run" in second.said(), second)
    first.send_signal(signal.SIGCONT)
    assert_ends_well(first)
    assert_ends_well(second)
    site.assert_as_if_undisturbed()


def test_two_plain_dbt_builds_at_once_load_each_batch_once(site):
    site.prata("ingest")
    for build in [site.launch("dbt", "build") for _ in range(2)]:
        assert_ends_well(build)
    site.assert_next_run_heals()


def test_entities_as_parallel_tasks_take_turns_and_their_results_arrive(site):
    """With no help from dbt's own retries."""
    site.write("profiles.yml", site.read("profiles.yml").replace("connect_attempts: 9", "connect_attempts: 1"))
    site.prata("ingest")
    holder = hold_the_warehouse(site, "reader")
    tasks = [
        site.launch("dbt", "build", "--select", f"tag:fin__{name}", "--target-path", f"target/{name}")
        for name in ("contas", "saldos")
    ]
    for task in tasks:
        wait_until(lambda task=task: f"(PID {holder.pid}) to let go" in task.said(), task)
    holder.stdin.close()
    for task in tasks:
        assert_ends_well(task)
    site.prata("scan")
    site.assert_as_if_undisturbed()


def test_two_ingests_at_once_land_each_file_once(site):
    with locked(site.project, named_entity(site.project, "fin.contas")):
        assert "--lock-timeout" in site.prata("ingest", "--lock-timeout", 0, expect=3).text
        assert len(site.batches("saldos")) == 2
        ingests = [site.launch("prata", "ingest") for _ in range(2)]
        for ingest in ingests:
            wait_until(lambda process=ingest: "waiting for another run" in process.said(), ingest)
    for ingest in ingests:
        assert_ends_well(ingest)
    site.assert_next_run_heals()


def test_a_run_waits_for_a_program_that_reads_the_warehouse(site):
    holder = hold_the_warehouse(site, "reader")
    run = site.launch("prata", "run")
    wait_until(lambda: f"(PID {holder.pid}) to let go" in run.said(), run)
    holder.stdin.close()
    assert_ends_well(run)
    site.assert_as_if_undisturbed()


def test_commands_give_up_on_a_program_that_writes_the_warehouse(site):
    holder = hold_the_warehouse(site, "writer")
    for command in (["run"], ["scan"], ["status"], ["query", "select 1"], ["gate", "fin.contas"], ["verify"]):
        assert f"(PID {holder.pid})" in site.prata(*command, "--lock-timeout", 0, expect=3).stderr
    holder.kill()
    holder.wait()
    site.assert_next_run_heals()
