"""The one clock. `PRATA_NOW` (ISO, UTC) stops it at a moment, for the macros too."""

import os
from datetime import UTC, datetime


def is_stopped() -> bool:
    return bool(os.environ.get("PRATA_NOW"))


def now() -> datetime:
    fixed = os.environ.get("PRATA_NOW")
    return in_utc(datetime.fromisoformat(fixed) if fixed else datetime.now(UTC))


def in_utc(moment: datetime) -> datetime:
    """Without a zone, as all metadata times are stored. A moment that has none is taken to be UTC already."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
