"""What a whole database costs `prata infer`: thirty tables against one."""

import sqlite3
from contextlib import closing

from benchmarks.loads import Setup
from benchmarks.measure import agree, call

ROWS = 20_000
_TABLE = """
create table t{n}(
    id integer primary key, pai integer references t0(id), nome text not null, email text, uf char(2), ativo boolean,
    valor numeric({digits},{scale}), peso real, cadastro date, atualizado_em timestamp not null
);
with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < {rows})
insert into t{n} select n, n, 'Cliente {n} ' || n, 'c' || n || '@example.com', 'PA', n % 2, n + 0.25, n / 7.0,
    date('2020-01-01', n || ' days'), datetime('2026-01-01', n || ' minutes')
from numbers;
"""


def database(setup: Setup) -> None:
    """The tables have ten columns, and six decimal types among them."""
    for name, count in (("one table", 1), ("thirty tables", 30)):
        with setup.scratch() as root:
            call("prata", "init", root, cwd=setup.folder)
            with closing(sqlite3.connect(root / "erp.db")) as connection:
                for n in range(count):
                    connection.executescript(_TABLE.format(n=n, digits=12 + n % 3, scale=2 + n % 2, rows=ROWS))
            variables = {"ERP_URL": "sqlite:///erp.db"}
            setup.watch.time(name, "prata", "infer", "${ERP_URL}", "--write", "Vendas_Erp", cwd=root, env=variables)
            agree(name, (root / "contracts/Vendas_Erp.yml").read_text().count("primary_key: [id]"), count)
