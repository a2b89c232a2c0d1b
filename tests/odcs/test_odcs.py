import json
import random
import re
from dataclasses import replace
from importlib.resources import files

import jsonschema
import pytest
import yaml
from click.testing import CliRunner

from prata.cli.main import prata
from prata.contract.load import load_contracts
from prata.odcs.exporting import export_odcs
from prata.odcs.importing import import_odcs
from prata.odcs.patterns import anchored, whole
from prata.project import Project
from prata.support.errors import UsageError
from support.contract_texts import EVERY_KEY, MAIN, RELATIONAL, parse
from support.lake import Lake

FOREIGN = """\
apiVersion: v3.0.2
kind: DataContract
id: pedidos
version: 2.0.0
status: active
domain: Vendas Online
team: {name: Comercial}
servers:
  - {server: loja, type: postgres, host: db, port: 5432, database: loja, schema: public}
schema:
  - name: Pedidos
    physicalName: tb pedidos
    tags: [mestre, camada=prata]
    quality:
      - {metric: rowCount, mustBeBetween: [1, 500]}
      - {type: sql, query: select 1, mustBe: 1}
      - {type: custom, engine: soda, implementation: "- avg(total) > 0"}
    properties:
      - {name: item, logicalType: integer, primaryKey: true, primaryKeyPosition: 2}
      - {name: Nº Pedido, physicalName: nr, logicalType: string, primaryKey: true, primaryKeyPosition: 1}
      - name: total
        logicalType: number
        physicalType: numeric(12, 2)
        required: true
        logicalTypeOptions: {minimum: 0, multipleOf: 5}
      - name: criado
        logicalType: date
        physicalType: timestamp
        logicalTypeOptions: {format: "dd/MM/yyyy'T'HH:mm"}
      - name: cliente
        logicalType: string
        classification: PII
        logicalTypeOptions: {pattern: "(?=a)a"}
        relationships: [{to: clientes.id}]
        quality:
          - {metric: nullValues, mustBeLessThan: 2, unit: percent}
      - name: entrega
        logicalType: object
        properties:
          - {name: dias, logicalType: integer, logicalTypeOptions: {exclusiveMaximum: 30}}
  - name: clientes
    properties:
      - {name: id, logicalType: string, unique: true}
slaProperties:
  - {property: latency, value: 4, unit: hours, element: Pedidos.criado}
  - {property: retention, value: 3, unit: y}
"""


def imported(root, text, stem=None):
    (root / "in.yaml").write_text(text, encoding="utf-8")
    return import_odcs(Project(root), root / "in.yaml", stem)


def anywhere(entity):
    return replace(entity, place=entity.place.file, checks=[check.text for check in entity.checks])


@pytest.fixture(scope="module")
def standard():
    schema = json.loads((files("open_data_contract_standard") / "schema.json").read_bytes())
    return jsonschema.Draft201909Validator(schema)


CHANGES = f"""{EVERY_KEY}\
  - {{name: eventos, path: data/eventos/*, file: {{format: debezium}}, primary_key: [id], partial_updates: true}}
"""


@pytest.mark.parametrize("contract", [{MAIN: CHANGES}, {"contracts/RecursosHumanos_SAP_BR.yml": RELATIONAL}])
def test_exports_are_valid_and_a_round_trip_loses_nothing(tmp_path, standard, contract):
    entities = parse(contract).entities
    assert len(entities) > 1
    for entity in entities:
        document = export_odcs(entity)
        standard.validate(yaml.safe_load(document))
        assert imported(tmp_path, document).omissions == ()
    back = load_contracts(tmp_path, "ja_JP", "Asia/Tokyo")
    assert not back.errors
    assert list(map(anywhere, back.entities)) == list(map(anywhere, entities))


def test_an_edit_to_the_standards_own_fields_comes_back(tmp_path):
    document = yaml.safe_load(export_odcs(parse(EVERY_KEY).entities[0]))
    weight = next(item for item in document["schema"][0]["properties"] if item["name"] == "peso")
    weight |= {"physicalType": "decimal(9,3)", "required": True}
    (to_do,) = [step for step in imported(tmp_path, yaml.safe_dump(document)).to_do if "error" in step]
    assert "no entity `fin.filiais`" in to_do
    imported(tmp_path, export_odcs(parse(EVERY_KEY).entities[2]))
    column = load_contracts(tmp_path).entities[0].rules.column("peso")
    assert (str(column.type), column.required) == ("decimal(9,3)", True)


def test_a_document_from_another_tool(tmp_path):
    result = imported(tmp_path, FOREIGN)
    clientes, pedidos = load_contracts(tmp_path).entities
    assert result.files == ("contracts/VendasOnline_Loja.yml",)
    assert (pedidos.source.url, pedidos.source.query) == ("${LOJA_URL}", 'select * from public."tb pedidos"')
    assert pedidos.tags == {"governance.data_owner": "Comercial", "mestre": "true", "camada": "prata"}
    assert pedidos.rules.primary_key == ("no_pedido", "item")
    _, number, total, created, client, days = pedidos.rules.columns
    assert (number.source, str(total.type), total.required, total.min) == (("nr",), "decimal(12,2)", True, "0")
    assert (created.type.kind, created.formats) == ("timestamp", ("%d/%m/%YT%H:%M",))
    assert (client.references, client.tags["security.classification"]) == ("vendas_online.clientes.id", "PII")
    assert (days.name, days.max, pedidos.freshness.column) == ("entrega_dias", "29", "criado")
    assert [check.text for check in (*pedidos.checks, *clientes.checks)] == [
        "- row_count between (1 and 500)\n",
        "- avg(total) > 0\n",
        "- missing_percent(cliente) < 2\n",
        "- duplicate_count(id) = 0\n",
    ]
    assert [(omission.place.line, omission.what) for omission in result.omissions] == [
        (3, "id"),
        (4, "version"),
        (5, "status"),
        (16, "schema[Pedidos].quality[1]"),
        (25, "schema[Pedidos].properties[total].logicalTypeOptions.multipleOf"),
        (33, "schema[Pedidos].properties[cliente].logicalTypeOptions"),
        (46, "slaProperties[retention]"),
    ]


@pytest.mark.parametrize(
    ("text", "stem", "says"),
    [
        (EVERY_KEY, None, "not an ODCS v3"),
        (FOREIGN.replace("v3.0.2", "v2.2.0"), None, "not an ODCS v3"),
        (FOREIGN.replace("schema:\n", "esquema:\n"), None, "names no table"),
        (FOREIGN.replace("name: total", "name: ITEM"), None, "differ only by case"),
        (FOREIGN.replace("name: total", "name: item"), None, "`item` twice"),
        (FOREIGN.replace("name: clientes", "name: pedidos"), None, "`pedidos` twice"),
        (FOREIGN, "../Fora_Daqui", "<Domain>_<Source>"),
    ],
)
def test_a_refused_import_writes_nothing(tmp_path, text, stem, says):
    with pytest.raises(UsageError, match=says):
        imported(tmp_path, text, stem)
    assert [path.name for path in tmp_path.iterdir()] == ["in.yaml"]


def test_a_damaged_document_is_imported_or_refused(tmp_path):
    def holders(value):
        keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
        return [pair for key in keys for pair in [(value, key), *holders(value[key])]]

    chance = random.Random(3)
    documents = [json.dumps(yaml.safe_load(text)) for text in (FOREIGN, export_odcs(parse(RELATIONAL).entities[1]))]
    for n in range(120):
        document = json.loads(documents[n % 2])
        for holder, key in chance.sample(holders(document), 3):
            holder[key] = chance.choice([None, "", "x y", -1, [], ["a"], {"a": []}, [{"name": []}]])
        (root := tmp_path / str(n)).mkdir()
        try:
            result = imported(root, json.dumps(document))
        except UsageError:
            assert not (root / "contracts").exists()
        else:
            assert tuple(sorted(result.entities)) == tuple(entity.id for entity in load_contracts(root).entities)


def test_the_commands(tmp_path):
    (tmp_path / "prata.yml").touch()
    (tmp_path / "in.yaml").write_text(FOREIGN, encoding="utf-8")
    importing = ["odcs", "import", "in.yaml", "--as", "Loja_Web", "--project", str(tmp_path)]
    assert "line 46: slaProperties[retention]" in CliRunner().invoke(prata, importing).output
    assert "already has `loja.pedidos`" in str(CliRunner().invoke(prata, importing).exception)
    exported = CliRunner().invoke(prata, ["--project", str(tmp_path), "odcs", "export", "loja.clientes"])
    assert yaml.safe_load(exported.stdout)["schema"][0]["name"] == "clientes"


def test_a_pattern_takes_the_same_values_on_both_sides():
    patterns = [
        "a",
        "^a",
        "a$",
        "^a+$",
        "^a|b$",
        "^(?:a)|(?:b)$",
        "^(?:a)(?:b)$",
        "^(?:a|b)$",
        "^(?:a)+$",
        r"a\$",
        "[|(]",
    ]
    values = ["a", "b", "aa", "ab", "ba", "xax", "a$x", "x|", "x\nax"]
    for pattern in patterns:
        assert whole(anchored(pattern)) == pattern
        for value in values:
            assert bool(re.fullmatch(whole(pattern), value)) == bool(re.search(pattern, value)), (pattern, value)
            assert bool(re.search(anchored(pattern), value)) == bool(re.fullmatch(pattern, value)), (pattern, value)


def test_an_earlier_export_keeps_its_whole_pattern(tmp_path):
    table = {"name": "t", "properties": [{"name": "cep", "logicalTypeOptions": {"pattern": "[0-9]{8}"}}]}
    document = {"apiVersion": "v3.1.0", "kind": "DataContract", "domain": "fin", "schema": [table]}
    imported(tmp_path, json.dumps(document), "A_Foreign")
    ours = [{"property": "prata", "value": {"contract": "B_Ours", "source_type": "file", "source_system": {}}}]
    imported(tmp_path, json.dumps(document | {"customProperties": ours}))
    foreign, own = load_contracts(tmp_path).entities
    assert [each.columns[0].pattern for each in (foreign, own)] == [r"[\s\S]*[0-9]{8}[\s\S]*", "[0-9]{8}"]
    assert "^(?:[0-9]{8})$" in export_odcs(own)


def test_a_range_leaves_out_its_ends(tmp_path, monkeypatch):
    ranges = {
        f"{name} {low}": {name: [low, low + 2]} for name in ("mustBeBetween", "mustNotBeBetween") for low in (0, 1, 2)
    }
    quality = [{"name": name, "metric": "rowCount"} | limits for name, limits in ranges.items()]
    table = {"name": "t", "properties": [{"name": "id"}], "quality": quality}
    lake = Lake(tmp_path, monkeypatch)
    imported(tmp_path, json.dumps({"apiVersion": "v3.1.0", "kind": "DataContract", "schema": [table]}), "Fin_Erp")
    lake.load("t", "select * from range(2) as made(id)")
    lake.scan()
    assert [lake.results()[name] for name in ranges] == ["fail", "pass", "fail", "pass", "fail", "pass"]
