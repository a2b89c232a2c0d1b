"""What a reader is told, and what it finds out."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from prata.contract.model import FileSettings


@dataclass(frozen=True)
class ReadRequest:
    settings: FileSettings = field(default_factory=FileSettings)
    known_names: frozenset[str] = frozenset()
    """The reduced names that the contract expects: evidence for where the header is."""
    scratch: Path | None = None
    """Where archives are unpacked."""
    found: dict[str, str | int] = field(default_factory=dict)
    """The format, to which the reader adds the encoding, delimiter, sheet and header line that it used."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """How many lines were no records, by reason."""
    root: Path | None = None
    """The project's, where `file.reader` is."""
    text_names: frozenset[str] = frozenset()
    """The reduced names of the columns that are text, inside which a fixed line may end."""

    def count(self, reason: str, lines: int = 1) -> None:
        if lines:
            self.passed_over[reason] += lines

    @cached_property
    def _skipped(self) -> re.Pattern[str] | None:
        return re.compile(self.settings.skip_lines) if self.settings.skip_lines else None

    def is_skipped(self, line: str) -> bool:
        """Whether `skip_lines` matches the line's start, with or without an opening quote."""
        pattern = self._skipped
        return bool(pattern and (pattern.match(line) or (line.startswith(('"', "'")) and pattern.match(line[1:]))))

    def skips(self, line: str) -> bool:
        """As `is_skipped`, and counts the line."""
        is_skipped = self.is_skipped(line)
        self.count("skip_lines", is_skipped)
        return is_skipped
