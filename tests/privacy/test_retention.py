"""What expires, and what it must not change."""

from types import SimpleNamespace

import pytest

from support.project import ScratchProject
from support.residue import holders

pytestmark = pytest.mark.slow

HEADER = "id;nome;cidade;venda;versao"
SALES = {
    "primary_key": ["id"],
    "data_types": {"nome": "string", "cidade": "string", "venda": "date", "versao": "integer"},
    "deduplication": {"order_by": ["versao desc"]},
    "retention": {"max_age": "5y", "column": "venda"},
    "min_quality_score": 0,
}
ENTITIES = {
    "winners": (
        SALES,
        [
            ["1;Zuleica Velha;;2025-01-01;1", "2;Rui;;2021-06-01;1", "3;Zuleica;;2020-01-01;1", "4;Sem data;;;1"],
            ["1;Zuleica Nova;;2021-05-31;5", "3;Eva;;2025-01-01;2"],
        ],
    ),
    "events": (SALES | {"partial_updates": True}, [["1;Zuleica;Recife;2020-01-01;1", "1;Ana;;2025-01-01;2"]]),
    "personal": (
        SALES | {"columns": {"id": {"tags": {"security.classification": "PII"}}}},
        [["Zuleica;;;2020-01-01;5", "Rui;;;2025-01-01;1"]],
    ),
    "snapshots": (
        SALES | {"load_type": "full"},
        [["1;Zuleica;;2025-01-01;1", "2;Rui;;2025-01-01;1"], ["1;Zuleica;;2020-01-01;2"]],
    ),
    "files": (
        SALES | {"retention": {"max_age": "3mo"}, "write_strategy": "append", "deduplication": None},
        [["1;Zuleica;;2025-01-01;1"]],
    ),
}


@pytest.fixture(scope="module")
def expired(tmp_path_factory):
    env = {"PRATA_NOW": "2026-01-01T12:00:00", "PRATA_PRIVACY_KEY": "a key for these tests alone"}
    project = ScratchProject.init(tmp_path_factory.mktemp("retention"), env=env)
    project.contract({name: keys for name, (keys, _) in ENTITIES.items()})
    for name, (_, files) in ENTITIES.items():
        for lines in files:
            project.deliver(name, HEADER, *lines)
    project.prata("run")
    project.env["PRATA_NOW"] = "2026-06-01T12:00:00"
    status, dry = project.prata("status", expect=None), project.prata("expire", "--dry-run")
    assert holders(project.root, "Zuleica")
    project.prata("expire")
    return SimpleNamespace(project=project, status=status, dry=dry)


def test_old_records_go_and_no_older_one_wins(expired):
    assert holders(expired.project.root, "Zuleica") == []
    assert expired.project.rows("select nome from fin.winners order by id") == [("Rui",), ("Eva",), ("Sem data",)]
    assert "fin.winners: 3 records to expire." in expired.dry.stdout
    assert expired.project.rows("select kind, record_count from control.erasures") == [("expiry", 8)]
    assert expired.project.rows("select nome from fin.snapshots") == []


def test_an_inherited_value_outlives_its_event(expired):
    assert expired.project.rows("select nome, cidade from fin.events") == [("Ana", "Recife")]


def test_status_says_what_is_overdue(expired):
    assert expired.status.text.count("Retention is overdue") == 4
    assert "overdue" not in expired.project.prata("status", expect=None).text


def test_nothing_expired_comes_back(expired):
    project = expired.project
    (project.root / "data" / "files" / "001.csv").touch()
    late = ["1;Zuleica Tardia;;2025-01-01;4", "5;Zuleica;;2019-01-01;1", "6;Caio;;2026-01-01;1"]
    project.deliver("winners", HEADER, *late)
    project.deliver("personal", HEADER, "Zuleica;;;2025-01-01;4", "Eva;;;2025-01-01;4")
    project.prata("run")
    assert holders(project.root, "Zuleica") == []
    assert project.rows("select id from fin.personal order by 1") == [("Eva",), ("Rui",)]
    assert project.rows("select id from fin.winners order by 1") == [("2",), ("3",), ("4",), ("6",)]
    assert len(project.batches("files")) == 1
    project.prata("verify")
