{# The wall-clock time in `timezone` of ISO text that ends in an offset; null for a day that does not exist. #}
{% macro prata_wall_clock(text_sql, timezone) %}
    {{ return(adapter.dispatch('prata_wall_clock')(text_sql, prata_literal(timezone))) }}
{% endmacro %}

{# The timestamp of text known to be day, month and year in `date_order`, perhaps with ` hh:mm` or ` hh:mm:ss`;
   null for a day that does not exist. #}
{% macro prata_ordered_timestamp(text_sql, date_order) %}
    {{ return(adapter.dispatch('prata_ordered_timestamp')(text_sql, date_order)) }}
{% endmacro %}

{# The microseconds from 1970 to a timestamp, and back. Neither heeds a time zone. #}
{% macro prata_micros(timestamp_sql) %}
    {{ return(adapter.dispatch('prata_micros')(timestamp_sql)) }}
{% endmacro %}

{% macro prata_from_micros(micros_sql) %}
    {{ return(adapter.dispatch('prata_from_micros')(micros_sql)) }}
{% endmacro %}

{# An instant is microseconds from 1970 in UTC. This is that of ISO text that ends in an offset. #}
{% macro prata_instant_of(text_sql) %}
    {{ return(adapter.dispatch('prata_instant_of')(text_sql)) }}
{% endmacro %}

{% macro prata_wall_clock_at(instant_sql, timezone) %}
    {{ return(adapter.dispatch('prata_wall_clock_at')(instant_sql, prata_literal(timezone))) }}
{% endmacro %}
