"""Landing other formats: fixed width against CSV, each format's memory at two sizes, and invoices in a folder."""

import json
import struct
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.loads import Setup
from benchmarks.measure import agree

WIDTHS = {"codigo": 9, "nome": 30, "cidade": 12, "dia": 8, "valor": 13, "quantidade": 5}
ITEMS = 10
"""Of an invoice, which then has 10 KB."""
_ROWS = """
select lpad(i::varchar, 9, '0') as codigo, 'Comércio ' || i * 7919 % 100003 || ' Ltda' as nome,
    ['São Paulo', 'Belém', 'Recife'][1 + i % 3] as cidade,
    strftime(date '2015-01-01' + (i % 3650)::int, '%Y%m%d') as dia,
    lpad((i * 104729 % 900000)::varchar, 13, '0') as valor, lpad((i % 997)::varchar, 5, '0') as quantidade
from range({}) as t(i)
"""
_READER = """
def rows(stream):
    names = next(stream).decode().rstrip().split(";")
    for line in stream:
        yield dict(zip(names, line.decode().rstrip().split(";")))
"""
_CHECK = "select count(*) as n, sum(valor::bigint)::varchar as valor, max(cidade) as cidade from {}"
Row = dict[str, str]


def _rows(count: int) -> Iterator[Row]:
    with duckdb.connect() as database:
        result = database.execute(_ROWS.format(count))
        while chunk := result.fetchmany(10_000):
            yield from (dict(zip(WIDTHS, row, strict=True)) for row in chunk)


def _padded(row: Row) -> str:
    return "".join(row[name].ljust(width) for name, width in WIDTHS.items())


def _spans(first: int) -> dict[str, str]:
    ends = [first - 1 + sum(list(WIDTHS.values())[: n + 1]) for n in range(len(WIDTHS))]
    return {name: f"{end - width + 1}-{end}" for (name, width), end in zip(WIDTHS.items(), ends, strict=True)}


def _text(start: str, line: Callable[[Row], str], end: str = "", between: str = "\n") -> Callable[[Path, int], None]:
    def write(path: Path, count: int) -> None:
        with path.open("w", encoding="utf-8") as file:
            file.write(start)
            file.writelines((between if n else "") + line(row) for n, row in enumerate(_rows(count)))
            file.write(f"\n{end}")

    return write


def _write_dbf(path: Path, count: int) -> None:
    with path.open("wb") as file:
        sizes = (count, 33 + 32 * len(WIDTHS), 1 + sum(WIDTHS.values()))
        file.write(struct.pack("<4BIHH17xB2x", 3, 126, 1, 1, *sizes, 0x03))  # dBase III, in cp1252.
        file.writelines(struct.pack("<11sc4xB15x", name.encode(), b"C", width) for name, width in WIDTHS.items())
        file.write(b"\r")
        file.writelines(f" {_padded(row)}".encode("cp1252") for row in _rows(count))
        file.write(b"\x1a")


def _write_parquet(path: Path, count: int) -> None:
    duckdb.execute(f"copy ({_ROWS.format(count)}) to '{path}' (format parquet)")


def _write_xlsx(path: Path, count: int) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, list(WIDTHS))
        for number, row in enumerate(_rows(count), 1):
            sheet.write_row(number, 0, list(row.values()))


def _elements(row: Row) -> str:
    return "".join(f"<{name}>{value}</{name}>" for name, value in row.items())


_CSV = _text(";".join(WIDTHS) + "\n", lambda row: ";".join(row.values()))
_PATHS = {name: name for name in WIDTHS} | {"fim": "../fim"}  # Every row waits for the end of the file.
_TYPES = {
    "linha": {"match": {1: "1"}, "columns": _spans(2)},
    "rodape": {"match": {1: "9"}, "columns": {"fim": "2-4"}},
}
FORMATS: dict[str, tuple[Callable[[Path, int], None], dict[str, Any]]] = {
    "csv": (_CSV, {}),
    "fixed": (_text("", _padded), {"format": "fixed", "columns": _spans(1)}),
    "record_types": (
        _text("", lambda row: f"1{_padded(row)}", "9fim\n"),
        {"format": "fixed", "records": "linha", "record_types": _TYPES},
    ),
    "jsonl": (_text("", json.dumps), {}),
    "json": (_text('{"r": [', json.dumps, '], "fim": 1}', ",\n"), {"records": "r", "columns": _PATHS}),
    "xml": (
        _text("<t>", lambda row: f"<r>{_elements(row)}</r>", "<fim>1</fim></t>"),
        {"records": "t/r", "columns": _PATHS},
    ),
    "html": (
        _text(
            f"<table><tr><th>{'<th>'.join(WIDTHS)}\n", lambda row: f"<tr><td>{'<td>'.join(row.values())}", "</table>"
        ),
        {},
    ),
    "dbf": (_write_dbf, {}),
    "parquet": (_write_parquet, {}),
    "xlsx": (_write_xlsx, {}),
    "reader": (_CSV, {"reader": "leitor:rows"}),
}


def _land(setup: Setup, kind: str, count: int, name: str) -> None:
    write, settings = FORMATS[kind]
    source = setup.folder / f"formats_{count}.{kind}"
    if not source.exists():
        write(source, count)
    with setup.project(path="data/*", file=settings, only={"data_types": dict.fromkeys(WIDTHS, "string")}) as project:
        (project.root / "leitor.py").write_text(_READER)
        (project.root / "data" / source.name).symlink_to(source)
        setup.watch.time(name, "prata", "ingest", cwd=project.root)
        found = project.query(_CHECK.format("bronze.vendas_bench.clientes"))
    expected = duckdb.execute(_CHECK.format(f"({_ROWS.format(count)})")).fetchone()
    agree(name, tuple(found.values()), expected)


def fixed_width(setup: Setup) -> None:
    for kind in ("csv", "fixed", "record_types"):
        _land(setup, kind, setup.rows // 10, f"land {kind}")


def memory(setup: Setup) -> None:
    """At full size, even the smaller file fills the two row groups that the writer holds."""
    for kind in FORMATS:
        _land(setup, kind, setup.rows // 40, f"{kind}, a quarter")
        _land(setup, kind, setup.rows // 10, f"{kind}, whole")


def _invoice(number: int) -> str:
    def group(name: str, count: int) -> str:
        return f"<{name}>{''.join(f'<campo{n}>{number * n % 9973}</campo{n}>' for n in range(count))}</{name}>"

    items = "".join(
        f'<det nItem="{n}"><prod><xProd>Peça {number % 97}</xProd><vProd>{n}.50</vProd>{group("outros", 16)}</prod>'
        f"<imposto><ICMS><ICMS00><vICMS>0.{n:02}</vICMS></ICMS00></ICMS>{group('PIS', 6)}</imposto></det>"
        for n in range(1, ITEMS + 1)
    )
    return (
        f'<?xml version="1.0"?><NFe xmlns="http://www.portalfiscal.inf.br/nfe"><infNFe Id="{number:044}">'
        f"<ide><dhEmi>2026-07-10T10:00:00-03:00</dhEmi></ide>{group('emit', 20)}{items}{group('total', 20)}</infNFe>"
        f"<Signature>{'QUJD' * 600}</Signature></NFe>"
    )


def invoices(setup: Setup) -> None:
    folder, packed = setup.folder / f"invoices_{setup.invoices}", setup.folder / f"invoices_{setup.invoices}.zip"
    if not folder.exists():
        folder.mkdir()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for number in range(setup.invoices):
                name, text = f"{number:044}-nfe.xml", _invoice(number)
                (folder / name).write_text(text, encoding="utf-8")
                archive.writestr(name, text)
    paths = {"chave": "../@Id", "item": "@nItem", "emitida": "../ide/dhEmi", "produto": "prod/xProd"}
    file = {
        "records": "infNFe/det",
        "columns": paths | {"valor": "prod/vProd", "icms": "imposto/ICMS/*/vICMS"},
        "extra_columns": {"arquivo": {"from": "path", "pattern": "[^/]+$"}},
    }
    types = {"item": "integer", "emitida": "timestamp", "produto": "string", "valor": "decimal", "icms": "decimal"}
    keys = {"primary_key": ["chave", "item"], "data_types": types | {"arquivo": "string"}}
    check = (
        "select count(*) as n, count(*) filter (arquivo = chave || '-nfe.xml') as named,"
        " count(*) filter (ends_with(_metadata_source_file, arquivo)) as own_batch from vendas.clientes"
    )
    rows = setup.invoices * ITEMS
    for name, path, own_batch in (("one zip", packed, 0), ("invoices", folder, rows)):
        with setup.project(path=str(path), file=file, only=keys) as project:
            setup.watch.time(name, "prata", "run", cwd=project.root)
            agree(name, project.query(check), {"n": rows, "named": rows, "own_batch": own_batch})
