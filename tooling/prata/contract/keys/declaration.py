"""Declaring a key, and what follows from it: how it is read and written, and whether it shapes the data."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, is_dataclass, replace
from datetime import timedelta
from functools import cache
from typing import Any, Literal, TypeVar

from prata.contract.document import Fields
from prata.contract.durations import format_duration
from prata.contract.findings import Findings
from prata.contract.keys.shapes import Json, Shape, optional

T = TypeVar("T")
BY_HAND = None
"""For `shapes` and `breaking`: generate/rules.py or changes.py has lines of its own for this key."""


@dataclass(frozen=True)
class Key:
    shape: Shape
    about: str
    """What an editor says of it."""
    name: str = ""
    """As it is written, where that is not the attribute's name."""
    required: bool = False
    shapes: bool | None = True
    """Whether another value gives other rows, and so reprocesses the table or, under `file`, lands files again."""
    breaking: bool | Callable[[Any, Any], object] | None = True
    """A function takes the old and the new object that hold the key."""
    for_types: tuple[str, ...] = ()
    """The only types of column that may have it."""
    without_columns: Literal["error", "warning"] | None = None
    """What it is on an entity that stops at Bronze. A key of `Rules` is at least a warning."""
    attribute: str = ""
    default: Any = None


def key(shape: Shape, about: str, default: Any = MISSING, **more: Any) -> Any:
    """A dataclass field that is a key. `more` is the rest of `Key`."""
    declared = Key(shape, about, default=shape.default if default is MISSING else default, **more)
    if declared.required:
        return field(metadata={Key: declared})
    return field(default_factory=lambda: declared.default, metadata={Key: declared})


@cache
def keys_of(holder: Any) -> dict[str, Key]:
    """A dataclass's keys, by the name that is written."""
    found = ((item.name, item.metadata[Key]) for item in dataclasses.fields(holder) if Key in item.metadata)
    return {declared.name or name: replace(declared, attribute=name) for name, declared in found}


def _values(holder: Any, fields: Fields, findings: Findings, given: Mapping[str, Any]) -> dict[str, Any]:
    values = {
        declared.attribute: declared.shape.read(fields[name], findings)
        for name, declared in keys_of(holder).items()
        if declared.attribute not in given and fields.get(name) is not None
    }
    return {name: value for name, value in values.items() if value is not None} | dict(given)


def read_keys(holder: type[T], fields: Fields, findings: Findings, /, **given: Any) -> T:
    """`given` are the attributes that the caller has worked out itself."""
    return holder(**_values(holder, fields, findings, given))


def section(name: str, holder: Any) -> Shape:
    """Keys under a key: those of a dataclass, whose `place` is filled if it has one, or a table of `Key`s."""
    keys = holder if isinstance(holder, dict) else keys_of(holder)
    shapes = {name: item.shape if item.required else optional(item.shape) for name, item in keys.items()}
    required = [name for name, item in keys.items() if item.required]
    properties = {name: {"description": keys[name].about, **shape.json} for name, shape in shapes.items()}
    json: Json = {"type": "object", "properties": properties, "additionalProperties": False}
    includes = {name: {name: shape.validator for name, shape in shapes.items()}}
    for shape in shapes.values():
        includes |= {inner: dict(validators) for inner, validators in shape.includes.items()}

    def read(fields: Fields, findings: Findings) -> Any:
        values = _values(holder, fields, findings, {"place": fields.place} if "place" in holder.__annotations__ else {})
        return holder(**values) if all(keys[name].attribute in values for name in required) else None

    return Shape(
        f"include({name!r})", json | ({"required": required} if required else {}), read, Fields, None, includes
    )


def _set_keys(holder: Any) -> list[tuple[str, Key, Any]]:
    values = ((name, item, getattr(holder, item.attribute)) for name, item in keys_of(holder.__class__).items())
    return [(name, item, value) for name, item, value in values if value != item.default]


def written(holder: Any) -> Json:
    """The keys that would be read as this object, without those at their default."""
    return {name: plain(value) for name, _, value in _set_keys(holder) if value != ""}


def shaping(holder: Any) -> Json:
    """The keys that shape the data, by attribute. Defaults are left out, so that a new key reprocesses nothing."""
    return {item.attribute: plain(value, shaping) for _, item, value in _set_keys(holder) if item.shapes}


def plain(value: Any, of_section: Callable[[Any], Json] = written) -> Any:
    """In the types of JSON."""
    if isinstance(value, tuple):
        return [plain(item, of_section) for item in value]
    if isinstance(value, Mapping):
        return {name: plain(item, of_section) for name, item in value.items()}
    if isinstance(value, timedelta):
        return format_duration(value)
    if is_dataclass(value):
        return of_section(value)
    return str(value) if isinstance(value, str) else value
