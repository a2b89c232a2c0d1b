"""What `infer` makes of a file before it tries any type: the `file` keys, or a refusal."""

import json
import zipfile

import pytest

from prata import api
from prata.contract.load import parse_contracts
from prata.generate.scaffold import init_project
from prata.infer.contracts import infer_contract
from prata.infer.layout import find_layout
from prata.support.errors import DataError

CONTRACT = """\
config: {template_version: "2.0", source_type: file, source_system: {name: Erp}}
entities:
  - {name: t, path: data}
"""


@pytest.fixture
def project(tmp_path):
    init_project(tmp_path, "pt_BR")
    (tmp_path / "data").mkdir(exist_ok=True)
    return api.open_project(tmp_path)


def put(project, *texts, name="txt"):
    for number, text in enumerate(texts):
        (project.root / f"data/{number}.{name}").write_text(text, encoding="utf-8")


def layout_of(project, *texts):
    put(project, *texts)
    return find_layout(project, parse_contracts({"contracts/Fin_Erp.yml": CONTRACT.encode()}, None, "UTC").entities[0])


def invoice(number, *taxes):
    items = "".join(
        f'<det nItem="{n}"><prod><vProd>1.500</vProd></prod><ICMS><{tax}><vICMS>2.00</vICMS></{tax}></ICMS></det>'
        for n, tax in enumerate(taxes, 1)
    )
    return (
        f'<NFe xmlns="urn:x"><infNFe Id="N{number}"><emit><CNPJ>11222333000181</CNPJ></emit>{items}'
        f"<cobr>{'<dup><v>1</v></dup>' * 30}</cobr></infNFe><Signature><v>x</v></Signature></NFe>"
    )


@pytest.mark.parametrize(
    "text",
    [
        "id;valor\n1;2,5\n",
        "a,b,c\n1,2,3\n",
        "Marca;Modelo\nFiat;Uno\nFord;Ka\n",
        "alfa;beta\nNatal;Recife\n",
        "cpf\n52998224725\n",
        "id;nome;2024\n1;Arroz;10\n2;Feijão;30\n",
        "id;qtd;valor\n1;N/A;-\n2;3;4\n3;5;6\n",
        "Relatório\n\nloja;valor\nCentro;1\nNorte;2\n",
        "id;nome\n",
        '[{"id": 1, "itens": [{"a": 1}]}]',
        '{"id": 1, "itens": [{"a": 1}]}\n{"id": 2, "itens": []}\n',
        '{"id": 1, "tags": ["a", "b"], "uf": "PA"}',
    ],
)
def test_an_ordinary_table_needs_no_keys(project, text):
    layout = layout_of(project, text)
    assert (layout.keys, layout.unpivot) == ({}, None)


@pytest.mark.parametrize(
    ("text", "width"),
    [
        ('"0111301";"Cultivo de arroz"\n"0111302";"Cultivo de milho"\n', 2),
        ("Cliente Norte;10/07/2026;N/A\nLoja Sul;11/07/2026;3\n", 3),
        ("2025;2026;5\n2024;2025;9\n", 3),
        ("SKU-1;Arroz\nSKU-2;Feijão\nSKU-3;Sal\n", 2),
        ("Natal;RN\nMossoró;RN\nRecife;PE\n", 2),
        ("11222333000181\n11444777000161\n", 1),
        ("7;Arroz;1,5\n", 3),
    ],
)
def test_a_first_record_is_not_a_header(project, text, width):
    assert layout_of(project, text).keys == {"columns": [f"column_{n + 1}" for n in range(width)]}


@pytest.mark.parametrize(
    ("texts", "says"),
    [
        (["Natal;Potengi\nRecife;Capibaribe\n"], "`file.header_line: 1`.*`file.columns`"),
        (["Cliente Norte;Natal\nCliente Sul;Recife\nCliente Leste;Belém\n"], "header or a record"),
        (["1;isento\n2;10\n3;20\n"], "header or a record"),
        (["Vendas por loja\n1;Arroz;2\n2;Sal;3\n"], "file.header_line"),
        (["peca;peso;altura\nnome;kg;cm\nEixo;1;2\nRoda;3;4\n"], r"`file.header_line: \[1, 2\]`"),
        (["001ARROZ     0012345C\n002FEIJAO    0000050D\n"], "format: fixed"),
        (["001 ARROZ      12,50\n002 FEIJAO      3,10\n003 SAL         1,00\n"], "format: fixed"),
        (["0010012345000000000020260710\n0020000100000000000020260711\n"], "format: fixed"),
        (["id^nome\n1^Arroz\n"], r'`file.delimiter: "\^"`'),
        (["loja qtd\nCentro 1\nNorte 2\n"], '`file.delimiter: " "`'),
        (["02RETORNO01COBRANCA".ljust(400) + "\n"], "CNAB 400.*docs/recipes.md"),
        (["|0000|017|\n|0001|0|\n"], "SPED.*docs/recipes.md"),
        (["OFXHEADER:100\n<OFX>\n"], "OFX.*docs/recipes.md"),
        (["id;v\n1;2\n", "3;4\n5;6\n"], "different layouts"),
        (['{"a": [{"x": 1}], "b": [{"y": 1}]}'], "several lists"),
        (['{"17": {"x": 1}, "18": {"x": 2}}'], r'`file.records: "\*"`'),
        (['{"columns": ["a", "b"], "data": [[1, 2], [3, 4], [5, 6]]}'], "bare values"),
        (['<!DOCTYPE a [<!ENTITY e "x">]><a><b>&e;</b></a>'], "entities"),
        (["<a><b><c>1</c></b>"], "not valid XML"),
    ],
)
def test_what_is_in_doubt_is_refused_with_its_setting(project, texts, says):
    with pytest.raises(DataError, match=says):
        layout_of(project, *texts)


@pytest.mark.parametrize(
    ("text", "keys", "keep"),
    [
        ("Município;2019;2020;2021\nNatal;10;11;12\n", {}, ["municipio"]),
        ("conta;un;Jan;Fev;Março\nLuz;kWh;1;2;3\n", {}, ["conta", "un"]),
        ("Conta;jan/26;;fev/26;\n;Orçado;Real;Orçado;Real\nLuz;1;2;3;4\n", {"header_line": [1, 2]}, ["conta"]),
    ],
)
def test_a_pivoted_table_is_left_wide_with_a_suggestion(project, text, keys, keep):
    layout = layout_of(project, text)
    assert (layout.keys, layout.unpivot["keep"]) == (keys, keep)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("<lojas><loja id='1'><uf>PA</uf></loja></lojas>", {"records": "lojas/loja"}),
        ('{"total": 9, "sorts": [{"id": 1}], "d": {"r": [{"a": 1, "b": 2}, {"a": 3}]}}', {"records": "d/r"}),
        (
            json.dumps({"id": 7, "itens": [{"id": 1, "v": {"x": 2}, "tags": ["a"]}]}),
            {"records": "itens", "columns": {"id": "id", "v_x": "v/x", "tags": "tags", "id_2": "../id"}},
        ),
        (
            "<taxas dia='2026-07-10'><t m='USD'>5.4</t><t m='EUR'>6.1</t></taxas>",
            {"records": "taxas/t", "columns": {"t": ".", "m": "@m", "taxas_dia": "../@dia"}},
        ),
    ],
)
def test_records_and_paths(project, text, keys):
    assert layout_of(project, text).keys == keys


def test_a_draft_of_invoices_lands_every_item_and_merges_none(project):
    with zipfile.ZipFile(project.root / "data/a.zip", "w") as archive:
        archive.writestr("1.xml", invoice(1, *["ICMS00"] * 24, "ICMS20"))
    draft = infer_contract(project, "data", "Fiscal_Notas", "itens")
    put(project, f"<nfeProc>{invoice(2, 'ICMS10')}</nfeProc>", name="xml")
    entity = api.named_entity(project, "fiscal.itens")
    assert dict(entity.source.settings.columns) == {
        "n_item": "@nItem",
        "prod_v_prod": "prod/vProd",
        "icms_vicms": "ICMS/*/vICMS",
        "inf_nfe_id": "../@Id",
        "emit_cnpj": "../emit/CNPJ",
    }
    assert entity.rules.keys == ()
    assert any("cobr/dup" in doubt for doubt in draft.doubts)
    assert sorted(batch.record_count for batch in api.ingest(project)[0].landed) == [1, 25]


def test_a_file_that_mostly_does_not_fit_gets_no_draft(project):
    put(project, '{"id": 1}\n{"id": 2}\n' + "[3]\n" * 3, name="jsonl")
    with pytest.raises(DataError, match="3 of 5 records do not fit"):
        infer_contract(project, "data", "Fin_Erp")
    assert not list((project.root / "contracts").glob("*.yml"))


def test_an_entity_is_told_what_it_lacks(project):
    put(project, "1;Arroz\n2;Sal\n")
    (project.root / "contracts/Fin_Erp.yml").write_text(CONTRACT)
    with pytest.raises(DataError, match=r"columns: \[column_1, column_2\]"):
        infer_contract(project, "fin.t", "")


def test_unrelated_tables_are_not_drafted_as_one(project):
    put(project, "id;valor\n1;2\n", "loja;qtd\nCentro;2\n")
    with pytest.raises(DataError, match="too few columns"):
        infer_contract(project, "data", name="t")


def test_batches_that_were_read_by_other_settings_are_not_drafted_from(project):
    put(project, "1;Arroz\n2;Sal\n")
    contract = project.root / "contracts/Fin_Erp.yml"
    contract.write_text(CONTRACT)
    api.ingest(project)
    contract.write_text(CONTRACT.replace("path: data", "path: data, file: {columns: [n, produto]}"))
    text = infer_contract(project, "fin.t").text
    assert "from 2 records" in text
    assert "produto: string" in text
