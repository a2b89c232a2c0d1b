"""A quarantine export, in a project that no command of this release has touched yet."""

import csv
import json

from support.released import unpack_released


def test_an_export_before_the_first_generate_has_every_cell(tmp_path):
    project = unpack_released(tmp_path)
    project.prata("quarantine", "export", "fin.titulos", "--out", tmp_path / "fix.csv")
    rows = list(csv.DictReader((tmp_path / "fix.csv").read_text("utf-8-sig").splitlines(), delimiter=";"))
    originals = dict(project.rows("select quarantine_id, record_original from quarantine.records"))
    assert rows
    for row in rows:
        cells = [cell.removeprefix("'") for cell in list(row.values())[2:]]
        assert sorted(cells) == sorted(json.loads(originals[row["quarantine_id"]]).values())
