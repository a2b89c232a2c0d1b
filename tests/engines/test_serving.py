"""A table of every type goes from each engine to a destination, changes, and is compared."""

from datetime import UTC, date, datetime

import pytest

from prata.engines.connect import open_warehouse
from prata.serve.delta import DeltaDestination
from prata.serve.served import open_served
from support.destinations import Files
from support.project import ScratchProject
from support.serving_copy import ServingCopy

pytestmark = pytest.mark.engines
TYPES = {"v": "decimal(12,2)", "n": "bigint", "x": "double", "b": "boolean"}


@pytest.fixture
def ducklake(tmp_path):
    return ScratchProject.init(tmp_path / "lake", env={"PRATA_TARGET": "ducklake"})


@pytest.mark.parametrize(("engine", "moment"), [("ducklake", "timestamp"), ("spark", "timestamp_ntz")])
def test_the_engine_serves(request, tmp_path, engine, moment):
    project, entity = request.getfixturevalue(engine).project, ServingCopy(tmp_path / "contract").entity
    destination = DeltaDestination(project, tmp_path / "lago")
    with open_warehouse(project) as warehouse:
        warehouse.query("create schema if not exists serving")
        for n in (1, 2):
            values = ", ".join(f"cast({n} as {kind}) as {name}" for name, kind in TYPES.items())
            warehouse.query(
                f"create or replace table serving.fin__t as select 'a' as id, {values}, date '0001-01-01' as d,"
                f" {moment} '2026-07-10 08:00:00' as t"
            )
            with open_served(project, warehouse, entity, "") as served:
                assert (destination.send(served), destination.send(served)) == (True, False)
                assert destination.difference(served) is None
    ((*values, _),) = (row.values() for row in Files(tmp_path / "lago", "delta").read("fin.t"))
    assert values == ["a", 2, 2, 2, True, date.min, datetime(2026, 7, 10, 8, tzinfo=UTC)]
