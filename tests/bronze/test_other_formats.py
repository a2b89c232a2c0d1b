"""DBF, HTML, the user's own reader, and files that are not tables."""

import gzip
import struct
import sys

import pytest

from support.layouts import configured

FIELDS = [("NOME", "C", 8), ("VALOR", "N", 22), ("DIA", "D", 8), ("ATIVO", "L", 1)]
RECORDS = [
    (" ", "MAÇÃ", "12345678901234567.890", "20260710", "T"),
    ("*", "apagado", "1", "", "F"),
    (" ", "AÇÚCAR", "*****", "20260231", "?"),
    (" ", "SÃO JOÃO", "", "", " "),
]
HEADER = "<tr><th>Código<th>Preço"
TABLE = f"<table>{HEADER}<tr><td>007<td>1,50<tr><td>008<td>2,00</table>"
ROWS = [["Código", "Preço"], ["007", "1,50"], ["008", "2,00"]]
OTHER = "<table><tr><th>a<th>b<tr><td>1<td>2</table>"


def dbf(fields=FIELDS, records=RECORDS, driver=2, encoding="cp850", version=3, flags=0):
    sizes = (len(records), 33 + 32 * len(fields), 1 + sum(size for *_, size in fields))
    content = struct.pack("<4BIHH17xB2x", version, 126, 7, 10, *sizes, driver)
    content += b"".join(
        struct.pack("<11sc4xBxB13x", name.encode(), kind.encode(), size, flags) for name, kind, size in fields
    )
    widths = [1, *(size for *_, size in fields)]
    body = "".join(value.ljust(width) for record in records for value, width in zip(record, widths, strict=True))
    return content + b"\r" + body.encode(encoding) + b"\x1a"


@pytest.mark.parametrize(("driver", "encoding"), [(2, "cp850"), (3, "cp1252"), (0, "cp1252"), (0, "cp850")])
def test_dbf_is_exact_and_in_its_own_code_page(bronze, driver, encoding):
    manifest = bronze.land(dbf(driver=driver, encoding=encoding), "1.csv")
    assert bronze.rows(manifest) == [
        ["NOME", "VALOR", "DIA", "ATIVO"],
        ["MAÇÃ", "12345678901234567.890", "2026-07-10", "true"],
        ["AÇÚCAR", "*****", "20260231", None],
        ["SÃO JOÃO", None, None, None],
    ]
    assert bronze.values(manifest, "_metadata_typed") == ["|valor|dia|ativo|", None, None]
    assert manifest.passed_over == {"deleted": 1}


def test_foxpros_null_is_not_zero(bronze):
    fields = [("A", "I", 4), ("B", "I", 4), ("_NullFlags", "0", 1)]
    content = dbf(fields, [(" ", "\0\0\0\0", "\0\0\0\0", "\2")], version=0x30, flags=2)
    assert bronze.rows(bronze.land(content, "1.dbf")) == [["A", "B"], ["0", None]]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (dbf()[:-20], "too short for the 4 records"),
        (dbf()[:-41], "too short"),
        (dbf()[:70], "damaged DBF"),
        (dbf(records=[*RECORDS, ("\x1a", "x", "", "", ""), *RECORDS]), "counts 9 records"),
        (dbf([("OBS", "M", 10)], [(" ", "1")], version=0x83), ".dbt or .fpt"),
        (b"id;v\n1;2\n", "not the dbf file"),
    ],
    ids=range(6),
)
def test_a_dbf_that_is_not_whole_is_refused(bronze, content, says):
    assert says in bronze.refusal(content, "1.dbf")


PAGES = {
    "bare": TABLE,
    "cp1252": f"<style>td {{a: b}}</style><body>{TABLE}".encode("cp1252"),
    "misstated": f'<html><meta charset="iso-8859-1">{TABLE}</html>',
    "utf16": f"<!DOCTYPE html>{TABLE}".encode("utf-16"),
    "titled": f"<table><tr><td colspan=2>Preços</table>{TABLE}<table><tr><td>Página 1</table>",
    "framed": f"<table><tr><td>Menu<td>{TABLE}<tr><td>a<td>b</table>",
    "header_apart": f"<table>{HEADER}</table>" + TABLE.replace(HEADER, ""),
    "paged": TABLE.replace("<tr><td>008", f"</table><table><tr><td>Página 2</table><table>{HEADER}<tr><td>008"),
    "continued": TABLE.replace("<tr><td>008", "</table><table><tr><td>008"),
    "dressed": TABLE.replace("007", "\n <b>0</b>07&nbsp;<script>x</script>").replace("ó", "&oacute;"),
}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_saved_as_xls_is_its_table(bronze, name):
    assert bronze.rows(bronze.land(PAGES[name], "1.xls")) == ROWS


def test_a_cell_merged_down_is_in_each_of_its_rows(bronze):
    page = (
        "<table><tr><th>uf<th>a<th>b<tr><td rowspan=2>PA<td>1<td>2<tr><td>x<br>y<td>4<tr><td colspan=2>RN<td>6</table>"
    )
    cells = [[cell or "" for cell in row] for row in bronze.rows(bronze.land(page, "1.xls"))[1:]]
    assert cells == [["PA", "1", "2"], ["PA", "x y", "4"], ["RN", "", "6"]]


def test_of_several_tables_the_contract_or_sheet_picks_one(bronze):
    assert "several tables (1, 2). Set `file.sheet`" in bronze.refusal(OTHER + TABLE, "1.xls")
    manifest = bronze.configure(columns=("codigo", "preco")).land(OTHER + TABLE, "1.xls")
    assert bronze.rows(manifest) == ROWS and manifest.passed_over == {"other_tables": 2}
    assert bronze.rows(configured(bronze, "{sheet: 1}").land(OTHER + TABLE, "1.xls")) == [["a", "b"], ["1", "2"]]


NOT_TABLES = {
    "cut.xls": (TABLE[:-12], "ends inside a table"),
    "login.xls": ("<html><p>Entre de novo</p></html>", "no table"),
    "error.json": (TABLE, "but HTML"),
    "error.csv": ("<html><body>Erro 500, tente; de novo</body></html>", "but HTML"),
    "sylk.xls": ('ID;PWXL;N;E\r\nC;Y1;X1;K"a"\r\nC;Y2;X1;K5\r\nE\r\n', "SYLK"),
    "sgml.ofx": ("\nOFXHEADER:100\nDATA:OFXSGML\n\n<OFX>\n<A>1\n</OFX>", "`file.reader`"),
    "xml.ofx": ('<?xml version="1.0"?><?OFX VERSION="200"?>\n<OFX></OFX>', "STMTTRN"),
    "mhtml.xls": ('MIME-Version: 1.0\nContent-Type: multipart/related; boundary="a"\n\n--a\n', "MHTML"),
    "2003.xls": ('<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"/>', "Excel 2003"),
    "plain.txt": ("<pedidos>\n<p>1</p></pedidos>", "`file.records`"),
    "240.ret": ("00100000         2".ljust(240) + "\r\n", "CNAB 240"),
    "400.ret": ("02RETORNO01COBRANCA".ljust(400) + "\r\n", "CNAB 400"),
    "sped.txt": ("|0000|a|\n|0001|0|\n", "`file.record_types`"),
}


@pytest.mark.parametrize("name", NOT_TABLES)
def test_what_is_no_table_is_never_read_as_delimited_text(bronze, name):
    content, says = NOT_TABLES[name]
    assert says in bronze.refusal(content, name)


@pytest.mark.parametrize("content", ["ID;Produto\nP;Pão\n", "<id>;<nome>\n1;a\n", "0\t1\n2\t3\n".encode("utf-16-le")])
def test_text_that_only_starts_like_another_format_is_text(bronze, content):
    assert bronze.land(content).read_as["format"] == "csv"


READER = """\
from datetime import date
from decimal import Decimal
from . import sinais
import leitores.sinais

def ler(stream):
    for line in stream.read().decode().split():
        if line == "fim":
            raise ValueError("falta o saldo")
        id, valor = line.split(sinais.IGUAL)
        yield {"id": id, "valor": Decimal(valor), "dia": date(2026, 7, 10), "conta": {"n": int(valor[0])}, "x": None}

def listas(stream):
    return [["a"]]
"""


@pytest.fixture
def with_reader(bronze):
    (bronze.root / "leitores").mkdir()
    (bronze.root / "leitores" / "json.py").write_text(READER)
    (bronze.root / "leitores" / "sinais.py").write_text("IGUAL = '='")
    yield lambda name: configured(bronze, f"{{reader: '{name}'}}")
    for name in ("leitores", "leitores.sinais"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("name", "content"), [("1.xml", b"a=1.230"), ("1.gz", gzip.compress(b"a=1.230"))], ids=range(2)
)
def test_an_own_readers_values_arrive_typed(bronze, with_reader, name, content):
    manifest = with_reader("leitores.json:ler").land(content, name)
    assert bronze.rows(manifest) == [["id", "valor", "dia", "conta.n", "x"], ["a", "1.230", "2026-07-10", "1", None]]
    assert bronze.values(manifest, "_metadata_typed") == ["|valor|dia|conta_n|"]
    assert str(bronze.root) not in sys.path


@pytest.mark.parametrize(
    ("reader", "content", "says"),
    [
        ("leitores.json:ler", "a=1 fim", "ValueError (falta o saldo) at leitores/json.py:9"),
        ("leitores.json:ler", "a=1 b=NaN", "ValueError at leitores/json.py:11"),
        ("leitores.json:listas", "a", "gave a list"),
        ("leitores.json:nada", "a", "no function `nada`"),
        ("json:load", "a", "needs json.py in the project"),
    ],
)
def test_a_reader_that_fails_lands_nothing(with_reader, reader, content, says):
    assert says in with_reader(reader).refusal(content)
