{#- The newest delivery's rows for each partition: `replace_partition`.
    `overwrite` is the case with no partition, where only the newest delivery contributes at all. #}
{% macro prata_slices(entity, work) %}
  {% if not work.records %}{% do return({}) %}{% endif %}
  {% set partition = entity.partition_by if entity.strategy == 'replace_partition' else [] %}
  {% set has_parts = entity.is_full and entity.identity and work.batch_count > 1 %}
  {% set repeats = prata_losers_sql(entity, work.records, (partition + entity.identity) | unique | list, within_delivery=true)
    if has_parts else none %}
  {% set records = prata_without(work.records, repeats and prata_stage('losers', repeats)) %}
  {% if not partition %}{% do return({'rows': records}) %}{% endif %}
  {% set records = prata_without_kept_partitions_sql(entity, records) if entity.has_kept_partitions else records %}

  {% set stored = prata_all_stored_sql(entity, partition + ['_origin', '_metadata_row_number']) if work.mode == 'forward' else none %}
  {% set newest = prata_stage('newest', prata_newest_deliveries_sql(entity, records, stored)) %}
  {% do return({
    'rows': prata_by_delivery_sql(entity, records, newest, '=', 'records.*'),
    'removed': [prata_by_delivery_sql(entity, stored, newest, '<', 'records._origin, records._metadata_row_number')] if stored else [],
  }) %}
{% endmacro %}

{# For each partition of the new records, the newest delivery that has it. #}
{% macro prata_newest_deliveries_sql(entity, records, stored) %}
  {% set partition = prata_names(entity.partition_by) %}
  with touched as (select distinct {{ partition }}, _origin from ({{ records }}) as records)
  select {{ partition }}, max(_delivery) as _delivery
  from (
    select * from touched
    {% if stored %}
    union all
    select {{ partition }}, _origin from ({{ stored }}) as stored
    semi join touched on {{ prata_same(entity.partition_by, 'stored', 'touched') }}
    {% endif %}
  ) as holders
  join {{ entity.batches }} as batch on batch._origin = holders._origin
  group by {{ partition }}
{% endmacro %}

{% macro prata_by_delivery_sql(entity, records, newest, comparison, select) %}
  select {{ select }}
  from ({{ records }}) as records
  join {{ entity.batches }} as batch on batch._origin = records._origin
  semi join {{ newest }} as newest
    on {{ prata_same(entity.partition_by, 'records', 'newest') }} and batch._delivery {{ comparison }} newest._delivery
{% endmacro %}
