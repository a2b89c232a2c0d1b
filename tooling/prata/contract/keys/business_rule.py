"""The keys of an item of `rules`."""

import re
from dataclasses import dataclass
from typing import Literal

from prata.contract.keys.declaration import key
from prata.contract.keys.shapes import choice, text
from prata.contract.literals import check_sql_expression
from prata.support.errors import UsageError


def _check_name(name: str) -> str:
    """Such a name needs no escape in JSON or SodaCL, and so can be looked for in a list's text."""
    if not re.fullmatch(r"\w[\w .-]{0,99}", name):
        raise UsageError(
            "a rule's name has up to 100 letters, digits, spaces, `_`, `.` and `-`, and starts with a letter or a"
            " digit. Put the rest in `message`."
        )
    return name.strip()


@dataclass(frozen=True, kw_only=True)
class BusinessRule:
    name: str = key(text(_check_name, filled=True), "What quarantine, warnings and reports call it.", required=True)
    expect: str = key(
        text(check_sql_expression, filled=True),
        "A SQL condition over the typed columns; under hold, an aggregate over the batch.",
        required=True,
    )
    on_fail: Literal["quarantine", "warn", "hold"] = key(
        choice("quarantine", "warn", "hold"),
        "quarantine (default) rejects the record, warn lets it in with a mark, hold stops the whole batch.",
        "quarantine",
    )
    message: str | None = key(text(filled=True), "The sentence for what breaks it.")


def is_breaking(old: tuple[BusinessRule, ...], new: tuple[BusinessRule, ...]) -> bool:
    """Whether data that loaded may be refused, or the table loses `_metadata_warnings`."""
    was, now = ({(rule.expect, rule.on_fail) for rule in rules if rule.on_fail != "warn"} for rules in (old, new))
    warned, warns = (any(rule.on_fail == "warn" for rule in rules) for rules in (old, new))
    return bool(now - was) or (warned and not warns)
