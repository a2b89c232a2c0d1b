{% macro spark__prata_json_object(arguments) -%}
    to_json(named_struct({{ arguments }}), map('ignoreNullFields', 'false'))
{%- endmacro %}
