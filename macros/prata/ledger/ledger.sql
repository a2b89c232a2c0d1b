{#- The ledger is one relation, with a row for each data batch. Each step stages it anew with more columns, and returns
    the entity with the names of what was staged. #}

{# Reads the `manifests`. `known` (its batches), `requests` and `loads` are the entity's rows in `control`; `loaded` is its own. #}
{% macro prata_with_manifests(entity, is_behind=false) %}
  {% do return(prata_with_erasures(dict(
    entity, manifests=prata_stage_manifests(entity),
    known=prata_stored_rows(entity, 'control.batches', is_behind), requests=prata_stored_rows(entity, 'control.reprocess_requests', is_behind),
    loads=prata_stored_rows(entity, prata_loads_name(), is_behind),
    loaded=prata_fetch('select * from ' ~ prata_stored_rows(entity, 'control.entities', is_behind) ~ ' as loaded') | first | default({}),
  ))) %}
{% endmacro %}

{% macro prata_with_pending(entity, take, reason=none, has_requests=false) %}
  {% set entity = dict(entity, layouts=prata_layouts(entity)) %}
  {% do return(dict(entity, ledger=prata_stage('pending', prata_pending_sql(entity, take, reason, has_requests)))) %}
{% endmacro %}

{#- Judges the pending batches, and gives all their roles. `read` is what was read of the pending ones, or none;
    `batches` is the relation in which a record looks up its batch by `_origin`. #}
{% macro prata_with_outcomes(entity) %}
  {% set counted = prata_stage('counted', prata_counted_sql(entity)) %}
  {% set lookup %}
    (select
      origin as _origin, delivery as _delivery, batch_id as _metadata_batch_id, _metadata_ingestion_at, _metadata_as_of,
      _metadata_source_file, is_reprocess as _metadata_is_reprocess
    from {{ counted }})
  {% endset %}
  {% set numbered = dict(entity, ledger=counted, batches=lookup) %}
  {% set numbered = prata_spare_tombstones(numbered, entity.ledger) if entity.delete_when and not entity.is_full else numbered %}
  {% set entity = prata_evolved(numbered, "not is_withdrawn and (hold is null or not is_pending and former_outcome = 'accepted')") %}
  {% set readable = prata_batches(entity, 'is_attempted and hold is null and records > 0') %}
  {% set read = prata_read(entity, 'pending', readable) if readable else none %}
  {% set ledger = prata_stage('ledger', prata_roles_sql(entity, prata_outcomes_sql(entity, read))) %}
  {% do return(prata_evolved(dict(entity, ledger=ledger, read=read), 'is_part')) %}
{% endmacro %}

{# The ledger's rows that meet a condition, in landing order. A load takes only the columns that it needs, since dbt is slow to fetch. #}
{% macro prata_batches(entity, condition, columns=none) %}
  {% set to_write = ', is_pending, is_withdrawn, has_moved, role, former_role, former_outcome, is_replaced, former_is_replaced, is_resent,'
    ~ ' reason, message, record_count_invalid, _metadata_as_of, _metadata_source_file' if entity.read is defined %}
  {% do return(prata_fetch('select ' ~ (columns or 'batch_id, origin, files, layout, has_typed_cells, decisions, records' ~ to_write)
    ~ ' from ' ~ entity.ledger ~ ' where ' ~ condition ~ ' order by batch_id')) %}
{% endmacro %}

{% macro prata_files(folders) %}
  {% do return((folders | map(attribute='files') | select | join('\n')).split('\n') | select | sort) %}
{% endmacro %}

{# Writes the rows of control.batches that differ from the ledger's. #}
{% macro prata_store_ledger(entity, now, lost) %}
  {% set table = prata_table('control', 'batches') %}
  {% set both = {'domain': prata_literal(entity.domain), 'entity': prata_literal(entity.name), 'kind': 'kind', 'bronze_signature': 'bronze_signature'} %}
  {% set copied = ['batch_id', 'is_replaced', 'is_blocking', 'role', 'fingerprint', 'erasure'] + prata_outcome_columns() %}
  {% set rows %}
    select * from (
      {{ prata_own_columns_sql('control.batches', dict(
        zip(copied, copied), source_file='_metadata_source_file', ingestion_at='_metadata_ingestion_at', as_of='_metadata_as_of',
        processed_at='case when is_pending then ' ~ prata_timestamp(now) ~ ' else former_processed_at end', **both
      )) }}
      from {{ entity.ledger }} join (select batch_id, kind, bronze_signature from {{ entity.manifests }}) as manifests using (batch_id)
      union all
      {{ prata_own_columns_sql('control.batches', dict(
        batch_id='batch_id', source_file='source_file', ingestion_at='ingestion_at', as_of='as_of',
        outcome="'applied'", is_replaced='false', is_blocking='false', **both
      )) }}
      from {{ entity.manifests }} where kind <> 'data'
    ) as wanted
    except select {{ prata_own_types('control.batches') | join(', ') }} from {{ entity.known }} as known
  {% endset %}
  {% do prata_upsert_rows('control.batches', entity, 'batch_id', rows) %}
  {% do prata_set_quarantine_status(entity, lost, ['QUARANTINED', 'REPLACED'], 'DISCARDED') %}
  {% do prata_execute('delete from ' ~ table ~ ' where ' ~ entity.own_rows ~ ' and ' ~ prata_is_of_batches(lost)) if lost %}
{% endmacro %}
