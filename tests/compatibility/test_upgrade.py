"""Carries the project of prata 0.1.0 forward, by each way that a user has, and compares every row."""

import shutil
from decimal import Decimal
from typing import NamedTuple

import pytest

from support.project import ScratchProject
from support.released import Tables, released_revision, unpack_released

ENTITIES = ("com.filiais", "com.precos", "com.vendas", "fin.tarifas", "fin.titulos")
SHADOW = "control.shadow__com__precos"
LOADS = "control.control_silver_technical_loads"
STATE = ("quarantine.records", "control.batches", "control.entities", "control.reprocess_requests", "control.promotion")
META_HISTORY = ("calidad_historial", "ejecuciones", "avisos", "perfil", "artefactos", "mediciones")
META_STATE = ("calidad", "activos", "etiquetas", "linaje", "ascendencia", "publicaciones", "entregas")
# What taking the same batches again would change.
BOOKKEEPING = {
    *("_metadata_transformation_version", "_metadata_is_reprocess", "_metadata_processed_at"),
    *("transformation_version", "model_version", "fingerprint", "processed_at", "loaded_at"),
    *("data_processamento", "reprocess_flag"),
}


class Upgrade(NamedTuple):
    project: ScratchProject
    before: Tables
    after: Tables
    old_bronze: dict

    def both(self, table, but=(), **where):
        """The table's rows after and before, in the columns that it had."""
        columns = [name for name in self.before.types[table] if name not in {"format_version", *but}]
        return self.after.rows(table, columns, **where), self.before.rows(table, columns, **where)


def bronze(project):
    files = project.root.glob("warehouse/bronze/*/*/[!.]*/*")
    return {path.relative_to(project.root): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def by_dbt_build(tmp_path_factory):
    project = unpack_released(tmp_path_factory.mktemp("by_dbt_build"), checkout=True)
    before, old_bronze = Tables(project), bronze(project)
    with released_revision():
        project.prata("generate")
    project.command("dbt", "build", expect=1)  # A batch is held.
    after = Tables(project)
    project.prata("ingest")
    return Upgrade(project, before, after, old_bronze)


@pytest.fixture(scope="module")
def by_prata_run(tmp_path_factory):
    project = unpack_released(tmp_path_factory.mktemp("by_prata_run"))
    before, old_bronze = Tables(project), bronze(project)
    project.prata("run", expect=1)
    return Upgrade(project, before, Tables(project), old_bronze)


@pytest.fixture(params=["by_dbt_build", "by_prata_run"])
def upgrade(request):
    return request.getfixturevalue(request.param)


def test_only_the_held_batch_fails(upgrade):
    failed = [name for name, status in upgrade.project.dbt_statuses().items() if status in ("fail", "error")]
    assert failed == ["prata_no_held_batch__fin__tarifas"]


def test_nothing_lands_again_and_bronze_is_untouched(upgrade):
    assert bronze(upgrade.project) == upgrade.old_bronze != {}


def test_every_column_stays_with_its_type(upgrade):
    for table, types in upgrade.before.types.items():
        assert types.items() <= upgrade.after.types[table].items(), table


@pytest.mark.parametrize("table", [*ENTITIES, SHADOW, *STATE])
def test_every_row_is_equal(upgrade, table):
    after, before = upgrade.both(table, but=BOOKKEEPING)
    assert after == before


@pytest.mark.parametrize("table", [LOADS, *(f"meta.{name}" for name in META_HISTORY)])
def test_history_stays(upgrade, table):
    after, before = upgrade.both(table, but={"huella"})  # Only the latest of `artefactos` keeps its hash.
    assert before
    assert not before - after


@pytest.mark.parametrize("table", META_STATE)
def test_what_meta_knew_stays(upgrade, table):
    after, before = upgrade.both(f"meta.{table}", but={"escaneado_en"})
    assert not before - after


@pytest.mark.parametrize("name", ENTITIES)
def test_under_the_same_revision_nothing_is_reprocessed(by_dbt_build, name):
    upgrade = by_dbt_build
    domain, entity = name.split(".")
    for table in (LOADS, *STATE):
        # The fingerprint of a batch that is held for its columns has another form, and is renewed in place.
        after, before = upgrade.both(
            table, but={"fingerprint"} if entity == "tarifas" else (), domain=domain, entity=entity
        )
        assert after == before, table
    for table in (name, SHADOW) if name == "com.precos" else (name,):
        after, before = upgrade.both(table)
        assert after == before, table


@pytest.mark.parametrize("name", ENTITIES)
def test_a_new_revision_reprocesses_every_row(by_prata_run, name):
    after, before = (
        tables.rows(name, ["_metadata_transformation_version"]) for tables in (by_prata_run.after, by_prata_run.before)
    )
    assert len(after) == 1
    assert not after & before


def test_new_files_then_load_as_a_rebuild_would(by_prata_run, tmp_path):
    shutil.copytree(by_prata_run.project.root, tmp_path, dirs_exist_ok=True)
    project = ScratchProject(tmp_path, {"PRATA_NOW": "2026-03-05T09:00:00"})
    project.deliver("filiais", "codigo;cidade", "001;Niterói", "003;Recife", name="2026-01-15.csv")
    # Late, so that they find their places only by the repeat and the tombstone in the shadow.
    project.deliver("precos", "sku;preco;op;alterado", "A;11,00;U;2026-01-10 08:00:00", "B;6,00;U;2026-01-10 08:00:00")
    project.deliver("vendas", "sku;quantidade", "A;5", name="2026-03-01.csv")
    project.deliver("titulos", "id;valor;vencimento", "1;100,00;25/12/2026", "10;10,00;25/12/2026")
    (held,) = project.rows("select batch_id from control.batches where is_blocking")
    project.prata("quarantine", "discard", "fin.tarifas", "--batch", *held, "--reason", "wrong file", "--request-only")
    project.deliver("tarifas", "conta;valor", "corrente;13,90")

    project.prata("run")

    def history(table, column, key):
        spans = f"select {column}, _metadata_valid_from, _metadata_valid_to from {table} where {key} order by 2"
        return [(value, *(day and f"{day:%m-%d}" for day in span)) for value, *span in project.rows(spans)]

    assert history("com.filiais", "cidade", "codigo = '002'") == [("Belém", "01-01", "01-15"), ("Belém", "02-01", None)]
    assert history("com.precos", "preco", "sku = 'A'") == [
        (10, "01-01", "01-10"),
        (11, "01-10", "01-20"),
        (10, "01-20", "02-01"),
        (12, "02-01", None),
    ]
    assert history("com.precos", "preco", "sku = 'B'") == [(Decimal("5.5"), "01-01", "01-10"), (6, "01-10", "02-01")]
    assert project.rows("select sku, quantidade from com.vendas order by 2") == [("A", 4), ("A", 5)]
    assert project.value("select sum(valor) from fin.tarifas") == Decimal("40.2")
    assert project.rows("select id, valor from fin.titulos order by 1") == [
        (1, 100),
        (2, Decimal("20.5")),
        (4, 40),
        (5, 50),
        (7, 70),
        (10, 10),
    ]
    assert project.prata("verify").text.count("equals a rebuild") == len(ENTITIES)


def test_old_generated_files_run_or_name_the_one_step(tmp_path):
    project = unpack_released(tmp_path)
    before = Tables(project)
    outcome = project.prata("run", "--no-generate", expect=None)
    if outcome.status == 2:
        assert "`prata generate`" in outcome.text
        project.prata("generate")
        project.prata("generate", "--check")
    else:
        assert "fin.tarifas" in outcome.expecting(1).text
        assert outcome.text.count("FAIL") == 1
    after = Tables(project)
    for table in (*ENTITIES, LOADS):
        assert after.rows(table, before.types[table]) == before.rows(table, before.types[table])
