import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from prata.quality.lint import check_problems
from prata.quality.sodacl.fast_yaml import load_plain

BETWEEN = "`change avg last 7 percent for row_count between -25 and 25`"


def problems(lake):
    return [str(problem) for problem in check_problems(lake.project, lake.entities)]


@pytest.mark.parametrize(
    ("check", "severity", "words"),
    [
        ("change avg 7d for row_count < 25 %", "error", BETWEEN),
        ("change avg last 7 for row_count < 25 %", "warning", BETWEEN),
        ("change avg last 7 percent for row_count < 25", "warning", BETWEEN),
        ("change avg last 7 percent for row_count: {warn: when > 25}", "warning", "passes any drop"),
        ("missing_count(email) < 5 %", "warning", "`missing_percent`"),
        ("missing_count(d) = 0", "error", '`missing_count("d") = 0`'),
        ("missing_cont(email) = 0", "error", "`missing_count`"),
        ("missing_count(emial) = 0", "warning", "`email`"),
        ("missing_count = 0", "error", "names no column"),
        ("invalid_count(email) = 0", "warning", "valid values"),
        ("row_count", "error", "No threshold"),
        ("row_count > 0:", "error", "drop the colon"),
        ("row_count > 0: {nome: x}", "error", "nome"),
        ("row_count > 0: {filter: 3}", "error", "cannot read the settings"),
        ("row_count > 0: {attributes: x}", "error", "not a map"),
        ("row_count: {warn: when >> 0}", "error", "Invalid threshold"),
        ("row_count > 0: {attributes: {dimension: validity}}", "warning", "`validez`"),
        ("freshness(email) < 2w", "error", "could never fail"),
        ("anomaly detection for row_count", "error", "scientific"),
        ("{row_count > 0: , name: x}", "error", "indented further"),
    ],
)
def test_a_faulty_check_is_named_with_its_line_and_its_fix(lake, check, severity, words):
    lake.contract(t={})
    lake.write("checks/mine.yml", f"checks for fin.t:\n  - row_count > 0\n  - {check}\n  - row_count >\n")
    first, second = problems(lake)
    assert first.startswith(f"checks/mine.yml:3: {severity}: ")
    assert words in first
    assert second.startswith("checks/mine.yml:4: error: ")


@pytest.mark.parametrize(
    ("content", "start"),
    [
        (b"checks for t:\n  - a\n b: [", "3: error: YAML"),
        (b"checks for t: []\nchecks for t: []\n", "2: error: YAML"),
        (b"- row_count > 0\n", "1: error: this does not have the shape"),
        (b"\ncheck for t:\n  - row_count > 0\n", "2: error: Invalid section header"),
        (b"# ok\n# n\xe3o\n", "2: error: this is not UTF-8"),
        (b"profile columns:\n  columns: [t.id]\n", "1: warning: `profile columns` needs Soda Cloud"),
    ],
)
def test_a_faulty_file_is_named(lake, content, start):
    lake.contract(t={})
    lake.write("checks/mine.yml", "")
    assert problems(lake) == []
    (lake.root / "checks/mine.yml").write_bytes(content)
    [problem] = problems(lake)
    assert problem.startswith(f"checks/mine.yml:{start}")


def test_a_contracts_check_is_reported_at_its_line(lake):
    lake.contract(t={"checks": ["missing_percent(email) < 5 %", "change avg 7d for row_count < 25 %"]})
    line = len((lake.root / "contracts/Fin_Erp.yml").read_text().splitlines())
    [problem] = problems(lake)
    assert problem.startswith(f"contracts/Fin_Erp.yml:{line}: error")
    assert BETWEEN in problem


def test_checks_with_no_owner_are_warned_of(lake):
    lake.contract(owner=None, t={"checks": ["row_count > 1", {"row_count > 2": {"attributes": {"owner": "CRM"}}}]})
    lake.write("models/marts/schema.yml", "models: [{name: owned, config: {meta: {owner: BI}}}, {name: stray}]")
    lake.write("checks/mine.yml", "checks for main.owned: [row_count > 3]\nchecks for stray: [row_count > 4]\n")
    assert [problem.split(": ")[2].partition(" no owner")[0] for problem in problems(lake)] == [
        "`row_count > 4` has",
        "the checks of fin.t have",
        "`row_count > 1` has",
    ]


def test_soda_is_not_imported_where_nobody_wrote_sodacl(lake):
    lake.contract(t={})
    lake.generate()
    script = (
        "import sys; from prata.quality.lint import check_problems; from prata.project import open_project;"
        "from prata.contract.load import load_contracts; project = open_project();"
        "print(check_problems(project, load_contracts(project.root).entities), 'soda' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=lake.root, text=True) == "() False\n"


def test_the_quick_loader_reads_as_sodas_own_does():
    scalars = "NO, on, 010, 1.50, 1e3, 0x1F, ~, Null, TRUE, '1', 2026-01-02, -x, .5, é"
    text = f"a:\n  - b: [{scalars}]\n  - c: |\n      d\n  - e:\n"
    quick, own = load_plain(text), YAML().load(text)
    assert quick == own
    assert quick["a"].lc.data == own["a"].lc.data
    assert load_plain("a: &x 1\nb: *x\n") is None
