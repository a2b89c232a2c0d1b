"""The first layer of validation: Yamale finds what is out of shape, and this says where and how to mend it."""

import re
from dataclasses import dataclass
from typing import Any

from yamale import validators

from prata.contract.document import Fields, Items, Text
from prata.contract.model import Place, Problem
from prata.contract.suggest import closest
from prata.contract.templates import LATEST, VERSIONS, resolve, template_schema

Path = tuple[str | int, ...]
_MOST_REPORTED = 500
_USUALLY_MEANT = {
    **dict.fromkeys(("str", "text", "varchar", "nvarchar", "char", "texto"), "string"),
    **dict.fromkeys(("int", "bigint", "smallint", "long", "inteiro", "entero"), "integer"),
    **dict.fromkeys(("numeric", "number", "money", "decimal"), "decimal(18,4)"),
    **dict.fromkeys(("float", "real"), "double"),
    **dict.fromkeys(("bool", "bit"), "boolean"),
    **dict.fromkeys(("datetime", "timestamptz"), "timestamp"),
    **{name: name for name in ("string", "integer", "double", "boolean", "date", "timestamp")},
}


@dataclass(frozen=True)
class _Spot:
    path: Path
    holder: Any
    rule: Any
    """None for a key that the schema does not have."""
    siblings: Any
    """The rule of the holder."""


def check_structure(document: Fields, schema: Any) -> list[tuple[Path, Problem]]:
    """Also blanks out what is wrong, so that the second layer can check the rest."""
    errors = schema.validate(document, "", strict=True).errors
    spots = {spot.path: spot for spot in (_locate(error, document, schema) for error in errors)}
    # `any` reports each of its alternatives; the deepest is the one that was meant.
    outer = {path[:length] for path in spots for length in range(len(path))}
    faults = [spot for path, spot in spots.items() if path not in outer]
    misspelt = {
        (*spot.path[:-1], meant) for spot in faults[:_MOST_REPORTED] if spot.rule is None and (meant := _meant(spot))
    }
    found = [
        (spot.path, Problem(_place(spot), _message(spot, schema, with_hint=number < _MOST_REPORTED)))
        for number, spot in enumerate(faults)
        if spot.path not in misspelt
    ]
    for spot in faults:
        spot.holder[spot.path[-1]] = None
    for path in (*(spot.path for spot in faults), *misspelt):
        _mark_broken(document, path)
    return found


def _mark_broken(holder: Any, path: Path) -> None:
    for step in path:
        if isinstance(holder, Fields):
            holder.broken.add(str(step))
        holder = holder[int(step)] if isinstance(holder, Items) else (holder or {}).get(step)


def _locate(error: str, document: Fields, schema: Any) -> _Spot:
    """Yamale gives `a.0.b: why`. Keys may have dots in them, so the path is matched against the data."""
    holder: Any = document
    rule = schema.dict
    path: Path = ()
    while True:
        names = [holder, rule if isinstance(rule, dict) else {}]
        ends = [found.start() for found in re.finditer(r"\.| ?: ", error[:2000])] or [len(error)]
        end = ends[0] if isinstance(holder, Items) else _longest_key(error, names, ends)
        key: str | int = int(error[:end]) if isinstance(holder, Items) else error[:end]
        inner = rule.get(key) if isinstance(rule, dict) else _item_rule(rule)
        path = (*path, key)
        if error[end] != "." or not isinstance(holder[key], Fields | Items):
            return _Spot(path, holder, inner, rule)
        holder, rule, error = holder[key], resolve(inner, schema), error[end + 1 :]


def _longest_key(error: str, names: list[Any], ends: list[int]) -> int:
    known = [end for end in ends if any(error[:end] in keys for keys in names)]
    return known[-1] if known else max(len(key) for key in names[0] if error.startswith(key))


def _item_rule(rule: Any) -> Any:
    if isinstance(rule, validators.Any):
        rule = rule.validators[0]
    return rule.validators[0]


def _place(spot: _Spot) -> Place:
    key = spot.path[-1]
    place: Place = spot.holder.at(str(key)) if isinstance(spot.holder, Fields) else spot.holder[key].place
    return place


def _meant(spot: _Spot) -> str | None:
    return closest(str(spot.path[-1]), [name for name in spot.siblings if name not in spot.holder], 0.7)


def _message(spot: _Spot, schema: Any, with_hint: bool) -> str:
    key = spot.path[-1]
    if spot.rule is None:
        return f"unknown key `{key}`. {_unknown_key_hint(spot) if with_hint else 'Remove it.'}"
    rule = resolve(spot.rule, schema)
    if isinstance(spot.holder, Fields) and key not in spot.holder:
        return f"`{key}` is missing. Add it: {_expected(rule, schema)}."
    name = f"`{key}`" if isinstance(key, str) else f"each item of `{spot.path[-2]}`"
    value = spot.holder[key]
    if key == "template_version":
        return f"`template_version` must be one of {', '.join(VERSIONS)}. A later template needs a later prata."
    if isinstance(value, Text) and value and isinstance(rule, validators.Enum | validators.Regex):
        return f"{name} cannot be `{value[:80]}`. {_value_hint(value, rule, schema)}"
    if isinstance(value, Fields) and isinstance(rule, validators.String):
        return f"{name} must be text, and YAML reads this as a map. Put it in quotes."
    return f"{name} {'has no value. It ' if value is None else ''}must be {_expected(rule, schema)}."


def _unknown_key_hint(spot: _Spot) -> str:
    key, sections = str(spot.path[-1]), template_schema(LATEST).includes
    if key != key.lstrip():
        return "It is indented with a no-break space: use plain spaces."
    if spot.path[0] == "entities" and len(spot.path) == 3 and key in sections["entity"].dict:
        return f'Template 1.0 lacks it: set `template_version: "{LATEST}"`, or move it to the entity\'s flat file.'
    if key in ("schema", "bronze_schema", "silver_schema", "domain", "country"):
        return "The domain, source, country and schemas come from the file's name: remove it."
    if key == "type" and "columns" in spot.path:
        return "A column's type goes under `data_types`."
    homes = [name for name, part in sections.items() if isinstance(part.dict, dict) and key in part.dict]
    if homes and homes[0] != "flat_file":
        home = {"entity": "an item of `entities`", "column": "`columns.<name>`"}.get(homes[0], f"`{homes[0]}`")
        return f"It belongs under {home}: check its place and indentation."
    if meant := _meant(spot):
        return f"Did you mean `{meant}`?"
    return f"The keys here are: {', '.join(spot.siblings)}."


def _value_hint(value: str, rule: Any, schema: Any) -> str:
    if isinstance(rule, validators.Enum):
        meant = closest(value, rule.enums)
    else:
        word, _, size = value.lower().partition("(")
        meant = _USUALLY_MEANT.get(closest(word.strip(), _USUALLY_MEANT, 0.7) or "")
        if meant and meant.startswith("decimal") and re.fullmatch(r"\d+(, ?\d+)?\)", size):
            meant = f"decimal({size if ',' in size else size.replace(')', ',0)')}"
    return f"Did you mean `{meant}`?" if meant else f"It must be {_expected(rule, schema)}."


def _expected(rule: Any, schema: Any) -> str:
    if isinstance(rule, dict):
        return f"`key: value` lines, with keys like {', '.join(list(rule)[:3])}"
    if isinstance(rule, validators.Enum):
        return f"one of {', '.join(rule.enums)}"
    if isinstance(rule, validators.Regex):
        return str(rule.get_name())
    if isinstance(rule, validators.Any):
        return " or ".join(_expected(resolve(option, schema), schema) for option in rule.validators)
    least, most = rule.kwargs.get("min"), rule.kwargs.get("max")
    return {
        "str": "text that is not empty" if least else "a single value",
        "num": f"a number from {least} to {most}, like 5 or 2.5",
        "int": f"a whole number from {least} up",
        "bool": "true or false",
        "map": "`key: value` lines",
        "list": "a list with at least one item" if least else "a list like [a, b]",
    }[rule.tag]
