# yaml-language-server: $schema=../schemas/contract.schema.json
# Monthly exports saved from Excel: cp1252, semicolons, R$ and dd/mm/yyyy.
config:
  template_version: "2.0"
  source_type: file
  source_system: {name: CRM}
  locale: pt_BR
  timezone: America/Sao_Paulo
  tags: {governance.data_owner: Comercial, security.sensitivity: confidential}

entities:
  - name: clientes
    description: Each customer's history, from a whole snapshot a month.
    path: data/crm/clientes_*.csv
    file: {as_of_format: "%Y-%m-%d"}
    load_type: full
    write_strategy: scd2
    primary_key: [codigo_cliente]
    required_columns: [codigo_cliente, nome, data_cadastro]
    data_types:
      codigo_cliente: string
      nome: string
      cpf: string
      cidade: string
      uf: string
      situacao: string
      limite_credito: decimal(12,2)
      data_cadastro: date
    columns:
      codigo_cliente: {description: The CRM's code. Its leading zeros are part of it.}
      nome: {tags: {security.classification: PII}}
      cpf:
        tags: {security.classification: PII}
        transform: translate(value, '.-', '')
        pattern: "[0-9]{11}"
      uf: {case: upper, pattern: "[A-Z]{2}"}
      situacao: {case: upper, valid_values: [ATIVO, INATIVO]}
      limite_credito: {min: 0}
    min_quality_score: 90
    checks:
      - missing_percent(limite_credito) < 20 %

  - name: produtos
    description: The price list in force.
    path: data/crm/tabela_de_precos.csv
    write_strategy: overwrite
    primary_key: [sku]
    required_columns: [sku, descricao, preco]
    data_types: {sku: string, descricao: string, ncm: string, preco: "decimal(10,2)", ativo: boolean}
    columns:
      preco: {source: Preço de Tabela, min: 0}
    ignore_columns: [observacao]
