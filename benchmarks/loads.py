"""The loads of the customer extract: large, later, capped, in many files, wide, and from PostgreSQL."""

import json
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import yaml

from benchmarks import workload
from benchmarks.measure import Stopwatch, agree, call

HERE = Path(__file__).parent
_RESULTS = """
select count(*) as silver_rows, sum(valor_limite) as sum_valor_limite,
       (select count(*) from quarantine.records) as quarantine_rows
from vendas.clientes where {}
"""


@dataclass
class Setup:
    folder: Path
    rows: int
    """Of the large load. The small ones have a tenth."""
    batches: int
    """The old ones, beside which one new file is loaded."""
    invoices: int
    watch: Stopwatch

    def input(self, rows: int, first: int = 0, copies: int = 1) -> Path:
        path = self.folder / f"{first:09}_{rows}_{copies}.csv"
        if not path.exists():
            workload.write(path, rows, first, copies)
        return path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        path = self.folder / "scratch"
        shutil.rmtree(path, ignore_errors=True)
        yield path
        shutil.rmtree(path)

    @contextmanager
    def project(
        self, config: Mapping[str, object] | None = None, only: Mapping[str, object] | None = None, **keys: object
    ) -> Iterator["Project"]:
        """`keys` change the customers' entity, and `only` stands in place of all that it has."""
        contract = customer_contract()
        if only:
            contract["entities"][0] = {"name": "clientes", **only}
        contract["config"] |= config or {}
        contract["entities"][0] = {key: value for key, value in (contract["entities"][0] | keys).items() if value}
        with self.scratch() as root:
            call("prata", "init", root, cwd=self.folder)
            (root / "contracts/Vendas_Bench.yml").write_text(yaml.safe_dump(contract, sort_keys=False))
            (root / "data").mkdir()
            yield Project(root, self.watch)

    def peer(self, name: str, script: str, *arguments: object) -> dict[str, object]:
        with self.scratch() as out:
            output = self.watch.time(name, "python", HERE / script, *arguments, out, cwd=self.folder)
        return dict(json.loads(output.splitlines()[-1]))


@dataclass
class Project:
    root: Path
    watch: Stopwatch

    def load(self, name: str, *files: Path, env: Mapping[str, str] | None = None, rows: str = "true") -> dict[str, Any]:
        for file in files:
            (self.root / "data" / file.name).symlink_to(file)
        self.watch.time(name, "prata", "run", cwd=self.root, env=env)
        return self.query(_RESULTS.format(rows))

    def query(self, sql: str) -> dict[str, Any]:
        return dict(json.loads(call("prata", "query", "--format", "json", sql, cwd=self.root)[0])[0])


def customer_contract() -> Any:
    return yaml.safe_load((HERE / "Vendas_Bench.yml").read_text())


def large(setup: Setup) -> None:
    first, later = setup.input(setup.rows), setup.input(setup.rows // 100, setup.rows)
    expected = setup.peer("baseline", "baseline.py", first)
    by_dlt = setup.peer("dlt", "peer_dlt.py", "merge", first)
    agree("dlt", by_dlt, {name: expected[name] for name in by_dlt})
    after = []
    for strategy, rows in (("merge", "true"), ("scd2", "_metadata_is_current")):
        with setup.project(write_strategy=strategy) as project:
            agree(strategy, project.load(strategy, first, rows=rows), expected)
            after.append(project.load(f"{strategy} 1 %", later, rows=rows))
    agree("after the later batch", after[0], after[1])
    with setup.project() as project:
        agree("under 2 GB", project.load("merge in 2 GB", first, env={"PRATA_MEMORY_LIMIT": "2GB"}), expected)


def huge(setup: Setup) -> None:
    """Too large for the baseline, so only the count of invalid rows is known beforehand."""
    for name, rows in (("a tenth of them", setup.rows), ("huge", setup.rows * 10)):
        with setup.project() as project:
            found = project.load(name, setup.input(rows), env={"PRATA_MEMORY_LIMIT": "4GB"})
            agree(name, found["quarantine_rows"], rows // 100)


def small(setup: Setup) -> None:
    rows = setup.rows // 10
    expected = setup.peer("small baseline", "baseline.py", setup.input(rows))
    with setup.project() as project:
        agree("one file", project.load("small merge", setup.input(rows)), expected)

    parts = setup.folder / f"parts_{rows}"
    if not parts.exists():
        workload.split(setup.input(rows), parts, 1000)
    with setup.project() as project:
        agree("1,000 files", project.load("1,000 files", *parts.iterdir()), expected)

    types = customer_contract()["entities"][0]["data_types"]
    wide = types | {f"{name}_{n}": kind for n in range(2, 11) for name, kind in types.items()}
    with setup.project(data_types=wide) as project:
        agree("100 columns", project.load("100 columns", setup.input(rows, copies=10)), expected)


def postgres(setup: Setup) -> None:
    import psycopg

    sys.path.append(str(HERE.parent / "tests"))
    from support.databases import postgresql

    rows, typed = setup.rows // 10, setup.folder / "typed.csv"
    with setup.scratch() as out:
        call("python", HERE / "baseline.py", setup.input(rows), out, cwd=setup.folder)
        types = customer_contract()["entities"][0]["data_types"]
        with duckdb.connect(out / "silver.duckdb") as silver:
            silver.execute(f"copy (select {', '.join(types)} from clientes, range(2) limit {rows}) to '{typed}'")
    with postgresql() as database:
        with psycopg.connect(database.plain_url) as connection:
            columns = ", ".join(f"{name} {kind.replace('string', 'text')}" for name, kind in types.items())
            connection.execute(f"create table clientes ({columns})".encode())
            with connection.cursor().copy("copy clientes from stdin (format csv, header, freeze)") as copy:
                copy.write(typed.read_bytes())
        url = database.url.render_as_string(hide_password=False)
        agree("dlt", setup.peer("dlt from PostgreSQL", "peer_dlt.py", "extract", url), {"rows": rows})
        source = {"source_type": "relational", "source_system": {"url": "${BENCH_URL}"}}
        with setup.project(source, path=None, query="select * from clientes") as project:
            setup.watch.time("from PostgreSQL", "prata", "ingest", cwd=project.root, env={"BENCH_URL": url})
            agree("Bronze", project.query("select count(*) as rows from bronze.vendas_bench.clientes"), {"rows": rows})
