"""One run at a time for each target: in this folder, and on any machine if a DuckLake's catalog is in PostgreSQL."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock

from prata.contract.naming import snake_case
from prata.locking import holding
from prata.project import Project


@contextmanager
def run_lock(project: Project) -> Iterator[None]:
    path = project.root / "warehouse" / f".{snake_case(project.target)}.lock"
    path.parent.mkdir(exist_ok=True)
    waiting_for = f"another prata run on target `{project.target}` to end"
    with holding(project, FileLock(path), waiting_for), ExitStack() as held:
        if project.connection.get("attach"):
            from prata.engines.duckdb.catalog_lock import catalog_lock
            from prata.engines.duckdb.ducklake import lake_of

            lake = lake_of(project.connection)
            if lock := lake and catalog_lock(lake, project.connection.get("secrets") or (), "run"):
                held.enter_context(holding(project, lock, waiting_for))
        yield
