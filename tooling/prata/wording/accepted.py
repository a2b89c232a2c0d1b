"""What a column accepts. Each value is written as its column reads it, so that an owner can type it back."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from prata.contract.keys.column import COUNTED_FORMATS
from prata.contract.locales import date_order, decimal_mark
from prata.contract.model import Column, Entity
from prata.support.language import Phrase, composed, joined, phrase, plural
from prata.wording.lists import any_of

_MOST_LISTED = 40
_SOME_MOMENT = "2030-12-31 18:45:00"
_DAY_FORMATS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", None: "%Y-%m-%d"}
_SECONDS_IN = {"excel": "86400", "epoch_days": "86400", "epoch_s": "1", "epoch_ms": "0.001", "epoch_us": "0.000001"}
_MASK_PART = re.compile(r"(?:(\\d|\[0-9\])|(\[A-Z\])|\\([-./()+])|([-/ :_]))(?:\{(\d{1,2})\})?")


def accepted(entity: Entity, column: Column) -> Phrase:
    if column.valid_values:
        return _valid_values(entity, column)
    limits = [limit for limit in (_range(entity, column), _pattern(column.pattern)) if limit]
    example = None if limits else _example(entity, column)
    return joined(", ", filter(None, [_kind(column), example, *limits, _digits(column)]))


def choices(entity: Entity, column: Column) -> list[str]:
    """Dates go year first here, which no batch can read in another way."""
    return [_written(entity, column, value, _DAY_FORMATS[None]) for value in column.valid_values or ()]


def unmistakable(entity: Entity, column: Column) -> Phrase:
    """A form that has one reading."""
    if column.type.kind in ("date", "timestamp"):
        example = _written(entity, column, _SOME_MOMENT, _DAY_FORMATS[None])
        return phrase("a date with a four-digit year first, such as {example}", example=example)
    if column.percent:
        return phrase("a percentage with its sign, such as {example}", example=_written(entity, column, "0.875"))
    if column.type.kind == "integer":
        return phrase("a whole number in digits alone, such as {example}", example="8765")
    return phrase(
        "a number with no thousands mark, such as {whole}, or with a zero after three decimals, such as {fraction}",
        whole="8765",
        fraction=_written(entity, column, "8.765"),
    )


def _valid_values(entity: Entity, column: Column) -> Phrase:
    values = choices(entity, column)
    if rest := len(values[_MOST_LISTED:]):
        return any_of([*values[:_MOST_LISTED], plural("{n} other value", "one of {n} other values", rest)])
    return any_of(values)


def _kind(column: Column) -> Phrase:
    if column.identifiers:
        return phrase("a valid {identifier}, with all its digits", identifier=identifier_names(column))
    if column.implied_decimals:
        return plural(
            "digits alone, of which the last is a decimal",
            "digits alone, of which the last {n} are decimals",
            column.implied_decimals,
        )
    if column.percent:
        return phrase("a percentage")
    return {
        "string": phrase("text"),
        "integer": phrase("a whole number"),
        "boolean": phrase("yes or no"),
        "date": phrase("a date"),
        "timestamp": phrase("a date and time"),
    }.get(column.type.kind) or phrase("a number")


def identifier_names(column: Column) -> Phrase:
    return any_of([name.upper() for name in column.identifiers])


def _example(entity: Entity, column: Column) -> Phrase | None:
    kind, scale = column.type.kind, column.type.scale
    if kind in ("string", "boolean"):
        return None
    if kind in ("date", "timestamp"):
        value = _SOME_MOMENT
    else:
        whole = "" if column.percent else "8765"[: (column.type.precision or 99) - (scale or 0)]
        decimals = "" if kind == "integer" else "43"[:scale][: column.implied_decimals]
        value = f"0{whole}.{decimals}"
    return phrase("such as {example}", example=_written(entity, column, value))


def _range(entity: Entity, column: Column) -> Phrase | None:
    low, high = (bound and _written(entity, column, bound) for bound in (column.min, column.max))
    if low and high:
        return phrase("from {low} to {high}", low=low, high=high)
    if low:
        return phrase("from {low} on", low=low)
    return phrase("up to {high}", high=high) if high else None


def _digits(column: Column) -> Phrase | None:
    if column.type.kind != "decimal" or column.implied_decimals or column.percent:
        return None
    scale = column.type.scale or 0
    whole = (column.type.precision or 0) - scale
    digits = plural("{n} digit before the decimal mark", "{n} digits before the decimal mark", whole)
    if column.round:
        return phrase("with at most {digits}", digits=digits)
    return phrase("with at most {digits} and {decimals} after it", digits=digits, decimals=scale)


def _pattern(pattern: str | None) -> Phrase | None:
    """The commonest patterns are masks, which an owner can read."""
    if pattern is None:
        return None
    bare = pattern.removeprefix("^").removesuffix("$")
    if not bare or _MASK_PART.sub("", bare):
        return phrase("in the form of the expression {pattern}", pattern=pattern)
    mask = "".join(
        ("9" if digit else "A" if letter else escaped or sign) * int(times or 1)
        for digit, letter, escaped, sign, times in _MASK_PART.findall(bare)
    )
    if set(mask) == {"9"}:
        return plural("of {n} digit and nothing else", "of {n} digits and nothing else", len(mask))
    if set(mask) == {"A"}:
        return plural("of {n} capital letter", "of {n} capital letters", len(mask))
    if "A" in mask:
        return phrase("in the form {mask} (A is a capital letter, and 9 a digit)", mask=mask)
    return phrase("in the form {mask}", mask=mask)


def described(column: Column, text: str) -> str:
    """With the contract's own words on the column."""
    description = " ".join(column.description.split()).rstrip(".")
    return composed("{text} ({description})", text=text, description=description) if description else text


def _mark(entity: Entity) -> str:
    return decimal_mark(entity.locale) if entity.locale else "."


def _written(entity: Entity, column: Column, value: str, day_format: str | None = None) -> str:
    """`value` is in the contract's canonical form."""
    if column.type.kind in ("string", "boolean"):
        return value
    if column.type.kind in ("date", "timestamp"):
        moment = datetime.fromisoformat(value if column.type.kind == "timestamp" else value[:10])
        day = day_format or _DAY_FORMATS[date_order(entity.locale) if entity.locale else None]
        return _moment(entity, column, moment, day + (" %H:%M:%S" if column.type.kind == "timestamp" else ""))
    number = Decimal(value).scaleb(column.implied_decimals or 2 * column.percent)
    text = f"{number:f}".rstrip("0").rstrip(".") if "." in f"{number:f}" else f"{number:f}"
    # Three decimals could be a group of thousands.
    text += "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else ""
    return text.replace(".", _mark(entity)) + "%" * column.percent


def _moment(entity: Entity, column: Column, moment: datetime, usual: str) -> str:
    form = min(column.formats, key=COUNTED_FORMATS.__contains__, default=usual)
    zoned = moment.replace(tzinfo=ZoneInfo(entity.timezone))
    if form not in COUNTED_FORMATS:
        return zoned.strftime(form)
    start = datetime(1899, 12, 30) if form == "excel" else datetime(1970, 1, 1)
    elapsed = moment - start if form in ("excel", "epoch_days") else zoned - start.replace(tzinfo=UTC)
    count = Decimal(int(elapsed.total_seconds())) / Decimal(_SECONDS_IN[form])
    return f"{count:.8f}".rstrip("0").rstrip(".").replace(".", _mark(entity))
