{# Any text as a SQL literal; none is a null of the text type. #}
{% macro prata_literal(text) %}
    {{ return('cast(null as string)' if text is none else adapter.dispatch('prata_literal')(text | string)) }}
{% endmacro %}

{% macro default__prata_literal(text) %}
    {% set quoted = "'" ~ text.replace("'", "''") ~ "'" %}
    {{ return('(' ~ quoted.replace('\x00', "' || chr(0) || '") ~ ')' if '\x00' in text else quoted) }}
{% endmacro %}

{# Spark also fills in ${name} inside literals, so the brace is written as an escape. #}
{% macro spark__prata_literal(text) %}
    {% set escaped = text.replace('\\', '\\\\').replace("'", "\\'") %}
    {{ return("'" ~ escaped.replace('\x00', '\\u0000').replace('${', '$\\u007B') ~ "'") }}
{% endmacro %}


{# `letter_case` is upper or lower. Each letter maps to one letter, whatever stands beside it. #}
{% macro prata_change_case(sql, letter_case) %}
    {{ return(adapter.dispatch('prata_change_case')(sql, letter_case)) }}
{% endmacro %}

{% macro default__prata_change_case(sql, letter_case) -%}
    {{ letter_case }}({{ sql }})
{%- endmacro %}

{% macro spark__prata_change_case(sql, letter_case) -%}
    {{ letter_case }}(translate({{ sql }}, {{ "'ß', 'ẞ'" if letter_case == 'upper' else "'İΣ', 'iσ'" }}))
{%- endmacro %}


{% macro prata_sha256(text_sql) %}
    {{ return(adapter.dispatch('prata_sha256')(text_sql)) }}
{% endmacro %}

{% macro default__prata_sha256(text_sql) -%}
    sha256({{ text_sql }})
{%- endmacro %}

{% macro spark__prata_sha256(text_sql) -%}
    sha2({{ text_sql }}, 256)
{%- endmacro %}


{# A user's `expression` over `value`. Gives T (text) or V (any other type) and then the result as text,
   or null where the expression raises. #}
{% macro prata_try_expression(expression, value_sql) %}
    {{ return(adapter.dispatch('prata_try_expression')('(' ~ expression ~ '\n)', value_sql)) }}
{% endmacro %}

{# try() refuses error(), which is volatile, so outside quotes that becomes a cast that always fails. #}
{% macro default__prata_try_expression(expression, value_sql) -%}
    {%- set failure = "nullif(case when cast(concat('x', value) as int) = 0 then null end, " -%}
    {%- set pieces = [] -%}
    {%- for piece in modules.re.split("(?i)('[^']*'|--.*|\\berror\\s*[(])", expression) -%}
        {%- do pieces.append(failure if loop.index is even and piece[0] in 'eE' else piece) -%}
    {%- endfor -%}
    {%- set expression = pieces | join -%}
    try(list_transform([{{ value_sql }}], lambda value: concat(
        case when typeof({{ expression }}) = 'VARCHAR' then 'T' else 'V' end, cast({{ expression }} as string)))[1])
{%- endmacro %}

{# Under dbt, Spark gives null where DuckDB raises. So a null is a failure, unless the expression may well mean one. #}
{% macro spark__prata_try_expression(expression, value_sql) -%}
    {%- set expression = prata_for_spark(expression) -%}
    {%- set may_mean_null = modules.re.search('(?i)\\b(null|nullif|case|try_\\w+)\\b', expression) -%}
    transform(array({{ value_sql }}), value -> case when {{ 'true' if may_mean_null else 'value is null or ' ~ expression ~ ' is not null' }}
        then concat_ws('', case when typeof({{ expression }}) = 'string' then 'T' else 'V' end, cast({{ expression }} as string)) end)[0]
{%- endmacro %}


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
