{# Any text as a SQL literal; none is a null of the text type. #}
{% macro prata_literal(text) %}
    {{ return('cast(null as string)' if text is none else adapter.dispatch('prata_literal')(text | string)) }}
{% endmacro %}

{# `letter_case` is upper or lower. Each letter maps to one letter, whatever stands beside it. #}
{% macro prata_change_case(sql, letter_case) %}
    {{ return(adapter.dispatch('prata_change_case')(sql, letter_case)) }}
{% endmacro %}

{# Text that equals only the same bytes, whatever collation the profile sets. #}
{% macro prata_exactly(sql) %}
    {{ return(adapter.dispatch('prata_exactly')(sql)) }}
{% endmacro %}

{% macro prata_sha256(text_sql) %}
    {{ return(adapter.dispatch('prata_sha256')(text_sql)) }}
{% endmacro %}

{# A column's `transform` of `value_sql`. Gives T (text) or V (any other type) and then the result as text,
   or null where the transform raises. #}
{% macro prata_try_transform(column, value_sql) %}
    {{ return(adapter.dispatch('prata_try_transform')(column, prata_user_sql(column, 'transform'), value_sql)) }}
{% endmacro %}

{# The SQL that a contract gives under `key` of an entity or a column, in brackets, as this engine needs it. #}
{% macro prata_user_sql(rules, key) %}
    {{ return('(' ~ adapter.dispatch('prata_user_sql')(rules, key) ~ '\n)') }}
{% endmacro %}

{# The condition that text has these plain characters from a `place` on, which counts from the end if it is negative. #}
{% macro prata_has_at(sql, place, text) %}
    {{ return(adapter.dispatch('prata_has_at')(sql, place, text)) }}
{% endmacro %}
