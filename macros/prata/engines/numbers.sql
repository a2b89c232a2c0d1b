{# The shortest text that reads back as the same double: 0.1, 10000000.0, 1e+16, 1e-05. Zero has no sign. #}
{% macro prata_double_text(sql) %}
    {{ return(adapter.dispatch('prata_double_text')('(' ~ sql ~ ')')) }}
{% endmacro %}

{# How many whole numbers `n`, from 1 to `last_sql`, meet a condition. #}
{% macro prata_count_up_to(last_sql, condition) %}
    {{ return(adapter.dispatch('prata_count_up_to')(last_sql, condition)) }}
{% endmacro %}
