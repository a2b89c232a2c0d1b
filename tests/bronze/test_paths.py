"""XML, and JSON with `records` or `columns`."""

import json

import pytest

from prata.bronze.readers import paths, text
from support.bronze import zipped
from support.layouts import configured

ITEMS = (
    "{records: nota/det, columns: {chave: ../@Id, n: '@n', nome: prod/nome, icms: 'imposto/*/v', total: ../total/v}}"
)
NOTE = """<proc xmlns="urn:a" xmlns:x="urn:b"><x:nota x:Id="N1">
<det n="1"><prod><nome>Café &amp; <![CDATA[<pão>]]></nome></prod><imposto><i00><v> 1.800 </v></i00></imposto></det>
<det n="2"><prod><nome/></prod><outro><v>7</v></outro></det>
<total><v>15,00</v></total></x:nota><det n="9"/><total><v>0</v></total></proc>"""
ROWS = [["N1", "1", "Café & <pão>", "1.800", "15,00"], ["N1", "2", None, None, "15,00"]]
ORDERS = "{records: pedidos/itens, columns: {pedido: ../id, uf: ../entrega/uf, sku: sku, dia: ../../dia}}"
PAGE = {
    "outros": [{"itens": [{"sku": "x"}]}],
    "pedidos": [
        {"itens": [{"sku": "a"}, {"sku": "b"}], "id": 7, "entrega": {"uf": "PA"}},
        {"id": 8, "itens": []},
        {"id": 9, "itens": {"sku": "c"}},
        {"id": 10, "itens": None},
    ],
    "dia": "hoje",
}


@pytest.mark.parametrize(
    ("stated", "written"),
    [
        ("UTF-8", "utf-8-sig"),
        ("ISO-8859-1", "latin-1"),
        ("UTF-8", "cp1252"),
        ("ISO-8859-1", "utf-8"),
        ("UTF-16", "utf-16"),
        ("macintosh", "mac-roman"),
    ],
)
def test_xml_paths_go_up_down_and_past_the_record(bronze, stated, written):
    content = f'\n<?xml version="1.0" encoding="{stated}"?>{NOTE}'.encode(written)
    manifest = configured(bronze, ITEMS).land(content, "1.txt")
    assert bronze.rows(manifest)[1:] == ROWS
    assert bronze.values(manifest, "_metadata_typed") == ["|icms|", None]


def test_without_columns_a_record_is_flattened(bronze):
    content = '<a><p id="1"><v moeda="BRL">1.5</v><e><uf>PA</uf></e><t>x</t><t>y</t></p>\n<p id="2"><v>2</v></p></a>'
    manifest = configured(bronze, "{records: p}").land(content, "1.xml")
    assert bronze.rows(manifest) == [
        ["id", "v.moeda", "v", "e.uf", "t"],
        ["1", "BRL", "1.5", "PA", '["x","y"]'],
        ["2", None, "2", None, None],
    ]
    assert bronze.values(manifest, "_metadata_source_line") == [1, 2]


def test_without_records_the_root_is_the_row(bronze):
    manifest = configured(bronze, "{columns: {chave: nota/@Id, total: total/v}}").land(NOTE, "1.xml")
    assert bronze.rows(manifest)[1:] == [["N1", "0"]]


def test_a_path_with_two_values_makes_the_record_malformed(bronze):
    manifest = configured(bronze, "{records: p, columns: {v: v}}").land("<a><p><v>1</v><v>2</v></p></a>", "1.xml")
    assert bronze.rows(manifest)[1:] == ['{"v":["1","2"]}']


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ('<!DOCTYPE a [<!ENTITY e "x">]><nota><det n="&e;"/></nota>', "entity `e`"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "own.txt">]><nota><det>&e;</det></nota>', "entity `e`"),
        ('<!DOCTYPE a SYSTEM "own.dtd"><nota><det>&e;</det></nota>', "entity `e`"),
        ('<!DOCTYPE a SYSTEM "own.dtd"><nota><det n="a&e;b"/></nota>', "entity `e`"),
        (NOTE[:-30], "line 4"),
        ("<evento><id>1</id></evento>", "`records: nota/det?`"),
        ("<nota><det><a>1</a></det></nota>", "no path in `file.columns`"),
        ("<nota><det/><total><v><a>1</a><b>2</b></v></total></nota>", "`total: ../total/v` holds elements"),
        ("<a>" * 300, "nested over"),
        ("id;v\n1;2\n", "not valid XML"),
    ],
)
def test_xml_that_cannot_be_read_for_sure_is_refused(bronze, content, says):
    assert says in configured(bronze, ITEMS).refusal(content, "1.xml")


@pytest.mark.parametrize(
    ("records", "name", "content"),
    [
        ("nota/det", "1.xml", "<a><b>1</b><nota/></a>"),
        ("det", "1.xml", "<notas></notas>"),
        ("det?", "1.xml", "<a><b>1</b></a>"),
        ("a/b", "1.json", '{"a": []}'),
        ("a/b?", "1.json", '{"c": 1}'),
    ],
)
def test_a_file_may_have_no_records(bronze, records, name, content):
    manifest = configured(bronze, f"{{records: '{records}', columns: {{v: v}}}}").land(content, name)
    assert bronze.rows(manifest) == [["v"]]


@pytest.mark.parametrize("content", [json.dumps(PAGE), json.dumps(PAGE, indent=1), json.dumps([PAGE])])
def test_json_paths_go_through_lists(bronze, monkeypatch, content):
    monkeypatch.setattr(text, "BLOCK_BYTES", 16)
    manifest = configured(bronze, ORDERS).land(content, "1.json")
    assert bronze.rows(manifest)[1:] == [["7", "PA", "a", "hoje"], ["7", "PA", "b", "hoje"], ["9", None, "c", "hoje"]]
    assert bronze.values(manifest, "_metadata_typed") == ["|pedido|"] * 3


def test_json_lines_are_walked_one_by_one_and_what_is_no_record_is_kept(bronze):
    lines = ['{"pedidos": [{"id": 1, "itens": [{"sku": 1.50}, 7]}, "x"]}', '{"pedidos": [', json.dumps(PAGE)]
    manifest = configured(bronze, ORDERS).land("\n".join(lines), "1.jsonl")
    assert bronze.rows(manifest)[1:6] == [["1", None, "1.50", None], "7", '"x"', lines[1], ["7", "PA", "a", "hoje"]]
    assert bronze.values(manifest, "_metadata_source_line") == [1, 1, 1, 2, 3, 3, 3]


@pytest.mark.parametrize(
    ("keys", "content", "rows"),
    [
        ("{records: b}", '{"a": [{"x": 1}], "b": [{"y": {"z": 2}}]}', [["y.z"], ["2"]]),
        ("{columns: {z: y/z, l: l}}", '[{"y": [{"z": 2}], "l": [1.0]}]', [["z", "l"], ["2", "[1.0]"]]),
        (
            "{records: '*', columns: {v: v, n: ../n}}",
            '{"a": {"v": 1}, "b": {"v": 2}, "n": 2}',
            [["v", "n"], ["1", "2"], ["2", "2"]],
        ),
        ("{records: t, columns: {t: ., id: ../id}}", '{"t": ["a"], "id": 1}', [["t", "id"], ["a", "1"]]),
        ("{records: d/i, columns: {n: ../../d/n}}", '{"d": {"i": [{}], "n": 3}}', [["n"], ["3"]]),
    ],
)
def test_json_records_and_columns(bronze, keys, content, rows):
    assert bronze.rows(configured(bronze, keys).land(content, "1.json")) == rows


@pytest.mark.parametrize(
    ("keys", "content", "says"),
    [
        (ORDERS, '{"pedidos": [{"id": 1}]}', "nothing at `file.records"),
        (ORDERS, json.dumps(PAGE)[:-40], "not valid JSON"),
        (ORDERS, json.dumps(PAGE)[:-1], "ends too soon"),
        ("{records: a, columns: {v: ../../v}}", '{"a": [{}]}', "above the top"),
        ("{columns: [a, b]}", '[{"a": 1}]', "`file.columns` does not fit"),
    ],
)
def test_json_that_does_not_fit_is_refused(bronze, keys, content, says):
    assert says in configured(bronze, keys).refusal(content, "1.json")


def test_rows_that_wait_on_disk_keep_their_order_and_parents(bronze, monkeypatch):
    monkeypatch.setattr(paths, "_ROWS_IN_MEMORY", 4)
    groups = "".join(f"<g>{'<r><v>1.5</v></r>' * 3}<id>{number}</id></g>" for number in range(7))
    configured(bronze, "{records: r, columns: {v: v, g: ../id, fim: ../../fim}}")
    manifest = bronze.land(f"<a>{groups}<fim>z</fim></a>", "1.xml")
    assert bronze.rows(manifest)[1:] == [["1.5", str(number // 3), "z"] for number in range(21)]
    assert set(bronze.values(manifest, "_metadata_typed")) == {"|v|"}


def test_each_row_of_a_zip_can_name_its_own_file(bronze):
    configured(
        bronze, r"{records: det, columns: {n: '@n'}, extra_columns: {nota: {from: path, pattern: '(\w+/\w+)\.xml'}}}"
    )
    manifest = bronze.land(zipped({"jan\\a.xml": '<a><det n="1"/></a>', "fev/b.xml": '<a><det n="2"/></a>'}), "1.zip")
    assert bronze.rows(manifest) == [["n", "nota"], ["2", "fev/b"], ["1", "jan/a"]]


def test_a_list_that_opens_on_its_first_records_line_is_not_json_lines(bronze):
    manifest = configured(bronze, "{records: r}").land('{"r": [{"a": 1},\n{"a": 2},\n{"a": 3}\n]}', "1.json")
    assert bronze.rows(manifest) == [["a"], ["1"], ["2"], ["3"]]
