"""An entity's columns: which there are, and each one's rules."""

import re
from collections.abc import Iterable

from prata.contract import literals
from prata.contract.document import Fields, Text
from prata.contract.findings import Findings
from prata.contract.keys.column import COUNTED_FORMATS
from prata.contract.keys.declaration import keys_of, read_keys
from prata.contract.model import Column, DataType, Kind, Place, Tags
from prata.contract.naming import reduce_name
from prata.contract.suggest import closest

MAX_NAME_LENGTH = 250
STRING, TIMESTAMP = DataType("string"), DataType("timestamp")
Types = dict[str, DataType | None]
"""None for a type that is already reported as wrong."""


def read_tags(fields: Fields, inherited: Tags) -> Tags:
    own = {str(name): str(value) for name, value in fields.section("tags").items() if value is not None}
    return {**inherited, **own}


def declare_columns(entity: Fields, in_keys: Iterable[Text], in_order: Iterable[Text], findings: Findings) -> Types:
    declared = entity.section("data_types")
    types: Types = {str(name): findings.parse(text, literals.parse_type) for name, text in declared.items()}
    places = {name: declared.at(name) for name in types}
    for name in in_keys:
        if name not in types:
            if meant := closest(name, declared, 0.85):
                findings.warn(
                    name.place, f"`{name}` is not in `data_types`, so it is a string. Did you mean `{meant}`?"
                )
            types[str(name)], places[str(name)] = STRING, name.place
    for name in in_order:
        if name not in types:
            if "data_types" not in entity.broken:
                meant = closest(name, types, 0.85)
                fix = f"Did you mean `{meant}`?" if meant else "Give it a type in `data_types`."
                findings.warn(name.place, f"`{name}` is named only in `order_by`, so it is read as a timestamp. {fix}")
            types[str(name)], places[str(name)] = TIMESTAMP, name.place
    _check_names(places, not entity.has("query"), findings)
    return types


def _check_names(places: dict[str, Place], is_of_files: bool, findings: Findings) -> None:
    seen: dict[str, str] = {}
    for name, place in places.items():
        if len(name) > MAX_NAME_LENGTH:
            findings.error(place, f"a column's name has at most {MAX_NAME_LENGTH} characters. Shorten it.")
        elif not re.fullmatch(r"[^\W_]\w*", name):
            findings.error(place, _why_not_a_name(name, is_of_files))
        elif (first := seen.setdefault(name.lower(), name)) != name:
            findings.error(place, f"`{name}` and `{first}` differ only by case. Spell the column one way.")


def _why_not_a_name(name: str, is_of_files: bool) -> str:
    if name.startswith("_metadata_"):
        fix = "Remove it. With no key, `append` keeps every row; `order_by` can say which of a key's rows wins."
        if is_of_files and name == "_metadata_source_file":
            fix = (
                "Add `file: {extra_columns: {origin: {from: path}}}`, and write `origin` here: it has the file's name."
            )
        return f"`{name}` is prata's own, and cannot be declared, required or part of a key. {fix}"
    if "," in name:
        fix = "Write several columns as a list, like [a, b]."
    elif reduced := reduce_name(name):
        fix = f"Write `{reduced}`, which matches the same header."
    else:
        fix = "A header with no letter or digit goes by its place: write `column_3` for the third."
    return f"`{name}` cannot name a column: use letters, digits and `_`, and not `_` first. {fix}"


def read_column(
    name: str, declared: DataType | None, required: bool, entity: Fields, tags: Tags, findings: Findings
) -> Column:
    fields = entity.section("columns").section(name)
    kind = declared.kind if declared else None
    for header in fields.texts("source"):
        if not header.strip():
            findings.error(header.place, "`source` is empty. Give the header as the file has it.")
    if required and fields.flag("may_be_absent"):
        message = f"`{name}` is a key or required, so a batch without it is held. Remove `may_be_absent`."
        findings.warn(fields.at("may_be_absent"), message)
    if kind:
        _check_fit(name, kind, fields, findings)
    low, high = _bounds(kind, fields, findings) if kind else (None, None)
    column = read_keys(
        Column,
        fields,
        findings,
        name=name,
        type=declared or STRING,
        required=required,
        tags=read_tags(fields, tags),
        null_values=read_null_values(fields if fields.has("null_values") else entity),
        valid_values=_valid_values(kind, fields, findings) if kind and fields.has("valid_values") else None,
        min=low,
        max=high,
    )
    _check_implied_decimals(column, fields, findings)
    _check_signs(fields.section("signs"), findings)
    _check_counted_formats(fields.texts("format"), findings)
    return column


def read_null_values(fields: Fields) -> tuple[str, ...] | None:
    return tuple(map(str, fields.texts("null_values"))) if fields.has("null_values") else None


def _check_fit(name: str, kind: Kind, fields: Fields, findings: Findings) -> None:
    fix = f"and `{name}` is of type {kind}. Remove it, or change the type in `data_types`."
    for key, declared in keys_of(Column).items():
        if declared.for_types and fields.has(key) and kind not in declared.for_types:
            findings.error(fields.at(key), f"`{key}` is for {'s and '.join(declared.for_types)}s, {fix}")
    if fields.flag("round") and kind != "decimal":
        findings.warn(fields.at("round"), f"`round` is for decimals, {fix}")
    if fields.has("identifier") and fields.text("case") == "lower":
        findings.error(fields.at("case"), "an `identifier` is stored in upper case. Remove `case`.")
    for bound in ("min", "max"):
        if fields.has(bound) and kind == "boolean":
            findings.error(fields.at(bound), f"`{bound}` is for values with an order, {fix}")
        elif fields.has(bound) and kind == "string":
            findings.warn(fields.at(bound), f"`{bound}` compares text letter by letter (10 comes before 9), {fix}")


def _check_implied_decimals(column: Column, fields: Fields, findings: Findings) -> None:
    if not (places := column.implied_decimals):
        return
    place, scale = fields.at("implied_decimals"), column.type.scale
    if places > literals.MAX_PRECISION:
        findings.error(place, f"`implied_decimals` counts digits, up to {literals.MAX_PRECISION}. For cents, write 2.")
    elif column.percent:
        fix = f"For a percentage with no mark, remove `percent` and write `implied_decimals: {places + 2}`."
        findings.error(fields.at("percent"), f"`percent` reads a % sign, and `implied_decimals` digits alone. {fix}")
    elif scale is not None and places > scale and not column.round:
        fix = "Widen it in `data_types`, or set `round`."
        findings.warn(place, f"{column.type} rejects a value that uses all {places} implied decimals. {fix}")


def _check_signs(signs: Fields, findings: Findings) -> None:
    seen: dict[str, str] = {}
    for mark in signs:
        if re.search(r"\d|%|^[\s.,]|\s$|^[-+]*$", mark):
            fix = "Give the letters that stand beside it, like C or D; + and - are always read."
            findings.error(signs.at(mark), f"the mark `{mark}` cannot be told from the number. {fix}")
        elif signs[first := seen.setdefault(mark.lower(), mark)] != signs[mark]:
            findings.error(signs.at(mark), f"marks are read in any case, so `{mark}` is `{first}`. Keep one of them.")


def _check_counted_formats(formats: Iterable[Text], findings: Findings) -> None:
    count = None
    for text in formats:
        if count and text in COUNTED_FORMATS:
            findings.error(text.place, f"a number could be `{count}` or `{text}`. Keep the one that the source writes.")
        elif count and re.fullmatch("(%[YymdjHMS])+", text):
            findings.warn(text.place, f"`{count}` may take digits that are meant as `{text}`. Put `{count}` last.")
        elif text in COUNTED_FORMATS:
            count = text


def _bounds(kind: Kind, fields: Fields, findings: Findings) -> tuple[str | None, str | None]:
    low, high = (findings.parse(fields.get(key), lambda text: literals.canonical(text, kind)) for key in ("min", "max"))
    if low is not None and high is not None and literals.comparable(low, kind) > literals.comparable(high, kind):
        findings.error(fields.at("min"), f"`min` ({low}) is over `max` ({high}), so no value is valid. Swap them.")
    return low, high


def _valid_values(kind: Kind, fields: Fields, findings: Findings) -> tuple[str, ...]:
    values = []
    for text in fields.texts("valid_values"):
        value = findings.parse(text, lambda written: literals.canonical(written, kind))
        if value is None:
            continue
        values.append(value)
        case = fields.text("case")
        if kind != "string" or fields.has("transform"):
            continue
        # Engines map one letter to one letter, where Python makes SS of ß.
        cased = (
            "".join(new if len(new := getattr(letter, case)()) == 1 else letter for letter in value) if case else value
        )
        if fields.has("identifier") and not re.fullmatch("[0-9A-Z]+", value):
            findings.error(
                text.place, f"an `identifier` is stored bare, so none is `{value}`. Write it as it is stored."
            )
        elif cased != value:
            findings.error(text.place, f"`case: {case}` never gives `{value}`. Write `{cased}`.")
        elif value != value.strip():
            findings.error(text.place, f"values are trimmed, so none is `{value}`. Write `{value.strip()}`.")
    return tuple(dict.fromkeys(values))
