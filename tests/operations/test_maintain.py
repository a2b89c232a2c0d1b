"""`prata maintain` on a DuckDB file. tests/engines has DuckLake and Iceberg."""

import stat
from pathlib import Path
from unittest import mock

import duckdb
import pytest

from support.project import ScratchProject

OWN_OBJECTS = """
    set force_compression = uncompressed;
    create schema mine; create type mine.mood as enum ('a', 'b'); create sequence mine.ids;
    create table mine.t (id int primary key default nextval('mine.ids'), name text, mood mine.mood,
        next int as (id + 1));
    insert into mine.t (name) values ('Zuleica'), ('Rui');
    create index by_name on mine.t (name); create macro mine.twice(x) as 2 * x;
    create view mine.v as select name, mine.twice(next) as n from silver_tecnica.mine.t;
    comment on column mine.t.name is 'it''s a name';
    checkpoint; delete from mine.t where id = 1"""


@pytest.fixture
def project(tmp_path):
    project = ScratchProject.init(tmp_path)
    project.tamper(OWN_OBJECTS)
    return project


def database(project):
    return project.root / "warehouse/silver_tecnica.duckdb"


def test_the_file_loses_its_deleted_bytes_and_nothing_else(project):
    database(project).chmod(0o640)
    spill = project.write("warehouse/silver_tecnica.duckdb.tmp/duckdb_temp_storage_DEFAULT-0.tmp", "Zuleica")
    project.write("warehouse/.silver_tecnica.duckdb.part", "a killed run's draft")
    assert b"Zuleica" in database(project).read_bytes()
    done = project.prata("maintain", "--format", "json").json()
    assert done["bytes_after"] == database(project).stat().st_size < done["bytes_before"]
    assert b"Zuleica" not in database(project).read_bytes()
    assert not spill.exists() and not list(project.root.glob("warehouse/*.part*"))
    assert stat.S_IMODE(database(project).stat().st_mode) == 0o640
    project.tamper("insert into mine.t (name, mood) values ('Eva', 'b')")
    assert project.rows("from mine.v order by n") == [("Rui", 6), ("Eva", 8)]
    assert project.value("select max(comment) from duckdb_columns() where schema_name = 'mine'") == "it's a name"
    assert project.value("select index_name from duckdb_indexes()") == "by_name"
    tags = project.value("select tags from duckdb_databases() where database_name = current_database()")
    assert tags["storage_version"] == "v1.4.0+"


def test_what_only_the_wal_has_is_kept(project):
    with duckdb.connect(database(project)) as connection:
        connection.execute("pragma disable_checkpoint_on_shutdown; insert into mine.t (name) values ('Eva')")
    assert Path(f"{database(project)}.wal").exists()
    project.prata("maintain")
    assert not Path(f"{database(project)}.wal").exists()
    assert project.rows("select name from mine.t order by id") == [("Rui",), ("Eva",)]


def test_a_copy_that_fails_leaves_the_file(project):
    with mock.patch.object(Path, "replace", side_effect=PermissionError(13, "Access is denied")):
        assert "Close it elsewhere" in project.prata("maintain", expect=3).text
    project.tamper(
        "create table tree (id int primary key, parent int references tree (id));"
        " insert into tree values (1, null); insert into tree values (2, 1)"
    )
    assert "foreign keys" in project.prata("maintain", expect=1).text
    assert sorted(path.name for path in project.root.glob("warehouse/*duckdb*")) == [database(project).name]
    assert project.value("select count(*) from tree, mine.t") == 2


def test_a_warehouse_that_is_not_there_is_not_made(tmp_path):
    project = ScratchProject.init(tmp_path)
    assert "0 files" in project.prata("maintain").text
    assert not database(project).exists()
    assert "not a length of time" in project.prata("maintain", "--keep", "soon", expect=2).text
