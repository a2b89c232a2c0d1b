{#- Change events. Under `partial_updates`, a cell that an event leaves out is null in its record, and takes the key's
    previous value when the table is written (strategies/inheritance.sql). #}

{# The columns that can take a previous value. The key and the order are what place an event, so they are its own. #}
{% macro prata_inheriting_columns(entity) %}
  {% do return(prata_data_columns(entity) | rejectattr('key') | map(attribute='name') | reject('in', entity.ordered_columns) | list
    if entity.partial_updates else []) %}
{% endmacro %}

{# A Debezium event can also set a column to null. Those that it does are listed, as `|nome|saldo|`. #}
{% macro prata_event_columns(entity) %}
  {% do return(['_metadata_nulled'] if entity.partial_updates and entity.reading.is_debezium else []) %}
{% endmacro %}

{# As prata_values_sql, for the entity's columns, and with its prata_event_columns. #}
{% macro prata_event_values_sql(entity, reading, rows, evidence, keep) %}
  {% set columns, inheriting = prata_data_columns(entity), prata_inheriting_columns(entity) %}
  {% if not (entity.partial_updates or reading.is_debezium) %}{% do return(prata_values_sql(columns, reading, rows, evidence, keep)) %}{% endif %}
  {% set marks, outputs, nulled = {}, keep | list, [] %}
  {% for column in columns %}
    {% set i, is_unavailable = loop.index0, "raw_%d = '__debezium_unavailable_value'" % loop.index0 %}
    {% set unread = '_is_unread_' ~ i %}
    {% if not reading.is_debezium %}
      {#- Any other column is null already. A transform could make a value, or an error, of a cell that was left out. #}
      {% do marks.update({unread: prata_is_null_cell(column, i)}) if column.transform and column.name in inheriting %}
    {% elif column.name in inheriting %}
      {% do marks.update({unread: 'coalesce(%s, true)' % is_unavailable}) %}
      {% do nulled.append('case when not %s and value_%d is null then %s end' % (unread, i, prata_literal(column.name ~ '|'))) %}
    {% else %}
      {% do marks.update({unread: is_unavailable}) %}
    {% endif %}
    {% do outputs.append('case when {1} then null else value_{0} end as value_{0}, case when {1} then {2} else error_{0} end as error_{0}'.format(
      i, unread, 'null' if column.name in inheriting else "'invalid_value'") if unread in marks else 'value_%d, error_%d' % (i, i)) %}
    {% do outputs.append('repeated_hour_' ~ i) if column.repeated_hour %}
    {% do outputs.append('_input_' ~ i) if column.transform_errors %}
  {% endfor %}
  {% do outputs.append("nullif(concat_ws('', '|', %s), '|') as _metadata_nulled" % (nulled or ["''"]) | join(', ')) if prata_event_columns(entity) %}
  {% set marked %}
    (select *{% for name, sql in marks.items() %}, {{ sql }} as {{ name }}{% endfor %} from {{ rows }} as raw)
  {% endset %}
  select {{ outputs | join(', ') }} from ({{ prata_values_sql(columns, reading, marked, evidence, keep + marks | list) }}) as valued
{% endmacro %}

{% macro prata_is_null_cell(column, i) %}
  {% set is_marker = prata_is_null_marker(column, '\x00', i).replace('_typed_' ~ i, 'typed_' ~ i) %}
  {% do return('coalesce(%s, true)' % is_marker.replace('\x00', '(' ~ prata_clean_text('raw_' ~ i) ~ ')')) %}
{% endmacro %}

{# The valid records of some of the batches read. One that loses in its own batch is a duplicate, but still has values to give. #}
{% macro prata_events_sql(entity, read, batches) %}
  {% do return(prata_survivors_sql(entity, dict(read, duplicates='(select * from ' ~ read.duplicates ~ ' where _is_tie)'), batches)) %}
{% endmacro %}
