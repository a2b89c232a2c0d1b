{% macro spark__prata_last_given(sql) %}last_value({{ sql }}, true){% endmacro %}
