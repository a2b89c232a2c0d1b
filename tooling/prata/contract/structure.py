"""The first layer of validation: Yamale finds what is out of shape, and this says where and how to mend it."""

import re
from dataclasses import dataclass
from typing import Any

from yamale import validators

from prata.contract.document import Fields, Items, Text
from prata.contract.keys.config import LATEST, VERSIONS
from prata.contract.problems import Place, Problem
from prata.contract.schemas import template_schema
from prata.contract.suggest import closest
from prata.contract.validators import resolve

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
class Fault:
    path: Path
    holder: Any
    rule: Any
    """None for a key that the schema does not have."""
    siblings: Any
    """The rule of the holder."""

    @property
    def place(self) -> Place:
        key = self.path[-1]
        place: Place = self.holder.at(str(key)) if isinstance(self.holder, Fields) else self.holder[key].place
        return place


def find_faults(document: Fields, schema: Any) -> list[Fault]:
    errors = schema.validate(document, "", strict=True).errors
    faults = {fault.path: fault for fault in (_locate(error, document, schema) for error in errors)}
    # `any` reports each of its alternatives; the deepest is the one that was meant.
    outer = {path[:length] for path in faults for length in range(len(path))}
    return [fault for path, fault in faults.items() if path not in outer]


def check_structure(document: Fields, schema: Any) -> list[tuple[Path, Problem]]:
    """Also blanks out what is wrong, so that the second layer can check the rest."""
    faults = find_faults(document, schema)
    misspelt = {
        (*fault.path[:-1], meant)
        for fault in faults[:_MOST_REPORTED]
        if fault.rule is None and (meant := _meant(fault))
    }
    found = [
        (fault.path, Problem(fault.place, _message(fault, schema, with_hint=number < _MOST_REPORTED)))
        for number, fault in enumerate(faults)
        if fault.path not in misspelt
    ]
    for fault in faults:
        fault.holder[fault.path[-1]] = None
    for path in (*(fault.path for fault in faults), *misspelt):
        _mark_broken(document, path)
    return found


def _mark_broken(holder: Any, path: Path) -> None:
    for step in path:
        if isinstance(holder, Fields):
            holder.broken.add(str(step))
        holder = holder[int(step)] if isinstance(holder, Items) else (holder or {}).get(step)


def _locate(error: str, document: Fields, schema: Any) -> Fault:
    """Yamale gives `a.0.b: why`. Keys may have dots in them, so the path is matched against the data."""
    holder: Any = document
    rule = schema.dict
    path: Path = ()
    while True:
        names = [holder, rule if isinstance(rule, dict) else {}]
        ends = [found.start() for found in re.finditer(r"\.| ?: ", error[:2000])] or [len(error)]
        end = ends[0] if isinstance(holder, Items) else _longest_key(error, names, ends)
        key: str | int = int(error[:end]) if isinstance(holder, Items) else error[:end]
        inner = rule.get(key) if isinstance(rule, dict) else rule.validators[0]
        path = (*path, key)
        if error[end] != "." or not isinstance(holder[key], Fields | Items):
            return Fault(path, holder, inner, rule)
        holder, rule, error = holder[key], _rule_for(holder[key], inner, schema), error[end + 1 :]


def _longest_key(error: str, names: list[Any], ends: list[int]) -> int:
    known = [end for end in ends if any(error[:end] in keys for keys in names)]
    return known[-1] if known else max(len(key) for key in names[0] if error.startswith(key))


def _rule_for(value: Fields | Items, rule: Any, schema: Any) -> Any:
    """Of the alternatives of an `any`, the one for this kind of value."""
    if isinstance(rule, validators.Any):
        tags = ("list",) if isinstance(value, Items) else ("map", "include")
        rule = next(option for option in rule.validators if option.tag in tags)
    return resolve(rule, schema)


def _meant(fault: Fault) -> str | None:
    return closest(str(fault.path[-1]), [name for name in fault.siblings if name not in fault.holder], 0.7)


def _message(fault: Fault, schema: Any, with_hint: bool) -> str:
    key = fault.path[-1]
    if fault.rule is None:
        return f"unknown key `{key}`. {_unknown_key_hint(fault) if with_hint else 'Remove it.'}"
    rule = resolve(fault.rule, schema)
    if isinstance(fault.holder, Fields) and key not in fault.holder:
        return f"`{key}` is missing. Add it: {_expected(rule, schema)}."
    name = f"`{key}`" if isinstance(key, str) else f"each item of `{fault.path[-2]}`"
    value = fault.holder[key]
    if key == "template_version":
        return f"`template_version` must be one of {', '.join(VERSIONS)}. A later template needs a later prata."
    if isinstance(value, Text) and value and isinstance(rule, validators.Enum | validators.Regex):
        return f"{name} cannot be `{value[:80]}`. {_value_hint(value, rule, schema)}"
    if isinstance(value, Fields) and isinstance(rule, validators.String):
        return f"{name} must be text, and YAML reads this as a map. Put it in quotes."
    return f"{name} {'has no value. It ' if value is None else ''}must be {_expected(rule, schema)}."


def _unknown_key_hint(fault: Fault) -> str:
    key, sections = str(fault.path[-1]), template_schema(LATEST).includes
    if key != key.lstrip():
        return "It is indented with a no-break space: use plain spaces."
    if fault.path[0] == "entities" and len(fault.path) == 3 and key in sections["entity"].dict:
        return f'Template 1.0 lacks it: set `template_version: "{LATEST}"`, or move it to the entity\'s flat file.'
    if key in ("schema", "bronze_schema", "silver_schema", "domain", "country"):
        return "The domain, source, country and schemas come from the file's name: remove it."
    if key == "type" and "columns" in fault.path:
        return "A column's type goes under `data_types`."
    homes = [name for name, part in sections.items() if key in part.dict and name != "flat_file"]
    if homes:
        home = {"entity": "an item of `entities`", "column": "`columns.<name>`"}.get(homes[0], f"`{homes[0]}`")
        return f"It belongs under {home}: check its place and indentation."
    if meant := _meant(fault):
        return f"Did you mean `{meant}`?"
    return f"The keys here are: {', '.join(fault.siblings)}."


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
