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


{# The timestamp of text known to be `nn/nn/nnnn`, perhaps with ` hh:mm:ss`; null for a day that does not exist. #}
{% macro prata_slashed_timestamp(text_sql, date_order) %}
    {{ return(adapter.dispatch('prata_slashed_timestamp')(text_sql, date_order)) }}
{% endmacro %}

{% macro default__prata_slashed_timestamp(text_sql, date_order) -%}
    {%- set day = '%d/%m/%Y' if date_order == 'dmy' else '%m/%d/%Y' -%}
    case when strlen({{ text_sql }}) = 10 then try_strptime({{ text_sql }}, '{{ day }}')
        else try_strptime({{ text_sql }}, '{{ day }} %H:%M:%S') end
{%- endmacro %}

{% macro spark__prata_slashed_timestamp(text_sql, date_order) -%}
    {%- set month, day = (4, 1) if date_order == 'dmy' else (1, 4) -%}
    try_cast(concat(substr({{ text_sql }}, 7, 4), '-', substr({{ text_sql }}, {{ month }}, 2), '-',
        substr({{ text_sql }}, {{ day }}, 2), substr({{ text_sql }}, 11)) as timestamp_ntz)
{%- endmacro %}
