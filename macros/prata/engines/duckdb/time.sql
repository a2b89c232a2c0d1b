{% macro default__prata_wall_clock(text_sql, timezone_sql) -%}
    timezone({{ timezone_sql }}, try_cast({{ text_sql }} as timestamptz))
{%- endmacro %}

{% macro default__prata_ordered_timestamp(text_sql, date_order) -%}
    {%- set day = '%d/%m/%Y' if date_order == 'dmy' else '%m/%d/%Y' -%}
    {%- set days = [day, day.replace('/', '-'), day.replace('/', '.')] -%}
    case when strlen({{ text_sql }}) <= 10 then try_strptime({{ text_sql }}, {{ days }})
    else try_strptime({{ text_sql }}, [{% for day in days %}'{{ day }} %H:%M:%S', '{{ day }} %H:%M', {% endfor %}]) end
{%- endmacro %}

{% macro default__prata_micros(timestamp_sql) -%}
    epoch_us({{ timestamp_sql }})
{%- endmacro %}

{% macro default__prata_from_micros(micros_sql) -%}
    make_timestamp({{ micros_sql }})
{%- endmacro %}

{% macro default__prata_instant_of(text_sql) -%}
    epoch_us(try_cast({{ text_sql }} as timestamptz))
{%- endmacro %}

{% macro default__prata_wall_clock_at(instant_sql, timezone_sql) -%}
    timezone({{ timezone_sql }}, make_timestamptz({{ instant_sql }}))
{%- endmacro %}
