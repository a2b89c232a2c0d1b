"""Writes that fail, as on a full disk, and SQL that fails."""

import resource

import pytest

from faults.site import CONTRACT

pytestmark = pytest.mark.slow

KB = 1024


def run_with_largest_file(site, size):
    """Its output goes through a pipe, which has no size."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    with site.start("prata", "run", preexec_fn=limit) as process:
        said = "".join(process.communicate())
    assert process.returncode == 1, said
    assert "Traceback" not in said
    assert "File too large" in said
    return said


def test_a_file_with_no_room_in_bronze_is_named_and_not_overtaken(site):
    said = run_with_largest_file(site, 300 * KB)
    assert "data/contas/002.csv did not land" in said
    assert [len(site.batches(entity)) for entity in CONTRACT] == [1, 2]
    site.assert_next_run_heals()


@pytest.mark.parametrize("size", [4 * KB, 300 * KB], ids=["for dbt's log", "for dbt's own files"])
def test_no_room(site, size):
    site.prata("ingest")
    run_with_largest_file(site, size)
    site.assert_next_run_heals()


def test_no_room_for_silver_s_rows(site):
    site.prata("ingest")
    run_with_largest_file(site, 4096 * KB)
    assert site.tables()["fin.contas"] == site.before["fin.contas"]
    assert [status for status, _ in site.attempts("contas")] == ["SILVER_TECH_FAILED"] * 2
    site.assert_next_run_heals()


def assert_only_accounts_failed(site, message):
    assert message in site.prata("run", expect=1).text
    tables = site.tables()
    for table in ("fin.contas", "control.shadow__fin__contas"):
        assert tables[table] == site.before[table]
    assert tables["fin.saldos"] == site.undisturbed["fin.saldos"]
    attempts = site.attempts("contas")
    assert attempts
    assert all(status == "SILVER_TECH_FAILED" and message in error for status, error in attempts)
    assert site.rows("select entity, ready from control.promotion order by 1") == [("contas", False), ("saldos", True)]


def test_a_sql_error_in_mid_write_is_rolled_back(site):
    site.tamper("create unique index one_version on fin.contas (id)")
    assert_only_accounts_failed(site, "Constraint Error")
    site.tamper("drop index fin.one_version")
    site.assert_next_run_heals()


def test_a_sql_error_in_a_contract_ends_when_it_is_mended(site):
    site.contract(CONTRACT | {"contas": CONTRACT["contas"] | {"columns": {"v": {"transform": "no_such_thing(value)"}}}})
    assert_only_accounts_failed(site, "no_such_thing")
    site.contract(CONTRACT)
    site.assert_next_run_heals()
