"""Iceberg's maintenance, through its Java API, since the procedure for stray files refuses any younger than a day."""

import time
from typing import Any

from prata.engines.spark.database import SparkWarehouse, explaining_errors
from prata.engines.spark.session import spark_session
from prata.engines.upkeep import Scope, Upkeep
from prata.project import Project

_METADATA_FILES = "write.metadata.delete-after-commit.enabled"


def keep_up_iceberg(project: Project, scope: Scope) -> Upkeep:
    session: Any = spark_session(project)
    warehouse, started = SparkWarehouse(session), time.time()
    tables = sorted(warehouse.stored_tables() & set(scope.tables))
    totals, passed_over = [0] * 5, []
    with explaining_errors():
        for name in tables:
            relation = warehouse.relation(name)
            described = {row[0]: row[1] for row in warehouse.query(f"describe extended {relation}").rows}
            if (provider := str(described.get("Provider"))).lower() != "iceberg":
                passed_over.append(f"The old files of {name}, which is kept as {provider} and not as Iceberg.")
                continue
            project.progress(f"compacting {name}")
            table = _Table(session, warehouse, relation)
            (files, size), snapshots = table.measure(), table.snapshots()
            table.compact(scope)
            table.expire(scope, started)
            files_after, size_after = table.measure()
            counts = (files, files_after, size, size_after, len(snapshots - table.snapshots()))
            totals = [total + count for total, count in zip(totals, counts, strict=True)]
            if scope.keeps_nothing and len(table.snapshots()) > 1:
                passed_over.append(f"The snapshots of {name} that a tag or a branch keeps.")
        if scope.keeps_nothing:
            _remove_staging(session)
    files, files_after, size, size_after, expired = totals
    return Upkeep(files, files_after, size, size_after, expired, tuple(passed_over))


class _Table:
    def __init__(self, session: Any, warehouse: SparkWarehouse, relation: str) -> None:
        iceberg = session._jvm.org.apache.iceberg.spark
        self._warehouse, self._relation = warehouse, relation
        self._table = iceberg.Spark3Util.loadIcebergTable(session._jsparkSession, relation)
        self._actions = iceberg.actions.SparkActions.get(session._jsparkSession)

    def measure(self) -> tuple[int, int]:
        self._table.refresh()
        summary = dict(snapshot.summary()) if (snapshot := self._table.currentSnapshot()) else {}
        files = int(summary.get("total-data-files", 0)) + int(summary.get("total-delete-files", 0))
        return files, int(summary.get("total-files-size", 0))

    def snapshots(self) -> set[int]:
        return set(self._snapshot_times())

    def compact(self, scope: Scope) -> None:
        if not self._table.currentSnapshot():
            return
        self._actions.rewriteDataFiles(self._table).option("delete-file-threshold", "1").execute()
        self._table.refresh()
        if int(self._table.currentSnapshot().summary().get("total-delete-files") or 0):
            self._actions.rewritePositionDeletes(self._table).option("rewrite-all", "true").execute()
        if scope.keeps_nothing:
            self._drop_bounds_of_deleted_files()
        else:
            self._actions.rewriteManifests(self._table).execute()

    def expire(self, scope: Scope, started: float) -> None:
        if not self._table.properties().containsKey(_METADATA_FILES):
            self._table.updateProperties().set(_METADATA_FILES, "true").commit()
        # A snapshot was the table's state until the next one came, so the last one before the limit stays.
        limit = (time.time() + 1 - scope.keep.total_seconds()) * 1000
        if old := [moment for moment in self._snapshot_times().values() if moment < limit]:
            self._table.expireSnapshots().expireOlderThan(max(old) + scope.keeps_nothing).retainLast(1).commit()
        before = int((started - scope.stray_file_age.total_seconds()) * 1000)
        self._actions.deleteOrphanFiles(self._table).olderThan(before).execute()

    def _drop_bounds_of_deleted_files(self) -> None:
        """A manifest goes on listing a deleted file, with its least and greatest values, until it is written anew."""
        if self._lists_deleted_files():
            self._table.newAppend().commit()  # Any commit drops the manifests that list nothing else.
        if self._lists_deleted_files():
            self._actions.rewriteManifests(self._table).execute()
        if self._lists_deleted_files():  # Iceberg does not rewrite a table's only manifest.
            self._warehouse.query(f"insert overwrite {self._relation} select * from {self._relation}")
            self._table.refresh()
            self._table.newAppend().commit()

    def _lists_deleted_files(self) -> bool:
        self._table.refresh()
        return any(each.hasDeletedFiles() for each in self._table.currentSnapshot().dataManifests(self._table.io()))

    def _snapshot_times(self) -> dict[int, int]:
        self._table.refresh()
        return {each.snapshotId(): each.timestampMillis() for each in self._table.snapshots()}


def _remove_staging(session: Any) -> None:
    """The records that a killed load, `plan`, `verify` or `explain` had staged."""
    pattern = session._jvm.org.apache.hadoop.fs.Path(session.conf.get("spark.sql.warehouse.dir"), "prata_staging__*")
    files = pattern.getFileSystem(session._jsc.hadoopConfiguration())
    for folder in files.globStatus(pattern) or ():
        files.delete(folder.getPath(), True)
