"""Silver in a DuckLake: one writer at a time, and any number of readers beside it."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock

from prata.engines.base import Table
from prata.engines.duckdb import profile
from prata.engines.duckdb.catalog_lock import POSTGRES, CatalogLock, catalog_failure, catalog_lock
from prata.engines.duckdb.database import DuckWarehouse
from prata.locking import Lock, holding
from prata.project import Project
from prata.support.errors import DataError, UsageError

EXTENSION_SETTING = "PRATA_DUCKLAKE_EXTENSION"
_SCHEME = "ducklake:"
_SQLITE = "ducklake:sqlite:"
_CATALOG_EXTENSIONS = {_SQLITE: "sqlite_scanner", POSTGRES: "postgres_scanner"}
_COMMIT = re.compile(r"(?i)\bcommit[\s;]*\Z")


class LakeWarehouse(DuckWarehouse):
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, unapplied: Sequence[str], held: ExitStack, lock: Lock | None
    ) -> None:
        self._held, self._lock = held, lock
        super().__init__(connection, unapplied)

    def query(self, sql: str, parameters: Sequence[object] = ()) -> Table:
        check_before_commit(self._lock, sql)
        return super().query(sql, parameters)

    def close(self) -> None:
        with self._held:
            super().close()


def lake_of(connection: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The entry of a target's `attach` that is its `database`, if that is a DuckLake."""
    attached = profile.silver_attachment(connection)
    return attached if attached and attached.get("alias") and str(attached.get("path")).startswith(_SCHEME) else None


def load_extensions(connection: duckdb.DuckDBPyConnection, lake_path: str) -> None:
    """From the files that the setting lists; what is still missing, DuckDB finds or downloads."""
    files = [file for file in os.environ.get(EXTENSION_SETTING, "").split(",") if file]
    needed = ["ducklake", *(name for start, name in _CATALOG_EXTENSIONS.items() if lake_path.startswith(start))]
    for extension in files + [name for name in needed if name not in {Path(file).stem for file in files}]:
        try:
            if extension in needed:
                connection.install_extension(extension)
            connection.load_extension(extension)
        except duckdb.Error as error:
            raise UsageError(
                f"DuckDB {duckdb.__version__} cannot load the extension {extension}. Where it cannot download one, set"
                f" {EXTENSION_SETTING} to this version's files of {' and '.join(needed)}, with a comma between them."
                f"\n{error}"
            ) from None


def catalog_file(root: Path, lake_path: str) -> Path | None:
    """None where the catalog is a server."""
    return root / Path(lake_path.removeprefix(_SQLITE)).expanduser() if lake_path.startswith(_SQLITE) else None


def writer_lock(root: Path, lake: Mapping[str, Any], secrets: Sequence[Mapping[str, Any]]) -> Lock:
    """DuckLake would let two loads of one batch both commit. Either kind of lock goes when its process dies."""
    if lock := catalog_lock(lake, secrets, "writer"):
        return lock
    path = (catalog_file(root, lake["path"]) or root / "warehouse" / "ducklake").with_suffix(".lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.resolve(), is_singleton=True, thread_local=False)


def check_before_commit(lock: Lock | None, sql: str) -> None:
    if isinstance(lock, CatalogLock) and _COMMIT.search(sql[-100:]):
        lock.check()


def open_lake(project: Project, lake: Mapping[str, Any], read_only: bool) -> LakeWarehouse:
    """Reading a lake that is not there yet finds it empty."""
    with ExitStack() as held:
        connection = held.enter_context(duckdb.connect(config=profile.connection_config(project)))
        load_extensions(connection, lake["path"])
        unapplied = profile.apply_profile(connection, project)
        catalog = catalog_file(project.root, lake["path"])
        lock = None if read_only else writer_lock(project.root, lake, project.connection.get("secrets") or ())
        if lock:
            held.enter_context(holding(project, lock, "another program to finish writing to the lake"))
        if not (read_only and catalog and not catalog.exists()):
            _attach(connection, project.root, lake, read_only)
        return LakeWarehouse(connection, unapplied, held.pop_all(), lock)


def _attach(connection: duckdb.DuckDBPyConnection, root: Path, lake: Mapping[str, Any], read_only: bool) -> None:
    catalog = catalog_file(root, lake["path"])
    path = f"{_SQLITE}{catalog}" if catalog else lake["path"]
    try:
        connection.execute(profile.attach_sql(lake, path, read_only))
        connection.execute(f"use {lake['alias']}")
    except duckdb.Error as error:
        if read_only and "creating a new DuckLake is explicitly disabled" in str(error):
            return
        if "Unable to connect to Postgres" in str(error):
            raise catalog_failure(error) from None
        reason = f": {error}" if catalog else f" ({type(error).__name__})."  # A server's address may hold a password.
        raise DataError(f"The DuckLake in profiles.yml cannot be opened{reason}") from None
