{% macro default__prata_json_object(arguments) -%}
    cast(json_object({{ arguments }}) as string)
{%- endmacro %}
