"""Opens the warehouse of a project's target."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from prata.errors import UsageError
from prata.project import Project
from prata.warehouse.base import Warehouse


@contextmanager
def open_warehouse(project: Project, read_only: bool = False) -> Iterator[Warehouse]:
    kind = project.connection.get("type")
    if kind != "duckdb":
        raise UsageError(f"profiles.yml: target `{project.target}` is of type `{kind}`; prata runs on duckdb.")
    from prata.warehouse.duck import open_file

    with closing(open_file(project, read_only)) as warehouse:
        yield warehouse
