{# Asks the next build to take these batches again. Asking twice leaves one control row for each. #}
{% macro prata_request_reprocess(rules, batch_ids, mode, reason) %}
  {% do prata_ensure_own_tables() %}
  {% set entity = prata_entity(rules) %}
  {% set waiting = {} %}
  {% for load in prata_fetch('select batch_id, silver_tech_load_id from ' ~ prata_loads() ~ ' where ' ~ entity.own_rows
    ~ " and status = 'SILVER_TECH_REPROCESS_REQUESTED'") %}
    {% do waiting.update({load.batch_id: load.silver_tech_load_id}) %}
  {% endfor %}

  {% set nonce = modules.datetime.datetime.now() | string %}
  {% set requests = [] %}
  {% for batch_id in batch_ids or [none] %}
    {% do requests.append({
      'batch_id': batch_id, 'parent_batch_id': batch_id,
      'silver_tech_load_id': waiting.get(batch_id) or local_md5(nonce ~ entity.id ~ batch_id),
    }) %}
  {% endfor %}
  {% set shared = dict(
    prata_attempt_subject(entity), mode=mode, reason=reason,
    status='SILVER_TECH_REPROCESS_REQUESTED', is_reprocess=true, reprocess_reason=reason, started_at=prata_now(),
  ) %}
  {% do prata_begin() %}
  {% do prata_insert_records('control.reprocess_requests', requests, shared) %}
  {% do prata_insert_records('control.control_silver_technical_loads', requests | rejectattr('batch_id', 'in', waiting) | list, shared) %}
  {% do prata_commit() %}
{% endmacro %}
