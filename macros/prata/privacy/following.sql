{#- The warehouse follows Bronze. A batch that was rewritten is taken again like any that changed, unless it `is_trimmed`:
    all records of some keys went and nothing else, so that deleting their rows gives what a rebuild would. #}

{# The batches that the table was loaded from, and that have been rewritten since. #}
{% macro prata_rewritten(entity) %}
  {% do return(prata_batches(entity, 'is_rewritten and files is not null', 'batch_id, files, is_trimmed, _metadata_source_file')
    if entity.has_erasures else []) %}
{% endmacro %}

{% macro prata_follow_erasures(entity, rewritten) %}
  {#- First, so that no kill can leave the bytes unnoticed. `prata run` clears it once they are gone. #}
  {% do prata_update_entity(entity, {'erased_at': prata_timestamp(prata_now())}) %}
  {% set trimmed = rewritten | selectattr('is_trimmed') | list %}
  {% set tables = [entity.table, entity.shadow] | select | list if trimmed else [] %}
  {% for table in tables %}
    {% set stored %}
      select * from (select coalesce(_metadata_parent_batch_id, _metadata_batch_id) as batch_id, _metadata_row_number from {{ table }}) as stored
      where {{ prata_is_of_batches(trimmed) }}
    {% endset %}
    {% do prata_change_rows(table, [], prata_stage('erased', prata_gone_sql(stored, trimmed)), none) %}
  {% endfor %}

  {% set quarantine = prata_table('quarantine', 'records') %}
  {% set quarantined %}
    select quarantine_id, batch_id, source_row_number as _metadata_row_number from {{ quarantine }}
    where {{ entity.own_rows }} and source_row_number > 0 and {{ prata_is_of_batches(rewritten) }}
  {% endset %}
  {% set gone = prata_stage('erased', prata_gone_sql(quarantined, rewritten, 'not ' ~ prata_is_blanked() if entity.has_blanks else 'true')) %}
  {% do prata_execute('delete from ' ~ quarantine ~ ' where ' ~ entity.own_rows ~ ' and quarantine_id in (select quarantine_id from ' ~ gone ~ ')') %}

  {% for batch in rewritten if (batch._metadata_source_file or '').startswith('sealed:') %}
    {% for table in [quarantine, prata_loads()] %}
      {% do prata_execute('update ' ~ table ~ ' set source_file = ' ~ prata_literal(batch._metadata_source_file)
        ~ ' where ' ~ entity.own_rows ~ ' and batch_id = ' ~ prata_literal(batch.batch_id)) %}
    {% endfor %}
  {% endfor %}
{% endmacro %}

{# Those of the `rows` whose record is not among the batches' that meet a condition. #}
{% macro prata_gone_sql(rows, batches, condition='true') %}
  {% set types = {'_metadata_batch_id': 'string', '_metadata_row_number': 'integer', '_metadata_source_record_hash': 'string'} %}
  select * from ({{ rows }}) as stored
  anti join (
    select _metadata_batch_id, _metadata_row_number as _number from ({{ prata_any_parquet(prata_files(batches), types) }}) as bronze where {{ condition }}
  ) as bronze on bronze._metadata_batch_id = stored.batch_id and bronze._number = stored._metadata_row_number
{% endmacro %}

{# A load must not bring erased records back from a backup. #}
{% macro prata_guard_against_restored(entity, asked) %}
  {% set sql %}
    select batch_id from {{ entity.known }} as known join {{ entity.manifests }} as landed using (batch_id)
    where has_manifest and known.erasure is not null and (landed.erasure is null or erased_records < record_count_erased) order by 1
  {% endset %}
  {% for batch in prata_fetch(sql) if 'rebuild' not in asked %}
    {% do prata_give_up(entity, 'Batch ' ~ batch.batch_id ~ ' holds records that were erased or had expired, as if from a backup, so '
      ~ entity.id ~ ' stays as it is. Run `prata run` on the target that owns Bronze, which removes them again'
      ~ ' if Bronze still has its folder .erasures.') %}
  {% endfor %}
{% endmacro %}

{# control.erasures, which `prata run` fills from Bronze's record. #}
{% macro prata_erasures_types() %}
  {% set text, number = prata_type('string'), prata_type('integer') %}
  {% do return({
    'erasure_id': text, 'kind': text, 'subject': text, 'requested_at': prata_type('timestamp'), 'reason': text,
    'value_count': number, 'record_count': number, 'record_counts': text,
  }) %}
{% endmacro %}
