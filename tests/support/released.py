"""The project that prata 0.1.0 made, for tests of upgrades. tests/compatibility/README.md says what it holds."""

import json
import tarfile
from collections import Counter
from unittest import mock

import duckdb

from support.project import REPOSITORY, ScratchProject

ARCHIVE = REPOSITORY / "tests/compatibility/project_0.1.0.tar.xz"
AFTER_ITS_LAST_RUN = "2026-03-04T12:00:00"


def unpack_released(root, checkout=False):
    """As it lay on its user's disk or, with `checkout`, with source files that have the present time."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(root, filter="data")
    if checkout:
        for path in root.glob("data/*/*"):
            path.touch()
    else:
        for cache in root.glob("warehouse/bronze/*/*/.hashes.json"):
            cache.write_text(
                json.dumps({_here(root, key): item for key, item in json.loads(cache.read_text()).items()})
            )
    return ScratchProject(root, {"PRATA_NOW": AFTER_ITS_LAST_RUN})


def released_revision():
    """Holds RESULTS_REVISION at that of 0.1.0, under which the same rules must still have the same version."""
    return mock.patch("prata.generate.rules.RESULTS_REVISION", 1)


def _here(root, key):
    """The hash cache knows a file by its change time and inode too, which no archive can restore."""
    status = (root / key.split()[0]).stat()
    return f"{key.rsplit(':', 2)[0]}:{status.st_ctime_ns}:{status.st_ino}"


class Tables:
    """A copy of every table and view in a project's warehouse, read with no code of prata's."""

    def __init__(self, project):
        with duckdb.connect(project.root / "warehouse/silver_tecnica.duckdb", read_only=True) as database:
            names = database.sql("select table_schema || '.' || table_name from information_schema.tables").fetchall()
            found = {name: database.sql(f"from {name}") for (name,) in names}
            self.types = {name: dict(zip(t.columns, map(str, t.types), strict=True)) for name, t in found.items()}
            self._rows = {name: table.fetchall() for name, table in found.items()}

    def rows(self, table, columns, **where):
        """Counted, so that their order does not matter and a doubled row does."""
        named = (dict(zip(self.types[table], row, strict=True)) for row in self._rows[table])
        return Counter(tuple((c, str(row[c])) for c in columns) for row in named if where.items() <= row.items())
