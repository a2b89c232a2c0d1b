"""Tries each column's candidate types on every record. A type is kept only if it rejects none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from prata.contract.model import DataType
from prata.infer import hints
from prata.infer.bronze_rows import BronzeRows
from prata.infer.sampling import DOUBLE, EXACT, STRING, TIMESTAMP, SampledColumn
from prata.infer.trials import Reading

_COLUMNS_AT_ONCE = 25
_MOST_EXACT_DECIMALS = 12
_SPARE_DIGITS = 3
_SENTINEL = "its least value is negative and all nines. If that means no value, list it in `null_values`."
_MEASURES = {
    "filled": "count(value_{i})",
    "rejected": "count(error_{i})",
    "ambiguous": "count(*) filter (error_{i} = 'ambiguous_value')",
}
_NUMBER_MEASURES = {
    # Leading zeros, or more digits than a quantity has.
    "is_code": r"bool_or(not typed_{i} and regexp_full_match(raw_{i}, '\s*(0\d[\d.-]*|\d{{16,}})\s*'))",
    "is_typed": "bool_or(typed_{i})",
    "has_sentinel": "min(value_{i}) in (-999, -9999, -99999)",
}
_MEASURES_BY_TYPE = {
    DOUBLE: _NUMBER_MEASURES,
    EXACT: _NUMBER_MEASURES
    | {
        "digits": "max(length(split_part(abs(value_{i})::varchar, '.', 1)))",
        "scale": "max(length(rtrim(split_part(value_{i}::varchar, '.', 2), '0')))",
        "shows_decimals": r"bool_or(regexp_matches(raw_{i}, '[.,](\d\d?|\d{{4,}})\D*$'))",
    },
    TIMESTAMP: {"has_time": "bool_or(value_{i} <> value_{i}::date or not typed_{i} and ':' in raw_{i})"},
}


@dataclass(frozen=True)
class TypedColumn:
    name: str
    type: DataType
    filled: int
    """Records with a value."""
    rejected: int = 0
    personal: str | None = None
    doubt: str | None = None
    identifiers: tuple[str, ...] = ()
    merges: bool = False
    """Values that a database tells apart are read as one, as `A` is with a space after it."""


def choose_types(bronze: BronzeRows, columns: Sequence[SampledColumn], reading: Reading) -> list[TypedColumn]:
    left = {column.name: [*column.candidates, STRING] for column in columns}
    doubts = {column.name: column.doubt for column in columns}
    settled: dict[str, TypedColumn] = {}
    while pending := [column for column in columns if column.name not in settled][:_COLUMNS_AT_ONCE]:
        trials = [(column.name, left[column.name].pop(0)) for column in pending]
        for column, (name, tried), found in zip(pending, trials, _measure(bronze, trials, reading), strict=True):
            if tried == STRING:
                doubt = doubts[name] or _string_doubt(found)
                settled[name] = TypedColumn(name, STRING, found["filled"], found["rejected"], column.personal, doubt)
            elif found.get("is_code"):
                left[name], doubts[name] = [STRING], None
            elif found["rejected"]:
                doubts[name] = _why_not(tried, found)
            else:
                doubt = _SENTINEL if found.get("has_sentinel") else column.doubt
                settled[name] = TypedColumn(
                    name, _narrowed(name, tried, found), found["filled"], 0, column.personal, doubt
                )
    return [settled[column.name] for column in columns]


def _measure(bronze: BronzeRows, trials: Sequence[tuple[str, DataType]], reading: Reading) -> list[dict[str, Any]]:
    bronze.read_all(trials, reading)
    structs = [
        ", ".join(
            f"'{name}': {sql.format(i=i)}" for name, sql in (_MEASURES | _MEASURES_BY_TYPE.get(tried, {})).items()
        )
        for i, (_, tried) in enumerate(trials)
    ]
    (row,) = bronze.fetch(f"select {', '.join(f'{{{struct}}} as c{i}' for i, struct in enumerate(structs))} from trial")
    return list(row.values())


def _narrowed(name: str, tried: DataType, found: dict[str, Any]) -> DataType:
    if tried == TIMESTAMP and not found["has_time"]:
        return DataType("date")
    if tried != EXACT:
        return tried
    digits, scale = found["digits"] or 1, found["scale"] or 0
    # A price that has been whole so far will not stay so.
    is_amount = hints.names_an_amount(name) and not hints.names_a_key(name)
    if not scale and not found["shows_decimals"] and digits <= 18 and not is_amount:
        return DataType("integer")
    if scale > _MOST_EXACT_DECIMALS and found["is_typed"]:  # A binary fraction's noise.
        return DOUBLE
    scale = max(scale, 2)
    return DataType("decimal", 18 if digits + _SPARE_DIGITS + scale <= 18 else 38, scale)


def _why_not(tried: DataType, found: dict[str, Any]) -> str:
    what = {"timestamp": "date", "double": "number", "decimal": "number"}.get(tried.kind, tried.kind)
    total = found["filled"] + found["rejected"]
    if found["ambiguous"]:
        setting = "`format` (a two-digit year needs it) or `locale`" if tried == TIMESTAMP else "`locale`"
        share = f"{found['ambiguous']:,} of {total:,}"
        return f"it looks like a {what}, but {share} values have two readings. Set {setting}, and its type."
    return (
        f"it looks like a {what}, but {found['rejected']:,} of {total:,} values are not. "
        "Give it the type to send them to quarantine, or list them in `null_values`."
    )


def _string_doubt(found: dict[str, Any]) -> str | None:
    if found["rejected"]:
        return f"{found['rejected']:,} values have lost characters (U+FFFD), and their rows will go to quarantine."
    return None if found["filled"] else "it has no values to tell its type by."
