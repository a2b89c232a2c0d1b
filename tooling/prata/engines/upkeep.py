"""Compacting a warehouse. With nothing kept, no byte of a deleted row stays in it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from prata.project import Project

STRAY_FILE_AGE = timedelta(days=3)
"""A younger file that no table lists may belong to a write that is still going on."""


@dataclass(frozen=True)
class Upkeep:
    files_before: int = 0
    files_after: int = 0
    bytes_before: int = 0
    bytes_after: int = 0
    """Of the files that the tables read now, and not those that only old snapshots do."""
    snapshots_expired: int = 0
    passed_over: tuple[str, ...] = ()
    """A sentence for each place where deleted rows may stay."""


@dataclass(frozen=True)
class Scope:
    tables: Collection[str]
    """As `schema.name`. A file or a lake is taken whole; Spark's catalog may hold other people's tables."""
    keep: timedelta
    """How long a snapshot stays readable once another has replaced it."""

    @property
    def keeps_nothing(self) -> bool:
        return not self.keep

    @property
    def stray_file_age(self) -> timedelta:
        return self.keep and max(self.keep, STRAY_FILE_AGE)


def keep_up(project: Project, scope: Scope) -> Upkeep:
    """Call it with the warehouse closed."""
    if project.connection.get("type") == "spark":
        from prata.engines.spark.upkeep import keep_up_iceberg

        return keep_up_iceberg(project, scope)
    from prata.engines.duckdb.ducklake import lake_of
    from prata.engines.duckdb.file_upkeep import rewrite_file
    from prata.engines.duckdb.lake_upkeep import keep_up_lake

    lake = lake_of(project.connection)
    return keep_up_lake(project, lake, scope) if lake else rewrite_file(project)
