{#- Spark catches nothing, so a translation says where DuckDB's SQL `raises`. #}

{% macro spark__prata_try_rule(rule, condition) %}
  {% set raises = rule.expect_on_spark.get('raises') %}
  {% do return('case when (%s) is null then %s end' % (raises, condition) if raises else condition) %}
{% endmacro %}

{% macro spark__prata_transform_error(column, value_sql) -%}
  transform(array({{ value_sql }}), value -> {{ column.transform_on_spark.get('raises', 0) }})[0]
{%- endmacro %}
