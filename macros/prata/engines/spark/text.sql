{# Spark also fills in ${name} inside literals, so the brace is written as an escape. #}
{% macro spark__prata_literal(text) %}
    {% set escaped = text.replace('\\', '\\\\').replace("'", "\\'") %}
    {{ return("'" ~ escaped.replace('\x00', '\\u0000').replace('${', '$\\u007B') ~ "'") }}
{% endmacro %}

{% macro spark__prata_change_case(sql, letter_case) -%}
    {{ letter_case }}(translate({{ sql }}, {{ "'ß', 'ẞ'" if letter_case == 'upper' else "'İΣ', 'iσ'" }}))
{%- endmacro %}

{% macro spark__prata_exactly(sql) %}{{ sql }}{% endmacro %}

{% macro spark__prata_sha256(text_sql) -%}
    sha2({{ text_sql }}, 256)
{%- endmacro %}

{# `prata generate` has translated it. #}
{% macro spark__prata_user_sql(rules, key) %}
    {% set translated = rules.get(key ~ '_on_spark', {'refusal': 'its model is out of date. Run `prata generate`'}) %}
    {% if 'refusal' in translated %}
        {% do prata_stop('The `%s` of %s cannot run on Spark: %s.' % (key, rules.name, translated.refusal)) %}
    {% endif %}
    {{ return(translated.sql) }}
{% endmacro %}

{# Under dbt, Spark gives null where DuckDB raises. So a null is a failure, unless the expression may well mean one. #}
{% macro spark__prata_try_transform(column, expression, value_sql) -%}
    {%- set may_mean_null = column.transform_on_spark.may_mean_null -%}
    {%- set raises = column.transform_on_spark.get('raises') -%}
    transform(array({{ value_sql }}), value -> case {{ 'when (' ~ raises ~ ') is not null then null' if raises }}
        when {{ 'true' if may_mean_null else 'value is null or ' ~ expression ~ ' is not null' }}
        then concat_ws('', case when typeof({{ expression }}) = 'string' then 'T' else 'V' end, cast({{ expression }} as string)) end)[0]
{%- endmacro %}

{# `like` would be run as a regular expression. #}
{% macro spark__prata_has_at(sql, place, text) -%}
    substr({{ sql }}, {{ place }}, {{ text | length }}) = '{{ text }}'
{%- endmacro %}
