"""One run at a time for each target."""

from contextlib import AbstractContextManager

from filelock import FileLock

from prata.contract.naming import snake_case
from prata.locking import holding
from prata.project import Project


def run_lock(project: Project) -> AbstractContextManager[None]:
    path = project.root / "warehouse" / f".{snake_case(project.target)}.lock"
    path.parent.mkdir(exist_ok=True)
    return holding(project, FileLock(path), f"another prata run on target `{project.target}` to end")
