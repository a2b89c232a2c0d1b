config:
  template_version: "1.0"
  source_type: file
  source_system: {name: Crm}
  tags: {governance.data_owner: Comercial}
entities:
  - name: clientes
    path: data/clientes/*
