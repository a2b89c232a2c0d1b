"""What comes of parsing SodaCL."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any


@dataclass(frozen=True)
class ParseError:
    line: int
    message: str
    check: str | None = None
    """The text of the check that it is about."""


@dataclass(frozen=True)
class ParsedCheck:
    line: int
    table: str | None
    """As written after `checks for`."""
    config: Any


@dataclass
class Parsed:
    checks: list[ParsedCheck] = field(default_factory=list)
    errors: list[ParseError] = field(default_factory=list)
    headers: dict[str, int] = field(default_factory=dict)


def has_freshness_threshold(config: Any) -> bool:
    """Soda passes a freshness check whose threshold it cannot read. Seconds are among those, so they are read here."""
    settings = config.source_configurations or {}
    inline = config.source_line.partition(")")[2]
    for level, written in (
        ("fail", inline or settings.get("fail")),
        ("warn", None if inline else settings.get("warn")),
    ):
        if written and getattr(config, f"{level}_freshness_threshold") is None:
            seconds = re.fullmatch(r"(?: <|when >)=? (\d{1,12})s", str(written))
            if not seconds:
                return False
            setattr(config, f"{level}_freshness_threshold", timedelta(seconds=int(seconds[1])))
    return config.fail_freshness_threshold is not None or config.warn_freshness_threshold is not None
