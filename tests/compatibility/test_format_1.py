"""format_1/ holds contracts and a Bronze as prata 0.1.0 wrote them. Never edit it: every release must open it.

Its history: a record corrected, a record discarded, a batch accepted over the limit, a batch discarded, a JSON
delivery with typed cells, and a snapshot sent again.
"""

import shutil
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from support.project import ScratchProject
from support.released import released_revision
from support.residue import holders

KEPT = Path(__file__).parent / "format_1"
JANUARY, FEBRUARY = datetime(2026, 1, 1), datetime(2026, 2, 1)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("format_1")
    shutil.copytree(KEPT, root, dirs_exist_ok=True)
    project = ScratchProject.init(root, locale=None)
    with released_revision():
        project.prata("run")
    return project


def test_its_files_are_known_as_landed(project):
    for entity in ("titulos", "clientes"):
        kept = ScratchProject(KEPT).batches(entity)
        assert [batch.name for batch in project.batches(entity)] == [batch.name for batch in kept] != []


def test_silver_comes_back_with_the_decisions(project):
    assert project.rows("select id, valor, vencimento from fin.titulos order by 1") == [
        (1, Decimal("1234.5"), date(2026, 12, 25)),
        (2, Decimal("20.5"), date(2026, 7, 10)),
        (4, 40, None),
        (5, 50, None),
        (7, 70, None),
        (10, Decimal("1.234"), date(2026, 1, 2)),
    ]


def test_history_comes_back_without_the_replaced_snapshot(project):
    assert project.rows(
        "select codigo, cidade, _metadata_valid_from, _metadata_valid_to from com.clientes order by 1, 3"
    ) == [
        ("001", "Niterói", JANUARY, FEBRUARY),
        ("001", "Petrópolis", FEBRUARY, None),
        ("002", "Belém", JANUARY, FEBRUARY),
    ]


def test_quarantine_comes_back_as_it_was_settled(project):
    assert project.rows(
        "select source_file, source_row_number, regra_violada, status from quarantine.records order by 1, 2"
    ) == [
        ("data/titulos/001.csv", 2, "invalid_decimal", "SILVER_TECH_REPROCESSED"),
        ("data/titulos/001.csv", 3, "invalid_date", "SILVER_TECH_DISCARDED"),
        ("data/titulos/001.csv", 6, "invalid_decimal", "SILVER_TECH_QUARANTINED"),
        ("data/titulos/002.csv", 0, "reject_limit_exceeded", "SILVER_TECH_REPROCESSED"),
        ("data/titulos/002.csv", 2, "invalid_decimal", "SILVER_TECH_QUARANTINED"),
        ("data/titulos/002.csv", 3, "invalid_decimal", "SILVER_TECH_QUARANTINED"),
    ]


def test_the_hashes_that_users_may_have_stored_stay(project):
    assert (
        project.value("select _metadata_silver_row_hash from fin.titulos where id = 1")
        == "102cf809de2ba6f0a51a9382d4bcd51b0a0514beab40d3c23d35f913d4e2be8d"
    )
    assert (
        project.value("select _metadata_surrogate_key from com.clientes where codigo = '002'")
        == "5f43676c5dc6d8e1dd8217305b4a6b1372b935f620f179ca5724c7125c2c5c63"
    )


def test_under_the_same_revision_the_versions_stay(project):
    """These change only with RESULTS_REVISION, in a release that makes other rows from the same Bronze."""
    assert dict(project.rows("select entity, transformation_version from control.entities")) == {
        "clientes": "ecf97635aa2dc0ad",
        "titulos": "48a5d6156756c2dd",
    }


@pytest.mark.slow
def test_people_are_erased_from_it(tmp_path):
    shutil.copytree(KEPT, tmp_path, dirs_exist_ok=True)
    project = ScratchProject.init(tmp_path, locale=None, env={"PRATA_PRIVACY_KEY": "for this test alone"})
    for name, keys in [
        ("contracts/Fin_Erp.yml", "    columns: {id: {subject: cliente}}\n"),
        ("contracts/Com_Crm/clientes.yml", "columns: {codigo: {subject: cliente}}\n"),
    ]:
        project.write(name, project.read(name) + keys)
    project.prata("erase", "cliente", "002", "3", "7", "--reason", "asked")
    assert holders(project.root, "Belém", "vinte", "31/02/2026") == []
    assert project.rows("select id from fin.titulos order by 1") == [(1,), (4,), (5,), (10,)]
    assert project.rows("select cidade from com.clientes order by 1") == [("Niterói",), ("Petrópolis",)]

    with (project.root / "data" / "titulos" / "001.csv").open("a") as file:
        file.write("11;110;\n")
    landed = len(project.batches("clientes"))
    project.prata("run")
    assert project.rows("select id from fin.titulos order by 1") == [(1,), (4,), (5,), (10,), (11,)]
    assert len(project.batches("clientes")) == landed
    assert holders(project.root, "Belém", "vinte", "31/02/2026") == []
