{% macro default__prata_double_text(sql) -%}
    case when {{ sql }} = 0 then '0.0' else cast({{ sql }} as string) end
{%- endmacro %}
