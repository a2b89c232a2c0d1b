{# Between an aggregate and a join, DuckDB 2.0 pastes each select's expressions into the next, which takes seconds
   for the value rules. A filter that it can neither drop nor move stops that. #}
{% macro default__prata_plan_fence(select_sql) -%}
    select * from ({{ select_sql }}) as fenced where random() < 2
{%- endmacro %}
