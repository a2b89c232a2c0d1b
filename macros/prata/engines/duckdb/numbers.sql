{% macro default__prata_double_text(sql) -%}
    case when {{ sql }} = 0 then '0.0' else cast({{ sql }} as string) end
{%- endmacro %}

{% macro default__prata_count_up_to(last_sql, condition) -%}
    len(list_filter(generate_series(1, {{ last_sql }}), lambda n: {{ condition }}))
{%- endmacro %}
