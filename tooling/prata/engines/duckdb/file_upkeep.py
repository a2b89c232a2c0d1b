"""A DuckDB file keeps deleted bytes through DELETE, DROP, VACUUM and CHECKPOINT. Only a copy leaves them behind."""

import os
import shutil
import sys
from contextlib import closing
from pathlib import Path

from prata.engines.base import QueryError
from prata.engines.duckdb import profile
from prata.engines.duckdb.database import DuckWarehouse, database_path, open_file
from prata.engines.upkeep import Upkeep
from prata.project import Project
from prata.support.errors import DataError, RetryableError
from prata.support.sql_text import quoted_name
from prata.support.whole_files import move

_COPY = "prata_copy"


def rewrite_file(project: Project) -> Upkeep:
    """A kill leaves the old file or the new one, and at most a draft that the next call writes over."""
    path = database_path(project).resolve()
    if not path.exists():
        return Upkeep()
    draft = path.with_name(f".{path.name}.part")
    with closing(open_file(project, read_only=False)) as writer:
        writer.query("checkpoint")
        remove_spill(_beside(path, ".tmp"))
    size = path.stat().st_size
    try:
        # A reader keeps writers out, and on closing it does not touch the WAL, which by then is the new file's.
        with closing(open_file(project, read_only=True)) as reader:
            if _beside(path, ".wal").exists():
                raise RetryableError(f"Another program wrote to {path} just now. Run again.")
            _remove(draft)
            _copy(project, reader, path, draft)
            if sys.platform != "win32":
                draft.replace(path)
        if sys.platform == "win32":  # There, a file that anyone has open cannot be replaced.
            move(draft, path)
    except PermissionError as error:
        raise RetryableError(f"{path} cannot be replaced: {error.strerror}. Close it elsewhere; run again.") from None
    finally:
        _remove(draft)
    return Upkeep(1, 1, size, path.stat().st_size)


def remove_spill(folder: Path) -> None:
    """What a killed DuckDB left of the rows that did not fit in memory."""
    for path in folder.glob("duckdb_temp_*"):
        path.unlink(missing_ok=True)


def _copy(project: Project, reader: DuckWarehouse, path: Path, draft: Path) -> None:
    ((name, tags),) = reader.query(
        "select database_name, tags from duckdb_databases() where database_name = current_database()"
    ).rows
    options = dict((profile.silver_attachment(project.connection) or {}).get("options") or {})  # Its encryption, say.
    options |= {"storage_version": tags["storage_version"].removesuffix("+"), "read_only": False}
    try:
        reader.query(profile.attach_sql({"alias": _COPY, "options": options}, draft, read_only=False))
        shutil.copymode(path, draft)
        reader.query(f"copy from database {quoted_name(name)} to {_COPY}")
        reader.query(f"checkpoint {_COPY}")
        reader.query(f"detach {_COPY}")
    except QueryError as error:
        kind = str(error).partition(":")[0]  # The rest may quote data.
        fix = (
            "DuckDB cannot copy some foreign keys: make the tables that have them again without"
            if kind == "Constraint Error"
            else "The copy needs as much free disk as the file takes. Make room"
        )
        raise DataError(f"{path} could not be copied ({kind}), and is as it was. {fix}, and run again.") from None
    if sys.platform != "win32" and os.geteuid() == 0:
        os.chown(draft, path.stat().st_uid, path.stat().st_gid)


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _remove(draft: Path) -> None:
    for path in (draft, _beside(draft, ".wal")):
        path.unlink(missing_ok=True)
