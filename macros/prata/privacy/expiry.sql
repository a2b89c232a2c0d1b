{#- Finding what has expired. `limits` has the retention's `column`, the moment that it must be `before`, and the same
    moment in UTC (`before_utc`). A fence stands for a key's expired winner: the key's hash, and the winner's place in the order. #}

{# A record whose age cannot be read, and that is in quarantine, is as old as its batch. #}
{% macro prata_is_old(limits, age_sql) -%}
  coalesce(
    cast({{ age_sql }} as timestamp) < {{ prata_timestamp(limits.before) }},
    _errors is not null and _metadata_as_of < {{ prata_timestamp(limits.before_utc) }}
  )
{%- endmacro %}

{% macro prata_order_columns(entity) %}{% do return(prata_with_repeated_hours(entity, entity.ordered_columns)) %}{% endmacro %}

{% macro prata_fences_sql(entity, path) %}
  {% set types = {'hash': 'varchar', 'batch_id': 'varchar', 'number': 'bigint', 'place': 'varchar[]'} %}
  select hash as _key, _origin, number as _metadata_row_number
    {%- for name in prata_order_columns(entity) %}
    {%- set column = entity.columns | selectattr('name', 'eq', name) | first | default({'type': 'timestamp'}) %},
    try_cast(place[{{ loop.index }}] as {{ prata_sql_type(column) }}) as {{ adapter.quote(name) }}
    {%- endfor %}
  from {{ prata_listed_sql(path, types) }} as fences join {{ entity.batches }} as batch on batch._metadata_batch_id = fences.batch_id
{% endmacro %}

{# Whether these batches have a record that is old, or of a key with a fence. #}
{% macro prata_may_expire(entity, batches, limits, secret, fences) %}
  {% set sql %}
    select 1 as found from {{ prata_read(entity, 'aged', batches).records }} as records join {{ entity.batches }} as batch using (_origin)
    where {{ prata_is_old(limits, adapter.quote(limits.column)) }}
      {% if fences %}or {{ prata_sealed_key(entity, secret) }} in (select _key from ({{ prata_fences_sql(entity, fences) }}) as fences){% endif %}
    limit 1
  {% endset %}
  {% do return(prata_fetch(sql) | length > 0) %}
{% endmacro %}

{# Stages as found what expires. Where `fences` names the file of those that stand, writes the new ones to `new_fences`. #}
{% macro prata_find_expired(entity, batches, limits, secret, fences, new_fences) %}
  {% set competes = entity.identity and entity.key_columns %}
  {% set judged = prata_with_outcomes(prata_with_pending(entity, 'all')) if competes else entity %}
  {% set parts = prata_batches(judged, 'is_part', 'batch_id, origin') if competes else [] %}
  {% set read = prata_read(entity, 'aged', batches) %}
  {% set events = prata_events_sql(entity, read, parts) %}
  {% set is_inherited = limits.column in prata_inheriting_columns(entity) %}
  {% set column = adapter.quote(limits.column) %}
  {% set aged %}
    select
      {{ prata_names((entity.key_columns + prata_order_columns(entity)) | unique | list + ['_origin', '_metadata_row_number']) }},
      {{ prata_sealed_key(entity, secret) if competes else prata_literal(none) }} as _key,
      {{ prata_is_old(limits, 'coalesce(_inherited, %s)' % column if is_inherited else column) }} as _is_old,
      _errors is null as _is_valid, coalesce(_is_tie, false) as _is_tie, false as _is_fence
    from {{ read.records }} as records join {{ entity.batches }} as batch using (_origin)
    left join {{ read.duplicates }} as duplicates using (_origin, _metadata_row_number)
    {% if is_inherited %}
    left join (select _origin, _metadata_row_number, {{ column }} as _inherited from ({{ prata_filled_sql(entity, events) }}) as filled) as filled
      using (_origin, _metadata_row_number)
    {% endif %}
  {% endset %}
  {% set aged = prata_stage('aged', aged) %}
  {% set ranked = prata_stage('ranked', prata_outranked_sql(entity, aged, parts, fences) if competes else 'select *, _is_old as _goes from ' ~ aged) %}
  {% do prata_stage('found', 'select _origin, _metadata_row_number, cast(null as varchar) as _cause, cast(null as varchar) as _keep from '
    ~ ranked ~ ' where _goes and not _is_fence') %}
  {% do prata_spare_given_cells(entity, events, limits) if prata_inheriting_columns(entity) %}
  {% set sql %}
    copy (
      select
        _key as hash, _metadata_batch_id as batch_id, _metadata_row_number as number,
        [{% for name in prata_order_columns(entity) %}cast({{ adapter.quote(name) }} as varchar), {% endfor %}] as place
      from {{ ranked }} where _is_winner and _is_old and not _is_fence
    ) to {{ prata_literal(new_fences) }} (format json, array true)
  {% endset %}
  {% do prata_execute(sql) if fences %}
{% endmacro %}

{# Whatever an expired record beats `_goes` with it, or it would win in its place. So does one that it ties with. #}
{% macro prata_outranked_sql(entity, aged, parts, fences) %}
  {#- A slice's records compete only within their delivery. #}
  {% set rivals = '_key, _delivery' if entity.strategy in ['overwrite', 'replace_partition'] else '_key' %}
  {% set in_order = 'partition by ' ~ rivals ~ ' order by ' ~ prata_best_first(entity) %}
  select
    *, _counts and count(*) filter (where _counts) over so_far = 1 as _is_winner,
    case
      when _is_valid then _is_old or bool_or(_is_old and _counts) over so_far
        or _is_tie and bool_or(_is_old and _is_tie) over (partition by _key, {{ prata_names(['_origin'] + prata_order_columns(entity)) }})
      {#- A rejected record is why a snapshot does not lack its key, so it waits for the row that it keeps in the table. #}
      else _is_old{{ ' and not (_key is not null and bool_or(_counts and not _is_old) over (partition by _key)'
        ~ ' and min(case when _counts and not _is_old then _metadata_as_of end) over (partition by _key) < _metadata_as_of)' if entity.deletes_absent }}
    end as _goes
  from (
    select *, _is_valid and not _is_tie and coalesce({{ prata_from_batches(parts) }}, false) as _counts
    from (
      select * from {{ aged }} where _is_old
      union all select * from {{ aged }} where not _is_old and _key in (
        select _key from {{ aged }} where _is_old{% if fences %} union all select _key from ({{ prata_fences_sql(entity, fences) }}) as fences{% endif %}
      )
      {% if fences %}
      union all by name
      select *, true as _is_old, true as _is_valid, false as _is_tie, true as _is_fence from ({{ prata_fences_sql(entity, fences) }}) as fences
      {% endif %}
    ) as contenders
    join {{ entity.batches }} as batch using (_origin)
  ) as contenders
  window so_far as ({{ in_order }} rows unbounded preceding)
{% endmacro %}

{# Under `partial_updates`, an expired event keeps the cells that a later one inherits, and what places it. #}
{% macro prata_spare_given_cells(entity, events, limits) %}
  {% set placing = entity.key_columns + entity.ordered_columns + entity.tombstone_columns + [limits.column] %}
  {% set givers = prata_stage('givers', 'select * from (' ~ prata_givers_sql(entity, events) ~ ') as givers anti join prata_found using (_origin, _metadata_row_number)') %}
  {% set sql %}
    update prata_found set _keep = names
    from (
      select giver, cast(to_json(list(distinct name) || cast(from_json({{ prata_literal(tojson(placing)) }}, '["varchar"]') as varchar[])) as varchar) as names
      from (
        {% for name in prata_inheriting_columns(entity) %}
        select {{ adapter.quote(name) }} as giver, {{ prata_literal(name) }} as name from {{ givers }} {{ 'union all' if not loop.last }}
        {% endfor %}
      ) as given group by giver
    ) as given where giver = _origin || ':' || _metadata_row_number
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}
