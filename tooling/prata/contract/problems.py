"""What is wrong in a file, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from prata.support.errors import UsageError


@dataclass(frozen=True, order=True)
class Place:
    file: str
    """From the project's root."""
    line: int = 1
    """0 for what is not a file, such as a command's argument."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Problem:
    place: Place
    message: str
    """What is wrong, then the fix."""
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return f"{self.place}: {self.severity}: {self.message}"


def refuse_errors(problems: Iterable[Problem]) -> None:
    if errors := [str(problem) for problem in problems if problem.severity == "error"]:
        raise UsageError("\n".join(errors))
