"""kill -9 at moments spread over a run. Each moment is a condition that stays true once it is reached."""

import re
import shutil
import signal

import pytest

from faults.site import children_of, has_ended, wait_until

pytestmark = pytest.mark.slow


def landed(count, or_staging=False):
    def is_reached(site):
        staged = or_staging and any(site.root.glob("warehouse/bronze/*/contas/.staging/.*"))
        return staged or len(site.batches("contas")) >= count

    return is_reached


def logged(*patterns):
    """dbt logs each statement just before it runs it."""

    def is_reached(site):
        path = site.root / "logs/dbt.log"
        log, position = path.read_text(errors="replace") if path.exists() else "", 0
        for pattern in patterns:
            if not (found := re.compile(pattern).search(log, position)):
                return False
            position = found.end()
        return True

    return is_reached


_INSERT, _COMMIT = r'insert into \S+"contas"', r"\ncommit\n"
MOMENTS = {
    "while a file lands": landed(2, or_staging=True),
    "between two files": landed(2),
    "as dbt starts": logged("Running with dbt"),
    "while records are typed": logged("table prata_pending_records"),
    "between the delete and the insert": logged(r'delete from \S+"contas"'),
    "after Silver is written, before quarantine": logged(_INSERT, r'"quarantine"\."records"'),
    "during the commit": logged(_INSERT, _COMMIT),
    "while the second entity is written": logged(r'insert into \S+"saldos"'),
    "before the scan": logged("Finished running"),
}


def kill_at(site, moment, *command):
    process = site.launch(*command)
    wait_until(lambda: moment(site), process)
    children = children_of(process)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert all(map(has_ended, children))


def assert_each_entity_is_old_or_new(site):
    tables = site.tables()
    for together in (("fin.contas", "control.shadow__fin__contas"), ("fin.saldos",)):
        assert any(all(tables[name] == state[name] for name in together) for state in (site.before, site.undisturbed))


@pytest.mark.parametrize("moment", MOMENTS)
def test_the_run_after_a_kill_ends_in_the_same_tables(site, moment):
    kill_at(site, MOMENTS[moment], "prata", "run")
    assert_each_entity_is_old_or_new(site)
    interrupted = site.attempts("contas").count(("SILVER_TECH_RUNNING", None))

    site.assert_next_run_heals()
    assert site.attempts("contas").count(("SILVER_TECH_FAILED", "The run was interrupted.")) == interrupted


def test_a_killed_plain_dbt_build_heals_too(site):
    site.prata("ingest")
    kill_at(site, logged(_INSERT), "dbt", "build")
    assert_each_entity_is_old_or_new(site)
    site.assert_next_run_heals()


def test_a_killed_rebuild_leaves_the_old_table(site):
    site.prata("ingest")
    kill_at(site, logged(r'create or replace table \S+"contas"', _INSERT), "dbt", "build", "--full-refresh")
    assert_each_entity_is_old_or_new(site)
    site.assert_next_run_heals()


@pytest.mark.parametrize("statement", [r'create table if not exists \S+"records"', _INSERT])
def test_a_killed_first_build_heals(site, statement):
    (site.root / "warehouse/silver_tecnica.duckdb").unlink()
    shutil.rmtree(site.root / "target")
    kill_at(site, logged(statement), "prata", "run")
    site.assert_next_run_heals()
