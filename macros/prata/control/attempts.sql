{# Commits a running row for each batch, after closing those that a killed run left. #}
{% macro prata_start_attempts(entity, batches, memory, stored_columns) %}
  {% set started = prata_now() %}
  {% for batch in batches %}
    {% set new_id = local_md5(invocation_id ~ entity.id ~ batch.batch_id) %}
    {% do batch.update({'load_id': batch.request_id if batch.get('request_id') in memory.waiting else new_id, 'started_at': started}) %}
  {% endfor %}

  {% do prata_begin() %}
  {% do prata_fail_running(entity, 'The run was interrupted.') if memory.running %}
  {% if not memory.entity %}
    {% do prata_insert_records('control.entities', [{'domain': entity.domain, 'entity': entity.name, 'format_version': 1}]) %}
  {% endif %}
  {% if not stored_columns %}
    {#- Until it is filled, the new table is under no rules, so a failed fill is tried again. #}
    {% do prata_remember_entity(entity, {'transformation_version': 'null'}) if memory.entity.transformation_version == entity.version %}
    {% do prata_create_schema(entity.domain) %}
    {% do prata_create_table(entity.table, prata_shape(entity).columns) %}
  {% endif %}
  {% do prata_write_attempts(entity, batches, none) %}
  {% do prata_commit() %}
{% endmacro %}

{% macro prata_close_requests(entity, now) %}
  {% do prata_execute('delete from ' ~ prata_table('control', 'reprocess_requests') ~ ' where ' ~ entity.own_rows) %}
  {% set unanswered %}
    update {{ prata_loads() }} set status = 'SILVER_TECH_REPROCESSED', finished_at = {{ prata_timestamp(now) }}
    where {{ entity.own_rows }} and status = 'SILVER_TECH_REPROCESS_REQUESTED'
  {% endset %}
  {% do prata_execute(unanswered) %}
{% endmacro %}

{# Writes the batches' control rows: running ones, or final ones if they are `finished`. #}
{% macro prata_write_attempts(entity, batches, finished) %}
  {% if not batches %}{% do return(none) %}{% endif %}
  {% set statuses = {'held': 'SILVER_TECH_QUARANTINED', 'failed': 'SILVER_TECH_FAILED'} %}
  {% set records = [] %}
  {% for batch in batches %}
    {% set accepted = 'SILVER_TECH_REPROCESSED' if batch.is_reprocess else 'SILVER_TECH_PROCESSED' %}
    {% do records.append(dict(
      batch,
      silver_tech_load_id=batch.load_id,
      bronze_load_id=batch.manifest.get('bronze_load_id'),
      parent_batch_id=batch.batch_id if batch.is_reprocess else batch.manifest.get('parent_batch_id'),
      status=statuses.get(batch.outcome, accepted) if finished else 'SILVER_TECH_RUNNING',
      schema_hash_input=batch.manifest.get('schema_hash'),
      is_reprocess=batch.get('is_reprocess', false),
      error_message=batch.reason ~ ': ' ~ batch.message if batch.reason else none,
    )) %}
  {% endfor %}

  {% set parse = modules.datetime.datetime.fromisoformat %}
  {% set rows = prata_own_rows_sql('control.control_silver_technical_loads', records, dict(
    prata_attempt_subject(entity),
    schema_hash_output=prata_output_hash(entity) if finished else none,
    finished_at=finished,
    duration_seconds=(parse(finished) - parse(batches[0].started_at)).total_seconds() if finished else none,
  )) %}
  {% if finished or batches | selectattr('request_id') | list %}
    {% do prata_upsert_rows(prata_loads(), entity, 'silver_tech_load_id', rows) %}
  {% else %}
    {% do prata_execute('insert into ' ~ prata_loads() ~ ' ' ~ rows) %}
  {% endif %}
{% endmacro %}

{% macro prata_attempt_subject(entity) %}
  {% do return({
    'source_system': entity.source_system, 'domain': entity.domain, 'entity': entity.name,
    'bronze_table': 'bronze.' ~ entity.bronze_schema ~ '.' ~ entity.name, 'silver_table': 'silver_tecnica.' ~ entity.id,
    'load_type': entity.load_type, 'write_strategy': entity.strategy, 'transformation_version': entity.version,
  }) %}
{% endmacro %}

{% macro prata_output_hash(entity) %}
  {% set columns = tojson(prata_pluck(prata_data_columns(entity), ['name', 'type', 'precision', 'scale'])) %}
  {% do return(prata_fetch('select ' ~ prata_sha256(prata_literal(columns)) ~ ' as digest')[0].digest) %}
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
  {% do prata_remember_entity(entity, {'error_message': prata_literal(message), 'model_version': prata_literal(entity.version)}) %}
  {% do prata_commit() %}
{% endmacro %}
