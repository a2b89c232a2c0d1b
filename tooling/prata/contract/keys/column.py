"""The keys of `columns.<name>`."""
# ruff: noqa: RUF009

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from prata.contract.keys.config import DESCRIPTION, TAGS, Tags
from prata.contract.keys.declaration import BY_HAND, key
from prata.contract.keys.shapes import FLAG, TEXTS, choice, list_of, map_of, one_or_more, text, whole_number
from prata.contract.literals import DataType, check_format, check_pattern, check_sql_expression, comparable
from prata.contract.naming import reduce_name
from prata.support.errors import UsageError

NULL_VALUES = TEXTS, "The texts that mean null, in place of the built-in lists. Empty text always does."
COUNTED_FORMATS = ("excel", "epoch_s", "epoch_ms", "epoch_us", "epoch_days")
IDENTIFIERS = ("cpf", "cnpj", "cuit", "rut", "nif")
HIDE, HASH, SHOW = "hide", "hash", "show"
_BOUND = "valid value. Numbers have a point, and dates are ISO."


def _check_format(text: str) -> str:
    if text in COUNTED_FORMATS:
        return text
    if "%" not in text and text.lower().startswith(("ex", "epoch", "unix")):
        raise UsageError(
            f"`{text}` is not a format. For a count of days or seconds, use: {', '.join(COUNTED_FORMATS)}."
        )
    return check_format(text)


def _check_mask(text: str) -> str:
    if text not in (HIDE, HASH, SHOW) and "*" not in text:
        raise UsageError(
            f'`{text}` is not a mask. Write {HIDE}, {HASH}, {SHOW}, or a template in quotes, like "***.###.###-**",'
            " where # shows a character and * hides one."
        )
    return text


def _has_fewer_values(old: "Column", new: "Column") -> bool:
    return new.valid_values is not None and not (old.valid_values and set(old.valid_values) <= set(new.valid_values))


def _in_order(low: str | None, high: str | None, old: "Column", new: "Column") -> bool:
    if low is None or high is None or old.type.kind != new.type.kind:
        return False
    return bool(comparable(low, new.type.kind) <= comparable(high, new.type.kind))


@dataclass(frozen=True)
class Column:
    name: str
    type: DataType
    required: bool = False
    """Listed in `required_columns`, part of a key, or the column that dates history."""
    source: tuple[str, ...] = key(
        TEXTS,
        "The header that this column reads; with a list, each record takes the one that it has a value for.",
        breaking=lambda old, new: not set(old.reduced_headers) <= set(new.reduced_headers),
    )
    description: str = key(*DESCRIPTION, "", shapes=False, breaking=BY_HAND)
    tags: Tags = key(*TAGS, shapes=False, breaking=BY_HAND)
    case: Literal["upper", "lower"] | None = key(choice("upper", "lower"), "Puts the text in upper or lower case.")
    formats: tuple[str, ...] = key(
        one_or_more(text(_check_format)),
        f"A strptime format, a count ({', '.join(COUNTED_FORMATS)}), or a list. Nothing else is then accepted.",
        name="format",
        for_types=("date", "timestamp"),
        breaking=lambda old, new: not old.formats or new.formats[: len(old.formats)] != old.formats,
    )
    null_values: tuple[str, ...] | None = key(*NULL_VALUES, None)
    """The column's own, else the entity's; None leaves the built-in lists in force."""
    round: bool = key(
        FLAG,
        "Round a decimal with digits beyond its scale, instead of rejecting it.",
        breaking=lambda old, _: old.round,
    )
    implied_decimals: int | None = key(
        whole_number(0),
        "How many of the last digits are decimals: with 2, 1250 is 12.50.",
        for_types=("decimal", "double"),
    )
    percent: bool = key(FLAG, "Reads 12,5% as 0.125.", for_types=("decimal", "double"))
    signs: Mapping[str, str] = key(
        map_of(choice("+", "-")),
        'The sign that a mark before or after the number stands for: {C: "+", D: "-"}.',
        for_types=("integer", "decimal", "double"),
        breaking=lambda old, new: not old.signs.items() <= new.signs.items(),
    )
    identifiers: tuple[str, ...] = key(
        one_or_more(choice(*IDENTIFIERS)),
        "The tax identifier that each value is, or a list. Its digits are checked, and it is stored bare.",
        name="identifier",
        for_types=("string",),
    )
    valid_values: tuple[str, ...] | None = key(
        list_of(text(), filled=True), "Any other value is invalid.", None, breaking=_has_fewer_values
    )
    """Like `min` and `max`: for other types than string, in canonical form (`1234.5`, ISO dates, `true`)."""
    pattern: str | None = key(
        text(check_pattern, filled=True),
        "A regular expression that values must match.",
        breaking=lambda _, new: new.pattern is not None,
    )
    min: str | None = key(
        text(),
        f"The least {_BOUND}",
        breaking=lambda old, new: new.min is not None and not _in_order(new.min, old.min, old, new),
    )
    max: str | None = key(
        text(),
        f"The greatest {_BOUND}",
        breaking=lambda old, new: new.max is not None and not _in_order(old.max, new.max, old, new),
    )
    transform: str | None = key(
        text(check_sql_expression, filled=True), "A SQL expression over value, the cleaned text, applied before typing."
    )
    may_be_absent: bool = key(
        FLAG, "A batch without this column is not drift.", breaking=lambda old, _: old.may_be_absent
    )
    references: str | None = key(
        text(str.strip), "domain.entity.column: a check that each value is found there.", shapes=False, breaking=False
    )
    subject: str | None = key(
        text(str.strip, filled=True),
        "Whom the value identifies, under any name, such as cpf. `prata erase NAME VALUE` finds the person by it.",
        shapes=False,
        breaking=False,
    )
    mask: str | None = key(
        text(_check_mask),
        'What served copies show: hide (null), hash (keyed), a template like "***.###.###-**", or show (the value).',
        shapes=False,
        breaking=lambda old, new: {old.mask, new.mask} != {None, SHOW},
    )

    @property
    def headers(self) -> tuple[str, ...]:
        """Those that it may be read from."""
        return self.source or (self.name,)

    @property
    def reduced_headers(self) -> list[str]:
        return list(dict.fromkeys(map(reduce_name, self.headers)))
