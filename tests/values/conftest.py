import shutil
from pathlib import Path

import pytest

from prata.dbt.macros import open_macros
from prata.project import Project
from support.value_reader import ValueReader

MACROS = Path(__file__).parents[2] / "macros" / "prata"


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    root = tmp_path_factory.mktemp("values")
    for folder in ("values", "hashes", "engines"):
        shutil.copytree(MACROS / folder, root / "macros" / folder)
    (root / "dbt_project.yml").write_text("{name: any_name, profile: p, flags: {send_anonymous_usage_stats: false}}")
    (root / "profiles.yml").write_text("p: {target: dev, outputs: {dev: {type: duckdb, path: values.duckdb}}}")
    with open_macros(Project(root)) as macros:
        yield ValueReader(macros)
