"""What sources and contracts do after an erasure: they drop the person too, grow, and read her otherwise."""

import io
from types import SimpleNamespace

import pytest

from support.bronze import workbook
from support.project import ScratchProject
from support.residue import holders

pytestmark = pytest.mark.slow

HER, SPELLED, RUI, EVA = "52998224725", "529.982.247-25", "11144477735", "39053344705"
TRACES = ("Zuleica", HER, "529.982.247")
HEADER, HERS, HIS, EVAS = "id;cpf;nome;valor", f"1;{SPELLED};Zuleica;1", f"2;{RUI};Rui;2", f"3;{EVA};Eva;3"
COLUMNS = {"cpf": {"identifier": "cpf", "subject": "cpf"}, "nome": {"tags": {"security.classification": "PII"}}}
TYPES = {"id": "integer", "cpf": "string", "nome": "string", "valor": "decimal"}
APPEND = {"data_types": TYPES, "columns": COLUMNS, "min_quality_score": 0, "max_reject_percent": 90}
MERGE = APPEND | {"primary_key": ["id"]}
ENTITIES = {
    "books": APPEND | {"on_erase": "blank"},
    "moved": APPEND,
    "log": APPEND,
    "stale": MERGE | {"delete_when": "valor = 0"},
    "reread": MERGE | {"locale": None},
    "fixed": MERGE
    | {"file": {"format": "fixed", "columns": {"id": "1-3", "cpf": "4-14", "nome": "15-24", "valor": "25-27"}}},
    "paths": MERGE | {"file": {"extra_columns": {"cpf": {"from": "path", "pattern": r"de_(\d+)"}}}},
}
REREAD = ENTITIES["reread"] | {
    "data_types": {"id": "decimal(9,2)", "cpf": "string", "nome": "string", "total": "decimal"},
    "columns": COLUMNS | {"cpf": {"subject": "cpf"}, "total": {"source": "valor"}},
}


def sheet(project, entity, *lines):
    project.write(f"data/{entity}/a.xlsx", workbook({"a": [line.split(";") for line in (HEADER, *lines)]}))


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("after"), env={"PRATA_PRIVACY_KEY": "for these tests alone"})
    project.contract(ENTITIES)
    sheet(project, "books", HERS, HIS)
    sheet(project, "moved", HIS, HERS.replace("Zuleica;1", "Zuleica;x"))
    project.deliver("log", HEADER, HERS, HIS)
    project.deliver("log", HEADER, HERS, HIS.replace("2;", "4;"))
    for lines in ([HERS, HIS], [HIS.replace("Rui;2", "Rui;9")], ["1;;;0"], [HERS, EVAS]):
        project.deliver("stale", HEADER, *lines)
    project.deliver("reread", HEADER, f"1;{SPELLED};Zuleica;1.234,56", f"2;{RUI};Rui;2.500")
    his, hers = f"002{RUI}Rui       002", f"001{HER}Zuleica   001"
    project.deliver("fixed", his, his.replace("002", "004"), his.replace("002", "005") + hers, f"0{hers}"[:-1])
    project.deliver("paths", "id;nome;valor", "1;Zuleica;1", name=f"de_{HER}.csv")
    project.deliver("paths", "id;nome;valor", "2;Rui;2", name=f"de_{RUI}.csv")
    project.prata("run")

    later = ("--reason", "asked", "--request-only")
    project.prata("quarantine", "discard", "fin.stale", "--batch", project.batches("stale")[-1].name, *later)
    wrong = project.value("select quarantine_id from quarantine.records where entity = 'moved'")
    project.prata("quarantine", "discard", "fin.moved", "--id", wrong, *later)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{HER}\n".encode())))
        project.prata("erase", "cpf", "-", "--reason", "request")
    left = holders(project.root, *TRACES)

    sheet(project, "books", HERS, HIS, EVAS)
    sheet(project, "moved", HIS, EVAS)
    project.deliver("log", HEADER, HIS, name="001.csv")
    project.deliver("log", HEADER, HIS.replace("2;", "4;"), EVAS, name="002.csv")
    project.deliver("stale", HEADER, HIS, name="001.csv")
    project.deliver("reread", HEADER, "1;;Zuleica;1", f"9;{SPELLED};Zuleica;1", EVAS)
    project.contract(ENTITIES | {"reread": REREAD})
    project.prata("run")
    return SimpleNamespace(project=project, left=left)


def test_she_goes_from_slipped_lines_paths_and_withdrawn_batches(changed):
    assert changed.left == []
    assert changed.project.rows("select id from fin.fixed order by 1") == [(2,), (4,)]
    assert changed.project.rows("select cpf from fin.paths") == [(RUI,)]


def test_a_workbook_with_blanked_rows_grows(changed):
    assert changed.project.rows("select id, nome from fin.books order by 1") == [(1, None), (2, "Rui"), (3, "Eva")]


def test_whoever_takes_her_row_in_a_workbook_stays(changed):
    assert changed.project.rows("select nome from fin.moved order by id") == [("Rui",), ("Eva",)]


def test_a_file_that_is_rid_of_her_is_no_new_delivery(changed):
    assert changed.project.rows("select id from fin.log order by 1") == [(2,), (3,), (4,)]
    assert changed.project.rows("select nome, valor from fin.stale") == [("Rui", 9)]


def test_the_block_and_the_readings_outlive_a_changed_contract(changed):
    assert changed.project.rows("select nome, total from fin.reread order by id") == [("Rui", 2500), ("Eva", 3)]
    assert holders(changed.project.root, *TRACES) == []


def test_a_damaged_batch_is_named(changed):
    folder = changed.project.batches("log")[0]
    (folder / "part-00000.parquet").write_bytes(b"damaged")
    assert folder.name in changed.project.prata("erase", "cpf", RUI, "--dry-run", expect=None).text
