{# The wall-clock time in `timezone` of ISO text that ends in an offset; null for a day that does not exist. #}
{% macro prata_wall_clock(text_sql, timezone) %}
    {{ return(adapter.dispatch('prata_wall_clock')(text_sql, prata_literal(timezone))) }}
{% endmacro %}

{% macro default__prata_wall_clock(text_sql, timezone_sql) -%}
    timezone({{ timezone_sql }}, try_cast({{ text_sql }} as timestamptz))
{%- endmacro %}

{% macro spark__prata_wall_clock(text_sql, timezone_sql) -%}
    convert_timezone(current_timezone(), {{ timezone_sql }}, cast(try_cast({{ text_sql }} as timestamp_ltz) as timestamp_ntz))
{%- endmacro %}


{# The timestamp of text known to be day, month and year in `date_order`, perhaps with ` hh:mm` or ` hh:mm:ss`;
   null for a day that does not exist. #}
{% macro prata_ordered_timestamp(text_sql, date_order) %}
    {{ return(adapter.dispatch('prata_ordered_timestamp')(text_sql, date_order)) }}
{% endmacro %}

{% macro default__prata_ordered_timestamp(text_sql, date_order) -%}
    {%- set day = '%d/%m/%Y' if date_order == 'dmy' else '%m/%d/%Y' -%}
    {%- set days = [day, day.replace('/', '-'), day.replace('/', '.')] -%}
    case when strlen({{ text_sql }}) <= 10 then try_strptime({{ text_sql }}, {{ days }})
    else try_strptime({{ text_sql }}, [{% for day in days %}'{{ day }} %H:%M:%S', '{{ day }} %H:%M', {% endfor %}]) end
{%- endmacro %}

{% macro spark__prata_ordered_timestamp(text_sql, date_order) -%}
    try_cast(regexp_replace({{ text_sql }}, '^([0-9]+).([0-9]+).([0-9]+)',
        '{{ '$3-$2-$1' if date_order == 'dmy' else '$3-$1-$2' }}') as timestamp_ntz)
{%- endmacro %}
