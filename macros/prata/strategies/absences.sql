{#- Selects each key that a whole snapshot lacks, with that snapshot's time as `_at`.
    A key is looked for only in the first whole snapshot after each of its sightings. #}
{% macro prata_absences_sql(entity, work, stored_keys) %}
  {% set snapshots = work.whole | rejectattr('role', 'eq', 'rows') | list %}
  {% if not (entity.deletes_absent and snapshots) %}{% do return(none) %}{% endif %}
  {% set key = prata_names(entity.key_columns) %}
  {% set sql %}
    with next_snapshots as (
      select batch._origin, batch._metadata_as_of as _seen_at, min(snapshots._at) as _at
      from {{ entity.batches }} as batch
      left join (
        select distinct _metadata_as_of as _at from {{ entity.batches }} as batch where {{ prata_from_batches(snapshots) }}
      ) as snapshots on snapshots._at > batch._metadata_as_of
      group by batch._origin, batch._metadata_as_of
    ),
    sightings as (
      select {{ key }}, _seen_at, _at
      from ({{ prata_union([work.sightings, stored_keys]) }}) as seen
      join next_snapshots on next_snapshots._origin = seen._origin
    )
    select distinct {{ key }}, _at
    from sightings as earlier
    anti join sightings as later on later._seen_at = earlier._at and {{ prata_same(entity.key_columns, 'earlier', 'later') }}
    where _at is not null
  {% endset %}
  {% do return(sql) %}
{% endmacro %}
