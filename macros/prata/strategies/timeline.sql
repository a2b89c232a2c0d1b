{#- Puts in order the events of each key that one of the relations `busy` has. Selects, for each, its `_home` (table, shadow,
    or null if it lost its instant to another), its `_until` and `_version`, and whether that differs from what is stored. #}
{% macro prata_timeline_sql(entity, events, busy, absences, may_coincide) %}
  {% set key = prata_names(entity.key_columns) %}
  {% set is_scd2 = entity.strategy == 'scd2' %}
  {% set hour = prata_dating_hour(entity) %}
  {% set in_time = '_turn, _at' if hour else '_at' %}
  {% set in_order = 'partition by ' ~ key ~ ' order by ' ~ in_time %}
  {% set among_changes = 'partition by ' ~ key ~ ', _is_change order by ' ~ in_time %}
  with busy_keys as (
    {% for rows in busy if rows %}select {{ key }} from {{ rows }} as busy {{ 'union all' if not loop.last }} {% endfor %}
  ),
  contested as (
    select
      {{ key }}, events._origin, _metadata_row_number, _was_in, _was_until, _was_version, {{ prata_instant(entity) }} as _at,
      {% if hour %}_was_from, {{ prata_turn(entity, entity.dated_by) }} as _turn,{% endif %}
      case when _is_deleted and {{ is_scd2 | lower }} then 'gone' else {{ prata_hash_diff(entity) }} end as _content,
      {#- Counted here, as the first version taken up may yet lose its instant. #}
      {% if not is_scd2 %}coalesce(min(_was_version) over (partition by {{ key }}), 1) - 1 as _versions_before,{% endif %}
      {% if may_coincide -%}
      row_number() over (partition by {{ key }}, {{ prata_instant(entity) }}{{ ', ' ~ hour if hour }} order by {{ prata_best_first(entity) }})
      {%- else %}1{% endif %} as _place
    from (
      select * from ({{ events }}) as events semi join busy_keys on {{ prata_same(entity.key_columns, 'events', 'busy_keys') }}
    ) as events
    join (
      select _origin as _batch, _metadata_batch_id, _metadata_ingestion_at, _metadata_as_of, _metadata_source_file
      from {{ entity.batches }} as batch
    ) as batch on batch._batch = events._origin
  ),
  instants as (
    select {{ key }}, _origin, _metadata_row_number, _was_in, _was_until, _was_version, _at, _content{{ ', _versions_before' if not is_scd2 }}
      {{- ', _was_from, _turn' if hour }}
    from contested where _place = 1
    {% if absences %}union all select {{ key }}, null, null, null, null, null, _at, 'gone' from {{ absences }}{% endif %}
  ),
  compared as (
    select *, _content is distinct from lag(_content) over ({{ in_order }}) as _is_change from instants
  ),
  {% if hour %}
  {#- Where the clock went back, a change starts a microsecond after the one before it. #}
  started as (
    select *, {{ prata_from_micros('max(%s - _step) over (%s rows unbounded preceding) + _step' % (prata_micros('_at'), among_changes)) }} as _from
    from (select *, row_number() over ({{ among_changes }}) as _step from compared) as numbered
  ),
  {% endif %}
  spans as (
    select
      *, case when _is_change and _content <> 'gone' then 'table' else 'shadow' end as _home,
      case when _is_change then lead({{ '_from' if hour else '_at' }}) over ({{ among_changes }}) end as _until,
      {% if is_scd2 %}cast(null as {{ prata_type('integer') }})
      {% else %}case when _is_change then row_number() over ({{ among_changes }}) + _versions_before end
      {% endif %} as _version
    from {{ 'started' if hour else 'compared' }}
  )
  select
    _origin, _metadata_row_number, _was_in, _home, _until, _version,
    _was_in is distinct from _home
      or (_home = 'table' and (_was_until is distinct from _until or _was_version is distinct from _version
        {{- ' or _was_from <> _from' if hour }})) as _has_moved{{ ', _from' if hour }}
  from spans where _origin is not null
  union all
  select _origin, _metadata_row_number, _was_in, null, null, null, true{{ ', null' if hour }} from contested where _place > 1
{% endmacro %}
