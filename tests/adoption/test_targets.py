"""Each target's own Bronze, and the format of a new warehouse file."""

import duckdb
import pytest
import yaml

from support.project import ScratchProject

ODD = "ci/d'Ávila*"


def add_targets(project, *names):
    profiles = yaml.safe_load(project.read("profiles.yml"))
    (profile,) = profiles.values()
    for number, name in enumerate(names):
        profile["outputs"][name] = profile["outputs"]["dev"] | {"path": f"warehouse/other{number}/silver.duckdb"}
    project.write("profiles.yml", yaml.safe_dump(profiles, sort_keys=False))


def storage_version(path):
    with duckdb.connect(path, read_only=True) as connection:
        return connection.execute("select tags from duckdb_databases() where not internal").fetchone()[0][
            "storage_version"
        ]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A fixture landed on dev. Another target, which only profiles.yml knows, was built by plain dbt."""
    project = ScratchProject.init(tmp_path_factory.mktemp("targets"))
    project.contract({"t": {"data_types": {"id": "integer"}}, "all": {"path": "**/*.parquet"}})
    project.write("models/marts/raw.sql", "select id from {{ source('bronze_fin_erp', 't') }}")
    project.prata("generate")
    add_targets(project, ODD)
    fixture = project.deliver("t", "id", 0)
    project.prata("ingest", "fin.t")
    fixture.unlink()
    project.deliver("t", "id", 1, name="real.csv")
    project.prata("ingest", "--target", ODD, expect=None)
    project.command("dbt", "build", "--target", ODD, "--select", "raw", "fin__t", "--indirect-selection", "empty")
    return project


def test_a_target_added_to_the_profile_alone_has_its_own_bronze(project):
    other = ScratchProject(project.root, {"PRATA_TARGET": ODD})
    assert other.rows("select id from fin.t") == [(1,)]
    assert other.rows("select id from main.raw") == [("1",)]
    assert len(project.batches("t")) == 1


def test_a_path_does_not_reach_into_another_targets_bronze(project):
    assert not list(project.root.glob("warehouse/bronze*/fin_erp/all/[!.]*"))


def test_a_new_file_has_the_format_of_duckdb_1_4_whoever_makes_it(project):
    project.tamper("create table made_by_prata as select 1")
    for name in ("other0/silver.duckdb", "silver_tecnica.duckdb"):
        assert storage_version(project.root / "warehouse" / name) == "v1.4.0+"


def test_ingest_makes_the_file_for_a_target_without_the_plugin(tmp_path):
    project = ScratchProject.init(tmp_path)
    bare = "  outputs:\n    bare: {type: duckdb, path: bare.duckdb}\n"
    project.write("profiles.yml", project.read("profiles.yml").replace("  outputs:\n", bare))
    project.prata("ingest", "--target", "bare")
    assert storage_version(tmp_path / "bare.duckdb") == "v1.4.0+"


@pytest.mark.parametrize(
    ("settings", "root", "warns"),
    [
        ("{}", "bronze", True),
        ("targets: {prod: {bronze_root: warehouse/bronze}}", "bronze", False),
        ("targets: {dev: {bronze_read_only: true}}", "bronze", False),
        ("bronze_per_target: false", "bronze", False),
        ("bronze_per_target: true", "bronze_prod", False),
        ("{bronze_per_target: true, targets: {prod: {bronze_root: warehouse/bronze}}}", "bronze", False),
    ],
)
def test_sharing_without_saying_so_is_warned_of(tmp_path, settings, root, warns):
    project = ScratchProject.init(tmp_path, env={"PRATA_TARGET": "prod"})
    project.write("prata.yml", settings)
    assert "share" not in project.prata("validate", "--target", "dev").text
    add_targets(project, "prod")
    assert project.project.bronze_root == tmp_path / "warehouse" / root
    for command in ("validate", "ingest"):
        assert ("the targets `dev`, `prod` share the Bronze" in project.prata(command).text) is warns


def test_init_moves_no_bronze_that_is_already_there(tmp_path):
    (tmp_path / "warehouse/bronze").mkdir(parents=True)
    assert ScratchProject.init(tmp_path).project.settings.bronze_per_target is None
