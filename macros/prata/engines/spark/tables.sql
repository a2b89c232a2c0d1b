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

{% macro spark__prata_create_table(table, columns, what, parted_by=[]) %}
  {% set sql %}
    create {{ what }} {{ table }} ({% for name, type in columns.items() %}{{ adapter.quote(name) }} {{ type }}{{ ', ' if not loop.last }}{% endfor %})
    {% if parted_by %}partitioned by ({{ prata_names(parted_by) }}){% endif %}
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}

{% macro spark__prata_replace_table(table, columns, rows, key) %}
  {% if not rows %}{% do return(spark__prata_create_table(table, columns, 'or replace table')) %}{% endif %}
  {% set sql %}
    create or replace table {{ table }} as
    select {% for name, type in columns.items() %}cast({{ adapter.quote(name) }} as {{ type }}) as {{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor %}
    from ({{ rows }}) as shaped
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}
