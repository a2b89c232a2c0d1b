{% macro prata_common_moment(column, reading, i) %}
    {% set moment = prata_full_width_timestamp('_raw_' ~ i, column.formats[0]) if column.get('formats')
        else prata_common_timestamp(column, reading, i) %}
    {{ return('cast(%s as date)' % moment if moment and column.type == 'date' else moment) }}
{% endmacro %}


{# The timestamp of a `_raw` that is ISO, or all digits in the batch's order. #}
{% macro prata_common_timestamp(column, reading, i) -%}
    {%- set raw, minute = '_raw_' ~ i, '(?:[01]\\d|2[0-3]):[0-5]\\d' -%}
    {%- set ordered = '\\d\\d?(?:/\\d\\d?/|-\\d\\d?-|[.]\\d\\d?[.])[12]\\d{3}(?: %s(?::[0-5]\\d)?)?' % minute -%}
    {%- set iso_day, iso_clock = '[12]\\d{3}-\\d\\d-\\d\\d', '[ T]' ~ minute ~ ':[0-5]\\d(?:[.]\\d{1,6})?' -%}
    case
    {%- for order in ([reading.date_order] if reading.get('date_order') else ['dmy', 'mdy']) %}
        when _convention_{{ i }} = '{{ order }}' and {{ prata_matches(raw, ordered) }}
        then {{ prata_ordered_timestamp(raw, order) }}
    {%- endfor %}
    when {{ prata_matches(raw, '%s(?:%s| %s)?' % (iso_day, iso_clock, minute)) }}
    then try_cast({{ raw }} as {{ prata_sql_type({'type': 'timestamp'}) }})
    {%- if column.type == 'timestamp' %}
        when {{ prata_matches(raw, iso_day ~ iso_clock ~ '(?:Z|[-+](?:0\\d|1[0-4])(?::[0-5]\\d)?)') }}
        then {{ prata_wall_clock(raw, reading.get('timezone') or 'UTC') }}
    {%- else %}
        else {{ prata_full_width_timestamp(raw, '%Y%m%d') }}
    {%- endif %} end
{%- endmacro %}


{# The steps from `_text` to `_read` and `_ambiguous`. #}
{% macro prata_moment_steps(column, reading, i) %}
    {% set steps = (prata_stated_format_steps if column.get('formats') else prata_usual_form_steps)(column, reading, i) %}
    {% set last = {'_read': 'case when year(_moment_%s) between 1 and 9999 then _moment_%s end' % (i, i)} %}
    {% if not column.get('formats') %}
        {% set ambiguous -%}
            _clock_{{ i }} is not null and least(_month_{{ i }}, _day_{{ i }}) between 1 and 12
            and (length(_year_{{ i }}) = 2 or _swap_{{ i }} is null and _year_{{ i }} <> '0000')
        {%- endset %}
        {% do last.update({'_ambiguous': ambiguous}) %}
    {% endif %}
    {{ return(steps + [last]) }}
{% endmacro %}


{# `_swap` says whether the month was written first, and is null where nothing settles that. #}
{% macro prata_usual_form_steps(column, reading, i) %}
    {% set year, month, day, swap = '_year_' ~ i, '_month_' ~ i, '_day_' ~ i, '_swap_' ~ i %}
    {% set steps = prata_field_steps(prata_usual_fields(prata_moment_words('_text_' ~ i)), i) %}
    {% set settled -%}
        case when _kind_{{ i }} = 'fixed' or {{ day }} > 12 or {{ day }} = {{ month }} then false when {{ month }} > 12 then true
        when _convention_{{ i }} <> 'open' then _convention_{{ i }} = 'mdy' end
    {%- endset %}
    {% do steps[-1].update({'_swap': settled}) %}
    {% set iso = prata_iso_text(year, 'if(%s, %s, %s)' % (swap, day, month), 'if(%s, %s, %s)' % (swap, month, day), '_clock_' ~ i) %}
    {% set last = {'_moment': prata_moment_value(column, reading, '_iso_' ~ i, '_offset_' ~ i)} %}
    {% if column.get('repeated_hour') %}
        {% set instant -%}
            case when _text_{{ i }} is not null then {{ prata_moment_instant('_iso_' ~ i, '_offset_' ~ i) }}
            {#- What is left is null or in a common form, which is longer with an offset. #}
            when length(_raw_{{ i }}) > 19 and {{ prata_matches('_raw_' ~ i, '.{19}[.\\d]*[-+Z].*') }} then {{ prata_instant_of('_raw_' ~ i) }} end
        {%- endset %}
        {% do last.update({'_instant': instant}) %}
    {% endif %}
    {% set iso = prata_past_midnight(column, iso, '_hour_' ~ i) %}
    {{ return(steps + [{'_iso': 'case when length(%s) = 4 and %s is not null then %s end' % (year, swap, iso)}, last]) }}
{% endmacro %}


{% macro prata_moment_vote_steps(column, choice, i) %}
    {% set month, day = '_month_' ~ i, '_day_' ~ i %}
    {% set fields = prata_rewrite(prata_moment_words('_text_' ~ i), [prata_either_order_rule(), prata_clock_rule()]) %}
    {% set iso = prata_iso_text('_year_' ~ i, 'least(%s, %s)' % (month, day), 'greatest(%s, %s)' % (month, day), '_clock_' ~ i) %}
    {% set vote -%}
        case when length(_year_{{ i }}) = 4 and greatest({{ month }}, {{ day }}) > 12
            and try_cast({{ iso }} as {{ prata_sql_type({'type': 'timestamp'}) }}) is not null
        then if({{ day if choice.order[0] == 'dmy' else month }} > 12, 1, -1) end
    {%- endset %}
    {{ return(prata_field_steps(fields, i) + [{'_vote': vote}]) }}
{% endmacro %}


{# The `when` clauses that give the vote of a date in a common form. #}
{% macro prata_common_moment_vote(choice, raw) -%}
    {%- set late_days = [('1[3-9]|2[0-8]', '0[1-9]|1[0-2]'), ('29|30', '0[13-9]|1[0-2]'), ('31', '0[13578]|1[02]')] -%}
    {%- for order in choice.order %}
        {%- set days = [] %}
        {%- for pair in late_days %}
            {%- do days.append('(?:%s)/(?:%s)' % (pair if order == 'dmy' else pair[::-1])) %}
        {%- endfor %}
        when {{ prata_matches(raw, '(?:%s)/[12]\\d{3}(?: (?:[01]\\d|2[0-3])(?::[0-5]\\d){1,2})?' % days | join('|')) }}
        then {{ 1 if loop.first else -1 }}
    {%- endfor %}
    when {{ prata_matches(raw, '(?:(?:0\\d|1[0-2])/){2}.*|\\d{4}.*') }} then 0
{%- endmacro %}


{# A cheap condition that holds for all text that contradicts the date `order`, and for little else. #}
{% macro prata_moment_may_contradict(order, raw) -%}
    {%- set month = '(?:0?\\d|1[0-2])[-/.]' -%}
    case when {{ prata_has_at(raw, 3, '/0') if order == 'dmy' else prata_has_at(raw, 1, '0') }} then false
    else not {{ prata_matches(raw, '(?:%s|\\d{4}).*|\\D*' % ('\\d\\d?[-/.]' ~ month if order == 'dmy' else month)) }} end
{%- endmacro %}
