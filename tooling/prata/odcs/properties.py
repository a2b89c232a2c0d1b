"""From an ODCS property to a column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from prata.contract import literals
from prata.contract.model import CLASSIFICATION_TAG, DataType, Kind
from prata.contract.naming import reduce_name
from prata.contract.writing import Keys, present
from prata.odcs.elements import Element
from prata.odcs.patterns import whole

SENSITIVITY_TAG = "security.sensitivity"
_BY_LOGICAL_TYPE: dict[str, Kind] = {
    "string": "string",
    "integer": "integer",
    "number": "double",
    "boolean": "boolean",
    "date": "date",
    "timestamp": "timestamp",
}
_BY_PHYSICAL_TYPE: dict[Kind, str] = {
    "string": r"string|n?text|uuid|n?(var)?char.*",
    "integer": r"(tiny|small|medium|big)?int(eger|\d+)?|long",
    "decimal": r"decimal|numeric|number|money",
    "double": r"double.*|float\d*|real",
    "boolean": r"bool(ean)?|bit",
    "date": "date",
    "timestamp": r"timestamp.*|datetime.*",
}
_JAVA_FIELDS = {
    "yyyy": "%Y",
    "uuuu": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "SSSSSS": "%f",
    "a": "%p",
    **dict.fromkeys(("Z", "X", "XX", "XXX"), "%z"),
}


@dataclass(frozen=True)
class Property:
    name: str
    type: DataType
    keys: Keys
    """What goes under `columns.<name>`."""
    element: Element


def column_name(written: str) -> str:
    return written if re.fullmatch(r"[^\W_]\w*", written) else reduce_name(written)


def read_tags(element: Element) -> Keys:
    """ODCS tags are bare words. `key=value` is a pair, and a word alone is `word: true`."""
    pairs = (tag.partition("=") for tag in element.texts("tags") or ())
    return {name: value if sign else "true" for name, sign, value in pairs}


def read_properties(holder: Element, is_export: bool, prefix: str = "") -> Iterator[Property]:
    """Nested objects are flattened, as Bronze flattens them."""
    for element in holder.parts("properties"):
        name = column_name(element.peek("name") or "")
        if element.peek("logicalType") == "object":
            yield from read_properties(element, is_export, f"{prefix}{name}_")
            if element.is_used:
                element.carry("name", "logicalType", "physicalType")
        elif name:
            element.carry("name")
            data_type = _data_type(element)
            keys = _column_keys(element, name, prefix, data_type.kind, is_export)
            yield Property(prefix + name, data_type, keys, element)


def _data_type(element: Element) -> DataType:
    word, _, size = (element.peek("physicalType") or "").lower().partition("(")
    physical = next((kind for kind, names in _BY_PHYSICAL_TYPE.items() if re.fullmatch(names, word.strip())), None)
    logical = _BY_LOGICAL_TYPE.get(element.peek("logicalType") or "")
    if logical:
        element.carry("logicalType")
    # Version 3.0 has no timestamp, and no version tells decimals from doubles.
    kind = physical if (logical, physical) in (("double", "decimal"), ("date", "timestamp")) else logical or physical
    if kind == "decimal":
        digits = [*re.findall(r"\d+", size), "0"][:2]
        written = f"decimal({','.join(digits)})" if len(digits) == 2 else "decimal"
        return element.convert("physicalType", lambda _: literals.parse_type(written)) or DataType("double")
    if physical == kind and not size:
        element.carry("physicalType")
    return DataType(kind or "string")


def _column_keys(element: Element, name: str, prefix: str, kind: Kind, is_export: bool) -> Keys:
    options, header, tags = element.part("logicalTypeOptions"), element.text("physicalName"), read_tags(element)
    if level := element.text("classification"):
        tags.setdefault(CLASSIFICATION_TAG if level.upper() == "PII" else SENSITIVITY_TAG, level)
    if options.peek("format") in ("i64", "f64"):
        options.carry("format")
    # An export of prata 0.1.0 has the contract's own pattern, with no anchors added.
    is_whole = is_export and not (options.peek("pattern") or "").startswith("^(?:")
    is_time = kind in ("date", "timestamp")
    return present(
        source=[prefix + header] if header and reduce_name(header) != reduce_name(name) else None,
        description=element.text("description"),
        tags=tags,
        format=options.convert("format", _strptime_format) if is_time else None,
        pattern=options.convert("pattern", literals.check_pattern if is_whole else whole),
        min=_bound(options, "minimum", "exclusiveMinimum", kind, 1),
        max=_bound(options, "maximum", "exclusiveMaximum", kind, -1),
    )


def _strptime_format(java: str) -> str | None:
    pieces = []
    for found in re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", java):
        if found[2] and found[0] not in _JAVA_FIELDS:
            return None
        pieces.append(_JAVA_FIELDS[found[0]] if found[2] else (found[1] or found[0]).replace("%", "%%"))
    return literals.check_format("".join(pieces))


def _bound(options: Element, inclusive: str, exclusive: str, kind: Kind, step: int) -> str | None:
    def next_value(text: str) -> str | None:
        value = literals.canonical(text, kind)
        if kind == "date":
            return (date.fromisoformat(value) + timedelta(days=step)).isoformat()
        return str(int(value) + step) if kind == "integer" else None

    if kind in ("string", "boolean"):
        return None
    return options.convert(inclusive, lambda text: literals.canonical(text, kind)) or options.convert(
        exclusive, next_value
    )
