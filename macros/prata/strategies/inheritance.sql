{#- `partial_updates`. The shadow keeps every valid event as it came. The keys that the work touches are worked out again
    from all their events, which are filled in and then go through the strategy's own mechanism. #}
{% macro prata_inheritance(entity, work, retracted) %}
  {% set key, record = prata_names(entity.key_columns), prata_names(prata_record_columns(entity)) %}
  {% set change = {'shadow_rows': work.records, 'removed': [], 'shadow_removed': [], 'from_nothing': work.mode == 'from_nothing'} %}
  {% set events = [work.records] %}
  {% if not change.from_nothing and (work.records or retracted) %}
    {% set stored = '(' ~ prata_stored_sql(entity, entity.shadow) ~ ') as stored' %}
    {% set is_retracted = prata_from_batches(retracted) if retracted else 'false' %}
    {% set touched = prata_stage('touched', 'select distinct * from (' ~ prata_union([
      work.records and 'select ' ~ key ~ ' from (' ~ work.records ~ ') as records',
      retracted and 'select ' ~ key ~ ' from ' ~ stored ~ ' where ' ~ is_retracted,
    ]) ~ ') as touched') %}
    {% set of_touched = ' semi join ' ~ touched ~ ' as touched on ' ~ prata_same(entity.key_columns, 'stored', 'touched') %}
    {% do events.append('select * from ' ~ prata_stage('kept', 'select ' ~ record ~ ' from ' ~ stored ~ of_touched ~ ' where not (' ~ is_retracted ~ ')')) %}
    {% do change.removed.append('select _origin, _metadata_row_number from (' ~ prata_stored_sql(entity, entity.table) ~ ') as stored' ~ of_touched) %}
    {% do change.shadow_removed.append('select _origin, _metadata_row_number from ' ~ stored ~ ' where ' ~ is_retracted) if retracted %}
  {% endif %}
  {% set events = prata_union(events) %}
  {% if not events %}{% do return(change) %}{% endif %}

  {% set filled = prata_stage('filled', 'select ' ~ record ~ ' from (' ~ prata_filled_sql(entity, events) ~ ') as filled'
    ~ (' where _place = 1' if not entity.keeps_history else '')) %}
  {% set records %}
    select * from {{ filled }}
    union all
    select * from ({{ events }}) as events anti join {{ filled }} as filled on {{ prata_same(entity.key_columns, 'events', 'filled') }}
  {% endset %}
  {% do return(dict(change, rows=prata_mechanism(entity)(entity, dict(work, mode='replay', records=records, batch_count=1)).rows)) %}
{% endmacro %}

{#- The events that are not alone for their key, each with its `_place`, best first, and with the values that it inherits.
    A key has a new `_life` after each tombstone. #}
{% macro prata_filled_sql(entity, events) %}
  {% set key, inheriting = prata_names(entity.key_columns), prata_inheriting_columns(entity) %}
  {% set so_far = 'over (partition by ' ~ key ~ ', _life order by _place desc rows unbounded preceding)' %}
  select
    {%- for name in prata_record_columns(entity) %}
    {%- set column = adapter.quote(name) %}
    {% if name not in inheriting %}{{ column }}
    {%- elif prata_event_columns(entity) %}
      {%- set has_value = 'case when %s is not null then true when instr(_metadata_nulled, %s) > 0 then false end'
        % ('placed.' ~ column, prata_literal('|' ~ name ~ '|')) -%}
      case when {{ prata_last_given(has_value) }} {{ so_far }} then {{ prata_last_given('placed.' ~ column) }} {{ so_far }} end as {{ column }}
    {%- else %}{{ prata_last_given('placed.' ~ column) }} {{ so_far }} as {{ column }}
    {%- endif %},
    {%- endfor %}
    _place
  from (
    select
      *, count(case when _is_deleted then 1 end)
        over (partition by {{ key }} order by _place desc rows between unbounded preceding and 1 preceding) as _life
    from (
      select *, row_number() over (partition by {{ key }} order by {{ prata_best_first(entity) }}) as _place
      from ({{ prata_contested_sql(entity, events, entity.key_columns) }}) as contested
    ) as ranked
  ) as placed
{% endmacro %}

{# For `explain`. #}
{% macro prata_givers(entity, read) %}
  {% do return(prata_fetch(prata_givers_sql(entity, prata_events_sql(entity, read, prata_batches(entity, 'role is not null'))))) %}
{% endmacro %}

{# The events that are not alone, with `origin:number` of the record that gave each value, in the place of that value. #}
{% macro prata_givers_sql(entity, events) %}
  {% set inheriting = prata_inheriting_columns(entity) %}
  {% set pointers %}
    select
      {%- for name in prata_record_columns(entity) %}
      {% if name in inheriting %}case when {{ adapter.quote(name) }} is not null then cast(_origin as string) || ':' || cast(_metadata_row_number as string) end as {% endif %}
      {{- adapter.quote(name) }}{{ ',' if not loop.last }}
      {%- endfor %}
    from ({{ events }}) as events
  {% endset %}
  select {{ prata_names(['_origin', '_metadata_row_number'] + inheriting) }} from ({{ prata_filled_sql(entity, pointers) }}) as filled
{% endmacro %}
