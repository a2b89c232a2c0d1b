{#- Works out how the table must change, and returns the change:
      `rows`, `shadow_rows`  selects of the records to add, or none
      `removed`               selects of the stored records to remove, by `_origin` and `_metadata_row_number`
      `shadow_removed`        the same for the shadow, where that differs
      `from_nothing`         everything stored goes
    A batch whose role changed, or that was judged again, is first taken out and then put in. #}
{% macro prata_change(entity, changed, from_nothing) %}
  {% set added = changed | selectattr('has_moved') | selectattr('role') | list %}
  {% set retracted = changed | selectattr('has_moved') | selectattr('former_role') | list %}
  {% if not (added or retracted or from_nothing) %}{% do return(none) %}{% endif %}

  {% set scope = prata_scope(entity, added, retracted, from_nothing) %}
  {% set work = dict(scope, **prata_gather(entity, scope.whole)) %}
  {% if entity.partial_updates %}{% do return(prata_inheritance(entity, work, retracted)) %}{% endif %}
  {% set removed = [] %}
  {% if scope.mode == 'replay' %}
    {% do removed.append(prata_replay(entity, work, retracted)) %}
  {% elif scope.mode == 'forward' and retracted %}
    {% do removed.append('select _origin, _metadata_row_number from (' ~ prata_stored_sql(entity, entity.table) ~ ') as stored where '
      ~ prata_from_batches(retracted)) %}
  {% endif %}

  {% set change = prata_mechanism(entity)(entity, work) %}
  {% do return(dict(change, removed=removed + change.get('removed', []), from_nothing=scope.mode == 'from_nothing')) %}
{% endmacro %}

{% macro prata_mechanism(entity) %}
  {% do return(
    prata_append if entity.strategy == 'append'
    else prata_history if entity.keeps_history
    else prata_slices if entity.strategy in ['overwrite', 'replace_partition']
    else prata_winners
  ) %}
{% endmacro %}

{#- Which batches are read `whole`, and in which `mode`:
      forward       new records compete with what is stored for their keys
      replay        the keys or partitions touched are worked out again from Bronze
      rewind        snapshots are applied again from the oldest one that changed (`since`)
      from_nothing  all that contributes is read #}
{% macro prata_scope(entity, added, retracted, from_nothing) %}
  {% set newest_kept = prata_fetch('select max(_metadata_as_of) as as_of from ' ~ entity.ledger ~ ' where role is not null and not has_moved')[0].as_of
    if not from_nothing and entity.strategy != 'overwrite' %}
  {% set since = (added + retracted) | map(attribute='_metadata_as_of') | select | min %}
  {% if newest_kept and entity.is_full and entity.keeps_history %}
    {% do return({'mode': 'rewind', 'since': since, 'whole': prata_batches(entity, 'role is not null and _metadata_as_of >= ' ~ prata_timestamp(since))}) %}
  {% elif not newest_kept or entity.deletes_absent and (retracted or newest_kept >= since) or prata_moves_kept_partitions(entity) %}
    {% do return({'mode': 'from_nothing', 'whole': prata_batches(entity, 'role is not null')}) %}
  {% endif %}
  {% do return({'mode': 'replay' if retracted and entity.strategy != 'append' else 'forward', 'whole': added}) %}
{% endmacro %}

{#- The batches' surviving `records`, and the `sightings` of keys in them, valid or not. Reads what the gate did not.
    If one read has them all, it knows which keys repeat. `repeated` has those under the very select that they are of. #}
{% macro prata_gather(entity, batches) %}
  {% set with_records = batches | selectattr('records') | list %}
  {% set judged_now = with_records | selectattr('is_pending') | list %}
  {% set others = with_records | rejectattr('is_pending') | list %}
  {% set reads = ([[entity.read, judged_now]] if judged_now else [])
    + ([[prata_read_again(entity, 'again', others), others]] if others else []) %}
  {% set records, sightings = [], [] %}
  {% for read, taken in reads %}
    {% do records.append((prata_events_sql if entity.partial_updates else prata_survivors_sql)(entity, read, taken)) %}
    {% do sightings.append('select ' ~ prata_names(entity.key_columns + ['_origin']) ~ ' from ' ~ read.records
      ~ ' where ' ~ prata_from_batches(taken)) %}
  {% endfor %}
  {% do return({
    'records': prata_union(records) or none, 'sightings': prata_union(sightings) or none, 'batch_count': with_records | length,
    'repeated': {prata_union(records): reads[0][0].repeated} if reads | length == 1 else {},
  }) %}
{% endmacro %}

{# Adds to the work all that the other batches have for the keys or partitions touched. Returns what is stored for them. #}
{% macro prata_replay(entity, work, retracted) %}
  {% set unit = entity.partition_by if entity.strategy == 'replace_partition' else entity.identity %}
  {% set stored = '(' ~ prata_all_stored_sql(entity, unit + ['_origin', '_metadata_row_number']) ~ ') as stored' %}
  {% set touched_sql %}
    select distinct {{ prata_names(unit) }} from {{ stored }} where {{ prata_from_batches(retracted) }}
    {% if work.records %}union select {{ prata_names(unit) }} from ({{ work.records }}) as records{% endif %}
  {% endset %}
  {% set touched = prata_stage('touched', touched_sql) %}

  {% set others = prata_batches(entity, 'role is not null and not has_moved and record_count_silver > 0') %}
  {% if others %}
    {#- A key's records may lie in several partitions, so only keys can be picked out before deduplication. #}
    {% set read = prata_read_again(entity, 'earlier', others, touched if unit == entity.identity else none) %}
    {% set earlier %}
      select * from ({{ prata_survivors_sql(entity, read, others) }}) as records
      semi join {{ touched }} as touched on {{ prata_same(unit, 'records', 'touched') }}
    {% endset %}
    {% do work.update({'records': prata_union([work.records, earlier]), 'batch_count': work.batch_count + others | length}) %}
  {% endif %}
  {% do return('select _origin, _metadata_row_number from ' ~ stored
    ~ ' semi join ' ~ touched ~ ' as touched on ' ~ prata_same(unit, 'stored', 'touched')) %}
{% endmacro %}
