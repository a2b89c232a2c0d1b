"""An upgrade of the control tables that dies after any of its writes is finished by the next one."""

import itertools
import shutil

import pytest

from prata.dbt.macros import open_macros
from support.parity import before_each_statement
from support.released import Tables, released_revision, unpack_released


def upgrade(macros, dying_after=None):
    """Whether it came to its end."""
    writes = itertools.count()

    def die(statement):
        if not statement.startswith("select") and next(writes) == dying_after:
            raise KeyboardInterrupt

    try:
        with before_each_statement(die):
            macros.call("prata_ensure_own_tables")
    except KeyboardInterrupt:
        return False
    return True


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = unpack_released(tmp_path_factory.mktemp("interrupted"))
    with released_revision():
        project.prata("generate")
        yield project


def test_the_old_format_is_read_without_being_upgraded(project):
    statuses = project.prata("status", "--format", "json").json()["entities"]
    assert [(each["pending_batches"], each["held_batches"]) for each in statuses] == [(0, 0)] * 3 + [(0, 1), (0, 0)]
    project.prata("verify", "com.filiais")
    assert "control.format" not in Tables(project).types


def test_each_death_leaves_what_the_next_upgrade_completes(project, tmp_path):
    warehouse = project.root / "warehouse/silver_tecnica.duckdb"
    released = shutil.copy(warehouse, tmp_path)
    with open_macros(project.project) as macros:
        upgrade(macros)
    whole = Tables(project)

    shutil.copy(released, warehouse)
    with open_macros(project.project) as macros:
        deaths = next(count for count in itertools.count() if upgrade(macros, dying_after=count))
    healed = Tables(project)
    assert deaths > 5
    assert healed.types == whole.types
    for table in (name for name in whole.types if not name.startswith("meta.")):
        assert healed.rows(table, whole.types[table]) == whole.rows(table, whole.types[table])


def test_a_newer_format_is_refused(project):
    project.tamper("create or replace view control.format as select 99 as format_version")
    assert "Upgrade prata" in project.prata("run", expect=None).text
