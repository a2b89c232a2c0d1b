{% macro prata_table(schema, name) %}
  {% set parts = ([target.database] if target.database else []) + [schema, name] %}
  {% set quoted = [] %}
  {% for part in parts %}{% do quoted.append(adapter.quote(part)) %}{% endfor %}
  {% do return(quoted | join('.')) %}
{% endmacro %}

{# Each column's name and lower-case type, in order; empty if there is no such table. #}
{% macro prata_table_columns(schema, name) %}{% do return(adapter.dispatch('prata_table_columns')(schema, name)) %}{% endmacro %}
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

{% macro prata_create_schema(schema) %}
  {% do prata_execute('create schema if not exists '
    ~ (adapter.quote(target.database) ~ '.' if target.database else '') ~ adapter.quote(schema)) %}
{% endmacro %}

{# `columns` maps names to the engine's types. #}
{% macro prata_create_table(table, columns) %}{% do adapter.dispatch('prata_create_table')(table, columns, 'table if not exists') %}{% endmacro %}
{% macro default__prata_create_table(table, columns, what) %}
  {% set sql %}
    create {{ what }} {{ table }} (
    {%- for name, type in columns.items() %}
      {#- Hashes do not compress, and trying takes a quarter of a load's time. #}
      {{ adapter.quote(name) }} {{ type }}{{ ' using compression uncompressed' if name in prata_hash_column_names() }}{{ ',' if not loop.last }}
    {%- endfor %})
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}

{# Swaps in a new table with these rows, whole or not at all. #}
{% macro prata_replace_table(table, columns, rows) %}{% do adapter.dispatch('prata_replace_table')(table, columns, rows) %}{% endmacro %}
{% macro default__prata_replace_table(table, columns, rows) %}
  {% do default__prata_create_table(table, columns, 'or replace table') %}
  {% if rows %}{% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}{% endif %}
{% endmacro %}

{% macro prata_add_column(table, name, type) %}
  {% do prata_execute('alter table ' ~ table ~ ' add column ' ~ adapter.quote(name) ~ ' ' ~ type) %}
{% endmacro %}

{# Deletes the rows of `stored` that meet a staged relation, `doomed`, on a condition. #}
{% macro prata_delete_matching(table, doomed, condition) %}{% do adapter.dispatch('prata_delete_matching')(table, doomed, condition) %}{% endmacro %}
{% macro default__prata_delete_matching(table, doomed, condition) %}
  {% do prata_execute('delete from ' ~ table ~ ' as stored using ' ~ doomed ~ ' as doomed where ' ~ condition) %}
{% endmacro %}
