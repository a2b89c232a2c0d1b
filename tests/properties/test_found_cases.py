"""Faults that the random histories found, each cut down to its least case."""

from prata import api
from prata.dbt.build import dbt_build
from support.project import ScratchProject


def test_versions_still_count_from_1_when_the_first_is_beaten(tmp_path):
    scratch = ScratchProject.init(tmp_path)
    keys = {"primary_key": ["id"], "data_types": {"id": "string", "v": "string", "dia": "date"}}
    scratch.contract({"t": keys | {"write_strategy": "versioned_append", "deduplication": {"order_by": ["dia desc"]}}})
    api.generate(scratch.project)
    for lines in (["1,A,2026-01-01", "1,B,2026-01-02"], ["1,C,2026-01-01"]):
        scratch.deliver("t", "id,v,dia", *lines)
        api.ingest(scratch.project)
        dbt_build(scratch.project)
    assert scratch.rows("select _metadata_version, v from fin.t order by 1") == [(1, "C"), (2, "B")]
