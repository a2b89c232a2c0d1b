"""A served table to PostgreSQL, first whole and then after a change of 1 %."""

import json
import sys

import duckdb
import yaml

from benchmarks.loads import HERE, Setup
from benchmarks.measure import agree

_TOTALS = "select count(*), sum(valor_limite), sum(quantidade_pedidos), count(email) from {}"


def to_postgres(setup: Setup) -> None:
    import psycopg

    sys.path.append(str(HERE.parent / "tests"))
    from support.databases import postgresql

    rows = setup.rows // 9  # A tenth of the records are duplicates, and the table is to have a tenth of `rows`.
    with postgresql() as database, setup.project(serve=True) as project:
        root, env = project.root, {"DW_URL": database.plain_url}
        settings, silver = root / "prata.yml", root / "warehouse" / "silver_tecnica.duckdb"
        plain = settings.read_text()
        serving = yaml.safe_dump(yaml.safe_load(plain) | {"targets": {"dev": {"serve_to": [{"url": "${DW_URL}"}]}}})

        def send(name: str, *file: int) -> tuple[object, ...] | None:
            settings.write_text(plain)
            project.load("a load to serve", setup.input(*file))
            settings.write_text(serving)
            database.run("checkpoint")
            sent = setup.watch.time(name, "python", HERE / "send.py", cwd=root, env=env)
            agree(name, len(json.loads(sent)), 1)
            with duckdb.connect(silver, read_only=True) as warehouse:
                expected = warehouse.execute(_TOTALS.format("vendas.clientes")).fetchone()
            check(name, "vendas.clientes", expected)
            return expected

        def check(name: str, table: str, expected: object) -> None:
            with psycopg.connect(database.plain_url) as connection:
                agree(name, connection.execute(_TOTALS.format(table).encode()).fetchone(), expected)

        expected = send("to PostgreSQL", rows)
        database.run("checkpoint")
        peer = ("python", HERE / "peer_dlt.py", "copy", silver, root / "dlt")
        setup.watch.time("dlt to PostgreSQL", *peer, cwd=root, env=env)
        check("dlt", "peer.clientes", expected)
        database.run("drop schema peer cascade", "vacuum analyze vendas.clientes")
        send("to PostgreSQL 1 %", setup.rows // 1000, rows)
