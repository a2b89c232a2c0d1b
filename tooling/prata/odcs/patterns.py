"""An ODCS pattern may match anywhere in a value, as in JSON Schema. A contract's must match the whole of it."""

import re
from itertools import accumulate

from prata.contract.literals import check_pattern

_ANYTHING = r"[\s\S]*"
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.", re.DOTALL)


def anchored(pattern: str) -> str:
    return f"^(?:{pattern})$"


def whole(pattern: str) -> str:
    """The contract's pattern that takes the same values."""
    tokens = _TOKEN.findall(check_pattern(pattern))
    if any(token == "|" and depth == 0 for token, depth in zip(tokens, _depths(tokens), strict=True)):
        return f"{_ANYTHING}(?:{pattern}){_ANYTHING}"
    starts, ends = tokens[:1] == ["^"], tokens[-1:] == ["$"]
    inner = tokens[starts : len(tokens) - ends]
    if starts and ends and inner[:3] == ["(", "?", ":"] and 0 not in _depths(inner)[:-1]:
        inner = inner[3:-1]
    return check_pattern(("" if starts else _ANYTHING) + "".join(inner) + ("" if ends else _ANYTHING) or "(?:)")


def _depths(tokens: list[str]) -> list[int]:
    """How many groups are open after each token."""
    return list(accumulate((token == "(") - (token == ")") for token in tokens))
