{% macro spark__prata_matches(sql, pattern) -%}
    regexp_like({{ sql }}, {{ spark__prata_literal('(?d)\\A(?:' ~ pattern ~ ')\\z') }})
{%- endmacro %}

{% macro spark__prata_matches_latin(sql, pattern) %}{{ spark__prata_matches(sql, pattern) }}{% endmacro %}

{% macro spark__prata_rewrite(sql, rules) -%}
    {{ 'regexp_replace(' * rules | length }}{{ sql }}
    {%- for pattern, replacement in rules -%}
        , {{ spark__prata_literal('(?d)' ~ pattern) }}, {{ spark__prata_literal(replacement.replace('\\', '$')) }})
    {%- endfor %}
{%- endmacro %}
