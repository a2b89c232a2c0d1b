"""prata leans on Soda's private code in one module. When Soda changes, check what fails here against it."""

import ast
import hashlib
from pathlib import Path

import pytest
import soda.common

from prata.support.packaged import ROOT

SODA = Path(soda.common.__path__[0]).parent
INTERNALS = ROOT / "tooling/prata/quality/sodacl/internals.py"
DATA_SOURCE = ROOT / "tooling/soda/data_sources/prata_data_source.py"
# Soda's files, what prata takes from them, and the digest of their text when it was last read.
RELIED_ON = [
    ("scan.py", "the order of a scan, its private state, and its calls to the cloud", "f0a089afb366"),
    ("common/config_helper.py", "the first instance decides on usage statistics", "1d675cf63454"),
    ("common/parser.py", "locations, and the YAML loader", "33a3532a50e2"),
    ("common/undefined_instance.py", "the value of a metric that was not measured", "0ad21ed3f660"),
    ("sodacl/*.py", "the parser's private methods and messages; the fields of each check's config", "0d8958dc6435"),
    (
        "execution/*.py",
        "DataSource's hooks and where it is looked for; DataSourceScan; tables and partitions",
        "b8c09a7a75dd",
    ),
    ("execution/check/*.py", "the classes' names, `evaluate`, history, diagnostics and values", "08f029167398"),
    ("execution/metric/*.py", "identities, values and formulas", "4a0d72097206"),
    ("execution/query/*.py", "aggregation, samples, and how a failure is kept", "1c1f0d4d201f"),
    ("sampler/default_sampler.py", "it keeps no rows", "5c06bb2ca60c"),
]


@pytest.mark.parametrize(("files", "use", "known"), RELIED_ON, ids=[files for files, *_ in RELIED_ON])
def test_the_code_of_sodas_that_prata_relies_on_is_unchanged(files, use, known):
    text = "".join(path.read_text(encoding="utf-8") for path in sorted(SODA.glob(files)))
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == known, f"soda/{files} has changed. prata relies on: {use}"


def uses_of_internals(path):
    is_near_soda = {"quality", "data_sources"} & set(path.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
            yield from (module for module in modules if module.partition(".")[0] == "soda")
        elif isinstance(node, ast.Attribute) and node.attr.startswith("_") and not node.attr.endswith("__"):
            yield from [node.attr] if is_near_soda and ast.unparse(node.value) != "self" else []


def test_one_module_imports_soda_and_uses_its_private_names():
    found = {path: uses for path in (ROOT / "tooling").rglob("*.py") if (uses := set(uses_of_internals(path)))}
    assert {"soda.scan", "_checks"} <= found.pop(INTERNALS)
    assert found == {DATA_SOURCE: {"soda.execution.data_source"}}, "the data source takes only its base class"
