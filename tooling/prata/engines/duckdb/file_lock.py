"""One process at a time may write a DuckDB file. The others wait their turn."""

import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import duckdb

from prata.support.errors import RetryableError

T = TypeVar("T")
_HOLDER = re.compile(r"(?:lock is held in|File is already open in)\s+(.+? \(PID \d+\))")
_HELD = re.compile("Could not set lock|File is already open in")


def holder_of_file(error: BaseException) -> str | None:
    """Who has the file, if that is what the error is about."""
    message = str(error)
    # Windows gives the reason in the user's language, and names no holder on another machine.
    if _HELD.search(message) or (sys.platform == "win32" and "Cannot open file" in message):
        return found[1] if (found := _HOLDER.search(message)) else "another program"
    return None


def when_free(connect: Callable[[], T], path: Path, timeout: float, progress: Callable[[str], None]) -> T:
    deadline, announced = time.monotonic() + timeout, False
    while True:
        try:
            return connect()
        except duckdb.Error as error:
            if not (holder := holder_of_file(error)):
                raise
        if time.monotonic() >= deadline:
            raise RetryableError(f"{path} is held by {holder}. Close it there, or raise --lock-timeout.")
        if not announced:
            progress(f"waiting for {holder} to let go of {path.name}")
            announced = True
        time.sleep(0.2)
