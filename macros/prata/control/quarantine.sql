{# Selects what is open in quarantine for the batches just judged, or none. #}
{% macro prata_open_quarantine_sql(entity, pending) %}
  {% do return(prata_union([
    prata_rejections_sql(entity, entity.read) if entity.read and pending | selectattr('record_count_invalid') | list,
    prata_held_batches_sql(entity) if pending | selectattr('reason') | list,
  ]) or none) %}
{% endmacro %}

{# Gives rejections the columns of quarantine.records. #}
{% macro prata_quarantine_rows_sql(entity, rejections, status, now) %}
  {% set identity = prata_literal(entity.first_name ~ '/')
    ~ " || _metadata_batch_id || '/' || cast(_metadata_row_number as " ~ prata_type('string') ~ ')' %}
  select
    {{ prata_sha256(identity) }} as quarantine_id, _metadata_batch_id as batch_id,
    {{ prata_literal(entity.source_system) }} as source_system,
    {{ prata_literal(entity.domain) }} as domain, {{ prata_literal(entity.name) }} as entity,
    {{ prata_rejection_fields() | join(', ') }}, {{ prata_timestamp(now) }} as data_processamento,
    {{ status }} as status, _metadata_is_reprocess or {{ status }} = 'SILVER_TECH_REPROCESSED' as reprocess_flag,
    _metadata_source_file as source_file, _metadata_source_line as source_line, _metadata_row_number as source_row_number
  from ({{ rejections }}) as rejections
  join {{ entity.batches }} as batch on batch._origin = rejections._origin
{% endmacro %}

{% macro prata_write_quarantine(entity, changed, now, is_in_doubt) %}
  {% set pending = changed | selectattr('is_pending') | list %}
  {% set judged_before = pending if is_in_doubt else pending | selectattr('former_outcome') | list %}
  {% set open = prata_open_quarantine_sql(entity, pending) %}
  {% set open_rows = open and prata_quarantine_rows_sql(entity, open, "'SILVER_TECH_QUARANTINED'", now) %}
  {% set settled_rows = prata_settled_rows_sql(entity, pending, now) %}

  {% do prata_set_quarantine_status(entity, judged_before | selectattr('is_withdrawn') | list, ['QUARANTINED', 'REPLACED'], 'DISCARDED') %}
  {% do prata_set_quarantine_status(entity, judged_before | rejectattr('is_withdrawn') | list, ['QUARANTINED', 'REPLACED'], 'REPROCESSED') %}
  {#- A correction that is still wrong is both settled and open, and open goes last. #}
  {% for rows in [settled_rows, open_rows] if rows %}
    {% do prata_upsert_rows('quarantine.records', entity, 'quarantine_id', rows) %}
  {% endfor %}

  {% set restored = changed | rejectattr('is_replaced') | selectattr('is_resent' if is_in_doubt else 'former_is_replaced') | list %}
  {% do prata_set_quarantine_status(entity, changed | selectattr('is_replaced') | list, ['QUARANTINED'], 'REPLACED') %}
  {% do prata_set_quarantine_status(entity, restored, ['REPLACED'], 'QUARANTINED') %}
{% endmacro %}

{# The quarantine rows that decisions have settled, from the copies that they keep. #}
{% macro prata_settled_rows_sql(entity, batches, now) %}
  {% set decided = prata_stage_decided(entity, 'settled', batches) %}
  {% if not decided %}{% do return(none) %}{% endif %}
  {% set rejections %}
    select _origin, _metadata_row_number, _metadata_source_line, _kind
      {%- for field in prata_rejection_fields() %}, _quarantine_{{ field }} as {{ field }}{% endfor %}
    from {{ decided }}
  {% endset %}
  {% set status = "case _kind when 'discard' then 'SILVER_TECH_DISCARDED' else 'SILVER_TECH_REPROCESSED' end" %}
  {% do return(prata_quarantine_rows_sql(entity, rejections, status, now)) %}
{% endmacro %}

{% macro prata_set_quarantine_status(entity, batches, old, new) %}
  {% if not batches %}{% do return(none) %}{% endif %}
  {% set sql %}
    update {{ prata_table('quarantine', 'records') }}
    set status = 'SILVER_TECH_{{ new }}'{{ ', reprocess_flag = true' if new == 'REPROCESSED' }}
    where {{ entity.own_rows }} and status in ('SILVER_TECH_{{ old | join("', 'SILVER_TECH_") }}') and {{ prata_is_of_batches(batches) }}
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}

{# The entities write this table. The model is there so that `ref` and the lineage can reach it. #}
{% materialization prata_quarantine, default %}
  {% do prata_prepare_warehouse() %}
  {% do return(prata_finish_model('quarantine', 'records', 'written by the entities')) %}
{% endmaterialization %}
