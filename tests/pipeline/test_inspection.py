"""`prata status` and `prata query`, on a target that reads another project's Bronze."""

import pytest

from support.project import ScratchProject

RULES = {
    "primary_key": ["id"],
    "data_types": {"id": "integer", "nome": "string", "valor": "decimal(8,2)", "em": "timestamp"},
}
ROW = "select id, nome, valor, em, cast(em as date) as dia, null as nada from fin.t"


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def production(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("folders") / "d'Ávila & Cia")
    project.contract({"t": RULES})
    project.deliver("t", "id;nome;valor;em", '1;"Zé, ""o"" [b]";1,5;25/12/2026 10:00', "x;b;1;")
    project.prata("ingest")
    return project


@pytest.fixture(scope="module")
def project(production, tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("development"), env={"PRATA_TARGET": "mirror"})
    root = production.root / "warehouse/bronze"
    project.write("prata.yml", f'locale: pt_BR\ntargets:\n  mirror: {{bronze_root: "{root}", bronze_read_only: true}}')
    mirror = "  outputs:\n    mirror: {type: duckdb, path: mirror/lago.duckdb}\n"
    project.write("profiles.yml", project.read("profiles.yml").replace("  outputs:\n", mirror))
    project.contract({"t": RULES})
    project.deliver("t", "id", "99")
    before = files_of(root)
    assert "only reads Bronze" in project.prata("run").stderr
    assert files_of(root) == before
    return project


def status(project):
    (entity,) = project.prata("status", "--format", "json").json()["entities"]
    return entity


def test_a_target_has_its_own_bronze_root_and_its_own_silver(project):
    assert project.rows("select id from fin.t") == [(1,)]
    assert (project.root / "mirror/lago.duckdb").exists()
    assert not project.batches("t")
    assert not (project.root / "warehouse/silver_tecnica.duckdb").exists()


def test_status_shows_what_has_landed_and_waits(production):
    found = status(production)
    assert (found["status"], found["pending_batches"], found["rows"]) == ("PENDING_SILVER_TECH", 1, None)


def test_status_shows_the_load_the_quarantine_and_the_verdict(project):
    found = status(project)
    assert (found["status"], found["rows"], found["open_quarantine"]) == ("SILVER_TECH_PROCESSED", 1, 1)
    assert (found["ready"], found["verdict"], found["current"]) == (False, "con incidencias", True)
    assert "agree" in project.prata("status").stdout


def test_status_says_when_the_contract_has_moved_on(project):
    project.contract({"t": RULES | {"required_columns": ["nome"]}})
    try:
        shown = project.prata("status").stdout
    finally:
        project.contract({"t": RULES})
    for words in ("differ", "Run `prata generate`", "See `prata plan`"):
        assert words in shown


def test_query_formats(project):
    assert project.prata("query", ROW, "--format", "json").json() == [
        {
            "id": 1,
            "nome": 'Zé, "o" [b]',
            "valor": "1.50",
            "em": "2026-12-25T10:00:00",
            "dia": "2026-12-25",
            "nada": None,
        }
    ]
    assert project.prata("query", ROW, "--format", "csv").stdout == (
        'id,nome,valor,em,dia,nada\n1,"Zé, ""o"" [b]",1.50,2026-12-25 10:00:00,2026-12-25,\n'
    )
    assert project.prata("query", f"/* How? */ EXPLAIN ANALYZE ({ROW})").stdout
    assert 'Zé, "o" [b]' in project.prata("query", ROW).stdout


def test_query_reads_bronze_and_its_manifests(project):
    assert project.rows("select id, valor from bronze.fin_erp.t order by 1") == [("1", "1,5"), ("x", "1")]
    assert project.rows("select entity, record_count from bronze.control.manifests") == [("t", 2)]


@pytest.mark.parametrize(
    "sql",
    [
        "delete from fin.t",
        "select 1; drop table fin.t",
        "explain analyze delete from fin.t",
        "copy fin.t to '{out}'",
        "explain analyze copy fin.t to '{out}'",
        "attach '{out}' as other",
        "selec 1",
        "",
    ],
)
def test_query_only_reads(project, tmp_path, sql):
    assert project.prata("query", sql.format(out=tmp_path / "out"), expect=2).stderr
    assert project.value("select count(*) from fin.t") == 1
    assert not (tmp_path / "out").exists()
