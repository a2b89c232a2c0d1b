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
{% macro spark__prata_table_columns(schema, name) %}
  {% set search = ' in ' ~ adapter.quote(schema) ~ ' like ' ~ prata_literal(name) %}
  {% set exists = prata_fetch('show schemas like ' ~ prata_literal(schema))
    and (prata_fetch('show tables' ~ search) or prata_fetch('show views' ~ search)) %}
  {% set columns = {} %}
  {% for column in (prata_fetch('describe ' ~ prata_table(schema, name)) if exists else []) %}
    {% if not column.data_type %}{% break %}{% endif %}
    {% do columns.update({column.col_name: column.data_type | lower}) %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}

{% macro prata_create_schema(schema) %}
  {% do prata_execute('create schema if not exists '
    ~ (adapter.quote(target.database) ~ '.' if target.database else '') ~ adapter.quote(schema)) %}
{% endmacro %}

{# `columns` maps names to the engine's types. Writers to different values of `parted_by` do not conflict. #}
{% macro prata_create_table(table, columns, parted_by=[]) %}
  {% do adapter.dispatch('prata_create_table')(table, columns, 'table if not exists', parted_by) %}
{% endmacro %}
{% macro default__prata_create_table(table, columns, what, parted_by=[]) %}
  {#- Hashes do not compress, and trying takes a quarter of a load's time. DuckLake has no such setting. #}
  {% set plain = [] if adapter.is_ducklake(api.Relation.create(database=target.database)) else prata_hash_column_names() %}
  {% set sql %}
    create {{ what }} {{ table }} (
    {%- for name, type in columns.items() %}
      {{ adapter.quote(name) }} {{ type }}{{ ' using compression uncompressed' if name in plain }}{{ ',' if not loop.last }}
    {%- endfor %})
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}
{% macro spark__prata_create_table(table, columns, what, parted_by=[]) %}
  {% set sql %}
    create {{ what }} {{ table }} ({% for name, type in columns.items() %}{{ adapter.quote(name) }} {{ type }}{{ ', ' if not loop.last }}{% endfor %})
    {% if parted_by %}partitioned by ({{ prata_names(parted_by) }}){% endif %}
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}

{# Swaps in a new table with these rows, whole or not at all. #}
{% macro prata_replace_table(table, columns, rows) %}{% do adapter.dispatch('prata_replace_table')(table, columns, rows) %}{% endmacro %}
{% macro default__prata_replace_table(table, columns, rows) %}
  {% do default__prata_create_table(table, columns, 'or replace table') %}
  {% if rows %}{% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}{% endif %}
{% endmacro %}
{% macro spark__prata_replace_table(table, columns, rows) %}
  {% if not rows %}{% do return(spark__prata_create_table(table, columns, 'or replace table')) %}{% endif %}
  {% set sql %}
    create or replace table {{ table }} as
    select {% for name, type in columns.items() %}cast({{ adapter.quote(name) }} as {{ type }}) as {{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor %}
    from ({{ rows }}) as shaped
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}

{% macro prata_add_column(table, name, type) %}
  {% do prata_execute('alter table ' ~ table ~ ' add column ' ~ adapter.quote(name) ~ ' ' ~ type) %}
{% endmacro %}
