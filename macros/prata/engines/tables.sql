{# A table's whole name; with no `name`, its schema's. #}
{% macro prata_table(schema, name=none) %}
  {% set parts = [target.database, schema, name] | select %}
  {% set quoted = [] %}
  {% for part in parts %}{% do quoted.append(adapter.quote(part)) %}{% endfor %}
  {% do return(quoted | join('.')) %}
{% endmacro %}

{# Each column's name and lower-case type, in order; empty if there is no such table. #}
{% macro prata_table_columns(schema, name) %}{% do return(adapter.dispatch('prata_table_columns')(schema, name)) %}{% endmacro %}

{% macro prata_create_schema(schema) %}
  {% do prata_execute('create schema if not exists ' ~ prata_table(schema)) %}
{% endmacro %}

{# `columns` maps names to the engine's types. Writers to different values of `parted_by` do not conflict. #}
{% macro prata_create_table(table, columns, parted_by=[]) %}
  {% do adapter.dispatch('prata_create_table')(table, columns, 'table if not exists', parted_by) %}
{% endmacro %}

{# Swaps in a new table with these rows, whole or not at all. `key` names the columns that tell its rows apart. #}
{% macro prata_replace_table(table, columns, rows, key=[]) %}
  {% do adapter.dispatch('prata_replace_table')(table, columns, rows, key) %}
{% endmacro %}

{% macro prata_add_column(table, name, type) %}
  {% do prata_execute('alter table ' ~ table ~ ' add column ' ~ adapter.quote(name) ~ ' ' ~ type) %}
{% endmacro %}
