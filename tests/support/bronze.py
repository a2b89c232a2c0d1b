"""A project with nothing but a Bronze, for tests that need no dbt."""

import io
import json
import pickle
import subprocess
import sys
import zipfile
from dataclasses import replace
from datetime import date
from pathlib import Path
from uuid import uuid4

import pyarrow.parquet as pq

from prata.bronze.ingest import ingest_entities
from prata.bronze.store import location
from prata.contract.model import Column, DataType, Entity, FileSettings, FileSource, Place, Rules
from prata.project import open_project

# With caps on memory and CPU time, so that a runaway fails its test and spares the machine.
_INGEST = """
import json, pathlib, pickle, re, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from prata.bronze.ingest import ingest_entities
(result,) = ingest_entities(*pickle.loads(pathlib.Path(sys.argv[1]).read_bytes()))
print(json.dumps({
    "rows": sum(manifest.record_count for manifest in result.landed),
    "problems": [problem.message for problem in result.problems],
    "peak_mib": int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) // 1024,
    "heavy_imports": sorted({"pyarrow", "duckdb", "sqlalchemy", "fsspec"} & set(sys.modules)),
}))
"""


class Bronze:
    """Lands `data/*` as the entity `fin.t`."""

    def __init__(self, root):
        self.root = root
        (root / "data").mkdir(parents=True, exist_ok=True)
        (root / "prata.yml").write_text("{}")
        (root / "dbt_project.yml").write_text("profile: p")
        (root / "profiles.yml").write_text("p: {target: dev, outputs: {dev: {type: duckdb}}}")
        self.project = open_project(root)
        self.entity = Entity("fin", "Erp", None, "t", "fin", "fin_erp", Place("Fin_Erp.yml"), FileSource("data/*"))

    def configure(self, *, columns=(), file=None, **changes):
        if columns:
            changes["rules"] = Rules(tuple(Column(name, DataType("string")) for name in columns))
        if file is not None:
            changes["source"] = replace(self.entity.source, settings=FileSettings(**file))
        self.entity = replace(self.entity, **changes)
        return self

    @property
    def folder(self):
        return Path(location(self.project, self.entity))

    def ingest(self, files=None):
        for name, content in (files or {}).items():
            (self.root / "data" / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ingest_entities(self.project, [self.entity])[0]

    def ingest_elsewhere(self):
        """Starts a process that ingests, and prints as JSON what came of it."""
        job = self.root / f"{uuid4()}.pickle"
        job.write_bytes(pickle.dumps((self.project, [self.entity])))
        return subprocess.Popen([sys.executable, "-c", _INGEST, job], stdout=subprocess.PIPE)

    def report_from_elsewhere(self):
        with self.ingest_elsewhere() as process:
            return json.load(process.stdout)

    def land(self, content, name="1.csv"):
        result = self.ingest({name: content})
        assert not result.problems, result.problems
        (manifest,) = result.landed
        return manifest

    def refusal(self, content, name="1.csv"):
        result = self.ingest({name: content})
        (problem,) = result.problems
        assert not result.landed and name in problem.message and problem.status == 1
        return problem.message

    def table(self, manifest):
        return pq.read_table(sorted((self.folder / manifest.batch_id).glob("*.parquet")), partitioning=None)

    def values(self, manifest, column):
        return self.table(manifest)[column].to_pylist()

    def rows(self, manifest):
        """The header, then each record's cells; a malformed record is its text."""
        names = [column.name for column in manifest.columns]
        records = self.table(manifest).to_pylist()
        cells = [row["_metadata_malformed"] or [row[name] for name in names] for row in records]
        return [[column.header for column in manifest.columns], *cells]


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook(sheets, finish=None, **options):
    """`finish` is given the book, to add what plain rows cannot."""
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True, "default_date_format": "dd/mm/yyyy", **options}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
        if finish:
            finish(book)
    return out.getvalue()


def xls(rows):
    import xlwt

    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("a")
    for index, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(
                index, column, value, xlwt.easyxf(num_format_str="dd/mm/yyyy" if isinstance(value, date) else "General")
            )
    book.save(out)
    return out.getvalue()
