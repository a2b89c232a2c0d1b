{# The formats that count from a first day: the microseconds in their `unit`, and the counts of the years 1 to 9999.
   Excel's start in 1900. #}
{% macro prata_counted_formats() %}
    {{ return({
        'excel': {'unit': 86400000000, 'first': 1, 'end': 2958466},
        'epoch_days': {'unit': 86400000000, 'first': -719162, 'end': 2932897},
        'epoch_s': {'unit': 1000000, 'first': -62135596800, 'end': 253402300800, 'is_instant': true},
        'epoch_ms': {'unit': 1000, 'first': -62135596800000, 'end': 253402300800000, 'is_instant': true},
        'epoch_us': {'unit': 1, 'first': -62135596800000000, 'end': 253402300800000000, 'is_instant': true},
    }) }}
{% endmacro %}


{# The `steps` that read `_text` in a counted format, and then SQL for its `moment` and its `instant`. #}
{% macro prata_counted_form(column, reading, format, i, tag) %}
    {% set counted, text, typed = prata_counted_formats()[format], '_text_' ~ i, prata_arrived_typed(column, reading, i) %}
    {% set count, micros = '_count%s_%s' % (tag, i), '_micros%s_%s' % (tag, i) %}
    {# 46.213 may be grouped or have a fraction, and so is not read. #}
    {% set number -%}
        try_cast(case {% if typed %}when {{ typed }} and {{ prata_matches(text, '-?\\d+(?:[.]\\d+)?(?:[eE][-+]?\\d\\d?)?') }} then {{ text }}
        {% endif -%}
        when {{ prata_matches(text, '-?\\d+(?:[.,]\\d+)?') }} and not {{ prata_matches(text, '-?[1-9]\\d{0,2}[.,]\\d{3}') }}
        then replace({{ text }}, ',', '.') end as decimal(30,12))
    {%- endset %}
    {% set whole, fraction = 'cast(floor(%s) as bigint)' % count, 'cast(%s - floor(%s) as double)' % (count, count) %}
    {% set since_1970 -%}
        case when {{ count }} >= {{ counted.first }} and {{ count }} < {{ counted.end }} then
        {% if format == 'excel' -%}
            {#- Excel counts a 29 February 1900 that never was, and keeps time to the millisecond. -#}
            ({{ whole }} - case when {{ count }} < 60 then 25568 when {{ count }} >= 61 then 25569 end) * {{ counted.unit }}
            + cast(round({{ fraction }} * 86400000) as bigint) * 1000
        {%- else -%}
            {{ whole }} * {{ counted.unit }} + cast(round({{ fraction }} * {{ counted.unit }}) as bigint)
        {%- endif %} end
    {%- endset %}
    {% set moment = prata_wall_clock_at(micros, reading.get('timezone') or 'UTC') if counted.is_instant else prata_from_micros(micros) %}
    {{ return({
        'steps': [{'_count' ~ tag: number}, {'_micros' ~ tag: since_1970}],
        'moment': 'cast(%s as date)' % moment if column.type == 'date' else moment,
        'instant': micros if counted.is_instant else 'null',
    }) }}
{% endmacro %}
