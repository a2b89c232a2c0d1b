config:
  template_version: "2.0"
  source_type: file
  source_system: {name: Erp}
  tags: {governance.data_owner: Financeiro}
entities:
  - name: titulos
    path: data/titulos/*
    primary_key: [id]
    data_types: {id: integer, valor: "decimal(10,3)", vencimento: date}
