"""A destination of each kind, read as its users read it."""

import secrets
import shutil
from pathlib import Path

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from psycopg.rows import dict_row

from prata.support.object_storage import parse_storage


class Postgres:
    def __init__(self, server):
        self.server, self.name = server, f"dw_{secrets.token_hex(4)}"
        server.run(f"create database {self.name}")
        self.url = server.plain_url.rpartition("/")[0] + f"/{self.name}"
        self.settings, self.env = {"url": "${DW_URL}"}, {"DW_URL": self.url}

    def connect(self, **options):
        return psycopg.connect(self.url, row_factory=dict_row, **options)

    def run(self, sql):
        with self.connect(autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def read(self, name):
        return self.run(f"select * from {name}")

    def version(self, name):
        return self.run(f"select xmin::text, ctid::text from {name} order by 1, 2")

    def remove(self, name):
        self.run(f"drop schema {name.split('.')[0]} cascade")

    def make_by_hand(self, name):
        self.run(f"create schema if not exists {name.split('.')[0]}; create table {name} as select 'mine' as id")

    def edit(self, name):
        self.run(f"update {name} set nome = 'edited' where id = '1'")


class Files:
    def __init__(self, place, file_format):
        self.place, self.format = str(place), file_format
        self.storage = parse_storage(self.place, "") if "://" in self.place else None
        self.settings, self.env = {"url": self.place, "format": file_format}, {}
        self.options = self.storage and self.storage.object_store_options()

    def folder(self, name):
        return f"{self.place.replace('abfs://', 'az://')}/{name.replace('.', '/')}"

    def delta(self, name):
        return DeltaTable(self.folder(name), storage_options=self.options)

    def table(self, name):
        if self.format == "delta":
            return pa.table(QueryBuilder().register("t", self.delta(name)).execute("select * from t").read_all())
        return pq.read_table(self._path(name), filesystem=self.storage and self.storage.filesystem)

    def read(self, name):
        return self.table(name).to_pylist()

    def contents(self, name):
        """Each file's bytes."""
        if self.storage:
            return {
                path: self.storage.filesystem.cat_file(path) for path in self.storage.filesystem.find(self._path(name))
            }
        return {str(path): path.read_bytes() for path in Path(self._path(name)).rglob("*") if path.is_file()}

    def version(self, name):
        return self.contents(name)

    def remove(self, name):
        if self.storage:
            self.storage.filesystem.rm(self._path(name), recursive=True)
        else:
            shutil.rmtree(self._path(name))

    def make_by_hand(self, name):
        self._write(name, pa.table({"id": ["mine"]}))

    def edit(self, name):
        if self.format == "delta":
            self.delta(name).update({"nome": "'edited'"}, predicate="id = '1'")
            return
        table = self.table(name)
        rows = [row | {"nome": "edited"} if row["id"] == "1" else row for row in table.to_pylist()]
        self._write(name, pa.Table.from_pylist(rows, table.schema))

    def _path(self, name):
        return f"{self.storage.path if self.storage else self.place}/{name.replace('.', '/')}"

    def _write(self, name, table):
        if self.format == "delta":
            write_deltalake(self.folder(name), table, storage_options=self.options)
            return
        if not self.storage:
            Path(self._path(name)).mkdir(parents=True, exist_ok=True)
        pq.write_table(table, f"{self._path(name)}/data.parquet", filesystem=self.storage and self.storage.filesystem)
