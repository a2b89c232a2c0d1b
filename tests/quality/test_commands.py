import json

from click.testing import CliRunner

from prata.cli.main import prata


def call(lake, *arguments):
    return CliRunner().invoke(prata, [*arguments, "--project", str(lake.root)])


def test_a_failing_check_leaves_scan_at_0_and_is_named_by_gate(lake):
    lake.contract(t={"checks": [{"row_count > 5": {"name": "Enough rows"}}]}, u={})
    lake.load("t")
    lake.load("u")
    scan = call(lake, "scan", "fin", "--format", "json")
    assert scan.exit_code == 0
    assert [(row["asset"], row["verdict"]) for row in json.loads(scan.stdout)] == [
        ("fin.t", "con incidencias"),
        ("fin.u", "apto"),
    ]
    closed = call(lake, "gate", "fin.t")
    assert (closed.exit_code, closed.stdout) == (1, "fin.t: the gate is closed\n  - Enough rows: fail (value 1)\n")
    lake.wait(seconds=3)
    assert [call(lake, "gate", "fin.u", "--max-age", age).exit_code for age in ("4s", "2s")] == [0, 1]
