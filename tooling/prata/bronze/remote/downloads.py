"""What every kind of server shares: the copy on disk, and the words for a failure."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from prata.support.errors import RetryableError

TIMEOUT_SECONDS = 30
SILENCE_SECONDS = 600
"""Once connected. A server may take minutes to make a report."""


@contextmanager
def downloaded(blocks: Iterable[bytes], scratch: Path) -> Iterator[Path]:
    scratch.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        copy = Path(folder) / "download"
        with copy.open("wb") as target:
            target.writelines(blocks)
        yield copy


def nanoseconds(time: object) -> int | None:
    seconds = time.timestamp() if isinstance(time, datetime) else time
    return round(seconds * 1_000_000) * 1000 if isinstance(seconds, int | float) else None


def out_of_reach(name: str, cause: str) -> RetryableError:
    return RetryableError(f"{name} is out of reach ({cause}). Nothing landed from it; run again.")


def cut_off(name: str) -> RetryableError:
    return RetryableError(f"{name}: the download was cut off. Nothing landed from it; run again.")
