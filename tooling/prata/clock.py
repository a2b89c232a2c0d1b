"""The one clock. `PRATA_NOW` (ISO, UTC) stops it at a moment, for the macros too."""

import os
from datetime import UTC, datetime


def is_stopped() -> bool:
    return bool(os.environ.get("PRATA_NOW"))


def now() -> datetime:
    """UTC without a zone, as all metadata times are stored."""
    fixed = os.environ.get("PRATA_NOW")
    moment = datetime.fromisoformat(fixed) if fixed else datetime.now(UTC)
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
