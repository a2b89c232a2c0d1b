"""What a contract's extras cost: fifty tests against one, and three rules and a CPF column against a plain load."""

from typing import Any

import duckdb

from benchmarks import workload
from benchmarks.loads import Setup, customer_contract
from benchmarks.measure import agree

RULES = [
    {"name": "atualizado_depois", "expect": "data_atualizacao >= data_cadastro"},
    {"name": "limite_alto", "expect": "valor_limite <= 890000", "on_fail": "warn"},
    {"name": "tem_pedidos", "expect": "sum(quantidade_pedidos) > 0", "on_fail": "hold"},
]
_CHECK_DIGIT = "list_sum([{0}[n]::int * ({1} + 2 - n) for n in range(1, {1} + 1)]) * 10 % 11 % 10"
_WITH_CPF = f"""
select * exclude (nine, ten),
    format('{{}}.{{}}.{{}}-{{}}{{}}', ten[1:3], ten[4:6], ten[7:9], ten[10], {_CHECK_DIGIT.format("ten", 10)}) as "CPF"
from (select *, '12' || "Código Cliente"[3:] as nine, nine || ({_CHECK_DIGIT.format("nine", 9)}) as ten from extract)
"""


def tests(setup: Setup) -> None:
    """Each test has two files of its own, with an invalid record and a key that is in both."""
    for name, count in (("one test", 1), ("fifty tests", 50)):
        with setup.project(tests=[_test(n) for n in range(count)]) as project:
            header = "codigo_cliente;nome_cliente;data_cadastro;data_atualizacao;valor_limite\n"
            for n in range(count):
                first = f"1;Ana;31/01/2026;31/01/2026;1,00\n2;Rui;31/01/2026;31/01/2026;{n},50\n3;Eva;nunca;;\n"
                (project.root / f"{n}_a.csv").write_text(header + first)
                (project.root / f"{n}_b.csv").write_text(f"{header}1;Ana;31/01/2026;13/02/2026;{n},25\n")
            agree(name, setup.watch.time(name, "prata", "test", cwd=project.root).count(": passed"), count)


def _test(n: int) -> dict[str, Any]:
    rows = [{"codigo_cliente": "1", "valor_limite": n + 0.25}, {"codigo_cliente": "2", "valor_limite": n + 0.5}]
    return {"name": f"t{n}", "given": [f"{n}_a.csv", f"{n}_b.csv"], "rows": rows, "quarantined": {"invalid_date": 1}}


def rules(setup: Setup) -> None:
    """Both loads read the same file. The plain one takes its CPF as text."""
    rows, entity = setup.rows // 10, customer_contract()["entities"][0]
    path = setup.folder / f"cpf_{rows}.csv"
    if not path.exists():
        extract = f"with extract as ({workload.select(rows)}) {_WITH_CPF}"
        duckdb.execute(f"copy ({extract}) to '{path}' (delimiter ';', header)")
    types = entity["data_types"] | {"cpf": "string"}
    with setup.project(data_types=types) as project:
        expected = project.load("no rules", path)
    with setup.project(
        data_types=types, columns=entity["columns"] | {"cpf": {"identifier": "cpf"}}, rules=RULES
    ) as project:
        agree("with rules", project.load("rules and a CPF", path), expected)
