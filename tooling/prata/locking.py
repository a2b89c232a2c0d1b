"""Waiting for a lock that goes when its process dies, so none is ever left behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from prata.project import Project
from prata.support.errors import RetryableError


class Lock(Protocol):
    def acquire(self, timeout: float | None = None) -> object:
        """Raises filelock's Timeout."""

    def release(self) -> None: ...


class Busy(RetryableError):
    """Another run has the lock."""


def gave_up(waiting_for: str) -> Busy:
    return Busy(f"Gave up waiting for {waiting_for}. Run again later, or raise --lock-timeout.")


@contextmanager
def holding(project: Project, lock: Lock, waiting_for: str) -> Iterator[None]:
    """`waiting_for` completes "waiting for ...", which is said if the lock is taken."""
    from filelock import Timeout

    try:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            project.progress(f"waiting for {waiting_for}")
            lock.acquire(timeout=project.lock_timeout)
    except Timeout:
        raise gave_up(waiting_for) from None
    try:
        yield
    finally:
        lock.release()
