{#- After a run that died between two writes, given the claims that it left. Returns whether the table is in doubt.

    A batch's final control row is what makes its load count. Without one, the batch is judged again, whatever
    control.batches says; with one, a request that is still there has been answered. #}
{% macro prata_heal(entity, abandoned) %}
  {% set writers = abandoned | selectattr('is_writing') | list %}
  {% if not writers %}{% do return(false) %}{% endif %}
  {% set attempts = prata_fetch('select * from ' ~ prata_loads() ~ ' where ' ~ entity.own_rows
    ~ ' and started_at >= ' ~ prata_timestamp(writers | map(attribute='started_at') | min)) %}
  {% set finished = attempts | rejectattr('record_count_silver', 'none') | list %}
  {% set unfinished = attempts | selectattr('status', 'in', ['SILVER_TECH_RUNNING', 'SILVER_TECH_FAILED'])
    | rejectattr('batch_id', 'in', finished | map(attribute='batch_id') | list) | list %}

  {% set waiting = prata_is_among("coalesce(silver_tech_load_id, '')", prata_waiting_loads(entity).values() | list) %}
  {% for table, batches, condition in [('reprocess_requests', finished, 'not ' ~ waiting), ('batches', unfinished | rejectattr('is_reprocess') | list, 'true')] if batches %}
    {% do prata_execute('delete from ' ~ prata_table('control', table) ~ ' where ' ~ [entity.own_rows, prata_is_of_batches(batches), condition] | join(' and ')) %}
  {% endfor %}
  {% set requests = [] %}
  {% for attempt in unfinished if attempt.is_reprocess %}
    {% do requests.append({'batch_id': attempt.batch_id, 'mode': 'batch', 'reason': attempt.reprocess_reason}) %}
  {% endfor %}
  {% if writers | rejectattr('transformation_version', 'eq', entity.version) | list %}
    {% do requests.append({'mode': 'rebuild', 'reason': 'a run under other rules was interrupted'}) %}
  {% endif %}
  {% do prata_insert_records('control.reprocess_requests', requests, {'domain': entity.domain, 'entity': entity.name}) %}
  {% do return(true) %}
{% endmacro %}
