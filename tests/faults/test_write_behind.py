"""What `prata run` tells the kernel about the warehouse's file while dbt writes it."""

import os
import sys
from unittest import mock

import pytest

from prata.dbt.build import dbt_build
from prata.engines.duckdb.write_behind import writing_behind
from support.project import ScratchProject

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="dbt stays in process")
MIB = 2**20


def test_only_what_a_large_load_has_added_leaves_the_cache(tmp_path):
    scratch = ScratchProject.init(tmp_path)
    file = scratch.write("warehouse/silver_tecnica.duckdb", b"")
    os.truncate(file, 500 * MIB)
    steps = writing_behind(scratch.project)
    with mock.patch("os.posix_fadvise", wraps=os.posix_fadvise) as advise:
        for size in (500, 700, 800):
            os.truncate(file, size * MIB)
            next(steps)
    assert [call.args[1:3] for call in advise.call_args_list] == [(500 * MIB, 44 * MIB)]
    file.unlink()
    assert list(steps) == []


def test_a_lake_is_left_alone(tmp_path):
    assert list(writing_behind(ScratchProject.init(tmp_path, env={"PRATA_TARGET": "ducklake"}).project)) == []


def test_the_process_that_holds_the_warehouse_takes_no_step(tmp_path):
    """It would lose its lock on the file."""
    steps = iter([None])
    assert dbt_build(ScratchProject.init(tmp_path, example=True).project, ["quarantine__records"], meanwhile=steps)
    assert list(steps) == [None]
