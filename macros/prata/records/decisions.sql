{# The manifests of the decisions on these batches, each with the `_origin` of its batch. #}
{% macro prata_decisions(entity, batches) %}
  {% set decided = batches | selectattr('decisions') | list %}
  {% do return(prata_fetch(prata_decisions_sql(entity, decided) ~ ' order by batch_id') if decided else []) %}
{% endmacro %}

{% macro prata_decisions_sql(entity, batches) %}
  select decisions.*, _origin from {{ entity.manifests }} as decisions
  join {{ entity.batches }} as batch on batch._metadata_batch_id = decisions.parent_batch_id
  where kind <> 'data' and {{ prata_from_batches(batches) }}
{% endmacro %}

{# Stages the latest decision on each record of these batches. None if there are no decisions. #}
{% macro prata_stage_decided(entity, name, batches) %}
  {% set files = prata_files(prata_decisions(entity, batches) | selectattr('record_count')) %}
  {% if not files %}{% do return(none) %}{% endif %}

  {% set copies = ('_quarantine_' ~ prata_rejection_fields() | join(' _quarantine_')).split() %}
  {% set kept = dict(dict.fromkeys(copies, 'string'), _metadata_row_number='integer', _metadata_source_line='integer') %}
  {% set sql %}
    select _origin, _decision, _kind, {{ kept | join(', ') }}
    from (
      select
        decisions.*, {{ prata_names(kept, 'bronze') }},
        row_number() over (partition by decisions._origin, bronze._metadata_row_number order by decisions._decision desc) as _place
      from ({{ prata_any_parquet(files, dict(kept, _metadata_batch_id='string')) }}) as bronze
      join (select batch_id as _decision, kind as _kind, _origin from ({{ prata_decisions_sql(entity, batches) }}) as listed) as decisions
        on decisions._decision = bronze._metadata_batch_id
    ) as ranked
    where _place = 1
  {% endset %}
  {% do return(prata_stage(name ~ '_decided', sql)) %}
{% endmacro %}
