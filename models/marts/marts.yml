models:
  - name: contas_a_receber
    description: Open receivables by state and due date.
    config:
      materialized: table
      meta: {governance.data_owner: Financeiro}
    columns:
      - name: vencimento
        data_tests: [not_null]

  # It has no test and no check, so its verdict is `sin vigilancia`.
  - name: vendas_por_cidade
    description: Invoiced orders by the customer's city.
    config:
      materialized: table
      meta: {governance.data_owner: Vendas}
