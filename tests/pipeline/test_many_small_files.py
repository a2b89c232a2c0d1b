"""Many small batches are read from one staged copy, and must give what they give one by one."""

import pytest

from support.project import ScratchProject

CONTRACT = """
config: {template_version: "2.0", source_type: file, source_system: {name: Erp}}
entities:
  - {name: t, path: data/*, primary_key: [id], data_types: {id: integer, v: decimal}, on_schema_drift: evolve}
"""


@pytest.mark.slow
def test_each_small_file_keeps_its_own_evidence_and_rejections(tmp_path):
    scratch = ScratchProject.init(tmp_path)
    scratch.write("contracts/Fin_Erp.yml", CONTRACT)
    for number in range(1, 61):
        scratch.write(f"data/{number:02}.csv", f"id;v;loja\n{number};1.000;L{number}\n")
    scratch.write("data/61.csv", "id;v;loja\n61;1.5;a\n62;2.5;a\n63;3.5;a\n64;1.000;a\n65;1;a;b\n")
    scratch.prata("run", expect=None)
    assert "_bronze_1 as select" in (tmp_path / "logs/dbt.log").read_text()
    assert scratch.rows("select count(*), sum(v), count(distinct loja) from fin.t") == [(63, 60007.5, 61)]
    assert scratch.rows("select regra_violada from quarantine.records order by 1") == [
        ("ambiguous_value",),
        ("malformed_record",),
    ]
