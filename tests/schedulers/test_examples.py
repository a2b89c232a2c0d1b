"""The files that docs/schedulers.md prints, under the real schedulers, which `make test-slow` installs."""

import json
import os
import re
import subprocess

import pytest

from support.project import REPOSITORY, ScratchProject

pytestmark = pytest.mark.slow

PROGRAMS = REPOSITORY / ".venv/schedulers/bin"
RUN_DAGSTER = """
import json, example
result = example.defs.resolve_job_def("silver").execute_in_process(raise_on_error=False)
checks = result.get_asset_check_evaluations()
gates = {check.asset_key.path[-1].removeprefix("fin__"): [check.passed, check.description] for check in checks}
print("RESULT", json.dumps(gates))
"""
RUN_AIRFLOW = """
import json, example
print("RESULT", json.dumps({task.task_id: task.state for task in example.dag.test().get_task_instances()}))
"""


@pytest.fixture
def project(tmp_path):
    project = ScratchProject.init(tmp_path)
    project.contract({name: {"primary_key": ["id"], "data_types": {"id": "integer"}} for name in ("good", "bad")})
    project.deliver("good", "id", 1, 2)
    project.deliver("bad", "id", 1, "x", "y")
    project.prata("generate")
    return project


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    home = tmp_path_factory.mktemp("schedulers")
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    return os.environ | {
        "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
        "DO_NOT_TRACK": "1",
        "DAGSTER_HOME": str(home),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "False",
        "AIRFLOW__COSMOS__CACHE_DIR": str(home / "cosmos"),
    }


@pytest.fixture(scope="module")
def airflow(homes):
    subprocess.run([PROGRAMS / "airflow", "db", "migrate"], env=homes, check=True, capture_output=True)
    return homes


def run_example(project, heading, script, env):
    page = (REPOSITORY / "docs/schedulers.md").read_text(encoding="utf-8")
    code = re.search(rf"(?s)\n## {heading}\n.*?```python\n(.*?)```", page)[1]
    folder = project.write("dags/example.py", code).parent
    env = env | {"AIRFLOW__CORE__DAGS_FOLDER": str(folder)}
    done = subprocess.run([PROGRAMS / "python", "-c", script], cwd=folder, env=env, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert project.rows("select activo, veredicto from meta.veredictos order by 1") == [
        ("fin.bad", "con incidencias"),
        ("fin.good", "apto"),
    ]
    failed = "select control from meta.calidad where herramienta = 'dbt' and estado <> 'pass'"
    assert project.rows(failed) == [("prata_no_held_batch__fin__bad",)]
    assert project.rows("select id from fin.good order by 1") == [(1,), (2,)]
    return json.loads(re.search(r"RESULT (\{.*\})", done.stdout)[1])


@pytest.mark.parametrize("heading", ["Dagster", "dagster-dbt"])
def test_under_dagster_each_entity_is_an_asset_checked_by_its_gate(project, homes, heading):
    if heading == "dagster-dbt":
        project.command("dbt", "parse")
    gates = run_example(project, heading, RUN_DAGSTER, homes)
    assert {name: is_open for name, (is_open, _) in gates.items()} == {"good": True, "bad": False}
    assert "is held" in gates["bad"][1]


@pytest.mark.parametrize(("heading", "failing"), [("Airflow", ["gate"]), ("Cosmos", ["build", "gate"])])
def test_under_airflow_each_entity_is_a_task_followed_by_its_gate(project, airflow, heading, failing):
    states = run_example(project, heading, RUN_AIRFLOW, airflow)
    assert states["gate.fin.good"] == "success"
    assert {task: state for task, state in states.items() if state != "success"} == {
        f"{step}.fin.bad": "failed" for step in failing
    }
    assert (project.root / "target/run_results.json").exists() is (heading == "Airflow")
