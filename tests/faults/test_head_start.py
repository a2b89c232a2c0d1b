"""`prata run` gives dbt a process of its own. Whatever befalls either of the two, the other does not hang or go on."""

import os
import signal
import sys
from functools import partial
from pathlib import Path

import pytest

from faults.site import children_of, has_ended, wait_until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="dbt stays in process"),
]


def in_the_load(site):
    """The run, which waits, and dbt's process, which is stopped."""
    log = site.root / "logs/dbt.log"
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job ignores it.
    run = site.launch("prata", "run", start_new_session=True, preexec_fn=as_in_a_terminal)
    wait_until(lambda: log.exists() and "table prata_pending_records" in log.read_text(errors="replace"), run)
    (dbt,) = children_of(run)
    os.kill(dbt, signal.SIGSTOP)
    wait_until(lambda: "State:\tS" in Path(f"/proc/{run.pid}/status").read_text(), run)
    return run, dbt


def test_dbt_does_not_outlive_a_killed_run(site):
    run, dbt = in_the_load(site)
    run.kill()
    run.wait()
    assert has_ended(dbt)
    site.assert_next_run_heals()


@pytest.mark.parametrize("moment", ["as it starts", "in the load"])
def test_a_run_whose_dbt_is_killed_says_so(site, moment):
    if moment == "in the load":
        run, dbt = in_the_load(site)
    else:
        run = site.launch("prata", "run")
        wait_until(lambda: children_of(run), run)
        (dbt,) = children_of(run)
    os.kill(dbt, signal.SIGKILL)
    assert run.wait() == 3
    assert "dbt's process ended with status -9" in run.said() and "Traceback" not in run.said()
    if moment == "in the load":
        site.prata("gate", "fin.contas", expect=1)
    site.assert_next_run_heals()


def test_ctrl_c_ends_both_without_a_traceback(site):
    run, dbt = in_the_load(site)
    os.killpg(run.pid, signal.SIGINT)
    os.kill(dbt, signal.SIGCONT)
    assert run.wait() == 1
    assert "Aborted" in run.said() and "Traceback" not in run.said()
    assert has_ended(dbt)
    site.assert_next_run_heals()


def test_a_project_that_dbt_cannot_read_is_refused_once(site):
    site.write("models/broken.sql", "select * from {{ ref('nowhere') }}")
    (site.root / "macros/generated/prata_settings.sql").unlink()  # So that dbt parses while the files land.
    assert site.command("prata", "run", expect=2).stderr.count("dbt cannot read the project") == 1


def test_on_one_core_dbt_stays_in_the_run(site):
    run = site.launch("prata", "run", preexec_fn=partial(os.sched_setaffinity, 0, {min(os.sched_getaffinity(0))}))
    wait_until(lambda: "building" in run.said(), run)
    assert [
        pid for pid in children_of(run) if b"resource_tracker" not in Path(f"/proc/{pid}/cmdline").read_bytes()
    ] == []
    assert run.wait() == 0
    site.assert_as_if_undisturbed()
