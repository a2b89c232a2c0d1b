"""What a reader is told, and what it finds out."""

from dataclasses import dataclass, field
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
