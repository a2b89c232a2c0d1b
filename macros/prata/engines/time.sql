{# The wall-clock time in `timezone` of ISO text that ends in an offset; null for a day that does not exist. #}
{% macro prata_wall_clock(text_sql, timezone) %}
    {{ return(adapter.dispatch('prata_wall_clock')(text_sql, prata_literal(timezone))) }}
{% endmacro %}

{# The timestamp of text known to be day, month and year in `date_order`, perhaps with ` hh:mm` or ` hh:mm:ss`;
   null for a day that does not exist. #}
{% macro prata_ordered_timestamp(text_sql, date_order) %}
    {{ return(adapter.dispatch('prata_ordered_timestamp')(text_sql, date_order)) }}
{% endmacro %}
