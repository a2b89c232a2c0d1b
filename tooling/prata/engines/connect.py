"""Opens the warehouse of a project's target."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from prata.engines.base import Warehouse
from prata.project import Project
from prata.support.errors import UsageError


@contextmanager
def open_warehouse(project: Project, read_only: bool = False) -> Iterator[Warehouse]:
    with closing(_open(project, read_only)) as warehouse:
        yield warehouse


def _open(project: Project, read_only: bool) -> Warehouse:
    kind = project.connection.get("type")
    if kind == "spark":
        if not isinstance(project.bronze_root, Path):
            raise UsageError(
                f"Target `{project.target}` is Spark, which reads Bronze only from a folder. Mount the store where all"
                " executors see it and give that as `bronze_root`, or use a DuckDB or DuckLake target."
            )
        from prata.engines.spark.database import SparkWarehouse
        from prata.engines.spark.session import spark_session

        return SparkWarehouse(spark_session(project))
    if kind != "duckdb":
        raise UsageError(
            f"profiles.yml: target `{project.target}` is of type `{kind}`; prata runs on duckdb and on spark."
        )
    if project.connection.get("attach"):
        from prata.engines.duckdb.ducklake import lake_of, open_lake

        if lake := lake_of(project.connection):
            return open_lake(project, lake, read_only)
    from prata.engines.duckdb.database import open_file

    return open_file(project, read_only)
