{% macro default__prata_json_object(arguments) -%}
    cast(json_object({{ arguments }}) as string)
{%- endmacro %}

{% macro default__prata_json_fields(text_sql, names) -%}
    from_json(case when json_valid({{ text_sql }}) then {{ text_sql }} end, '{{ tojson(dict.fromkeys(names, "varchar")) }}')
{%- endmacro %}

{% macro default__prata_json_items(text_sql, names) -%}
    unnest(from_json(case when json_valid({{ text_sql }}) then {{ text_sql }} end, '[{{ tojson(dict.fromkeys(names, "varchar")) }}]'))
{%- endmacro %}
