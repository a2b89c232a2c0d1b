"""What an entity's `tests` expect: the checks that need no file, and how a written value meets a stored one."""

import json
from contextlib import suppress

from prata.contract.document import Fields, Items, Text, as_plain
from prata.contract.findings import Findings
from prata.contract.literals import Kind, canonical
from prata.contract.model import Entity
from prata.contract.suggest import suggestion
from prata.support.errors import UsageError

_WARNINGS = "_metadata_warnings"


def compared_form(column: str, value: object, kind: Kind) -> str | None:
    """One text for all the ways to write a value of the type. Raises `UsageError`."""
    if value is None or value == "":
        return None
    if column == _WARNINGS:
        with suppress(TypeError, ValueError):
            names = json.loads(value) if isinstance(value, str) else value
            if isinstance(names, list):
                return json.dumps(sorted(names), ensure_ascii=False) if names else None
        raise UsageError(f"`{_WARNINGS}` is a list of the names of rules. Write it like [desconto_alto].")
    if not isinstance(value, str):
        raise UsageError(f"`{column}` holds one value, and YAML reads this as several. Quote it.")
    text = canonical(value, kind)
    return canonical(repr(float(text)), kind) if kind == "double" else text


def check_expected(entity: Entity, column: str, value: object = None) -> None:
    """Raises `UsageError`. Metadata and evolved columns are known only when the test runs."""
    kinds = {item.name: item.type.kind for item in entity.columns}
    if column in kinds:
        compared_form(column, value, kinds[column])
    elif not (column.startswith("_metadata_") or (entity.rules and entity.rules.on_schema_drift == "evolve")):
        raise UsageError(f"there is no column `{column}`. {suggestion(column, kinds)}")


def check_tests(entity: Entity, fields: Fields, findings: Findings) -> None:
    names: set[str] = set()
    for test in entity.tests:
        if test.name in names:
            findings.error(test.place, f"another test is named `{test.name}`. Rename one.")
        names.add(test.name)
        if not test.given:
            findings.error(test.place, f"test `{test.name}` is given no file. List its fixtures under `given`.")
    for written in filter(None, fields.get("tests") or ()):
        if not any(map(written.has, ("rows", "quarantined", "held"))):
            findings.error(written.place, "this test asserts nothing. Add `rows`, `quarantined` or `held`.")
        if isinstance(written.get("rows"), Items) and entity.rules and "data_types" not in fields.broken:
            for row in filter(None, written["rows"]):
                _check_row(entity, row, findings)


def _check_row(entity: Entity, row: Fields, findings: Findings) -> None:
    for column, value in row.items():
        try:
            check_expected(entity, column, as_plain(value))
        except UsageError as error:
            findings.error(value.place if isinstance(value, Text) else row.at(column), str(error))
