"""Writing a file whole or not at all."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)


def move(source: Path, target: Path) -> None:
    """Windows moves nothing that is open, and virus scanners and indexers open each new file for a moment."""
    for pause in (*_PAUSES, None):
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if pause is None:
                cause = "it is read-only, or open in another program; if so, close it there"
                raise PermissionError(None, cause, str(target)) from error
            time.sleep(pause)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:50]}.{os.getpid()}.tmp")  # The whole name might leave no room for the rest.
    try:
        yield draft
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)
