{# Patterns keep to what RE2 and Java's regular expressions share. #}

{% macro prata_matches(sql, pattern) %}
    {{ return(adapter.dispatch('prata_matches')(sql, pattern)) }}
{% endmacro %}

{% macro default__prata_matches(sql, pattern) -%}
    regexp_full_match({{ sql }}, {{ default__prata_literal(pattern) }})
{%- endmacro %}

{% macro spark__prata_matches(sql, pattern) -%}
    regexp_like({{ sql }}, {{ spark__prata_literal('(?d)\\A(?:' ~ pattern ~ ')\\z') }})
{%- endmacro %}


{# Applies each [pattern, replacement] in turn, to every match. A replacement names groups as \1 to \9. #}
{% macro prata_rewrite(sql, rules) %}
    {{ return(adapter.dispatch('prata_rewrite')(sql, rules)) }}
{% endmacro %}

{% macro default__prata_rewrite(sql, rules) -%}
    {{ 'regexp_replace(' * rules | length }}{{ sql }}
    {%- for pattern, replacement in rules -%}
        , {{ default__prata_literal(pattern) }}, {{ default__prata_literal(replacement) }}, 'g')
    {%- endfor %}
{%- endmacro %}

{% macro spark__prata_rewrite(sql, rules) -%}
    {{ 'regexp_replace(' * rules | length }}{{ sql }}
    {%- for pattern, replacement in rules -%}
        , {{ spark__prata_literal('(?d)' ~ pattern) }}, {{ spark__prata_literal(replacement.replace('\\', '$')) }})
    {%- endfor %}
{%- endmacro %}
