{# The rows of `select_sql`, behind something that the planner will not look through. #}
{% macro prata_plan_fence(select_sql) %}
    {{ return(adapter.dispatch('prata_plan_fence')(select_sql)) }}
{% endmacro %}
