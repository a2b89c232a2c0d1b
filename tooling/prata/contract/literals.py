"""The small languages inside a contract: types, bounds, date formats, patterns and SQL fragments."""

import re
import unicodedata
import warnings
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal, cast

from prata.contract.document import as_boolean
from prata.support.errors import UsageError

Kind = Literal["string", "integer", "decimal", "double", "boolean", "date", "timestamp"]
MAX_PRECISION = 38
DIRECTIVES = "YymdHIMSfpbBjz%"
_NUMBER = re.compile(r"[-+]?([0-9]{1,400}(\.[0-9]{0,400})?|\.[0-9]{1,400})([eE][-+]?[0-9]{1,3})?")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?")
_EXAMPLES = {"integer": "-12", "boolean": "true", "date": "2026-01-31", "timestamp": "2026-01-31 23:59:00"}
_SQL_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")
_ERROR_CALL = re.compile(r"""'[^']*'|"[^"]*"|(\berror\s*\()(?=\s*'((?:[^']|'')*)'\s*\)|)""", re.IGNORECASE)
_PATTERN_TOKEN = re.compile(
    r"\\[pPx]\{\w+\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?<?.|[*+?}]\+|\{\d*,?\d*(?=\})", re.DOTALL
)
_UNICODE_CLASS = re.compile(r"\\[pP](?:\{[A-Z][a-z]?\}|[A-Z])|\\x\{[0-9a-fA-F]+\}|(\\z)|\\.", re.DOTALL)


@dataclass(frozen=True)
class DataType:
    kind: Kind
    precision: int | None = None
    scale: int | None = None

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})" if self.kind == "decimal" else self.kind


def parse_type(text: str) -> DataType:
    if not text.startswith("decimal"):
        return DataType(cast(Kind, text.strip()))
    precision, scale = map(int, re.findall(r"\d+", text) or (18, 4))
    if not 1 <= precision <= MAX_PRECISION or scale > precision:
        raise UsageError(
            f"`{text}` cannot be stored. Give 1 to {MAX_PRECISION} digits in all, then how many of them are decimals."
        )
    return DataType("decimal", precision, scale)


def canonical(text: str, kind: Kind) -> str:
    """A bound or a valid value. Contracts write these one way, whatever the locale of the data."""
    if kind == "string":
        return unicodedata.normalize("NFC", text)
    try:
        if kind == "boolean" and (truth := as_boolean(text)) is not None:
            return str(truth).lower()
        if kind == "date" and _MOMENT.fullmatch(text):
            return date.fromisoformat(text).isoformat()
        if kind == "timestamp" and _MOMENT.fullmatch(text):
            return datetime.fromisoformat(text).isoformat(" ")
    except ValueError:
        pass
    if kind in ("integer", "decimal", "double") and _NUMBER.fullmatch(text):
        number = Decimal(text)
        digits = f"{number:f}" if number else "0"
        digits = digits.rstrip("0").removesuffix(".") if "." in digits else digits
        if kind != "integer" or ("." not in digits and -(2**63) <= number < 2**63):
            return digits
    raise UsageError(f"`{text}` is not a value of type {kind}. Write it like {_EXAMPLES.get(kind, '1234.5')}.")


def comparable(value: str, kind: Kind) -> Any:
    """Takes a value in canonical form."""
    return Decimal(value) if kind in ("integer", "decimal", "double") else value


def check_format(text: str) -> str:
    used = [letter for letter in re.findall("%(.?)", text, re.DOTALL) if letter != "%"]
    if unknown := [letter for letter in used if not letter or letter not in DIRECTIVES]:
        known = " ".join(f"%{letter}" for letter in DIRECTIVES)
        raise UsageError(f"`%{unknown[0]}` is not a directive that every engine reads. Use: {known}.")
    if not {"Y", "y"} & set(used):
        raise UsageError(f"the format `{text}` has no year. Write it with strptime's directives, like %d/%m/%Y.")
    if len(used) != len(set(used)):
        raise UsageError(f"the format `{text}` has a directive twice. %m is the month, and %M the minute.")
    if "M" in used and not {"H", "I"} & set(used):
        raise UsageError(f"the format `{text}` has minutes (%M) and no hour. The month is %m.")
    if ("I" in used) != ("p" in used):
        raise UsageError(f"the format `{text}` needs %I and %p together. For a 24-hour clock, use %H alone.")
    return text


def check_pattern(text: str) -> str:
    """DuckDB runs it with RE2 and Spark with Java, so it must mean the same to both."""
    for token in _PATTERN_TOKEN.findall(text):
        too_many = token.startswith("{") and any(int(count[:9]) > 1000 for count in re.findall(r"\d+", token))
        if too_many or re.fullmatch(r"\\[1-9kZuUN]|\(\?(<.|[^:ims-])|[*+?}]\+|\{,\d*", token):
            raise UsageError(
                f"the pattern has `{token}`, which not every engine runs. Write it without lookaround, "
                "backreferences, named groups, possessive repeats or counts over 1000."
            )
    # Python lacks a few escapes that both engines have.
    plain = _UNICODE_CLASS.sub(lambda found: "$" if found[1] else "a" if len(found[0]) > 2 else found[0], text)
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(plain)
    except (re.error, RecursionError, OverflowError) as error:
        raise UsageError(f"the pattern is not a regular expression ({error}). Mend it, in single quotes.") from None
    return text


def check_sql_expression(text: str) -> str:
    """The engine judges the SQL itself; this only makes sure that it cannot reach outside its brackets."""
    bare, depth = _SQL_QUOTED.sub(" ", text), 0
    for bracket in re.findall("[()]", bare):
        depth += 1 if bracket == "(" else -1
        if depth < 0:
            break
    if depth or re.search("['\"`]", bare):
        raise UsageError("this SQL has a quote or a bracket with no partner. Close it.")
    if re.search(r";|--|/\*", bare):
        raise UsageError("this must be one SQL expression. Remove the `;` or the comment.")
    return text.strip()


def error_texts(text: str) -> list[str]:
    """What the calls of error() say, where that is one text in quotes."""
    return list(dict.fromkeys(found[2].replace("''", "'") for found in _ERROR_CALL.finditer(text) if found[2]))


def without_errors(text: str, but: str | None = None) -> str:
    """The SQL with a null for each call of error(), except those that say `but`."""

    def replaced(found: re.Match[str]) -> str:
        is_kept = not found[1] or (found[2] and found[2].replace("''", "'") == but)
        return found[0] if is_kept else "nullif(null, "

    return _ERROR_CALL.sub(replaced, text)


def sql_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub("'[^']*'", " ", text).lower()))
