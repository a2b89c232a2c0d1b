"""Sends a large load's bytes to disk while it still runs, or its commit would wait for them all."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from prata.engines.duckdb.database import database_path
from prata.project import Project
from prata.support.errors import UsageError

_KEPT_BYTES = 256 * 2**20  # The file's end, which the next load reads and writes again.


def writing_behind(project: Project) -> Iterator[None]:
    """Each step is a hint to the kernel, about what the file has gained since the first. The commit still flushes.

    Never for a process that has the warehouse open: closing any handle on a file ends all its locks on it.
    """
    with suppress(OSError, UsageError):  # A lake has no such file.
        path = database_path(project)
        start = path.stat().st_size
        while sys.platform == "linux":
            yield
            if (length := path.stat().st_size - _KEPT_BYTES - start) > 0:
                with path.open("rb") as file:
                    # Starts to write those pages, and frees the written ones, so the load fills the same memory again.
                    os.posix_fadvise(file.fileno(), start, length, os.POSIX_FADV_DONTNEED)
