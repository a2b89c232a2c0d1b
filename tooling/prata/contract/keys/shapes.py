"""What a key's value may look like. A shape gives its Yamale validator, its JSON Schema and its reading."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from prata.contract.document import Fields, Items, Text, as_boolean, as_plain
from prata.contract.findings import Findings

Json = dict[str, Any]
Parser = Callable[[str], Any]


@dataclass(frozen=True)
class Shape:
    validator: str
    json: Json
    read: Callable[[Any, Findings], Any]
    """Takes what Yamale accepted. Gives None for what it reports as wrong."""
    node: type = Text
    default: Any = None
    includes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The validators of the sections inside it."""


def _scalar(validator: str, json: Json, parse: Parser, default: Any = None) -> Shape:
    return Shape(validator, json, lambda value, findings: findings.parse(value, parse), default=default)


def text(parse: Parser = str, filled: bool = False) -> Shape:
    """`parse` refuses a value by raising `UsageError`."""
    # An editor reads `007` as a number and `true` as a boolean, where prata keeps what was typed.
    json: Json = {"type": ["string", "number", "boolean"]}
    return _scalar("str(min=1)", json | {"minLength": 1}, parse) if filled else _scalar("str()", json, parse)


def choice(*values: str, parse: Parser = str) -> Shape:
    numbers = [float(value) for value in values if value.replace(".", "", 1).isdigit()]
    return _scalar(f"enum({', '.join(map(repr, values))})", {"enum": [*values, *numbers]}, parse)


def matching(pattern: str, name: str, parse: Parser = str, **json: Any) -> Shape:
    return _scalar(f"regex({pattern!r}, name={name!r})", {"type": "string", "pattern": pattern, **json}, parse)


def whole_number(least: int) -> Shape:
    return _scalar(f"int(min={least})", {"type": "integer", "minimum": least}, int)


FLAG = _scalar("bool()", {"type": "boolean"}, as_boolean, default=False)
PERCENT = _scalar("num(min=0, max=100)", {"type": "number", "minimum": 0, "maximum": 100}, float)


def optional(shape: Shape) -> Shape:
    json = shape.json
    if "enum" in json:
        json = {"enum": [*json["enum"], None]}
    elif "anyOf" in json:
        json = {"anyOf": [*json["anyOf"], {"type": "null"}]}
    else:
        json = json | {"type": [*(json["type"] if isinstance(json["type"], list) else [json["type"]]), "null"]}
    return replace(shape, validator=f"{shape.validator[:-1]}, required=False)".replace("(, r", "(r"), json=json)


def either(*options: Shape) -> Shape:
    """At most one each of a single value, a list and a map."""
    return Shape(
        f"any({', '.join(option.validator for option in options)})",
        {"anyOf": [option.json for option in options]},
        lambda value, findings: next(one.read(value, findings) for one in options if isinstance(value, one.node)),
        includes={name: section for option in options for name, section in option.includes.items()},
    )


def list_of(*options: Shape, filled: bool = False) -> Shape:
    item = options[0] if len(options) == 1 else either(*options)

    def read(items: Items, findings: Findings) -> tuple[Any, ...]:
        values = (item.read(value, findings) for value in items if value is not None)
        return tuple(value for value in values if value is not None)

    validator = f"list({', '.join(option.validator for option in options)}{', min=1' if filled else ''})"
    json = {"type": "array", "items": item.json} | ({"minItems": 1} if filled else {})
    return Shape(validator, json, read, Items, (), item.includes)


def one_or_more(item: Shape) -> Shape:
    """A list, or one value that stands for a list of one."""
    items = list_of(item)
    return replace(
        either(items, item),
        read=lambda value, findings: items.read(value if isinstance(value, Items) else [value], findings),
        default=(),
    )


def map_of(item: Shape) -> Shape:
    def read(fields: Fields, findings: Findings) -> dict[str, Any]:
        values = {str(name): item.read(value, findings) for name, value in fields.items() if value is not None}
        return {name: value for name, value in values.items() if value is not None}

    json = {"type": "object", "additionalProperties": item.json}
    return Shape(f"map({item.validator})", json, read, Fields, {}, item.includes)


TEXTS = one_or_more(text())
FREE_MAP = Shape("map()", {"type": "object", "additionalProperties": {}}, lambda value, _: as_plain(value), Fields, {})
