{% macro default__prata_table_columns(schema, name) %}
  {% set columns = {} %}
  {% for column in prata_fetch(
    'select column_name, data_type from duckdb_columns() where database_name = ' ~ prata_literal(target.database)
    ~ ' and schema_name = ' ~ prata_literal(schema) ~ ' and table_name = ' ~ prata_literal(name) ~ ' order by column_index'
  ) %}
    {% do columns.update({column.column_name: column.data_type | lower}) %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}

{% macro default__prata_create_table(table, columns, what, parted_by=[], key=[]) %}
  {#- Hashes do not compress, and trying takes a quarter of a load's time. A lone key of text has no repeats to
      drop either, and every later load reads it whole. What a batch's rows share is in runs. DuckLake has no such setting. #}
  {% set plain = prata_hash_column_names() + (key if key | length == 1 and columns[key[0]] == 'varchar' else []) %}
  {% set in_runs = ['_metadata_ingestion_at', '_metadata_as_of', '_metadata_processed_at', '_metadata_is_reprocess'] %}
  {% set compression = {} if prata_is_lake() else dict(dict.fromkeys(plain, 'uncompressed'), **dict.fromkeys(in_runs, 'rle')) %}
  {% set sql %}
    create {{ what }} {{ table }} (
    {%- for name, type in columns.items() %}
      {{ adapter.quote(name) }} {{ type }}{{ ' using compression ' ~ compression[name] if name in compression }}{{ ',' if not loop.last }}
    {%- endfor %})
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}

{% macro default__prata_replace_table(table, columns, rows, key) %}
  {% do default__prata_create_table(table, columns, 'or replace table', key=key) %}
  {% if rows %}{% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}{% endif %}
{% endmacro %}

{% macro prata_is_lake() %}{% do return(adapter.is_ducklake(api.Relation.create(database=target.database))) %}{% endmacro %}
