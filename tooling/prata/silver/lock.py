"""One run at a time for each target. The system drops the lock when its process dies, so none is ever left behind."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from prata.contract.naming import snake_case
from prata.errors import RetryableError
from prata.project import Project


@contextmanager
def run_lock(project: Project) -> Iterator[None]:
    path = project.root / "warehouse" / f".{snake_case(project.target)}.lock"
    path.parent.mkdir(exist_ok=True)
    lock = FileLock(path)
    other = f"another prata run on target `{project.target}`"
    try:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            project.progress(f"waiting for {other} to end")
            lock.acquire(timeout=project.lock_timeout)
    except Timeout:
        raise RetryableError(f"Gave up waiting for {other}. Run again when it ends, or raise --lock-timeout.") from None
    try:
        yield
    finally:
        lock.release()
