"""One person is erased from entities that each depend on her records in another way."""

import json
import shutil
import sqlite3
from types import SimpleNamespace

import pytest

from support.project import ScratchProject
from support.residue import holders

pytestmark = pytest.mark.slow

KEY = {"PRATA_PRIVACY_KEY": "a key for these tests alone"}
HER, SPELLED, RUI, EVA = "52998224725", "529.982.247-25", "11144477735", "39053344705"
TRACES = ("Zuleica", HER, "529.982.247")
HEADER = "id;cpf;nome;valor;dia"
PII = {"tags": {"security.classification": "PII"}}
PEOPLE = {
    "primary_key": ["id"],
    "data_types": {"cpf": "string", "nome": "string", "valor": "decimal", "dia": "date"},
    "columns": {"cpf": {"identifier": "cpf", "subject": "cpf"}, "nome": PII},
    "deduplication": {"order_by": ["dia desc"]},
    "min_quality_score": 0,
}
BY_DAY = {name: value for name, value in PEOPLE.items() if name not in ("primary_key", "deduplication")}
HERS, HIS = f"1;{SPELLED};Zuleica;1;2026-01-01", f"2;{RUI};Rui;3;2026-01-01"
WRONG = f"1;{HER};Zuleica;x;2026-01-02"
ENTITIES = {
    "history": (
        PEOPLE | {"write_strategy": "scd2", "max_reject_percent": 90},
        [
            ["1;;Zuleica Antiga;1;2025-12-01", HERS, "1;;Zuleica;1;2026-01-01".replace("01-01", "01-03"), HIS],
            [WRONG, f"7;Zuleica;CPF {SPELLED};;;", "1;;Zuleica; Partida;4;2026-01-04", f"2;{RUI};Rui;5;2026-01-05"],
            [f"3;{EVA};Eva;7;2026-01-05"],
        ],
    ),
    "total": (
        PEOPLE | {"rules": [{"name": "soma", "expect": "sum(valor) = 4", "on_fail": "hold"}]},
        [[HERS, HIS], [HERS, f"3;{EVA};Eva;4;2026-01-01"]],
    ),
    "share": (PEOPLE, [[HERS, f"2;{RUI};Rui;x;2026-01-01"], [WRONG, WRONG, f"3;{EVA};Eva;4;2026-01-01"]]),
    "evidence": (
        PEOPLE | {"locale": None},
        [[f"1;{HER};Zuleica;1.234,56;2026-01-01", f"2;{RUI};Rui;2.500;2026-01-01"]],
    ),
    "snapshot": (PEOPLE | {"load_type": "full"}, [[HERS, HIS], [HERS.replace(";1;", ";2;")]]),
    "slices": (
        BY_DAY | {"write_strategy": "replace_partition", "partition_by": ["dia"], "ignore_columns": ["id"]},
        [[HIS, f"3;{EVA};Eva;4;2026-01-02"], [HERS]],
    ),
    "books": (
        PEOPLE
        | {"on_erase": "blank", "required_columns": ["nome"], "rules": [{"name": "n", "expect": "nome is not null"}]},
        [[HERS, HIS, f"4;{HER};Zuleica;y;2026-01-02"]],
    ),
    "grown": (PEOPLE | {"max_reject_percent": 40}, [[f"1;{HER}0;Zuleica;1;2026-01-01", HIS, HIS.replace("2;", "5;")]]),
    "named": (PEOPLE, []),
    "headless": (PEOPLE, []),
}


def others(project):
    """All that must stay as it is."""
    own = "select entity, batch_id, outcome, reason, quality_score, record_count_bronze from control.batches"
    state = {"batches": set(project.rows(own))}
    for name in ENTITIES:
        sql = f"select cpf, nome, valor, dia, _metadata_silver_row_hash from fin.{name} where cpf <> '{HER}'"
        state[name] = sorted(project.rows(sql))
    return state


def correct(project, entity, old, new):
    path = project.root / "data" / "fix.csv"
    project.prata("quarantine", "export", entity, "--out", path)
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    project.prata("reprocess", entity, "--quarantine", path, "--reason", "typo", "--request-only")


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def erased(tmp_path_factory):
    root = tmp_path_factory.mktemp("erasure")
    project = ScratchProject.init(root / "project", env=KEY)
    project.contract({name: keys for name, (keys, _) in ENTITIES.items()})
    for name, (_, files) in ENTITIES.items():
        for lines in files:
            project.deliver(name, HEADER, *lines)
    project.deliver("named", HEADER, HERS, HIS, name=f"cliente_{HER}.csv")
    project.deliver("headless", HERS, HIS)

    with sqlite3.connect(project.write("data/erp.db", b"")) as source:
        source.execute("create table sales (cpf text, nome text, valor integer, dia text)")
        source.execute(
            f"insert into sales values ('{RUI}', 'Rui', 3, '2026-01-01'), ('{HER}', 'Zuleica', 1, '2026-01-02')"
        )
    sales = BY_DAY | {"query": "select * from sales", "cursor_column": "dia", "on_erase": "blank"}
    system = {"name": "Db", "url": "sqlite:///data/erp.db"}
    project.contract({"sales": sales}, "Fin_Db", source_type="relational", source_system=system)

    project.prata("run", expect=1)
    correct(project, "fin.grown", f"{HER}0", HER)
    correct(project, "fin.books", ";y;", ";9;")
    project.prata("run", "fin.grown", "fin.books")
    bronze = project.root / "warehouse" / "bronze"
    shutil.copytree(bronze, root / "backup")
    before, files = others(project), files_of(bronze)
    dry = project.prata("erase", "cpf", HER, "--dry-run")
    assert files_of(bronze) == files
    assert holders(project.root, *TRACES)
    outcome = project.prata("erase", "cpf", SPELLED, "--reason", "request 17")
    return SimpleNamespace(
        project=project, before=before, files=files, dry=dry, outcome=outcome, backup=root / "backup"
    )


def test_no_byte_of_her_is_left(erased):
    assert holders(erased.project.root, *TRACES) == []


def test_no_hash_leads_back_to_her(erased):
    old = [json.loads(path.read_bytes()) for path in erased.backup.glob("*/history/*/manifest.json")]
    hashes = [item["source_file_hash"] for item in old if not item["source_file"].endswith("003.csv")]
    assert len(hashes) == 2
    assert holders(erased.project.root, *hashes) == []


def test_outcomes_and_other_records_are_as_they_were(erased):
    assert others(erased.project) == erased.before
    assert erased.project.rows("select valor from fin.evidence") == [(2500,)]
    assert erased.project.rows("select nome from fin.slices") == [("Eva",)]
    assert erased.project.rows("select nome from fin.snapshot") == []


def test_blanked_rows_stay_for_the_books(erased):
    rows = erased.project.rows("select id, cpf, nome, valor from fin.books order by 1")
    assert rows == [("1", None, None, 1), ("2", RUI, "Rui", 3), ("4", None, None, 9)]
    assert erased.project.value("select contract_met from control.promotion where entity = 'books'")


def test_erased_records_are_a_count_of_their_own(erased):
    counts = "record_count_bronze, record_count_silver, record_count_quarantine, record_count_erased"
    rows = erased.project.rows(f"select {counts} from control.batches where entity = 'history' order by batch_id")
    assert rows == [(4, 1, 0, 3), (4, 1, 0, 3), (1, 1, 0, 0)]


def test_only_batches_that_held_her_are_written(erased):
    now = files_of(erased.project.root / "warehouse" / "bronze")
    same = [
        all(now[path] == erased.files[path] for path in folder.iterdir())
        for folder in erased.project.batches("history")
    ]
    assert same == [False, False, True]


def test_the_request_is_on_the_record_and_names_what_it_cannot_reach(erased):
    (row,) = erased.project.dicts("select * from control.erasures")
    assert (row["reason"], row["subject"], json.loads(row["record_counts"])["fin.history"]) == ("request 17", "cpf", 6)
    assert "fin.history: 6 records found, from data/history/001.csv, data/history/002.csv." in erased.dry.stdout
    for text in ("data/history/002.csv", "data/named/cliente_*.csv", "data/headless/001.csv", "Backups", "Exports"):
        assert text in erased.outcome.stdout
    assert not any(text in erased.outcome.text + erased.dry.text for text in TRACES)


def test_nothing_lands_without_the_right_key(erased):
    project, batches = erased.project, erased.project.batches("history")
    late = project.deliver("history", HEADER, HERS, name="late.csv")
    for key in ("", "another key"):
        refusal = ScratchProject(project.root, {"PRATA_PRIVACY_KEY": key}).prata("ingest", "fin.history", expect=2)
        assert "PRATA_PRIVACY_KEY" in refusal.text
    late.unlink()
    assert project.batches("history") == batches


def test_neither_a_backup_nor_a_delivery_brings_her_back(erased):
    project = erased.project
    shutil.copytree(erased.backup, project.root / "warehouse" / "bronze", dirs_exist_ok=True)
    assert "as if from a backup" in project.build("fin__snapshot")["fin__snapshot"].message
    landed = {name: len(project.batches(name)) for name in ("named", "sales", "total")}
    project.deliver("history", HEADER, "1;;Zuleica Sem Cpf;1;2026-02-01", f"9;{HER};Zuleica;1;2026-02-01")
    for name in ("grown", "books"):
        with (project.root / "data" / name / "001.csv").open("a") as file:
            file.write(f"3;{EVA};Eva;7;2026-01-05\n")
    contract = {name: keys for name, (keys, _) in ENTITIES.items()}
    project.contract(contract | {"evidence": contract["evidence"] | {"file": {"encoding": "utf-8"}}})
    project.prata("run", expect=1)

    assert len(project.batches("evidence")) == 2
    assert holders(project.root, *TRACES) == []
    assert {name: len(project.batches(name)) for name in landed} == landed
    assert project.rows("select id from fin.grown order by 1") == [("2",), ("3",), ("5",)]
    assert project.rows("select id, valor from fin.books order by 1") == [("1", 1), ("2", 3), ("3", 7), ("4", 9)]
    assert project.rows("select nome, valor from fin.sales order by 2") == [(None, 1), ("Rui", 3)]
    now = others(project)
    assert now["batches"] > erased.before["batches"]
    assert all(now[name] == erased.before[name] for name in ENTITIES if name not in ("grown", "books"))
    project.prata("verify")


def test_a_lifted_block_lets_her_in_and_the_record_outlives_the_warehouse(erased):
    project = erased.project
    names = project.write("data/names.txt", f"{HER}\n")
    for path in project.root.glob("warehouse/*.duckdb"):
        path.unlink()
    project.contract({"history": ENTITIES["history"][0]})
    (project.root / "contracts" / "Fin_Db.yml").unlink()
    project.prata("erase", "cpf", "--from", names, "--lift")
    project.deliver("history", HEADER, f"1;{HER};De Volta;1;2026-03-01")
    project.prata("run")
    assert project.rows("select nome from fin.history where id = '1'") == [("De Volta",)]
    assert project.rows("select kind from control.erasures order by erasure_id") == [("erasure",), ("lift",)]
