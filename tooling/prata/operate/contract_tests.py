"""`prata test`: lands each test's fixtures in a throwaway Bronze, runs the load's macros, and compares."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from prata.bronze import store
from prata.contract.expectations import compared_form
from prata.contract.keys.contract_test import ContractTest
from prata.contract.model import Entity, Kind, Place
from prata.contract.suggest import suggestion
from prata.dbt.macros import Macros
from prata.dbt.scratch import open_scratch_macros, with_scratch_bronze
from prata.engines.base import QueryError
from prata.generate.model_rules import model_rules
from prata.operate.fixtures import Expected, expected_rows, land_fixtures
from prata.project import Project
from prata.support.errors import UsageError
from prata.support.plurals import counted

_MOST_SHOWN = 20
_KINDS = {"varchar": "string", "bigint": "integer"}


@dataclass(frozen=True)
class ContractTestResult:
    entity: str
    name: str
    place: Place
    differences: tuple[str, ...]
    """Empty if the test passed."""
    notes: tuple[str, ...] = ()
    """The fixtures that a load would skip, as it has them already."""


@dataclass(frozen=True)
class _Landed:
    result: ContractTestResult
    test: ContractTest
    load_id: str
    scratch: Project
    expected: Expected | None


def run_tests(project: Project, entities: Sequence[Entity]) -> tuple[ContractTestResult, ...]:
    tested = [entity for entity in entities if entity.tests]
    if not tested:
        return ()
    results: list[ContractTestResult] = []
    with tempfile.TemporaryDirectory(prefix="prata-test-") as name, open_scratch_macros(Path(name)) as macros:
        for number, entity in enumerate(tested):
            project.progress(f"testing {entity.id}")
            folder = Path(name, str(number))
            landed = [_land(project, entity, test, folder, f"test_{n}") for n, test in enumerate(entity.tests)]
            together = with_scratch_bronze(project, folder)
            found = _differences(macros, entity, [item for item in landed if not item.result.differences], together)
            results += [
                replace(item.result, differences=found.get(item.load_id, item.result.differences)) for item in landed
            ]
    return tuple(results)


def _land(project: Project, entity: Entity, test: ContractTest, folder: Path, load_id: str) -> _Landed:
    """In a Bronze of its own, so that no other test's file is taken for a copy."""
    scratch = with_scratch_bronze(project, folder / load_id)
    remarks = list(land_fixtures(scratch, entity, test, load_id))
    failures, notes = (tuple(text for fails, text in remarks if fails is wanted) for wanted in (True, False))
    result = ContractTestResult(entity.id, test.name, test.place, failures, notes)
    return _Landed(result, test, load_id, scratch, expected_rows(project, test))


def _differences(
    macros: Macros, entity: Entity, tests: Sequence[_Landed], together: Project
) -> dict[str, tuple[str, ...]]:
    for item in tests:
        store.lend_batches(item.scratch, entity, together)
    try:
        return _compared(macros, entity, tests, together) if tests else {}
    except QueryError:  # One test's data may stop the SQL, and must not fail the others.
        found: dict[str, tuple[str, ...]] = {}
        for item in tests:
            try:
                found |= _compared(macros, entity, [item], item.scratch)
            except QueryError as error:
                found[item.load_id] = (f"the load fails: {error}",)
        return found


def _compared(macros: Macros, entity: Entity, tests: Sequence[_Landed], scratch: Project) -> dict[str, tuple[str, ...]]:
    rules = model_rules(entity) | {"trial_bronze": store.engine_root(scratch)}
    wanted = {item.load_id: item.expected[0] if item.expected else None for item in tests}
    loads = macros.call("prata_run_tests", rules=rules, wanted=wanted)
    return {item.load_id: tuple(_test_differences(item, loads[item.load_id])) for item in tests}


def _test_differences(item: _Landed, load: Mapping[str, Any]) -> Iterator[str]:
    test, faults = item.test, load["faults"]
    # That a batch is held says enough of its records, unless the test counts them.
    records = [f for f in faults if not f["is_batch"] and (f["is_in_accepted_batch"] or test.quarantined is not None)]
    yield from _count_differences("held", test.held or {}, [fault for fault in faults if fault["is_batch"]])
    yield from _count_differences("quarantined", test.quarantined or {}, records)
    if item.expected:
        try:
            yield from _row_differences(item.expected, load["types"], load["rows"])
        except UsageError as error:
            yield str(error)


def _count_differences(what: str, expected: Mapping[str, int], faults: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for reason in dict.fromkeys([*expected, *(fault["reason"] for fault in faults)]):
        found = [fault for fault in faults if fault["reason"] == reason]
        if len(found) != expected.get(reason, 0):
            yield f"{what} as {reason}: expected {expected.get(reason, 0)}, found {len(found)}"
            places = (f"{fault['file']}:{fault['line']}" if fault["line"] else fault["file"] for fault in found)
            yield from _some([f"  {place}: {fault['sentence']}" for place, fault in zip(places, found, strict=True)])


def _row_differences(expected: Expected, types: Mapping[str, str], stored: Sequence[str]) -> Iterator[str]:
    names, written = expected
    if unknown := [name for name in names if name not in types]:
        raise UsageError(f"the table has no column `{unknown[0]}`. {suggestion(unknown[0], types)}")
    kinds = [cast(Kind, _KINDS.get(types[name], types[name].partition("(")[0])) for name in names]
    wanted = Counter(tuple(map(compared_form, names, map(row.get, names), kinds)) for row in written)
    found = Counter(tuple(map(compared_form, names, json.loads(cells), kinds)) for cells in stored)
    for label, rows in (("expected, not found", wanted - found), ("found, not expected", found - wanted)):
        shown = (", ".join(map(_cell, names, row, kinds)) for row in rows.elements())
        yield from _some(sorted(f"{label}: {{{cells}}}" for cells in shown))


def _cell(name: str, value: str | None, kind: Kind) -> str:
    return f"{name}: {json.dumps(value, ensure_ascii=False) if value is None or kind == 'string' else value}"


def _some(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_SHOWN
    return lines[:_MOST_SHOWN] + ([f"  and {counted(more, 'other')}"] if more > 0 else [])
