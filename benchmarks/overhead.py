"""What prata costs when there is nothing to do: 200 idle entities, `validate` and `--help`."""

import yaml

from benchmarks.loads import Bench
from benchmarks.measure import agree, call

ENTITIES = 200
BATCHES = 365


def idle(bench: Bench) -> None:
    ours, plain = bench.folder / "idle", bench.folder / "plain_dbt"
    if not (ours / "loaded").exists():
        _load_entities(bench)
        _write_trivial_models(bench)
        (ours / "loaded").touch()
    summary = bench.watch.time("nothing new", "prata", "run", cwd=ours)
    agree("idle entities", summary.count("nothing new"), ENTITIES)
    bench.watch.time("dbt build", "dbt", "build", cwd=plain)
    bench.watch.time("validate", "prata", "validate", cwd=ours)
    bench.watch.time("prata --help", "prata", "--help", cwd=ours)
    bench.watch.time("dbt --help", "dbt", "--help", cwd=ours)


def _load_entities(bench: Bench) -> None:
    root = bench.folder / "idle"
    call("prata", "init", root, "--locale", "pt_BR", cwd=bench.folder)
    config = {
        "template_version": "2.0",
        "source_type": "file",
        "source_system": {},
        "tags": {"governance.data_owner": "Vendas"},
    }
    entities = [
        {
            "name": f"t{n}",
            "path": f"data/t{n}/*.csv",
            "primary_key": ["id"],
            "data_types": {"id": "integer", "valor": "decimal"},
        }
        for n in range(ENTITIES)
    ]
    (root / "contracts/Vendas_Bench.yml").write_text(yaml.safe_dump({"config": config, "entities": entities}))
    for n in range(ENTITIES):
        (root / f"data/t{n}").mkdir(parents=True, exist_ok=True)
        for day in range(1 if n else BATCHES):
            (root / f"data/t{n}/{day:03}.csv").write_text(f"id;valor\n{day};1,50\n")
    call("prata", "run", cwd=root)


def _write_trivial_models(bench: Bench) -> None:
    root = bench.folder / "plain_dbt"
    (root / "models").mkdir(parents=True, exist_ok=True)
    columns = "columns: [{name: id, data_tests: [unique, not_null]}]"
    files = {
        "dbt_project.yml": "name: plain\nprofile: plain\nflags: {send_anonymous_usage_stats: false}\n",
        "profiles.yml": "plain: {target: dev, outputs: {dev: {type: duckdb, path: plain.duckdb}}}\n",
        "models/tests.yml": "models:\n" + "".join(f"  - {{name: t{n}, {columns}}}\n" for n in range(ENTITIES)),
    } | {f"models/t{n}.sql": "select 1 as id\n" for n in range(ENTITIES)}
    for name, text in files.items():
        (root / name).write_text(text)
    call("dbt", "parse", cwd=root)  # So that the timed build, like prata's, has no first parse to do.
