"""Collects problems, so that one run of `validate` shows them all."""

from collections.abc import Callable
from typing import TypeVar

from prata.contract.document import Text
from prata.contract.problems import Place, Problem
from prata.support.errors import UsageError

T = TypeVar("T")


class Findings(list[Problem]):
    def error(self, place: Place, message: str) -> None:
        self.append(Problem(place, message))

    def warn(self, place: Place, message: str) -> None:
        self.append(Problem(place, message, "warning"))

    def parse(self, text: Text | None, parser: Callable[[str], T]) -> T | None:
        """None where there is no text, or the parser refuses it."""
        if text is None:
            return None
        try:
            return parser(str(text))
        except UsageError as error:
            self.error(text.place, str(error))
            return None

    @property
    def has_errors(self) -> bool:
        return any(problem.severity == "error" for problem in self)
