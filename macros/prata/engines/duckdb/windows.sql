{% macro default__prata_last_given(sql) %}last_value({{ sql }} ignore nulls){% endmacro %}
