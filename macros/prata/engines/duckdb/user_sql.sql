{% macro default__prata_try_rule(rule, condition) %}try({{ condition }}){% endmacro %}

{# try() does not tell what it caught, so the transform is tried with no error() left in it, and then with each alone. #}
{% macro default__prata_transform_error(column, value_sql) -%}
  case {% for sql in column.transform_probes -%}
    when {{ prata_try_transform({'transform': sql}, value_sql) }} is null then {{ loop.index0 }}
  {% endfor %}end
{%- endmacro %}
