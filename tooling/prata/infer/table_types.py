"""Tries the catalog's types on the samples, of all tables at once: a trial costs the same for one column or many."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from prata.contract.model import DataType, Rules
from prata.infer.catalog import SourceColumn
from prata.infer.catalog_types import ANY_NUMBER, DATE, INTEGER
from prata.infer.column_types import TypedColumn
from prata.infer.sampling import BOOLEAN, DOUBLE, STRING, TIMESTAMP
from prata.infer.trials import Reading, Trials

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIME_OF_DAY = re.compile(r"[ T](?!00:00(:00(\.0+)?)?$)\d\d?:\d\d")
_DAY_AS_TEXT = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d/\d\d/\d{4}.*|(19|20)\d\d[01]\d[0-3]\d")


class _Fit(NamedTuple):
    type: DataType
    filled: int = 0
    rejected: int = 0
    merges: bool = False


def fit_types(trials: Trials, columns: Sequence[SourceColumn], reading: Reading) -> list[TypedColumn]:
    left = {number: _candidates(column) for number, column in enumerate(columns)}
    fits: dict[int, list[_Fit]] = defaultdict(list)
    while left:
        by_type = defaultdict(list)
        for number, types in left.items():
            by_type[types.pop(0)].append(number)
        for tried, numbers in by_type.items():
            for number, fit in _try(trials, {number: columns[number] for number in numbers}, tried, reading).items():
                fits[number].append(fit)
        left = {number: types for number, types in left.items() if types and fits[number][-1].rejected}
    return [_chosen(column, fits[number]) for number, column in enumerate(columns)]


def texts_of(column: SourceColumn) -> list[str]:
    return [text for text, _ in column.values if text.strip()]


def _candidates(column: SourceColumn) -> list[DataType]:
    types, texts = column.declared.types, texts_of(column)
    if not types and texts and all(typed for text, typed in column.values if text):
        is_truth, is_day = set(texts) <= {"true", "false"}, _ISO_DAY.match(texts[0])
        types = (BOOLEAN,) if is_truth else (DATE,) if is_day else (INTEGER, ANY_NUMBER[0], DOUBLE)
    if types == (DATE,) and any(map(_TIME_OF_DAY.search, texts)):  # A date would drop the time.
        types = (TIMESTAMP,)
    return list(dict.fromkeys((*types, STRING)))


def _try(trials: Trials, columns: dict[int, SourceColumn], tried: DataType, reading: Reading) -> dict[int, _Fit]:
    cells = [(number, *value, count) for number, column in columns.items() for value, count in column.values.items()]
    fits = dict.fromkeys(columns, _Fit(tried))
    if not cells:
        return fits
    table = pa.table(list(zip(*cells, strict=True)), ["_origin", "raw_0", "typed_0", "weight"])
    trials.database.register("sampled", table)
    trials.read("from sampled", [tried], reading, ["_origin", "weight"])
    counts = trials.fetch(
        "select _origin, sum(weight * (value_0 is not null)::int) as filled,"
        " sum(weight * (error_0 is not null)::int) as rejected,"
        " count(value_0) > count(distinct value_0) as merges from trial group by _origin"
    )
    return fits | {row["_origin"]: _Fit(tried, row["filled"], row["rejected"], row["merges"]) for row in counts}


def _chosen(column: SourceColumn, fits: Sequence[_Fit]) -> TypedColumn:
    """A few values that do not fit are the source's mistakes. More would keep the gate closed."""
    first, last, rows = fits[0], fits[-1], column.values.total()
    typed = TypedColumn(column.bronze.name, last.type, last.filled, last.rejected, merges=last.merges)
    share = f"{first.rejected:,} of {rows:,} values sampled do not fit {first.type}"
    if not column.declared.types:
        return typed if last.filled else replace(typed, doubt="it has neither a type nor values to tell one by.")
    if first.type == STRING:
        texts = texts_of(column)
        if first.rejected:
            return replace(typed, doubt=f"{first.rejected:,} values have lost characters, and will go to quarantine.")
        if texts and all(map(_DAY_AS_TEXT.fullmatch, texts)):
            return replace(
                typed, doubt="it is text that looks like dates. If all will be, make it a date or timestamp."
            )
        return typed
    if not first.rejected:
        return typed
    if last.type == STRING and 100 * first.rejected <= (100 - Rules(()).min_quality_score) * rows:
        doubt = f"{share}, and will go to quarantine. If they mean no value, list them in `null_values`."
        return TypedColumn(typed.name, first.type, first.filled, first.rejected, doubt=doubt, merges=first.merges)
    return replace(typed, doubt=f"{share}, so it is wider. To send such values to quarantine, give it that type.")
