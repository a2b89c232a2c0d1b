{% macro prata_promotion_sql() %}
  {% set conditions = {
    'loads_processed': 'accepted > 0 and blocking = 0 and error_message is null and running is null',
    'schema_valid': 'coalesce(incompatible, 0) = 0',
    'types_converted': 'mistyped_columns = 0',
    'deduplication_applied': 'duplicate_keys = 0',
    'metadata_preserved': 'rows_without_metadata = 0 and coalesce(untraceable, 0) = 0',
    'counts_reconciled': 'coalesce(miscounted, 0) = 0',
    'quarantine_within_limit': 'coalesce(over_limit, 0) = 0',
    'quality_score_approved': 'latest_score >= min_quality_score',
    'contract_met': 'rows_breaking_contract = 0 and transformation_version = model_version and coalesce(breaking, 0) = 0',
  } %}
  with standing as (
    select *, row_number() over (partition by domain, entity order by as_of desc, ingestion_at desc, batch_id desc) as recency
    from control.batches
    where kind = 'data' and outcome <> 'withdrawn' and not is_replaced
  ),
  tallies as (
    select
      domain, entity,
      count(case when outcome = 'accepted' then 1 end) as accepted,
      count(case when is_blocking then 1 end) as blocking,
      count(case when is_blocking and reason = 'incompatible_schema' then 1 end) as incompatible,
      count(case when is_blocking and reason in ('missing_manifest', 'missing_batch_id', 'missing_metadata', 'unknown_origin')
        then 1 end) as untraceable,
      count(case when is_blocking and reason = 'reject_limit_exceeded' then 1 end) as over_limit,
      count(case when is_blocking and reason = 'broken_rule' then 1 end) as breaking,
      count(case when is_blocking and reason in ('record_count_mismatch', 'damaged_file') or {{ prata_counts_disagree() }} then 1 end) as miscounted,
      max(case when recency = 1 then quality_score end) as latest_score
    from standing
    group by domain, entity
  ),
  attempts as (
    select domain, entity, count(*) as running
    from control.control_silver_technical_loads where status = 'SILVER_TECH_RUNNING' group by domain, entity
  ),
  judged as (
    select domain, entity{% for name, condition in conditions.items() %}, coalesce({{ condition }}, false) as {{ name }}{% endfor %}
    from control.entities left join tallies using (domain, entity) left join attempts using (domain, entity)
    where model_version is distinct from 'retired'
  )
  select domain, entity, {{ conditions | join(' and ') }} as ready, {{ conditions | join(', ') }} from judged
{% endmacro %}

{# An entity whose model is gone keeps its table and its history, but nothing vouches for it any more. #}
{% macro prata_retire_entities(models) %}
  {% set modelled = models | map(attribute='id') | list %}
  {% set known = prata_fetch('select domain, entity from ' ~ prata_table('control', 'entities') ~ " where model_version <> 'retired'") %}
  {% for row in known if row.domain ~ '.' ~ row.entity not in modelled %}
    {% do prata_update_entity({'own_rows': prata_rows_of(row.domain, row.entity)}, {'model_version': "'retired'"}) %}
  {% endfor %}
{% endmacro %}

{% macro prata_counts_disagree(has_erased=true) -%}
  record_count_bronze <> record_count_silver + record_count_duplicate + record_count_quarantine{{ ' + coalesce(record_count_erased, 0)' if has_erased }}
{%- endmacro %}

{# For a downstream model: returns the relation, and stops the model while its entity is not ready.
   Before anything has landed there is nothing to promote, so a build of an empty warehouse goes through. #}
{% macro prata_require_promotion(relation) %}
  {% if execute and flags.WHICH in ['build', 'run', 'retry'] %}
    {% set node = graph.nodes.values() | selectattr('relation_name', 'eq', relation if relation is string else relation.render()) | selectattr('config.meta.prata') | first %}
    {% if not node %}
      {% do prata_stop('prata_require_promotion takes the ref() of an entity, and ' ~ relation ~ ' is not one.') %}
    {% endif %}
    {% set entity = prata_entity(node.config.meta.prata) %}
    {% set found = prata_fetch('select * from ' ~ prata_table('control', 'promotion') ~ ' where ' ~ entity.own_rows)
      | first | default({'loads_processed': false}) %}
    {% set seen = 'select batch_id from ' ~ prata_loads() ~ ' where ' ~ entity.own_rows ~ ' limit 1' %}
    {% if not found.ready and prata_fetch(seen) %}
      {% set unmet = found.items() | rejectattr(1) | map(attribute=0) | reject('eq', 'ready') %}
      {% do prata_stop(entity.id ~ ' is not ready for promotion: ' ~ unmet | join(', ') ~ '. See `prata status ' ~ entity.id ~ '`.') %}
    {% endif %}
  {% endif %}
  {% do return(relation) %}
{% endmacro %}
