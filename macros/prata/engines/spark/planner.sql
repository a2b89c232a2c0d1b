{% macro spark__prata_plan_fence(select_sql) -%}
    {{ select_sql }}
{%- endmacro %}
