{# One row for each key: `merge` and `append_dedup`. #}
{% macro prata_winners(entity, work) %}
  {% if not work.records %}{% do return({}) %}{% endif %}
  {% set narrow = prata_ranked_columns(entity) %}
  {% set stored = prata_stage('rivals', prata_stored_rivals_sql(entity, work, narrow)) if work.mode == 'forward' else none %}

  {% set losers = none %}
  {% if stored or work.batch_count > 1 %}
    {% set contenders = prata_union([
      'select ' ~ prata_names(narrow) ~ ' from (' ~ work.records ~ ') as records', stored and 'select * from ' ~ stored
    ]) %}
    {% set absences = prata_absences_sql(
      entity, work, stored and 'select ' ~ prata_names(entity.identity + ['_origin']) ~ ' from ' ~ stored
    ) %}
    {% set losers = prata_stage('losers', prata_union([
      prata_losers_sql(entity, contenders, entity.identity), absences and prata_absent_sql(entity, contenders, absences)
    ])) %}
  {% endif %}

  {% set winners = prata_without(work.records, losers) %}
  {% do return({
    'rows': 'select * from (' ~ winners ~ ') as winners where not _is_deleted',
    'shadow_rows': 'select * from (' ~ winners ~ ') as winners where _is_deleted',
    'removed': ['select _origin, _metadata_row_number from ' ~ losers ~ ' where not ' ~ prata_from_batches(work.whole)] if stored else [],
  }) %}
{% endmacro %}

{# What is stored for the new records' keys. A snapshot concerns every key. #}
{% macro prata_stored_rivals_sql(entity, work, names) %}
  select * from ({{ prata_all_stored_sql(entity, names) }}) as stored
  {% if not entity.deletes_absent %}semi join ({{ work.records }}) as records on {{ prata_same(entity.identity, 'stored', 'records') }}{% endif %}
{% endmacro %}

{# The contenders that are not the best of those that share the columns `by`. #}
{% macro prata_losers_sql(entity, contenders, by, within_delivery=false) %}
  select _origin, _metadata_row_number
  from (
    select
      _origin, _metadata_row_number,
      row_number() over (
        partition by {{ prata_names(by) }}{{ ', _delivery' if within_delivery }} order by {{ prata_best_first(entity) }}
      ) as _place
    from ({{ prata_contested_sql(entity, contenders, by) }}) as contested
  ) as ranked
  where _place > 1
{% endmacro %}

{# The contenders whose key a newer snapshot lacks. #}
{% macro prata_absent_sql(entity, contenders, absences) %}
  select contenders._origin, contenders._metadata_row_number
  from ({{ contenders }}) as contenders
  join {{ entity.batches }} as batch on batch._origin = contenders._origin
  semi join ({{ absences }}) as absences
    on {{ prata_same(entity.identity, 'contenders', 'absences') }} and absences._at > batch._metadata_as_of
{% endmacro %}

{% macro prata_without(records, losers) %}
  {% if not losers %}{% do return(records) %}{% endif %}
  select * from ({{ records }}) as records anti join {{ losers }} as losers on {{ prata_same_record('records', 'losers') }}
{% endmacro %}
