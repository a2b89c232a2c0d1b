{#- Ways to change a table's rows. Each is a single write on an engine that has no transactions. #}

{# Puts the `rows`, a select or none, in the place of all that meet a condition on the table's `parted_by`. #}
{% macro prata_overwrite_rows(table, condition, rows) %}{% do adapter.dispatch('prata_overwrite_rows')(table, condition, rows) %}{% endmacro %}

{# Adds an entity's rows to one of the product's tables, each in the place of the one that has its `key`. #}
{% macro prata_upsert_rows(name, entity, key, rows) %}{% do adapter.dispatch('prata_upsert_rows')(prata_table(*name.split('.')), entity, key, rows) %}{% endmacro %}

{# Removes the removed records from Silver or its shadow (a staged relation, 'all' or none) and adds the rows. #}
{% macro prata_change_rows(table, names, removed, rows) %}
  {% if removed == 'all' %}
    {% do prata_overwrite_rows(table, 'true', rows) %}
  {% elif removed %}
    {% do adapter.dispatch('prata_change_rows')(table, names, removed, rows, 'stored._metadata_row_number = removed._metadata_row_number'
      ~ ' and coalesce(stored._metadata_parent_batch_id, stored._metadata_batch_id) = removed.batch_id') %}
  {% elif rows %}
    {% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}
  {% endif %}
{% endmacro %}
