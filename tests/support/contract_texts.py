"""Contracts as text, for tests that need no warehouse."""

import textwrap

from prata.contract.load import parse_contracts

MAIN = "contracts/Fin_Erp.yml"
HEAD = """\
config:
  template_version: "2.0"
  source_type: file
  source_system: {name: Erp}
entities:
  - name: t
    path: data/*
"""
FIRST_LINE = HEAD.count("\n") + 1

EVERY_KEY = """\
config:
  template_version: "2.0"
  source_type: file
  source_system: {name: ERP, contato: {equipe: Finanças}}
  locale: pt_BR
  timezone: America/Sao_Paulo
  tags: {governance.data_owner: Financeiro, security.sensitivity: confidential, "a=b": c}
entities:
  - name: clientes
    path: data/clientes/*.csv
    description: |
      Clientes: ativos e "inativos".
      Um por código.
    tags: {security.sensitivity: restricted}
    file: {format: csv, encoding: cp1252, delimiter: "\\t", header_line: 3, sheet: "007", as_of_format: "%Y-%m-%d"}
    write_strategy: scd2
    primary_key: [filial, codigo]
    required_columns: [nome]
    data_types:
      codigo: string
      filial: integer
      nome: string
      status: string
      limite: decimal(30,2)
      peso: double
      ativo: boolean
      cadastro: date
      atualizado: timestamp
    columns:
      codigo: {pattern: '\\d{3}', source: [Código, Cod], mask: hash}
      filial: {valid_values: [1, 2], references: fin.filiais.id}
      nome: {description: Razão social, tags: {security.classification: PII}, transform: "replace(value, '*', '')"}
      status: {case: upper, valid_values: [NO, "ON", 007, "NULL", NÃO], may_be_absent: true, min: "0"}
      limite: {round: true, min: 0, max: 12345678901234567890.12, null_values: []}
      peso: {mask: "#*.**", null_values: ["-9999", null]}
      ativo: {valid_values: [true]}
      cadastro: {format: ["%d/%m/%y", "%Y%m"], min: 1990-01-01}
    deduplication:
      keys: [codigo]
      order_by: [atualizado desc, _metadata_row_number desc]
    track_columns: [nome, status]
    delete_when: status = 'NO'
    ignore_columns: [Fax]
    on_invalid_record: fail
    on_schema_drift: evolve
    max_reject_percent: 0
    min_quality_score: 99.5
    freshness: {column: atualizado, max_age: 1d6h}
    serve: true
    checks:
      - missing_percent(limite) < 5 %
      - invalid_count(status) = 0:
          name: Só estes
          valid values: [NO, "007", 1.0]
  - name: filiais
    path: data/filiais.csv
    locale: null
    load_type: full
    write_strategy: replace_partition
    partition_by: [uf]
    data_types: {id: integer, uf: string}
    freshness: {max_age: 90m}
  - name: crus
    path: data/crus.csv
"""
RELATIONAL = """\
config:
  template_version: "2.0"
  source_type: relational
  source_system:
    url: postgresql://etl:${ERP_PASSWORD}@db/erp
entities:
  - name: vendas
    query: |
      select *
      from vendas -- todas
    cursor_column: dia
    cursor_lookback: 2d
    data_types: {dia: date}
  - {name: itens, query: select * from itens, cursor_column: id, cursor_lookback: 0}
"""


def parse(files, **defaults):
    files = files if isinstance(files, dict) else {MAIN: files}
    return parse_contracts({k: v if isinstance(v, bytes) else v.encode() for k, v in files.items()}, **defaults)


def with_keys(keys):
    """A contract whose entity has these keys, from FIRST_LINE on."""
    return HEAD + textwrap.indent(textwrap.dedent(keys).strip("\n"), "    ") + "\n"


def entity_with(keys, **defaults):
    contracts = parse(with_keys(keys), **defaults)
    assert not contracts.errors
    return contracts.entities[0]
