{# Patterns keep to what RE2 and Java's regular expressions share. #}

{% macro prata_matches(sql, pattern) %}
    {{ return(adapter.dispatch('prata_matches')(sql, pattern)) }}
{% endmacro %}

{# Whether text has only printable ASCII and the letters of Latin-1. #}
{% macro prata_matches_latin(sql) %}
    {{ return(adapter.dispatch('prata_matches_latin')(sql, '[ -~À-ÿ]*')) }}
{% endmacro %}

{# Applies each [pattern, replacement] in turn, to every match. A replacement names groups as \1 to \9. #}
{% macro prata_rewrite(sql, rules) %}
    {{ return(adapter.dispatch('prata_rewrite')(sql, rules)) }}
{% endmacro %}
