# yaml-language-server: $schema=../schemas/contract.schema.json
# The shops' daily files. An order comes again whenever its status changes.
config:
  template_version: "2.0"
  source_type: file
  source_system: {name: PDV}
  locale: pt_BR
  timezone: America/Sao_Paulo
  tags: {governance.data_owner: Vendas}

entities:
  - name: pedidos
    description: The latest state of each order.
    path: data/pdv/pedidos_*.csv
    write_strategy: merge
    primary_key: [numero_pedido]
    required_columns: [numero_pedido, codigo_cliente, data_pedido, valor_total]
    data_types:
      numero_pedido: integer
      codigo_cliente: string
      sku: string
      quantidade: integer
      valor_total: decimal(12,2)
      forma_pagamento: string
      status: string
      data_pedido: date
      atualizado_em: timestamp
    columns:
      codigo_cliente: {references: comercial.clientes.codigo_cliente}
      sku: {references: comercial.produtos.sku}
      quantidade: {source: Qtde, min: 1}
      forma_pagamento: {case: upper, valid_values: [PIX, BOLETO, CARTÃO, DINHEIRO]}
      status: {case: upper, valid_values: [ABERTO, FATURADO, CANCELADO]}
    deduplication:
      order_by: [atualizado_em desc]
    max_reject_percent: 40
    freshness: {max_age: 2d}
