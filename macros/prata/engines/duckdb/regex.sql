{% macro default__prata_matches(sql, pattern) -%}
    regexp_full_match({{ sql }}, {{ default__prata_literal(pattern) }})
{%- endmacro %}

{% macro default__prata_rewrite(sql, rules) -%}
    {{ 'regexp_replace(' * rules | length }}{{ sql }}
    {%- for pattern, replacement in rules -%}
        , {{ default__prata_literal(pattern) }}, {{ default__prata_literal(replacement) }}, 'g')
    {%- endfor %}
{%- endmacro %}
