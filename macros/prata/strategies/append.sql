{% macro prata_append(entity, work) %}
  {% do return({'rows': work.records}) %}
{% endmacro %}
