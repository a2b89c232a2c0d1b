{% macro spark__prata_wall_clock(text_sql, timezone_sql) -%}
    convert_timezone(current_timezone(), {{ timezone_sql }}, cast(try_cast({{ text_sql }} as timestamp_ltz) as timestamp_ntz))
{%- endmacro %}

{% macro spark__prata_ordered_timestamp(text_sql, date_order) -%}
    try_cast(regexp_replace({{ text_sql }}, '^([0-9]+).([0-9]+).([0-9]+)',
        '{{ '$3-$2-$1' if date_order == 'dmy' else '$3-$1-$2' }}') as timestamp_ntz)
{%- endmacro %}
