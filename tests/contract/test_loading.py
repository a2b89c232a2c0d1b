"""What a valid contract means."""

from datetime import timedelta

import pytest
import yaml

from prata.contract.durations import format_duration, parse_duration
from prata.contract.load import load_contracts
from prata.contract.locales import date_order, decimal_mark, list_separator
from prata.contract.model import DatabaseSource, FileSettings, Freshness, Ordering, Place, Strategy
from prata.contract.naming import reduce_name
from prata.contract.selection import find_entity, select_entities
from prata.support.errors import UsageError
from support.contract_texts import EVERY_KEY, HEAD, MAIN, RELATIONAL, entity_with, parse, with_keys


def test_every_key_reaches_the_model():
    entity = parse(EVERY_KEY).entities[0]
    rules = entity.rules
    assert (entity.id, entity.bronze_schema, entity.place) == ("fin.clientes", "fin_erp", Place(MAIN, 9))
    assert entity.source.settings == FileSettings(
        format="csv", encoding="cp1252", delimiter="\t", header_line=3, sheet="007", as_of_format="%Y-%m-%d"
    )
    assert (rules.primary_key, rules.keys) == (("filial", "codigo"), ("codigo",))
    assert rules.order_by == (Ordering("atualizado"), Ordering("_metadata_row_number"))
    assert [column.name for column in rules.columns if column.required] == ["codigo", "filial", "nome", "atualizado"]
    assert (rules.max_reject_percent, rules.min_quality_score) == (0, 99.5)
    assert rules.column("limite").max == "12345678901234567890.12"
    assert [rules.column(name).null_values for name in ("limite", "peso", "nome")] == [(), ("-9999", "null"), None]
    assert entity.freshness == Freshness(column="atualizado", max_age=timedelta(hours=30))
    assert [check.text for check in entity.checks] == [
        "- missing_percent(limite) < 5 %\n",
        '- invalid_count(status) = 0:\n    name: Só estes\n    valid values:\n    - NO\n    - "007"\n    - 1.0\n',
    ]


def test_the_nearer_tag_locale_and_time_zone_win():
    clientes, crus, filiais = parse(EVERY_KEY, locale="en_US").entities
    assert [entity.tags["security.sensitivity"] for entity in (clientes, crus)] == ["restricted", "confidential"]
    assert clientes.rules.column("nome").tags == {**clientes.tags, "security.classification": "PII"}
    assert (clientes.locale, filiais.locale, filiais.timezone) == ("pt_BR", None, "America/Sao_Paulo")
    plain = entity_with("", locale="es-ar", timezone="Europe/Madrid")
    assert (plain.locale, plain.timezone, plain.rules) == ("es_AR", "Europe/Madrid", None)


def test_a_relational_source_keeps_its_url_as_written():
    itens, vendas = parse(RELATIONAL).entities
    url = "postgresql://etl:${ERP_PASSWORD}@db/erp"
    assert vendas.source == DatabaseSource(url, "select *\nfrom vendas -- todas\n", "dia", timedelta(days=2))
    assert itens.source.cursor_lookback == 0


def test_a_flat_file_under_template_one():
    flat = """
        domain: fin
        entity: t
        source_layer: bronze
        target_layer: silver_tecnica
        primary_key: [codigo]
        required_columns: [nome]
        data_types: {valor: decimal}
        deduplication: {order_by: [atualizado desc, _metadata_ingestion_at desc]}
    """
    contracts = parse({"contracts/Fin_Erp_BR.yaml": HEAD.replace("2.0", "1.0"), "contracts/Fin_Erp_BR/T.yml": flat})
    (entity,) = contracts.entities
    assert (entity.id, entity.bronze_schema, entity.rules.strategy) == ("fin_br.t", "fin_erp_br", Strategy.MERGE)
    assert [(column.name, str(column.type), column.required) for column in entity.rules.columns] == [
        ("valor", "decimal(18,4)", False),
        ("codigo", "string", True),
        ("nome", "string", True),
        ("atualizado", "timestamp", False),
    ]
    assert [(str(p.place), p.severity) for p in contracts.problems] == [("contracts/Fin_Erp_BR/T.yml:9", "warning")]


@pytest.mark.parametrize(
    ("keys", "strategy"),
    [
        ("data_types: {a: string}", "append"),
        ("primary_key: a", "merge"),
        ("deduplication: {keys: [a]}", "merge"),
        *((f"primary_key: [a]\nwrite_strategy: {name}", "merge") for name in ("scd1", "upsert", "incremental_merge")),
    ],
)
def test_the_strategy_and_its_spellings(keys, strategy):
    assert entity_with(keys).rules.strategy == strategy


def test_scalars_mean_what_was_typed():
    entity = entity_with("""
        tags: {versao: 1.0, pais: NO}
        data_types: {no: string, a: decimal(10,2), b: decimal(5, 2), c: timestamp}
        columns:
          no: {valid_values: [NO, on, 007, 1.0, 1_000, 12:30, ~]}
          a: {valid_values: [+1.50, 1e2, -0.0]}
          c: {min: 2026-01-31, max: 2026-02-01T10:00}
    """)
    no, a, b, c = entity.rules.columns
    assert entity.tags == {"versao": "1.0", "pais": "NO"}
    assert no.valid_values == ("NO", "on", "007", "1.0", "1_000", "12:30", "~")
    assert (str(a.type), str(b.type), a.valid_values) == ("decimal(10,2)", "decimal(5,2)", ("1.5", "100", "0"))
    assert (c.min, c.max) == ("2026-01-31 00:00:00", "2026-02-01 10:00:00")


def test_anchors_and_merge_keys():
    text = HEAD.replace("  - name: t", "  - &first\n    name: t") + "    primary_key: &key [id]\n"
    text += "  - {<<: *first, name: u, required_columns: *key, path: outra/*}\n"
    first, second = parse(text).entities
    assert (first.source.path, second.source.path, second.rules.keys) == ("data/*", "outra/*", ("id",))


def test_a_contract_written_by_a_yaml_library():
    names = ["id"]
    document = yaml.safe_load(HEAD)
    document["entities"][0] |= {"primary_key": names, "required_columns": names, "serve": True}
    assert parse(yaml.safe_dump(document)).entities[0].rules.keys == ("id",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \t\n"])
def test_however_it_was_saved(encoding, line_end):
    text = with_keys("description: Razão – “social”\nprimary_key:\t[código]") + "\t\n\t# fim\n"
    assert parse({MAIN: text.replace("\n", line_end).encode(encoding)}) == parse(text)
    assert parse(text).entities[0].description == "Razão – “social”"


@pytest.mark.parametrize("spaces", ["  ", "    "])
def test_tabs_with_one_reading(spaces):
    text = with_keys("data_types:\n  id: integer")
    contracts = parse(text.replace(spaces, "\t"))
    assert contracts.entities == parse(text).entities
    assert [problem.severity for problem in contracts.problems] == ["warning"]


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("Data de Cadastro", "data_cadastro"),
        ("CPF/CNPJ", "cpf_cnpj"),
        ("Código Cliente", "codigo_cliente"),
        ("CodigoCliente", "codigo_cliente"),
        ("Nº do Pedido", "no_pedido"),
        ("De", "de"),
        ("ゴム 이름", "ゴム_이름"),
    ],
)
def test_headers_reduce_to_names(header, name):
    assert reduce_name(header) == reduce_name(name) == name


def test_only_contracts_are_read_from_the_folder(tmp_path):
    (tmp_path / "contracts").mkdir()
    for name in ("Fin_Erp.YML", ".#Fin_Erp.yml", "README.md", "Fin_Crm.yml.txt"):
        (tmp_path / "contracts" / name).write_text(HEAD)
    contracts = load_contracts(tmp_path)
    assert [entity.id for entity in contracts.entities] == ["fin.t"]
    assert [str(problem) for problem in contracts.problems] == [
        "contracts/Fin_Crm.yml.txt:1: warning: this is not read as a contract. Rename it to Fin_Crm.yml."
    ]


def test_selection():
    files = {"contracts/Fin_Erp.yml": HEAD, "contracts/Fin_Erp_BR.yml": HEAD, "contracts/Rh_Erp.yml": HEAD}
    entities = parse(files).entities
    assert select_entities(entities, []) == entities
    assert [entity.id for entity in select_entities(entities, ["Fin"])] == ["fin.t", "fin_br.t"]
    assert [entity.id for entity in select_entities(entities, ["rh.t", "fin_br"])] == ["fin_br.t", "rh.t"]
    with pytest.raises(UsageError, match="Did you mean `fin`"):
        select_entities(entities, ["finn"])
    with pytest.raises(UsageError, match=r"Did you mean `rh\.t`"):
        find_entity(entities, "rh__t")


def test_durations():
    assert [parse_duration(text).total_seconds() for text in ("2s", "24h", "1d6h", "1w")] == [2, 86400, 108000, 604800]
    assert format_duration(parse_duration("90m")) == "1h30m"
    for wrong in ("", "24", "1.5h", "-1d", "2 days", "1M", "999999999w"):
        with pytest.raises(UsageError, match="24h"):
            parse_duration(wrong)


@pytest.mark.parametrize(
    ("locale", "facts"),
    [
        ("pt_BR", (",", "dmy", ";")),
        ("es_MX", (".", "dmy", ",")),
        ("en_US", (".", "mdy", ",")),
        ("ja", (".", None, ",")),
    ],
)
def test_locale_facts(locale, facts):
    assert (decimal_mark(locale), date_order(locale), list_separator(locale)) == facts
