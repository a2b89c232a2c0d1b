{# When summer time ends, an hour of the wall clock comes twice. For a timestamp of its second pass, `repeated_hour` is
   the wall-clock time at which that hour ends; for any other it is null. Only a value with an `_instant` can be one. #}
{% macro prata_repeated_hour_steps(reading, i) %}
    {% set instant, wall, back = '_instant_' ~ i, 'value_' ~ i, '_back_' ~ i %}
    {% set minute, day = 60000000, 86400000000 %}
    {% set day_before = prata_micros(prata_wall_clock_at('%s - %d' % (instant, day), reading.timezone)) %}
    {% set seconds = '(%s %% %d + %d) %% %d' % (instant, minute, minute, minute) %}
    {# Clocks change on the minute. These are the minutes that were left of the first pass. #}
    {% set first_pass = prata_wall_clock_at('%s - %s - %s + n * %d' % (instant, back, seconds, minute), reading.timezone) %}
    {% set minutes_left = prata_count_up_to('cast(ceil(%s / %d) as bigint)' % (back, minute), first_pass ~ ' > ' ~ wall) %}
    {% set hour_end -%}
        case when {{ back }} > 0 then case when {{ prata_wall_clock_at(instant ~ ' - ' ~ back, reading.timezone) }} = {{ wall }}
        then {{ prata_from_micros('%s - %s + (%s + 1) * %d' % (prata_micros(wall), seconds, minutes_left, minute)) }} end end
    {%- endset %}
    {{ return([
        {'_back': 'case when %s is not null then %s + %d - %s end' % (instant, day_before, day, prata_micros(wall))},
        {'repeated_hour': hour_end},
    ]) }}
{% endmacro %}
