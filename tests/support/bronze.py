"""A project with nothing but a Bronze, for tests that need no dbt."""

from dataclasses import replace

import pyarrow.parquet as pq

from prata.bronze.ingest import ingest_entities
from prata.bronze.store import entity_folder
from prata.contract.model import Column, DataType, Entity, FileSettings, FileSource, Place, Rules
from prata.project import open_project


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
        return entity_folder(self.project, self.entity)

    def ingest(self, files=None):
        for name, content in (files or {}).items():
            (self.root / "data" / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ingest_entities(self.project, [self.entity])[0]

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
