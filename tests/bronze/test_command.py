import json

import pytest
from click.testing import CliRunner

from prata.cli.main import prata

CONTRACT = """
config: {template_version: "1.0", source_type: file, source_system: {name: Erp}}
entities:
  - {name: t, path: data/*}
  - {name: u, path: absent/*}
"""


@pytest.fixture
def ingest(bronze):
    (bronze.root / "contracts").mkdir()
    (bronze.root / "contracts/Fin_Erp.yml").write_text(CONTRACT)
    (bronze.root / "data/1.csv").write_text("Vendas\n\nid,v\n1,a\n")
    return lambda *arguments: CliRunner().invoke(prata, ["ingest", "--project", str(bronze.root), *arguments])


def test_it_says_what_landed_what_was_skipped_and_what_cannot_be_read(bronze, ingest):
    first = ingest()
    assert first.exit_code == 0 and "fin.t: landed data/1.csv (header on line 3), 1 row" in first.stdout
    assert "no file matches `absent/*`" in first.stderr
    (bronze.root / "data/2.parquet").write_text("not parquet")
    second = ingest("fin.t")
    assert second.exit_code == 1 and "skipped data/1.csv: already landed" in second.stdout
    assert "data/2.parquet" in second.stderr and "absent" not in second.stderr


def test_unchanged_files_share_a_line_and_a_copy_has_its_own(bronze, ingest):
    for name in ("2.csv", "3.csv"):
        (bronze.root / "data" / name).write_text("id,v\n2,b\n")
    ingest("fin.t")
    unchanged, copy = ingest("fin.t").stdout.splitlines()
    assert unchanged == "fin.t: skipped 2 files: already landed (data/1.csv, data/2.csv)"
    assert copy.startswith("fin.t: skipped data/3.csv: already landed from data/2.csv")


def test_it_prints_json(ingest):
    (result,) = json.loads(ingest("fin.t", "--format", "json").stdout)
    assert (result["entity"], result["landed"][0]["record_count"], result["problems"]) == ("fin.t", 1, [])
