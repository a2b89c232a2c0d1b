{% macro default__prata_literal(text) %}
    {% set quoted = "'" ~ text.replace("'", "''") ~ "'" %}
    {{ return('(' ~ quoted.replace('\x00', "' || chr(0) || '") ~ ')' if '\x00' in text else quoted) }}
{% endmacro %}

{% macro default__prata_change_case(sql, letter_case) -%}
    {{ letter_case }}({{ sql }})
{%- endmacro %}

{% macro default__prata_exactly(sql) %}{{ sql }} collate c{% endmacro %}

{% macro default__prata_sha256(text_sql) -%}
    sha256({{ text_sql }})
{%- endmacro %}

{% macro default__prata_user_sql(rules, key) %}{{ return(rules[key]) }}{% endmacro %}

{# try() refuses error(), which is volatile, so outside quotes that becomes a cast that always fails. #}
{% macro default__prata_try_transform(column, expression, value_sql) -%}
    {%- set failure = "nullif(case when cast(concat('x', value) as int) = 0 then null end, " -%}
    {%- set pieces = [] -%}
    {%- for piece in modules.re.split("(?i)('[^']*'|--.*|\\berror\\s*[(])", expression) -%}
        {%- do pieces.append(failure if loop.index is even and piece[0] in 'eE' else piece) -%}
    {%- endfor -%}
    {%- set expression = pieces | join -%}
    try(list_transform([{{ value_sql }}], lambda value: concat(
        case when typeof({{ expression }}) = 'VARCHAR' then 'T' else 'V' end, cast({{ expression }} as string)))[1])
{%- endmacro %}

{% macro default__prata_has_at(sql, place, text) -%}
    {{ sql }} like '{{ '_' * (place - 1) ~ text ~ '%' if place > 0 else '%' ~ text ~ '_' * (-place - text | length) }}'
{%- endmacro %}
