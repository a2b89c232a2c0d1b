{% macro default__prata_matches(sql, pattern) -%}
    regexp_full_match({{ sql }}, {{ default__prata_literal(pattern) }})
{%- endmacro %}

{# Bytes shown as text grow unless all are printable ASCII, and that takes a third of the pattern's time to see. #}
{% macro default__prata_matches_latin(sql, pattern) -%}
    (strlen(cast(encode({{ sql }}) as string)) = strlen({{ sql }}) or {{ default__prata_matches(sql, pattern) }})
{%- endmacro %}

{% macro default__prata_rewrite(sql, rules) -%}
    {{ 'regexp_replace(' * rules | length }}{{ sql }}
    {%- for pattern, replacement in rules -%}
        , {{ default__prata_literal(pattern) }}, {{ default__prata_literal(replacement) }}, 'g')
    {%- endfor %}
{%- endmacro %}
