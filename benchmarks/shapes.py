"""Tables of extreme shapes: very wide, and so narrow that each record's hash is most of its Bronze."""

import duckdb

from benchmarks.loads import Setup, customer_contract
from benchmarks.measure import agree, call

_NARROW = (
    "select i as id, i * 7919 % 100000 / 100 as valor, date '2020-01-01' + (i % 2000)::int as dia from range(?) t(i)"
)


def wide(setup: Setup) -> None:
    types = customer_contract()["entities"][0]["data_types"]
    all_types = types | {f"{name}_{n}": kind for n in range(2, 101) for name, kind in types.items()}
    lines = setup.input(3, copies=100).read_text(encoding="utf-8").splitlines()
    for width in (125, 1000):
        file = setup.folder / f"{width}_columns.csv"
        file.write_text("".join(";".join(line.split(";")[:width]) + "\n" for line in lines), encoding="utf-8")
        with setup.project(data_types=dict(list(all_types.items())[:width])) as project:
            agree(f"{width} columns", project.load(f"{width:,} columns", file)["silver_rows"], 2)


def narrow(setup: Setup) -> None:
    rows = setup.rows // 10
    with setup.project(only={"path": "data/*.csv", "data_types": {"id": "integer"}}) as project:
        file = project.root / "data" / "narrow.csv"
        duckdb.sql(_NARROW, params=[rows]).write_csv(str(file))
        call("prata", "ingest", cwd=project.root)
        agree("Bronze", project.query("select count(*) as rows from bronze.vendas_bench.clientes"), {"rows": rows})
        setup.watch.sizes["narrow CSV"] = file.stat().st_size
        setup.watch.sizes["narrow Bronze"] = sum(
            path.stat().st_size for path in project.root.glob("warehouse/bronze/*/*/*/*")
        )
