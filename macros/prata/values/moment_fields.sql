{# The steps from text in ten fields (see moment_forms.sql) to `_year`, `_month`, `_day`, `_kind`, `_offset` and
   `_clock`, which is null for a time that does not exist. `tag` ends each name, to keep several readings apart. #}
{% macro prata_field_steps(fields, i, tag='') %}
    {% set field = {} %}
    {% for name in ('year', 'month', 'day', 'hour', 'minute', 'second', 'fraction', 'half', 'offset', 'kind') %}
        {% do field.update({name: "split_part(_fields%s_%s, '|', %d)" % (tag, i, loop.index)}) %}
    {% endfor %}
    {% set months = 'jan feb mar apr may jun jul aug sep oct nov dec '
        ~ 'jan fev mar abr mai jun jul ago set out nov dez ene feb mar abr may jun jul ago sep oct nov dic' %}
    {% set month -%}
        coalesce(try_cast({{ field.month }} as int),
            cast((instr('{{ months }}', left({{ field.month }}, 3)) - 1) / 4 as int) % 12 + 1)
    {%- endset %}
    {% set hour, half = '_hour%s_%s' % (tag, i), '_half%s_%s' % (tag, i) %}
    {% set clock -%}
        lpad(cast(case
            when {{ hour }} = 24
            then case when {{ half }} = '' and {{ prata_matches(field.minute ~ " || ':' || " ~ field.second ~ ' || ' ~ field.fraction, '0+:0*') }} then 0 end
            when {{ half }} = ''
            then case when {{ hour }} < 24 and ({{ field.minute }} <> '' or {{ field.hour }} = '') then {{ hour }} end
            when {{ half }} = 'a' and {{ hour }} <= 12 then {{ hour }} % 12
            when {{ hour }} between 1 and 12 then {{ hour }} % 12 + 12 end as string), 2, '0')
        || ':' || lpad({{ field.minute }}, 2, '0') || ':' || lpad({{ field.second }}, 2, '0')
        || '.' || rpad({{ field.fraction }}, 6, '0')
    {%- endset %}
    {{ return([
        {'_fields' ~ tag: fields},
        {
            '_kind' ~ tag: "nullif(%s, '')" % field.kind,
            '_year' ~ tag: field.year,
            '_month' ~ tag: month,
            '_day' ~ tag: 'try_cast(%s as int)' % field.day,
            '_hour' ~ tag: "try_cast('0' || %s as int)" % field.hour,
            '_half' ~ tag: field.half,
            '_offset' ~ tag: field.offset,
        },
        {'_clock' ~ tag: 'case when _kind%s_%s is not null then %s end' % (tag, i, clock)},
    ]) }}
{% endmacro %}


{# ISO text with no offset. It may name a day that does not exist, which the cast then refuses. #}
{% macro prata_iso_text(year, month, day, clock) -%}
    nullif({{ year }}, '0000') || '-' || cast({{ month }} as string) || '-' || cast({{ day }} as string) || ' ' || {{ clock }}
{%- endmacro %}


{# 24:00 ends its day, and `_clock` has it as 00:00. A date stays as written. #}
{% macro prata_past_midnight(column, iso, hour) -%}
    {%- if column.type == 'date' -%}
        {{ iso }}
    {%- else -%}
        case when {{ hour }} = 24 then cast(try_cast({{ iso }} as {{ prata_sql_type(column) }}) + interval 1 day as string) else {{ iso }} end
    {%- endif -%}
{%- endmacro %}


{# The column's value for ISO text and the offset written after it, which only a timestamp heeds. #}
{% macro prata_moment_value(column, reading, iso, offset) -%}
    {%- set timestamp_type = prata_sql_type({'type': 'timestamp'}) -%}
    {%- if column.type == 'date' -%}
        cast(try_cast({{ iso }} as {{ timestamp_type }}) as date)
    {%- else -%}
        case when {{ offset }} = '' then try_cast({{ iso }} as {{ timestamp_type }})
        else {{ prata_wall_clock(prata_with_offset(iso, offset), reading.get('timezone') or 'UTC') }} end
    {%- endif -%}
{%- endmacro %}


{# Null where no offset was written. #}
{% macro prata_moment_instant(iso, offset) -%}
    case when {{ offset }} <> '' then {{ prata_instant_of(prata_with_offset(iso, offset)) }} end
{%- endmacro %}


{# The letter u keeps the added 0 from reading as part of the group's number. #}
{% macro prata_with_offset(iso, offset) -%}
    {{ iso }} || {{ prata_rewrite(offset, [
        ['^(?:z|utc|gmt)$', '+00'], ['^(?:utc|gmt)?([-+])(\\d)(:|$)', '\\1u0\\2\\3'], ['[a-z]', '']]) }}
{%- endmacro %}
