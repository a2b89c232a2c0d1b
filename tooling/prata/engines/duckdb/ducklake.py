"""Silver in a DuckLake: one writer at a time, and any number of readers beside it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import duckdb
from filelock import BaseFileLock, FileLock

from prata.engines.duckdb import profile
from prata.engines.duckdb.database import DuckWarehouse
from prata.locking import holding
from prata.project import Project
from prata.support.errors import DataError, UsageError

EXTENSION_SETTING = "PRATA_DUCKLAKE_EXTENSION"
_SCHEME = "ducklake:"
_SQLITE = "ducklake:sqlite:"


class LakeWarehouse(DuckWarehouse):
    def __init__(self, connection: duckdb.DuckDBPyConnection, unapplied: Sequence[str], held: ExitStack) -> None:
        super().__init__(connection, unapplied)
        self._held = held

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
    needed = ["ducklake", *(["sqlite_scanner"] if lake_path.startswith(_SQLITE) else [])]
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


def writer_lock(root: Path, lake_path: str) -> BaseFileLock:
    """DuckLake would let two loads of one batch both commit. The system drops this lock when its process dies."""
    path = (catalog_file(root, lake_path) or root / "warehouse" / "ducklake").with_suffix(".lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.resolve(), is_singleton=True, thread_local=False)


def open_lake(project: Project, lake: Mapping[str, Any], read_only: bool) -> LakeWarehouse:
    """Reading a lake that is not there yet finds it empty."""
    with ExitStack() as held:
        connection = held.enter_context(duckdb.connect(config=profile.connection_config(project)))
        load_extensions(connection, lake["path"])
        unapplied = profile.apply_profile(connection, project)
        catalog = catalog_file(project.root, lake["path"])
        if not read_only:
            lock = writer_lock(project.root, lake["path"])
            held.enter_context(holding(project, lock, "another program to finish writing to the lake"))
        if not (read_only and catalog and not catalog.exists()):
            _attach(connection, project.root, lake, read_only)
        return LakeWarehouse(connection, unapplied, held.pop_all())


def _attach(connection: duckdb.DuckDBPyConnection, root: Path, lake: Mapping[str, Any], read_only: bool) -> None:
    catalog = catalog_file(root, lake["path"])
    path = f"{_SQLITE}{catalog}" if catalog else lake["path"]
    try:
        connection.execute(profile.attach_sql(lake, path, read_only))
        connection.execute(f"use {lake['alias']}")
    except duckdb.Error as error:
        reason = f": {error}" if catalog else "."  # A server's address may hold a password.
        raise DataError(f"The DuckLake in profiles.yml cannot be opened{reason}") from None
