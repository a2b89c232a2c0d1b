"""Number formats such as `00000-000`, under which a number's leading zeros are part of a code."""

import operator
import re
from dataclasses import dataclass

_SECTION = re.compile(r'(?:"[^"]*"|\\.|\[[^\]]*\]|[^;])*')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(\d+)\]")
# A locale with no currency, a colour, a condition, and the signs that only leave room.
_UNSEEN = re.compile(r"\[(?:\$-[^\]]*|[^$\]]*)\]|[_*].")
_LITERAL = r'\\.|"[^"\d]*"'
_CODE = re.compile(rf"(?:[-0 ()]|{_LITERAL}|(?<=\\\.000)/)+")
_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}


@dataclass(frozen=True)
class Padding:
    sections: tuple[tuple[str, int, int], ...]
    """A comparison, its limit, and the digits shown. The first that holds counts."""

    def shown(self, number: int) -> str:
        digits = next((digits for sign, limit, digits in self.sections if _COMPARISONS[sign](number, limit)), 0)
        return str(number).zfill(digits)


def padding_of(code: str) -> Padding | None:
    sections, position = [], 0
    while position <= len(code):
        section = _SECTION.match(code, position)
        assert section
        condition, shown = _CONDITION.search(section[0]), _UNSEEN.sub("", section[0])
        digits = shown.count("0") if "00" in shown and _CODE.fullmatch(shown) else 0
        sections.append((condition[1], int(condition[2]), digits) if condition else (">=", 0, digits))
        if not condition:  # The rest is for negative numbers, zero and text.
            break
        position = section.end() + 1
    return Padding(tuple(sections)) if any(digits for *_, digits in sections) else None
