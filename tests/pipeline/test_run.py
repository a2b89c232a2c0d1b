"""`prata run` on successive days of one project: what it builds, says and exits with."""

import pytest

from support.project import ScratchProject

RULES = {"primary_key": ["id"], "data_types": {"id": "integer"}}


class Day:
    """A run, and what it left."""

    def __init__(self, project, *arguments):
        (project.root / "target/run_results.json").unlink(missing_ok=True)
        self.outcome = project.prata("run", *arguments, expect=None)
        self.nodes = project.dbt_statuses() if (project.root / "target/run_results.json").exists() else {}
        self.tagged = {name for (name,) in project.rows("select activo from meta.etiquetas")}
        self.counts = dict(project.rows("select entity, row_count from control.entities"))

    @property
    def summary(self):
        return [" ".join(line.split()) for line in self.outcome.stdout.split("\n\n")[-1].splitlines()]


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    project = ScratchProject.init(tmp_path_factory.mktemp("run"))
    project.contract({"a": RULES | {"min_quality_score": 50}, "b": RULES, "raw": {}})
    project.deliver("a", "id", "1", "1", "2", "x")
    project.deliver("b", "id", "1")
    project.deliver("raw", "id", "1")
    days = {"first": Day(project), "nothing_new": Day(project)}

    project.write("models/marts/of_a.sql", "select id from {{ ref('fin__a') }}")
    project.write("models/marts/of_b.sql", "select id from {{ ref('fin__b') }}")
    project.write("tests/b_is_large.sql", "select count(*) from {{ ref('fin__b') }} having count(*) < 2")
    project.deliver("a", "id", "3")
    days["b_is_idle"] = Day(project)

    project.deliver("a", "id;cor", "4;azul")
    project.deliver("b", "id", "2")
    days["only_b"] = Day(project, "fin.b")
    days["held"] = Day(project)

    project.contract({"a": RULES | {"min_quality_score": 50, "ignore_columns": ["cor"]}, "b": RULES, "raw": {}})
    project.deliver("b", "id", "3")
    project.write("data/b/000.xlsx", b"PK\x03\x04 cut short")
    days["mended"] = Day(project, "--format", "json")
    return days


def test_a_run_ends_on_a_line_for_each_entity_and_hides_dbts_log(days):
    day = days["first"]
    assert day.outcome.status == 0
    assert day.summary == [
        "ok fin.a 1 batch, 4 records: 2 accepted, 1 duplicate, 1 quarantined | 2 rows in Silver | apto",
        "ok fin.b 1 batch, 1 record: 1 accepted, 0 duplicate, 0 quarantined | 1 row in Silver | apto",
        "ok fin.raw Bronze only",
    ]
    assert "1 invalid_type in id. See `prata quarantine list fin.a`" in day.outcome.stdout
    assert "`prata infer fin.raw`" in day.outcome.stdout
    assert day.tagged == {"fin.a", "fin.b", "bronze.fin_erp.raw"}
    assert "building fin__a" in day.outcome.stderr
    assert "Running with dbt" not in day.outcome.text


def test_with_nothing_new_dbt_is_not_started(days):
    day = days["nothing_new"]
    assert (day.outcome.status, day.nodes) == (0, {})
    assert day.summary[0] == "ok fin.a nothing new | 2 rows in Silver | apto"


def test_an_idle_entity_is_left_out_but_the_users_test_on_it_runs_and_blocks(days):
    day = days["b_is_idle"]
    assert not [name for name in day.nodes if name.endswith("fin__b")]
    assert (day.nodes["fin__a"], day.nodes["of_a"]) == ("success", "success")
    assert (day.nodes["b_is_large"], day.nodes["of_b"]) == ("fail", "skipped")
    assert day.outcome.status == 1
    assert "dbt test b_is_large (tests/b_is_large.sql) failed" in day.outcome.stdout
    assert [line.split()[:2] for line in day.summary[:2]] == [["ok", "fin.a"], ["FAIL", "fin.b"]]


def test_a_selection_lands_and_builds_only_its_entities_and_what_is_downstream(days):
    day = days["only_b"]
    assert (day.outcome.status, day.counts) == (0, {"a": 3, "b": 2})
    assert (day.nodes["b_is_large"], day.nodes["of_b"]) == ("pass", "success")
    assert not {"fin__a", "of_a"} & set(day.nodes)
    assert "fin.a" not in day.outcome.text


def test_a_held_batch_skips_only_the_models_downstream_of_it(days):
    day = days["held"]
    assert day.outcome.status == 1
    assert (day.nodes["of_a"], day.nodes["of_b"]) == ("skipped", "success")
    for words in ("data/a/003.csv", "incompatible_schema", '"cor"', "on_schema_drift", "failure upstream: of_a"):
        assert words in day.outcome.stdout
    assert day.summary[0].startswith("FAIL fin.a")
    assert day.summary[0].endswith("1 batch held | 3 rows in Silver | con incidencias")


def test_a_mended_contract_lets_the_batch_and_the_models_through(days):
    day = days["mended"]
    assert (day.counts["a"], day.nodes["of_a"]) == (4, "success")
    assert day.outcome.json()["entities"][0]["status"]["problems"] == []


def test_an_unreadable_file_needs_a_person_and_stops_no_other(days):
    day = days["mended"]
    assert (day.outcome.status, day.counts["b"]) == (1, 3)
    (problem,) = day.outcome.json()["ingested"][1]["problems"]
    assert "data/b/000.xlsx" in problem["message"]


def test_json_is_alone_on_standard_output_whatever_dbt_and_users_print(tmp_path):
    project = ScratchProject.init(tmp_path)
    project.contract({"contas": RULES | {"file": {"reader": "leitor:ler"}}})
    project.write("leitor.py", "def ler(path):\n    print('from the reader')\n    yield {'id': '1'}")
    project.write(
        "models/py.py", "def model(dbt, session):\n    print('from the model')\n    return dbt.ref('fin__contas')"
    )
    project.deliver("contas", "anything")
    outcome = project.command("prata", "run", "--verbose", "--format", "json")
    assert outcome.json()["entities"][0]["work"]["silver"] == 1
    assert all(text in outcome.stderr for text in ("from the reader", "from the model", "Running with dbt"))
