{# Commits a running row for each batch to be judged, after closing those that a killed run left. Returns how many. #}
{% macro prata_start_attempts(entity, work, stored_columns, started) %}
  {% set attempts = prata_fetch('select count(*) as attempts from ' ~ entity.ledger ~ ' where is_attempted')[0].attempts | int %}
  {% do prata_begin() %}
  {% do prata_fail_running(entity, 'The run was interrupted.') if work.running %}
  {% if not entity.loaded %}
    {% do prata_insert_records('control.entities', [{
      'domain': entity.domain, 'entity': entity.name, 'format_version': prata_format(), 'first_name': entity.first_name if entity.first_name != entity.id else none,
    }]) %}
  {% endif %}
  {% if not stored_columns %}
    {#- Until it is filled, the new table is under no rules, so a failed fill is tried again. #}
    {% do prata_update_entity(entity, {'transformation_version': 'null'}) if entity.loaded.transformation_version == entity.version %}
    {% do prata_create_schema(entity.domain) %}
    {% do prata_create_table(entity.table, prata_shape(entity).columns) %}
  {% endif %}
  {% if attempts and work.requests %}
    {% do prata_upsert_rows(prata_loads_name(), entity, 'silver_tech_load_id', prata_attempts_sql(entity, started)) %}
  {% elif attempts %}
    {% do prata_execute(prata_insert_sql(prata_loads_name(), prata_attempts_sql(entity, started))) %}
  {% endif %}
  {% do prata_commit() %}
  {% do return(attempts) %}
{% endmacro %}

{# Selects the control rows of the ledger's attempts: running ones, or final ones if they are `finished`. #}
{% macro prata_attempts_sql(entity, started, finished=none) %}
  {% set copied = ['batch_id', 'bronze_load_id', 'source_file', 'is_reprocess', 'reprocess_reason'] + (prata_outcome_columns() if finished else []) %}
  {% set running = dict(
    zip(copied, copied),
    silver_tech_load_id='coalesce(request_id, md5(' ~ prata_literal(invocation_id ~ entity.id) ~ ' || batch_id))',
    parent_batch_id='case when is_reprocess then batch_id else parent_batch_id end',
    status="'SILVER_TECH_RUNNING'", schema_hash_input='schema_hash', started_at=prata_timestamp(started),
    **prata_literals(prata_attempt_subject(entity))
  ) %}
  {% set shape = [] %}
  {% for column in prata_data_columns(entity) %}
    {% do shape.append({'name': column.name, 'type': column.type, 'precision': column.get('precision'), 'scale': column.get('scale')}) %}
  {% endfor %}
  {% set final = {
    'status': "'SILVER_TECH_' || case when outcome = 'held' then 'QUARANTINED' when outcome = 'failed' then 'FAILED'"
      ~ " when is_reprocess then 'REPROCESSED' else 'PROCESSED' end",
    'error_message': "reason || ': ' || message", 'source_file': '_metadata_source_file',
    'schema_hash_output': prata_sha256(prata_literal(tojson(shape))), 'finished_at': prata_timestamp(finished),
    'duration_seconds': prata_seconds_between(prata_timestamp(started), prata_timestamp(finished)),
  } if finished else {} %}
  {{ prata_own_columns_sql(prata_loads_name(), dict(running, **final)) }} from {{ entity.ledger }} where is_attempted
{% endmacro %}

{% macro prata_attempt_subject(entity) %}
  {% do return({
    'source_system': entity.source_system, 'domain': entity.domain, 'entity': entity.name,
    'bronze_table': 'bronze.' ~ entity.bronze_schema ~ '.' ~ entity.name, 'silver_table': 'silver_tecnica.' ~ entity.id,
    'load_type': entity.load_type, 'write_strategy': entity.strategy, 'transformation_version': entity.version,
  }) %}
{% endmacro %}

{% macro prata_fail_running(entity, message) %}
  {% set now = prata_timestamp(prata_now()) %}
  {% set sql %}
    update {{ prata_loads() }}
    set status = 'SILVER_TECH_FAILED', error_message = {{ prata_literal(message) }}, finished_at = {{ now }},
        duration_seconds = {{ prata_seconds_between('started_at', now) }}
    where {{ entity.own_rows }} and status = 'SILVER_TECH_RUNNING'
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}

{% macro prata_record_failure(entity, message) %}
  {% do prata_begin() %}
  {% do prata_fail_running(entity, message) %}
  {% do prata_update_entity(entity, {'error_message': prata_literal(message), 'model_version': prata_literal(entity.version)}) %}
  {% do prata_commit() %}
{% endmacro %}

{# `assignments` maps columns of control.entities to SQL. #}
{% macro prata_update_entity(entity, assignments) %}
  {% set sql %}
    update {{ prata_table('control', 'entities') }}
    set {% for name, value in assignments.items() %}{{ name }} = {{ value }}{{ ', ' if not loop.last }}{% endfor %}
    where {{ entity.own_rows }}
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}
