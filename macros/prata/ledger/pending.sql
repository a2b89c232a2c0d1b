{#- Selects each data batch with its `fault` so far, its fingerprint, whether it `is_pending`, and what the last build
    left of it (`former_*`). `take` is `changed`, `all` or `none`; `reason` is why all are taken. #}
{% macro prata_pending_sql(entity, take, reason, has_requests) %}
  {% set carried = [
    'batch_id', 'bronze_load_id', 'parent_batch_id', 'slot', 'layout', 'fits_tombstones', 'has_layout', 'has_typed_cells', 'record_count',
    'schema_hash', 'decisions', 'tolerated', 'lifted_rules', 'is_withdrawn', 'source_file_hash', 'path_values',
    'erased', 'erasure', 'erased_records', 'kept_findings',
  ] %}
  {% set damage = prata_damage(entity, 'true' if take == 'all' else prata_is_suspect(entity)) if take != 'none' else [] %}
  {#- A batch that has only lost whole keys since it was loaded is not read again: its manifest says what its counts lose. #}
  {% set may_trim = take == 'changed' and entity.has_erasures %}
  {% set is_trimmed = "coalesce(known.fingerprint = fingerprint_before and erased.version = '" ~ entity.version
    ~ "' and known.outcome = 'accepted' and requests.batch_id is null, false)" if may_trim else 'false' %}
  {% set trimmed = {'record_count_erased': 'erased_records'} if may_trim else {} %}
  {% for name in ['silver', 'duplicate', 'quarantine'] if may_trim %}
    {% do trimmed.update({'record_count_' ~ name: 'known.record_count_' ~ name ~ ' - ' ~ prata_erased_count('last_' ~ name)}) %}
  {% endfor %}
  with landed as ({{ prata_landed_sql(entity) }}),
  checked as (
    select *, {{ prata_first_fault([['is_withdrawn', '', "''"]] + prata_manifest_faults(entity), 'found') }}
    from ({{ prata_compared_sql(entity, 'landed') }}) as compared
    left join ({{ prata_records(damage, {'damaged_batch_id': 'string', 'damage': 'string'}) }}) as damaged on damaged_batch_id = batch_id
  ),
  {#- All that an outcome depends on. Stored fingerprints are of this very text, a JSON list. #}
  fingerprinted as (
    select
      *, nullif(found, '') as fault, nullif(found_message, '') as fault_message,
      {% for name, revision in [('fingerprint', 'erasure'), ('fingerprint_before', 'erased.previous')] %}
      md5(concat(
        '["{{ entity.version }}", ', coalesce(nullif(found_message, ''), 'null'), ', ', cast(is_withdrawn as string), ', ',
        coalesce(cast(record_count as string), 'null'), ', ', coalesce('"' || schema_hash || '"', 'null'), ', [', coalesce(decisions, ''), ']',
        coalesce(', "' || {{ revision }} || '"', ''), ']'
      )) as {{ name }}{{ ',' if not loop.last }}
      {% endfor %}
    from checked
  ),
  requests as (
    select * from (
      select
        batch_id, reason, loads.silver_tech_load_id, row_number() over (partition by batch_id order by requested_at desc nulls last) as recency
      from {{ entity.requests }} as asked
      {#- A request's own control row serves the attempt, unless a run that died has used it. #}
      left join (select silver_tech_load_id from {{ entity.loads }} as loads where status = 'SILVER_TECH_REPROCESS_REQUESTED') as loads
        on loads.silver_tech_load_id = asked.silver_tech_load_id
    ) as ranked where {{ 'recency = 1' if has_requests else 'false' }}
  ),
  compared as (
    select
      {{ prata_names(carried, 'batches') }}, fault, fault_message, batches.fingerprint,
      {#- A copy of a folder has the rows of the original. #}
      case when damage is null and coalesce(stated_batch_id = batches.batch_id, true) then files end as files,
      case when fault = 'incompatible_schema' then column_at_fault end as column_at_fault,
      {% for name in ['source_file', 'ingestion_at', 'as_of'] %}coalesce(batches.{{ name }}, known.{{ name }}) as {{ name }}, {% endfor %}
      {% for name in prata_outcome_columns() + ['is_replaced', 'is_blocking', 'role', 'processed_at'] %}
      {{ 'case when %s then %s else known.%s end' % (is_trimmed, trimmed[name], name) if name in trimmed else 'known.' ~ name }} as former_{{ name }},
      {% endfor %}
      {{ is_trimmed }} as is_trimmed, known.batch_id is not null and known.erasure is distinct from batches.erasure as is_rewritten,
      requests.silver_tech_load_id as request_id, known.batch_id is not null or requests.batch_id is not null as is_known,
      coalesce(requests.reason, {{ prata_literal(reason) }}, new_decision_reason, 'its manifest or an earlier batch changed') as why,
      {% if take == 'changed' %}
      requests.batch_id is not null or (
        known.fingerprint is distinct from batches.fingerprint and not {{ is_trimmed }}
        {#- Nothing else has a say on a batch that is still held for the same fault. #}
        and not coalesce(known.message = fault_message and has_new_decision is not true and known.erasure is not distinct from batches.erasure, false)
      )
      {% else %}{{ 'true' if take == 'all' else 'false' }}{% endif %} as is_due
    from fingerprinted as batches
    left join {{ entity.known }} as known on known.batch_id = batches.batch_id
    left join requests on requests.batch_id = batches.batch_id
  ),
  followed as (
    select
      *, is_due {% if entity.is_full -%}
      or {{ prata_is_empty_extract('source_file', 'record_count') }} and not is_withdrawn and {{ prata_any_so_far(entity, 'is_due and record_count > 0') }}
      {%- endif %} as is_pending
    from compared
  )
  select
    *, is_pending and not is_withdrawn as is_attempted, is_pending and is_known as is_reprocess,
    case when is_pending and is_known then why end as reprocess_reason
  from followed
{% endmacro %}

{# Whether this batch, or one that landed before it, meets the condition. #}
{% macro prata_any_so_far(entity, condition) -%}
  max(case when {{ condition }} then 1 else 0 end) over ({{ 'partition by bronze_load_id' if prata_per_test(entity) }} order by batch_id) = 1
{%- endmacro %}

{#- Counts the pending batches' rows, and numbers all batches from oldest to newest (`origin`).
    The parts of a snapshot share a `delivery`; under incremental loads, each batch is one of its own. #}
{% macro prata_counted_sql(entity, is_spared='false') %}
  {% set files = prata_files(prata_fetch('select files from ' ~ entity.ledger ~ ' where is_attempted')) %}
  with counted as (
    select
      batches.*,
      coalesce(records, case when not is_pending then former_record_count_bronze when fault is not null then record_count end - erased_records, 0) as records,
      {{ prata_first_fault(prata_row_faults(entity), 'row_fault') }},
      {#- Without a manifest, the rows still say which file and snapshot they are of. #}
      {% for name in ['source_file', 'ingestion_at', 'as_of'] %}coalesce({{ name }}, rows_{{ name }}) as _metadata_{{ name }}{{ ', ' if not loop.last }}{% endfor %}
    from {{ entity.ledger }} as batches
    left join ({{ prata_row_counts_sql(files) }}) as row_counts on counted_batch_id = batch_id
  ),
  numbered as (
    select
      *, cast(row_number() over (order by _metadata_as_of nulls first, _metadata_ingestion_at nulls first, batch_id) as {{ prata_type('integer') }}) as origin
    from counted
  )
  select
    *, case when not {{ is_spared }} then coalesce(fault, case when is_attempted then row_fault end) end as hold,
    coalesce(fault_message, row_fault_message) as hold_message,
    {{ 'min(origin) over (partition by _metadata_as_of' ~ prata_per_test(entity) ~ ')' if entity.is_full else 'origin' }} as delivery
  from numbered
{% endmacro %}
