prata_example:
  target: "{{ env_var('PRATA_TARGET', 'dev') }}"
  outputs:
    dev:
      type: duckdb
      path: warehouse/silver_tecnica.duckdb
      threads: 1
      plugins:
        - module: prata.warehouse.folder_plugin  # Makes warehouse/ where it is missing.
      retries:
        connect_attempts: 9  # Plain dbt waits about eight minutes for another program to let go of the file.
