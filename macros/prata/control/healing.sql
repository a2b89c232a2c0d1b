{#- After a run that died between two writes, given the claims that it left. Returns whether the table is in doubt.

    A batch's final control row is what makes its load count. Without one, the batch is judged again, whatever
    control.batches says; with one, a request that is still there has been answered. #}
{% macro prata_heal_memory(entity, memory, abandoned) %}
  {% set writers = abandoned | selectattr('is_writing') | list %}
  {% if not writers %}{% do return(false) %}{% endif %}
  {% set attempts = prata_fetch('select * from ' ~ prata_loads() ~ ' where ' ~ entity.own_rows
    ~ ' and started_at >= ' ~ prata_timestamp(writers | map(attribute='started_at') | min)) %}
  {% set finished = attempts | rejectattr('record_count_silver', 'none') | map(attribute='batch_id') | list %}

  {% set open = memory.requests | rejectattr('batch_id', 'in', finished) | list
    + memory.requests | selectattr('batch_id', 'in', finished) | selectattr('silver_tech_load_id', 'in', memory.waiting) | list %}
  {% for attempt in attempts if attempt.status in ['SILVER_TECH_RUNNING', 'SILVER_TECH_FAILED'] and attempt.batch_id not in finished %}
    {% if attempt.is_reprocess %}
      {% do open.insert(0, {'batch_id': attempt.batch_id, 'mode': 'batch', 'reason': attempt.reprocess_reason}) %}
    {% else %}
      {% do memory.batches.pop(attempt.batch_id, none) %}
    {% endif %}
  {% endfor %}
  {% if writers | rejectattr('transformation_version', 'eq', entity.version) | list %}
    {% do open.append({'batch_id': none, 'mode': 'rebuild', 'reason': 'a run under other rules was interrupted'}) %}
  {% endif %}
  {% do memory.update({'requests': open}) %}
  {% do return(true) %}
{% endmacro %}
