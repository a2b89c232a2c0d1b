"""Gives dbt a process of its own, so that it starts on a spare core while prata lands files.

Only `prata run` asks for one. Without it, everything here is done in the caller's process, or not at all.
"""

import ctypes
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from prata.project import Project
from prata.support.errors import PrataError, RetryableError

T = TypeVar("T")
_PR_SET_PDEATHSIG = 1
_KILLED = -9
_SECONDS_TO_END = 5
_SECONDS_BETWEEN_STEPS = 0.25
_waiting: list[tuple[Any, Connection]] = []
"""The process and the way to it, until it has had its one call."""


@contextmanager
def head_start(project: Project) -> Iterator[None]:
    if sys.platform != "linux" or not _is_of_use(project):
        yield
        return
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(project, theirs, os.getpid()))
    with suppress(OSError), theirs:  # Where no process can be had, the run is only slower.
        process.start()
        _waiting.append((process, ours))
    try:
        yield
    finally:
        dismiss()
        ours.close()
        if process.pid:
            process.join(_SECONDS_TO_END)
            process.kill()
            process.join()


def prepare(work: Callable[[Project], object]) -> None:
    """Work that only makes the call quicker. It is left out if the call comes first."""
    for _, pipe in _waiting:
        with suppress(OSError):
            pipe.send((work, None))


def call(work: Callable[..., T], project: Project, *arguments: object, meanwhile: Iterable[None]) -> T:
    if not _waiting:
        return work(project, *arguments)
    process, pipe = _waiting.pop()
    try:
        with suppress(OSError):  # Its end shows below.
            pipe.send((work, arguments))
        for _ in meanwhile:
            if pipe.poll(_SECONDS_BETWEEN_STEPS):
                break
        outcome: T | Exception = pipe.recv()
    except KeyboardInterrupt:
        process.terminate()
        process.join()
        raise
    except (EOFError, ConnectionError):
        process.join()
        raise RetryableError(
            f"dbt's process ended with status {process.exitcode}, and what it had not committed is undone. Run again."
            + (" If memory ran out, lower `memory_limit` in prata.yml." if process.exitcode == _KILLED else "")
        ) from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def dismiss() -> None:
    """For a run that has found nothing to build."""
    while _waiting:
        _waiting.pop()[0].kill()


def _is_of_use(project: Project) -> bool:
    """DuckDB's threads would not survive a fork, and a Spark session must be shared with the scan."""
    if sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1 and "duckdb" not in sys.modules:
        with suppress(PrataError, OSError):  # The run reports it, in its turn.
            return project.connection.get("type") == "duckdb"
    return False


def _serve(project: Project, pipe: Connection, parent: int) -> None:
    # Ctrl-C reaches both processes, and dbt must be interrupted only once: by the run.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform == "linux":  # It must not outlive the run, whose lock covers it.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        return
    try:
        from prata.dbt import internals

        internals.import_dbt()
        work, arguments = pipe.recv()
        while arguments is None:
            if not pipe.poll():
                work(project)
            work, arguments = pipe.recv()
        pipe.send(work(project, *arguments))
    except (PrataError, OSError) as error:
        pipe.send(error)
    except KeyboardInterrupt:
        sys.exit(1)
