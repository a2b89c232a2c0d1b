{# Any text as a SQL literal; none is a null of the text type. #}
{% macro prata_literal(text) %}
    {{ return('cast(null as string)' if text is none else adapter.dispatch('prata_literal')(text | string)) }}
{% endmacro %}

{# `letter_case` is upper or lower. Each letter maps to one letter, whatever stands beside it. #}
{% macro prata_change_case(sql, letter_case) %}
    {{ return(adapter.dispatch('prata_change_case')(sql, letter_case)) }}
{% endmacro %}

{% macro prata_sha256(text_sql) %}
    {{ return(adapter.dispatch('prata_sha256')(text_sql)) }}
{% endmacro %}

{# A user's `expression` over `value`. Gives T (text) or V (any other type) and then the result as text,
   or null where the expression raises. #}
{% macro prata_try_expression(expression, value_sql) %}
    {{ return(adapter.dispatch('prata_try_expression')('(' ~ expression ~ '\n)', value_sql)) }}
{% endmacro %}

{# A contract's SQL is standard. Spark quotes text and names in its own way, and replaces every match unasked. #}
{% macro prata_for_spark(expression) %}
    {% set pieces = [] %}
    {% for piece in modules.re.split('(,\\s*\'g\'\\s*\\)|\'(?:[^\']|\'\')*\'|"[^"]*"|--.*)', expression) %}
        {% do pieces.append(
            piece if loop.index is odd or piece[0] == '-'
            else spark__prata_literal(piece[1:-1].replace("''", "'")) if piece[0] == "'"
            else adapter.quote(piece[1:-1]) if piece[0] == '"'
            else ')' if 'regexp_replace' in expression | lower else piece
        ) %}
    {% endfor %}
    {{ return(pieces | join) }}
{% endmacro %}
