{#- `control` and `quarantine` move to a new format by steps, in order. Each statement is safe to repeat and the view
    control.format is written last, so the build after a killed one finishes the upgrade. #}
{% macro prata_upgrade_steps() %}
  {% do return({2: prata_upgrade_to_2}) %}
{% endmacro %}

{% macro prata_upgrade_to_2() %}
  {% do prata_add_own_columns('control.batches', ['bronze_signature', 'broken_rules', 'record_count_erased', 'erasure']) %}
  {% do prata_add_own_columns('control.reprocess_requests', ['requested_at']) %}
  {% do prata_add_own_columns(prata_loads_name(), ['record_count_erased']) %}
  {% do prata_add_own_columns('control.entities', ['erased_at', 'first_name', 'former_names', 'scanned_as', 'key_checksum']) %}
{% endmacro %}

{% macro prata_format() %}{% do return(prata_upgrade_steps() | max) %}{% endmacro %}

{# 0 while the tables are not all there. #}
{% macro prata_stored_format() %}
  {% if not prata_table_columns('control', 'format') %}{% do return(1 if prata_table_columns('control', 'promotion') else 0) %}{% endif %}
  {% set format = prata_fetch('select format_version from ' ~ prata_table('control', 'format'))[0].format_version | int %}
  {% if format > prata_format() %}
    {% do prata_stop('A newer prata wrote the control tables, in format ' ~ format ~ '. Upgrade prata, then run `prata generate`.') %}
  {% endif %}
  {% do return(format) %}
{% endmacro %}

{% macro prata_ensure_own_tables() %}
  {% set stored = prata_stored_format() %}
  {% if stored == prata_format() %}{% do return(none) %}{% endif %}
  {% do prata_note_file_format() if not stored and target.type == 'duckdb' %}
  {% for schema in ['control', 'quarantine'] %}{% do prata_create_schema(schema) %}{% endfor %}
  {% for name in prata_own_tables() %}{% do prata_create_table(prata_table(*name.split('.')), prata_own_types(name), ['domain', 'entity']) %}{% endfor %}
  {% do prata_create_table(prata_table('control', 'dbt_runs'), prata_dbt_runs_types()) %}
  {% do prata_create_table(prata_table('control', 'erasures'), prata_erasures_types()) %}
  {#- First, since this is what makes older macros refuse the tables. #}
  {% do prata_execute('update ' ~ prata_table('control', 'entities') ~ ' set format_version = ' ~ prata_format()) if stored %}
  {% for format, step in prata_upgrade_steps().items() if format > stored %}{% do step() %}{% endfor %}
  {% for name, sql in [('promotion', prata_promotion_sql()), ('format', 'select ' ~ prata_format() ~ ' as format_version')] %}
    {% do prata_execute('create or replace view ' ~ prata_table('control', name) ~ ' as ' ~ sql) %}
  {% endfor %}
{% endmacro %}

{% macro prata_add_own_columns(name, columns) %}
  {% for column in columns | reject('in', prata_table_columns(*name.split('.'))) %}
    {% do prata_add_column(prata_table(*name.split('.')), column, prata_own_types(name)[column]) %}
  {% endfor %}
{% endmacro %}

{# An entity's rows of one of the tables, in today's columns even if it `is_behind`: what only inspects upgrades nothing. #}
{% macro prata_stored_rows(entity, name, is_behind) %}
  {% set stored = not is_behind or prata_table_columns(*name.split('.')) %}
  ({{ prata_own_columns_sql(name, dict(zip(stored, stored))) if is_behind else 'select *' }}
   {{ 'from ' ~ prata_table(*name.split('.')) ~ ' where ' ~ entity.own_rows if stored else 'where false' }})
{% endmacro %}
