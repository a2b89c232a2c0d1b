"""Finds the columns of tax identifiers. Like a type, `identifier` is drafted only if it rejects no value."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from prata.infer.bronze_rows import BronzeRows
from prata.infer.column_types import TypedColumn
from prata.infer.sampling import STRING

# What a column may be called, and how many values rule out chance if it is not.
_OPTIONS = {
    ("cpf",): ("cpf", 2),
    ("cnpj",): ("cnpj", 2),
    ("cuit",): ("cuit|cuil", 4),
    ("rut",): ("rut", 6),
    ("nif",): ("nif|nie|cif|dni", 3),
    ("cpf", "cnpj"): ("cpf|cnpj", 3),
}
_MOST_REJECTED_SHARE = 0.3


class _Fit(NamedTuple):
    option: tuple[str, ...]
    rejected: int
    has_two_spellings: bool


def with_identifiers(bronze: BronzeRows, columns: Sequence[TypedColumn], key: Sequence[str]) -> list[TypedColumn]:
    """`columns` are in the sample's order."""
    rows = bronze.fetch(r"""
        select _origin from sample group by _origin
        having avg(regexp_full_match(raw, '\W*(\pL\W*){0,12}(\d[\pL ./-]*){7,14}\W*')::int) >= 0.5
    """)
    likely = {row["_origin"] for row in rows}
    return [
        _tried(bronze, column, n, column.name in key)
        if column.type.kind in ("string", "integer") and (n in likely or any(_is_named(column, o) for o in _OPTIONS))
        else column
        for n, column in enumerate(columns)
    ]


def _is_named(column: TypedColumn, option: tuple[str, ...]) -> bool:
    return re.search(rf"(?:^|_)(?:{_OPTIONS[option][0]})\d*(?:_|$)", column.name) is not None


def _tried(bronze: BronzeRows, column: TypedColumn, position: int, is_key: bool) -> TypedColumn:
    options = sorted(_OPTIONS, key=lambda option: not _is_named(column, option))
    options = [fit.option for fit in _fits(bronze, column, position, options)]
    fits = _fits(bronze, column, column.name, options) if options else []
    if not fits:
        return column
    best = min(fits, key=lambda fit: fit.rejected)
    what, setting = " or ".join(map(str.upper, best.option)), f"`identifier: [{', '.join(best.option)}]`"
    if best.rejected:
        share = f"{best.rejected:,} of {column.filled:,} values are not"
        doubt = f"it looks like a {what}, but {share}. To send them to quarantine, set {setting}."
    elif is_key and best.has_two_spellings:
        doubt = f"one {what} is written in two ways, which {setting} would make one key."
    else:
        return replace(column, type=STRING, identifiers=best.option, doubt=None)
    return replace(column, type=STRING, doubt=doubt)


def _fits(bronze: BronzeRows, column: TypedColumn, values: str | int, options: Sequence[tuple[str, ...]]) -> list[_Fit]:
    bronze.read_identifiers(values, options)
    measures = ", ".join(
        f"[sum(weight * (error_{i} is not null)::int), sum(weight * (value_{i} is not null)::int),"
        f" count(distinct value_{i}), count(value_{i})]"
        for i in range(len(options))
    )
    (row,) = bronze.fetch(f"select [{measures}] as measures from trial")
    return [
        _Fit(option, rejected, spellings > distinct)
        for option, (rejected, accepted, distinct, spellings) in zip(options, row["measures"], strict=True)
        if distinct >= (1 if _is_named(column, option) else _OPTIONS[option][1])
        and rejected <= _MOST_REJECTED_SHARE * (rejected + accepted)
    ]
