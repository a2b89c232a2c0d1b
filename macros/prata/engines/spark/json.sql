{% macro spark__prata_json_object(arguments) -%}
    to_json(named_struct({{ arguments }}), map('ignoreNullFields', 'false'))
{%- endmacro %}

{% macro spark__prata_json_fields(text_sql, names) -%}
    from_json(get_json_object({{ text_sql }}, '$'), 'struct<{{ names | join(': string, ') }}: string>')
{%- endmacro %}

{% macro spark__prata_json_items(text_sql, names) -%}
    explode(from_json({{ text_sql }}, 'array<struct<{{ names | join(': string, ') }}: string>>'))
{%- endmacro %}
