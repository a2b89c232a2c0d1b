{# Spark also fills in ${name} inside literals, so the brace is written as an escape. #}
{% macro spark__prata_literal(text) %}
    {% set escaped = text.replace('\\', '\\\\').replace("'", "\\'") %}
    {{ return("'" ~ escaped.replace('\x00', '\\u0000').replace('${', '$\\u007B') ~ "'") }}
{% endmacro %}

{% macro spark__prata_change_case(sql, letter_case) -%}
    {{ letter_case }}(translate({{ sql }}, {{ "'ß', 'ẞ'" if letter_case == 'upper' else "'İΣ', 'iσ'" }}))
{%- endmacro %}

{% macro spark__prata_sha256(text_sql) -%}
    sha2({{ text_sql }}, 256)
{%- endmacro %}

{# Under dbt, Spark gives null where DuckDB raises. So a null is a failure, unless the expression may well mean one. #}
{% macro spark__prata_try_expression(expression, value_sql) -%}
    {%- set expression = prata_for_spark(expression) -%}
    {%- set may_mean_null = modules.re.search('(?i)\\b(null|nullif|case|try_\\w+)\\b', expression) -%}
    transform(array({{ value_sql }}), value -> case when {{ 'true' if may_mean_null else 'value is null or ' ~ expression ~ ' is not null' }}
        then concat_ws('', case when typeof({{ expression }}) = 'string' then 'T' else 'V' end, cast({{ expression }} as string)) end)[0]
{%- endmacro %}
