"""A run's work follows its new batches: it reads no old one, and rewrites no row that stays as it is."""

import os

import pytest

from properties.scenarios import COLUMNS, Deliver, Schedule, example, stories
from properties.trial import Trial
from reference.inputs import Contract

pytestmark = pytest.mark.slow

_BY_DAY = {"order_by": (("day", "desc"),), "has_tombstones": True}
CONTRACTS = {
    "merge": Contract("merge", is_dated=True, **_BY_DAY),
    "append": Contract("append", is_dated=True),
    "append_dedup": Contract("append_dedup", is_keyed=False, is_dated=True),
    "replace_partition": Contract("replace_partition", is_keyed=False, is_dated=True),
    "scd2": Contract("scd2", is_dated=True, **_BY_DAY),
    "versioned_append": Contract("versioned_append", is_dated=True, **_BY_DAY),
    "merge_partial": Contract("merge", is_dated=True, partial_updates=True, **_BY_DAY),
    "scd2_full": Contract("scd2", is_full=True, is_dated=True, **_BY_DAY),
    "merge_full": Contract("merge", is_full=True, is_dated=True, **_BY_DAY),
    "overwrite": Contract("overwrite", is_keyed=False, is_dated=True),
}
KEEPING_ROWS = [name for name in CONTRACTS if name not in ("merge_full", "merge_partial", "overwrite")]


def drawn(name, contract):
    """Increments come late as well as in order; snapshots come in order."""
    days = ((2, 3), (4,) if contract.is_full else (1, 4))
    schedule = Schedule(contract, tuple(tuple(Deliver(day, "a", COLUMNS, "usual") for day in run) for run in days))
    return name, schedule, [example(stories(schedule), key) for key in range(30)]


def times_written(trial, name):
    rows = trial.scratch.rows(f"select _metadata_processed_at, * exclude (_metadata_processed_at) from fin.{name}")
    return {row[1:]: row[0] for row in rows}


@pytest.fixture(scope="module")
def second_run(tmp_path_factory):
    trial = Trial(tmp_path_factory.mktemp("incremental"), [drawn(*each) for each in CONTRACTS.items()])
    trial.step(0)
    before = {name: times_written(trial, name) for name in CONTRACTS}
    old_files = list(trial.scratch.root.glob("warehouse/bronze/*/*/*/*.parquet"))
    assert len(old_files) == 2 * len(CONTRACTS)
    for path in old_files:
        before_it = path.stat()  # Whoever reads it now fails, and a listing shows no change.
        path.write_bytes(bytes(before_it.st_size))
        os.utime(path, ns=(before_it.st_atime_ns, before_it.st_mtime_ns))
    trial.step(1)
    return trial, before


@pytest.mark.parametrize("name", CONTRACTS)
def test_old_batches_are_not_read(second_run, name):
    trial, before = second_run
    assert name not in trial.failures, trial.failures[name]
    assert times_written(trial, name).keys() != before[name].keys()


@pytest.mark.parametrize("name", KEEPING_ROWS)
def test_rows_that_stay_are_not_written_again(second_run, name):
    trial, before = second_run
    after = times_written(trial, name)
    staying = after.keys() & before[name].keys()
    assert staying
    assert [row for row in staying if after[row] != before[name][row]] == []
