"""What prata costs with little to do: 200 idle entities, one tiny file after thousands, `validate` and `--help`."""

import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from benchmarks.loads import Setup, customer_contract
from benchmarks.measure import agree, call

ENTITIES = 200
BATCHES = 365


def idle(setup: Setup) -> None:
    ours, plain = setup.folder / "idle", setup.folder / "plain_dbt"
    if not (ours / "loaded").exists():
        _load_tiny_files(ours, [BATCHES] + [1] * (ENTITIES - 1))
        _write_trivial_models(setup)
        (ours / "loaded").touch()
    summary = setup.watch.time("nothing new", "prata", "run", cwd=ours)
    agree("idle entities", summary.count("nothing new"), ENTITIES)
    setup.watch.time("dbt build", "dbt", "build", cwd=plain)
    setup.watch.time("validate", "prata", "validate", cwd=ours)
    setup.watch.time("prata --help", "prata", "--help", cwd=ours)
    setup.watch.time("dbt --help", "dbt", "--help", cwd=ours)


def old_batches(setup: Setup) -> None:
    """The long history is loaded once, by one real run, and each measurement adds its file to it."""
    many = setup.folder / f"old_batches_{setup.batches}"
    if not (many / "loaded").exists():
        _load_tiny_files(many, [setup.batches])
        (many / "loaded").touch()
    with setup.scratch() as one:
        _load_tiny_files(one, [1])
        for name, root in (("beside one", one), ("beside many", many)):
            old = len(list(root.glob("data/t0/*.csv")))
            _write_tiny_file(root, 0, old)
            summary = setup.watch.time(name, "prata", "run", cwd=root)
            agree(
                name,
                re.findall(r"([\d,]+) (?:batch|batches|rows in Silver)\b", summary.splitlines()[-1]),
                ["1", f"{old + 1:,}"],
            )


def _load_tiny_files(root: Path, batches: Sequence[int]) -> None:
    """Makes and runs a project with an entity for each number, which is how many files it gets."""
    root.mkdir(exist_ok=True)
    call("prata", "init", root, cwd=root)
    entities = [
        {
            "name": f"t{n}",
            "path": f"data/t{n}/*.csv",
            "primary_key": ["id"],
            "data_types": {"id": "integer", "valor": "decimal"},
        }
        for n in range(len(batches))
    ]
    (root / "contracts/Vendas_Bench.yml").write_text(yaml.safe_dump(customer_contract() | {"entities": entities}))
    for entity, files in enumerate(batches):
        for number in range(files):
            _write_tiny_file(root, entity, number)
    call("prata", "run", cwd=root)


def _write_tiny_file(root: Path, entity: int, number: int) -> None:
    path = root / f"data/t{entity}/{number:06}.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"id;valor\n{number};1,50\n")


def _write_trivial_models(setup: Setup) -> None:
    root = setup.folder / "plain_dbt"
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
