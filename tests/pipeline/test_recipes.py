"""Every contract of docs/recipes.md, as the page has it, in one project and one build."""

import re
import textwrap
import zipfile
from datetime import date, datetime
from decimal import Decimal

import pytest
import xlsxwriter

from prata import api
from prata.dbt.build import dbt_build
from prata.engines.connect import open_warehouse
from support.project import REPOSITORY, ScratchProject

PAGE = (REPOSITORY / "docs/recipes.md").read_text(encoding="utf-8")
CONFIG = 'config: {template_version: "2.0", source_type: file, source_system: {name: Arquivos}}\nentities:\n'
JULY = date(2026, 7, 10)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def fixed(width, *lines):
    """Each line is its texts, by their first place."""
    written = []
    for fields in lines:
        line = ""
        for place, text in fields.items():
            line = line.ljust(place - 1) + text
        written.append(line.ljust(width) + "\r\n")
    return "".join(written)


def zipped(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text.encode("latin-1"))


def quoted(*fields):
    return ";".join(f'"{field}"' for field in fields) + "\n"


def invoice(number, *taxes):
    items = "".join(
        f'<det nItem="{n}"><prod><xProd>Sal</xProd><qCom>1.000</qCom><vProd>7.50</vProd></prod>'
        f"<imposto><ICMS>{tax}</ICMS></imposto></det>"
        for n, tax in enumerate(taxes, 1)
    )
    return (
        f'<nfeProc xmlns="http://www.portalfiscal.inf.br/nfe"><NFe><infNFe Id="NFe{number}">'
        f"<ide><dhEmi>2026-07-10T09:00:00-04:00</dhEmi></ide><emit><CNPJ>11222333000181</CNPJ></emit>{items}"
        f"<total><ICMSTot><vNF>{7.5 * len(taxes):.2f}</vNF></ICMSTot></total></infNFe></NFe></nfeProc>"
    )


def filing(*amounts):
    items = "".join(f'|C170|{n}|P{n}|TV 32"|1,000|UN|{amount}|0|0|000|1102|\r\n' for n, amount in enumerate(amounts, 1))
    return (
        "|0000|020|0|01072026|31072026|LOJA MODELO LTDA|11222333000181||SP|\r\n|C001|0|\r\n"
        f"|C100|0|1|F1|55|00|1|77||10072026|10072026|30,00|\r\n{items}|C190|000|1102|\r\n|9999|9|\r\nSBRCAAEPDR\x00\x82"
    )


def statement(*entries):
    listed = "".join(
        f"<STMTTRN>\n<DTPOSTED>20260710120000[-3:BRT]\n<TRNAMT>{amount}\n<FITID>{number}\n<MEMO>Água &amp; luz\n"
        "<BANKACCTTO><ACCTID>999</BANKACCTTO></STMTTRN>\n"
        for number, amount in entries
    )
    return f"OFXHEADER:100\nCHARSET:1252\n\n<OFX>\n<BANKACCTFROM>\n<ACCTID>0123\n</BANKACCTFROM>\n{listed}</OFX>\n"


def write_files(scratch):
    data = scratch.root / "data"
    zipped(data / "cnpj/Empresas0.zip", {"K.EMPRECSV": quoted("01222333", "AÇO LTDA", 2062, 49, "1500,00", "01", "")})
    branch = ["01222333", "0001", "81", 1, "AÇO", "02", 0, "00", "", "", 20260710, "0111301", *[""] * 7, "PA"]
    zipped(data / "cnpj/Estabelecimentos0.zip", {"K.ESTABELE": quoted(*branch, *[""] * 10)})
    zipped(data / "nfe/julho.zip", {"2.xml": invoice(2, "<ICMS20><vICMS>0.90</vICMS></ICMS20>")})
    event = [
        {1: "1040001300001T 06", 38: "24000000000000017", 82: f"{8000:015}", 199: f"{125:015}"},
        {1: "1040001300002U 06", 78: f"{7950:015}", 138: "1007202600000000"},
    ]
    slip = {1: "1", 71: "00000000009P", 109: "06100726", 153: f"{500:013}", 254: f"{510:013}"}
    quote = {1: "012026071002ABCD3", 25: "010", 109: f"{4208:013}", 171: f"{52664400:018}"}
    opening, closing = {1: "10400000", 144: "11072026"}, {1: "10499999", 24: "000008"}
    texts = {
        "cnab240/1.ret": fixed(240, opening, {1: "10400011"}, *event, *event, {1: "10400015"}, closing),
        "cnab240/cut.ret": fixed(240, opening, *event),
        "cnab400/1.ret": fixed(400, {1: "02RETORNO", 77: "237"}, slip, {1: "9", 395: "000003"}),
        "cotahist/COTAHIST_D1.TXT": fixed(245, {1: "00COTAHIST"}, quote, {1: "99COTAHIST", 32: f"{3:011}"}),
        "sped/1.txt": filing("10,00", "20,00"),
        "sped/2.txt": filing("30,00"),
        "nfe/1.xml": invoice(1, "<ICMS00><vICMS>1.35</vICMS></ICMS00>", "<ICMS40/>"),
        "ofx/1.ofx": statement((1, "-530,86")),
        "ofx/2.ofx": statement((1, "-530,86"), (2, "1.50")),
    }
    for name, text in texts.items():
        scratch.write(f"data/{name}", text.encode("latin-1"))
    drawn = [[cell.strip() for cell in row.split("|")] for row in re.findall(r"^\| \d \|(.*)\|$", PAGE, re.MULTILINE)]
    (data / "orcamento").mkdir()
    with xlsxwriter.Workbook(data / "orcamento/2026.xlsx") as book:
        for sheet in map(book.add_worksheet, ("Resumo", "CC Vendas")):
            for number, row in enumerate(drawn):
                cells = [float(cell.replace(",", ".")) if cell[:1].isdigit() else cell for cell in row]
                sheet.write_row(number, 0, cells)


EXPECTED = {
    "empresas": ("cnpj_basico, razao_social, capital_social, porte", [("01222333", "AÇO LTDA", 1500, "01")]),
    "estabelecimentos": ("cnpj_ordem, situacao_em, inicio, cnae, uf", [("0001", None, JULY, "0111301", "PA")]),
    "cnab240": (
        "banco, nosso_numero, valor_titulo, tarifa, valor_pago, ocorrido_em, creditado_em, linhas",
        [("104", "24000000000000017", 80, 1.25, 79.5, JULY, None, 8)] * 2,
    ),
    "cnab400": ("banco, nosso_numero, ocorrido_em, valor_pago", [("237", "00000000009P", JULY, Decimal("5.1"))]),
    "cotacoes": ("pregao, papel, fechamento, volume", [(JULY, "ABCD3", Decimal("42.08"), 526644)]),
    "sped_itens": (
        "cnpj, periodo, numero, emitida_em, quantidade, valor, cfop",
        [("11222333000181", date(2026, 7, 1), "77", JULY, 1, 30, "1102")],
    ),
    "nfe_itens": (
        "chave, item, quantidade, icms, total_nota, arquivo, emitida_em",
        [
            (*row, datetime(2026, 7, 10, 10))
            for row in [
                ("1", 1, 1, Decimal("1.35"), 15, "1.xml"),
                ("1", 2, 1, None, 15, "1.xml"),
                ("2", 1, 1, Decimal("0.9"), 7.5, "2.xml"),
            ]
        ],
    ),
    "extrato": (
        "conta, id, dia, valor, historico",
        [("0123", "1", JULY, Decimal("-530.86"), "Água & luz"), ("0123", "2", JULY, 1.5, "Água & luz")],
    ),
    "orcamento": (
        "centro, conta, month(mes), cenario, valor",
        [("Vendas", "Aluguel", *row) for row in [(1, "Orçado", 1000), (1, "Real", 1050.5), (2, "Orçado", 1000)]],
    ),
}


@pytest.mark.slow
def test_every_recipe_loads_its_files(tmp_path):
    scratch = ScratchProject.init(tmp_path)
    scratch.write("contracts/Fin_Arquivos.yml", (CONFIG + textwrap.indent("".join(blocks("yaml")), "  ")).encode())
    scratch.write("leitores/ofx.py", *blocks("python"))
    write_files(scratch)
    project = scratch.project
    api.generate(project)
    landed = api.ingest(project)
    assert {result.entity: result.problems for result in landed} == {f"fin.{name}": () for name in EXPECTED}
    dbt_build(project)
    with open_warehouse(project, read_only=True) as warehouse:

        def rows(sql):
            return [tuple(row.values()) for row in warehouse.query(sql).dicts()]

        found = {name: rows(f"select {shown} from fin.{name} order by all") for name, (shown, _) in EXPECTED.items()}
        assert found == {name: expected for name, (_, expected) in EXPECTED.items()}
        assert rows("select source_file from control.batches where outcome <> 'accepted'") == [
            ("data/cnab240/cut.ret",)
        ]
