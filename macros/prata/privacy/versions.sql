{# Every version of the batches' records: as they came, and as each correction had them. #}
{% macro prata_version_relations(entity, batches, groups) %}
  {% set relations = prata_bronze_relations(entity, batches, groups) %}
  {% for group in prata_group_by_layout(entity, prata_decisions(entity, batches) | selectattr('kind', 'eq', 'correction') | list) %}
    {% set sql %}
      select bronze.*, _origin, batch_id as _correction, false as _is_discarded
      from {{ prata_parquet(group.files) }} as bronze
      join (select batch_id, _origin from ({{ prata_decisions_sql(entity, batches) }}) as listed) as decisions on batch_id = bronze._metadata_batch_id
    {% endset %}
    {% do relations.append(dict(group, sql=sql)) %}
  {% endfor %}
  {% do return(relations) %}
{% endmacro %}

{#- Selects each version with only the columns `wanted` read, as `value_i`, with the `_folder` that it is stored in
    and whether it `_stands`. #}
{% macro prata_versions_sql(entity, name, wanted, batches, decided) %}
  {% set groups = prata_bronze_groups(entity, name, batches) %}
  {% set relations, columns = prata_version_relations(entity, batches, groups), [] %}
  {% set keep = ['_origin', '_correction', '_metadata_row_number', '_is_malformed'] %}
  {% for column in wanted %}
    {% do columns.append(prata_lenient(column)) %}
    {% do keep.extend(['raw_' ~ loop.index0] + (['_conflicts_' ~ loop.index0] if prata_has_source_list(column) else [])) %}
  {% endfor %}
  {% set reading = dict(entity.reading, has_typed_cells=relations | selectattr('has_typed_cells') | list | length > 0) %}
  {% set evidence = prata_stage_evidence(entity, name, columns, reading, batches, groups) %}
  select
    valued.*, coalesce(_correction, batch._metadata_batch_id) as _folder,
    {{ "_correction is not distinct from case when _kind = 'correction' then _decision end" if decided else 'true' }} as _stands
  from ({{ prata_values_sql(columns, reading, '(' ~ prata_raw_sql(columns, relations) ~ ')', evidence, keep) }}) as valued
  join {{ entity.batches }} as batch on batch._origin = valued._origin
  {% if decided %}left join {{ decided }} as decided on {{ prata_same_record('valued', 'decided') }}{% endif %}
{% endmacro %}
