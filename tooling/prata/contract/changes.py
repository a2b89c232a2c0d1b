"""What changed between two versions of the contracts.

A change is breaking if a reader of the table may fail or get other values, or if data that loaded may be refused.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prata.contract.keys.declaration import BY_HAND, keys_of, plain
from prata.contract.load import load_contracts
from prata.contract.locales import conventions
from prata.contract.model import Column, Contracts, DataType, Entity, Place, Rules, is_pii, refuse_errors
from prata.contract.naming import reduce_name
from prata.contract.revisions import contracts_at

_Differences = Iterator[tuple[bool, str]]
"""Whether each is breaking, and its sentence."""


@dataclass(frozen=True)
class Change:
    entity: str
    place: Place
    """Of the entity; for a removed one, where it was."""
    message: str
    breaking: bool


def breaking_changes(root: Path, git_ref: str, locale: str | None = None, timezone: str = "UTC") -> tuple[Change, ...]:
    """Every change since `git_ref`, by entity, the breaking ones first. The defaults given are today's."""
    current = load_contracts(root, locale, timezone)
    refuse_errors(current.problems)
    return compare_contracts(contracts_at(root, git_ref), current)


def compare_contracts(before: Contracts, after: Contracts) -> tuple[Change, ...]:
    old, new = ({entity.origin.id: entity for entity in side.entities} for side in (before, after))
    changes = []
    for name in sorted({*old, *new}):
        if name not in new:
            found = [(True, "the entity is removed")]
        elif name in old:
            found = sorted(_entity(old[name], new[name]), key=lambda difference: not difference[0])
        else:
            found = [(False, "the entity is new" + (", or its contract had errors" if before.errors else ""))]
        entity = new.get(name) or old[name]
        changes += [Change(entity.id, entity.place, message, breaking) for breaking, message in found]
    return tuple(sorted(changes, key=lambda change: change.entity))


def _shown(value: object) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(str, value))}]"
    if isinstance(value, float):
        return f"{value:g}"
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _differs(what: str, old: object, new: object, breaking: bool = True) -> _Differences:
    if old != new:
        yield breaking, f"{what} changes from {_shown(old)} to {_shown(new)}"


def changed_keys(old: Any, new: Any) -> _Differences:
    """The changes that the keys' declarations can judge."""
    for name, key in keys_of(new.__class__).items():
        if key.breaking is not BY_HAND:
            was, now = (plain(getattr(holder, key.attribute)) for holder in (old, new))
            if was != now:
                breaking = bool(key.breaking(old, new) if callable(key.breaking) else key.breaking)
                is_nested = _has_map(was) or _has_map(now)
                yield from [(breaking, f"`{name}` changes")] if is_nested else _differs(f"`{name}`", was, now, breaking)


def _has_map(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_has_map, value)))


def _entity(old: Entity, new: Entity) -> _Differences:
    if old.id != new.id:
        yield True, f"it is renamed from {old.id}, whose table is no longer loaded"
    if (old.bronze_folder, old.origin.source_system) != (new.bronze_folder, new.origin.source_system):
        yield (
            True,
            f"the source changes from {old.source_system} to {new.source_system}, so landed batches are not read",
        )
    yield from changed_keys(old, new)
    for what, was, now in (
        ("`path`, `query` or another source setting changes", old.source, new.source),
        ("the checks change", [check.text for check in old.checks], [check.text for check in new.checks]),
        ("the description or tags change", (old.description, old.tags), (new.description, new.tags)),
    ):
        if was != now:
            yield False, what
    if old.rules and new.rules:
        yield from _differs("`load_type`", old.load_type, new.load_type)
        kinds: set[str] = {column.type.kind for column in old.columns}
        reads_otherwise = conventions(old.locale, kinds) != conventions(new.locale, kinds)
        yield from _differs("`locale`", old.locale, new.locale, reads_otherwise)
        yield from _differs("`timezone`", old.timezone, new.timezone, "timestamp" in kinds)
        yield from _rules(old.rules, new.rules)
        yield from _columns(old.rules, new.rules)
    elif old.rules:
        yield True, "the technical keys are removed, so the Silver table is no longer built"
    elif new.rules:
        yield False, "the entity gains a Silver table"


def _rules(old: Rules, new: Rules) -> _Differences:
    yield from changed_keys(old, new)
    if (old.keys, new.keys) != (old.primary_key, new.primary_key):
        yield from _differs("the deduplication key", old.keys, new.keys)
    yield from _differs("`order_by`", old.order_by, new.order_by)
    if old.on_schema_drift == new.on_schema_drift:
        yield from _differs("`null_values` of undeclared columns", old.evolved_null_values, new.evolved_null_values)
    was, now = ({reduce_name(header) for header in rules.ignore_columns} for rules in (old, new))
    becomes_drift = was - now - {header for column in new.columns for header in column.reduced_headers}
    breaking = bool({"block": becomes_drift, "evolve": now - was}.get(new.on_schema_drift))
    yield from _differs("`ignore_columns`", tuple(sorted(was)), tuple(sorted(now)), breaking)


def _columns(old: Rules, new: Rules) -> _Differences:
    was, now = ({column.name: column for column in rules.columns} for rules in (old, new))
    for name in was:
        if name in now:
            yield from ((breaking, f"column `{name}`: {what}") for breaking, what in _column(was[name], now[name]))
        else:
            yield True, f"column `{name}` is removed"
    for name, column in now.items():
        if name not in was:
            yield column.required, f"column `{name}` is added" + (", and is required" if column.required else "")
    if [name for name in was if name in now] != [name for name in now if name in was]:
        yield False, "the columns change order"


def _column(old: Column, new: Column) -> _Differences:
    yield from _differs("the type", old.type, new.type, not _is_wider(old.type, new.type))
    if old.required != new.required:
        yield True, "it becomes required" if new.required else "it is no longer required, so it may be null"
    yield from changed_keys(old, new)
    if is_pii(old.tags) and not is_pii(new.tags):
        yield False, "it is no longer PII, so its values may show in profiles and reports"
    elif old.description != new.description:
        yield False, "the description changes"


def _is_wider(old: DataType, new: DataType) -> bool:
    if not old.kind == new.kind == "decimal":
        return False
    more_decimals = (new.scale or 0) - (old.scale or 0)
    return 0 <= more_decimals <= (new.precision or 0) - (old.precision or 0)
