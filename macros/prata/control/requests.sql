{# Asks the next build to take these batches again. Asking twice leaves one control row for each. #}
{% macro prata_request_reprocess(rules, batch_ids, mode, reason) %}
  {% do prata_ensure_own_tables() %}
  {% set entity = prata_entity(rules) %}
  {% set waiting = prata_waiting_loads(entity) %}
  {% set requested_at = prata_real_time() %}
  {% set requests = [] %}
  {% for batch_id in batch_ids or [none] %}
    {% do requests.append({
      'batch_id': batch_id, 'parent_batch_id': batch_id,
      'silver_tech_load_id': waiting.get(batch_id) or local_md5(requested_at ~ entity.id ~ batch_id),
    }) %}
  {% endfor %}
  {% set shared = dict(
    prata_attempt_subject(entity), mode=mode, reason=reason, requested_at=requested_at,
    status='SILVER_TECH_REPROCESS_REQUESTED', is_reprocess=true, reprocess_reason=reason, started_at=prata_now(),
  ) %}
  {% do prata_begin() %}
  {% do prata_insert_records('control.reprocess_requests', requests, shared) %}
  {% do prata_insert_records(prata_loads_name(), requests | rejectattr('batch_id', 'in', waiting) | list, shared) %}
  {% do prata_commit() %}
{% endmacro %}

{# The ids of the control rows that wait for a build, by batch. #}
{% macro prata_waiting_loads(entity) %}
  {% do return(prata_fetch_map('select batch_id, silver_tech_load_id from ' ~ prata_loads() ~ ' where ' ~ entity.own_rows
    ~ " and status = 'SILVER_TECH_REPROCESS_REQUESTED'")) %}
{% endmacro %}

{# Each mode that is asked for, with the first reason given. #}
{% macro prata_requested_modes(entity) %}
  {% do return(prata_fetch_map('select mode, coalesce(min_by(reason, requested_at), min(reason)) as reason from '
    ~ entity.requests ~ ' as requests group by mode')) %}
{% endmacro %}

{# How much of the table this build redoes (`rebuild`, `refill` in place, or `increment`), and why if not the least. #}
{% macro prata_extent(entity, asked, has_tables, needs_refill) %}
  {% set loaded = entity.loaded.get('transformation_version') %}
  {% do return(
    {'mode': 'rebuild', 'reason': asked.rebuild} if 'rebuild' in asked
    else {'mode': 'rebuild', 'reason': 'dbt --full-refresh'} if should_full_refresh()
    else {'mode': 'rebuild', 'reason': 'the rules changed, from ' ~ loaded ~ ' to ' ~ entity.version} if loaded != entity.version
    else {'mode': 'rebuild', 'reason': 'the table was missing'} if not has_tables
    else {'mode': 'refill', 'reason': asked.all} if 'all' in asked
    else {'mode': 'refill', 'reason': 'the table did not hold the rows that the last load left'} if needs_refill
    else {'mode': 'increment'}
  ) %}
{% endmacro %}

{% macro prata_close_requests(entity, now) %}
  {% do prata_execute('delete from ' ~ prata_table('control', 'reprocess_requests') ~ ' where ' ~ entity.own_rows) %}
  {% set unanswered %}
    update {{ prata_loads() }} set status = 'SILVER_TECH_REPROCESSED', finished_at = {{ prata_timestamp(now) }}
    where {{ entity.own_rows }} and status = 'SILVER_TECH_REPROCESS_REQUESTED'
  {% endset %}
  {% do prata_execute(unanswered) %}
{% endmacro %}
