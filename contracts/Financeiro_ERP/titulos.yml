# yaml-language-server: $schema=../../schemas/entity.schema.json
description: Accounts receivable, one row for each instalment.
cursor_column: dt_alteracao
cursor_lookback: 1d
write_strategy: merge
primary_key: [nr_titulo, parcela]
required_columns: [nr_titulo, parcela, codigo_cliente, vencimento, valor]
data_types:
  nr_titulo: string
  parcela: integer
  codigo_cliente: string
  vencimento: date
  pagamento: date
  valor: decimal(12,2)
  excluido: boolean
  dt_alteracao: timestamp
columns:
  codigo_cliente: {source: cd_cliente, references: comercial.clientes.codigo_cliente}
  vencimento: {source: dt_vencimento}
  pagamento: {source: dt_pagamento, description: Null while the instalment is open.}
  valor: {source: vl_titulo, min: 0}
  excluido: {source: fl_excluido}
deduplication:
  order_by: [dt_alteracao desc]
delete_when: excluido
min_quality_score: 90
serve: true
tests:
  - name: a late extract undoes neither a payment nor a deletion
    given: [data/erp/testes/novos.csv, data/erp/testes/atrasados.csv]
    rows: [{nr_titulo: T1, parcela: 1, pagamento: 2026-02-09, valor: 1250}]
    quarantined: {invalid_value: 1}
