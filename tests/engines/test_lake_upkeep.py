"""`prata maintain` on DuckLake."""

import shutil

import pytest

from support.project import ScratchProject
from support.residue import holders

pytestmark = pytest.mark.engines
DATA = "warehouse/ducklake/data"


@pytest.fixture
def lake(tmp_path):
    lake = ScratchProject.init(tmp_path, env={"PRATA_TARGET": "ducklake"})
    lake.tamper("create schema serving")
    return lake


def snapshots(lake):
    return lake.value("select count(*) from ducklake_snapshots('silver_tecnica')")


def test_small_files_are_merged_and_recent_snapshots_stay(lake):
    lake.tamper("create table t (n int);" + "insert into t from range(100);" * 5)
    version = lake.value("select max(snapshot_id) from ducklake_snapshots('silver_tecnica')")
    lake.tamper("insert into t from range(100)")
    done = lake.prata("maintain", "--format", "json").json()
    assert (done["files_before"], done["files_after"], done["snapshots_expired"]) == (6, 1, 0)
    assert lake.value(f"select count(*) from t at (version => {version})") == 500
    before = snapshots(lake)
    assert f"{before - 1} snapshots expired" in lake.prata("maintain", "--keep", "0s").text
    assert (snapshots(lake), lake.value("select count(*) from t")) == (1, 600)
    assert len(list(lake.root.glob(f"{DATA}/main/t/*"))) == 1


def test_with_nothing_kept_no_deleted_byte_stays(lake):
    lake.tamper("""
        use serving;
        create table big as select n, if(n = 5, 'Zuleica', 'Rui') as name from range(1000) r(n);
        insert into big values (2000, 'Zuleica'), (2001, 'Eva'); delete from big where name = 'Zuleica';
        create table whole_file as select 'Rui' as name from range(100);
        insert into whole_file select 'Zuleica' from range(100); delete from whole_file where name = 'Zuleica';
        comment on column whole_file.name is 'kept';
        create table emptied as select 'Zuleica' as name from range(100); delete from emptied;
        create table dropped as select 'Zuleica' as name; drop table dropped;
        create table narrowed as select n, 'Zuleica' as name from range(100) r(n);
        alter table narrowed drop column name""")
    stray = lake.root / DATA / "serving/emptied/ducklake-of-a-killed-write.parquet"
    shutil.copy(next(stray.parent.glob("*.parquet")), stray)
    assert len(holders(lake.root, "Zuleica")) > 5
    lake.prata("maintain", "--keep", "0s")
    assert holders(lake.root, "Zuleica") == []
    counts = [
        lake.value(f"select count(*) from serving.{name}") for name in ("big", "whole_file", "emptied", "narrowed")
    ]
    assert counts == [1000, 100, 0, 100]
    assert lake.value("select max(comment) from duckdb_columns() where table_name = 'whole_file'") == "kept"


def test_files_of_others_in_the_lakes_folder_are_left(lake):
    lake.tamper("create table t as from range(100)")
    part = lake.write(f"{DATA}/bronze/fin_erp/t/batch/part-00000.parquet", "Bronze")
    assert "not the lake's alone" in lake.prata("maintain", "--keep", "0s").text
    assert part.exists()
