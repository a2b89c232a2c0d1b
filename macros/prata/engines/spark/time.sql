{% macro spark__prata_wall_clock(text_sql, timezone_sql) -%}
    {{ spark__prata_wall_clock_at(spark__prata_instant_of(text_sql), timezone_sql) }}
{%- endmacro %}

{% macro spark__prata_ordered_timestamp(text_sql, date_order) -%}
    try_cast(regexp_replace({{ text_sql }}, '^([0-9]+).([0-9]+).([0-9]+)',
        '{{ '$3-$2-$1' if date_order == 'dmy' else '$3-$1-$2' }}') as timestamp_ntz)
{%- endmacro %}

{% macro spark__prata_micros(timestamp_sql) -%}
    cast(cast({{ timestamp_sql }} - timestamp_ntz '1970-01-01 00:00:00' as decimal(20,6)) * 1000000 as bigint)
{%- endmacro %}

{% macro spark__prata_from_micros(micros_sql) -%}
    (timestamp_ntz '1970-01-01 00:00:00' + interval '0.000001' second * ({{ micros_sql }}))
{%- endmacro %}

{% macro spark__prata_instant_of(text_sql) -%}
    unix_micros(try_cast({{ text_sql }} as timestamp_ltz))
{%- endmacro %}

{% macro spark__prata_wall_clock_at(instant_sql, timezone_sql) -%}
    convert_timezone('UTC', {{ timezone_sql }}, {{ spark__prata_from_micros(instant_sql) }})
{%- endmacro %}
