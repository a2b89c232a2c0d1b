{# Patterns keep to what RE2 and Java's regular expressions share. #}

{% macro prata_matches(sql, pattern) %}
    {{ return(adapter.dispatch('prata_matches')(sql, pattern)) }}
{% endmacro %}

{# Applies each [pattern, replacement] in turn, to every match. A replacement names groups as \1 to \9. #}
{% macro prata_rewrite(sql, rules) %}
    {{ return(adapter.dispatch('prata_rewrite')(sql, rules)) }}
{% endmacro %}
