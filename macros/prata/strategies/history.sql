{#- A row for each change: `scd2` and `versioned_append`. Stored versions that the new records can affect are
    taken up again as events, the events are put in order, and only what moved is written. #}
{% macro prata_history(entity, work) %}
  {% set reopened_sql = prata_reopened_sql(entity, work) %}
  {% set reopened = reopened_sql and (
    prata_stage_picked('reopened', reopened_sql, [entity.table, entity.shadow], prata_data_columns(entity))
    if work.mode == 'forward' else prata_stage('reopened', reopened_sql)
  ) %}
  {% set removed = [] %}
  {% if work.mode == 'rewind' %}
    {% do removed.append('select _origin, _metadata_row_number from (' ~ prata_stored_sql(entity, entity.table)
      ~ ') as stored where _metadata_valid_from >= ' ~ prata_timestamp(work.since)) %}
  {% endif %}
  {% if not (work.records or reopened) %}{% do return({'removed': removed}) %}{% endif %}

  {% set events = prata_union([
    work.records and 'select *, ' ~ prata_whereabouts(entity, 'null') ~ ' from (' ~ work.records ~ ') as records',
    reopened and 'select * from ' ~ reopened,
  ]) %}
  {% set absences = prata_absences_sql(
    entity, work, reopened and 'select ' ~ prata_names(entity.key_columns + ['_origin']) ~ ' from ' ~ reopened
  ) %}
  {#- Deduplication has left a batch one record for each key and instant. #}
  {% set may_coincide = reopened or work.batch_count > 1 or entity.partial_updates %}
  {% set absences = absences and prata_stage('absences', absences) %}
  {% set keys = 'select ' ~ prata_names(entity.key_columns) ~ ' from (' ~ work.records ~ ') as records' %}
  {% set repeated = work.records and (work.repeated.get(work.records) or '(' ~ prata_repeated_rows_sql(keys, entity.key_columns) ~ ')') %}
  {% set timeline = prata_stage('timeline', prata_timeline_sql(entity, events, [repeated, reopened, absences], absences, may_coincide)) %}
  {% if reopened %}
    {% do removed.append('select _origin, _metadata_row_number from ' ~ timeline ~ ' where _has_moved and _was_in is not null') %}
  {% endif %}
  {% do return({
    'rows': prata_table_events_sql(entity, events, timeline),
    'shadow_rows': prata_shadow_events_sql(entity, events, timeline),
    'removed': removed,
  }) %}
{% endmacro %}

{# Where an event is stored now, and as what. #}
{% macro prata_whereabouts(entity, home, start='null', until='null', version='null') -%}
  {% if prata_dating_hour(entity) %}cast({{ start }} as {{ prata_type('timestamp') }}) as _was_from,{% endif %}
  cast({{ home }} as {{ prata_type('string') }}) as _was_in,
  cast({{ until }} as {{ prata_type('timestamp') }}) as _was_until,
  cast({{ version }} as {{ prata_type('integer') }}) as _was_version
{%- endmacro %}

{# The stored events that the work can affect: for each key, from the version in force just before its first new record. #}
{% macro prata_reopened_sql(entity, work) %}
  {% set record = prata_names(prata_record_columns(entity), 'stored') %}
  {% set versions %}
    select
      {{ record }},
      {{ prata_whereabouts(entity, "'table'", '_metadata_valid_from', '_metadata_valid_to',
        '_metadata_version' if entity.strategy == 'versioned_append' else 'null') }}
    from ({{ prata_stored_sql(entity, entity.table) }}) as stored
  {% endset %}
  {% if work.mode == 'rewind' %}
    {% set since = prata_timestamp(work.since) %}
    {% do return(versions ~ ' where _metadata_valid_from < ' ~ since
      ~ ' and (_metadata_valid_to is null or _metadata_valid_to >= ' ~ since ~ ')') %}
  {% elif work.mode != 'forward' or not work.records %}
    {% do return(none) %}
  {% endif %}

  {% set hour = prata_dating_hour(entity) %}
  {% set firsts %}
    select {{ prata_names(entity.key_columns) }}, min({{ prata_instant(entity) }}) as _since{{ ', count(%s) as _repeats' % hour if hour }}
    from ({{ work.records }}) as records
    join {{ entity.batches }} as batch on batch._origin = records._origin
    group by {{ prata_names(entity.key_columns) }}
  {% endset %}
  {% set touched = 'semi join ' ~ prata_stage('touched', prata_whole_where_repeated_sql(entity, firsts) if hour else firsts)
    ~ ' as touched on ' ~ prata_same(entity.key_columns, 'stored', 'touched') %}
  {{ versions }}
  {{ touched }} and coalesce(stored._metadata_valid_to, {{ prata_timestamp('9999-12-31 23:59:59.999999') }}) >= touched._since
  union all
  select {{ record }}, {{ prata_whereabouts(entity, "'shadow'") }}
  from ({{ prata_stored_sql(entity, entity.shadow) }}) as stored
  {{ touched }} and stored._metadata_valid_from >= touched._since
{% endmacro %}

{# The wall clock does not order the events of a key that has one in a repeated hour, so all of them are taken up. #}
{% macro prata_whole_where_repeated_sql(entity, firsts) %}
  {% set key, hour = prata_names(entity.key_columns), prata_dating_hour(entity) %}
  select
    {{ prata_names(entity.key_columns, 'firsts') }},
    case when _repeats > 0 or _has_repeats then {{ prata_timestamp('0001-01-01') }} else _since end as _since
  from ({{ firsts }}) as firsts
  left join (
    select distinct {{ key }}, true as _has_repeats
    from (
      select {{ key }} from {{ entity.table }} where {{ hour }} is not null
      union all
      select {{ key }} from {{ entity.shadow }} where {{ hour }} is not null
    ) as stored
  ) as repeated on {{ prata_same(entity.key_columns, 'firsts', 'repeated') }}
{% endmacro %}

{# The events to be written to the table. One that is not in the timeline is alone for its key. #}
{% macro prata_table_events_sql(entity, events, timeline) %}
  select {{ prata_names(prata_record_columns(entity), 'events') }}, timeline._until, coalesce(timeline._version, 1) as _version
    {%- if prata_dating_hour(entity) %}, coalesce(timeline._from, events.{{ adapter.quote(entity.dated_by) }}) as _from{% endif %}
  from ({{ events }}) as events left join {{ timeline }} as timeline on {{ prata_same_record('events', 'timeline') }}
  where case when timeline._has_moved is null then not {{ prata_is_gone(entity) }} else timeline._has_moved and timeline._home = 'table' end
{% endmacro %}

{# Those to be written to the shadow. They are few, and in this form the others are not read. #}
{% macro prata_shadow_events_sql(entity, events, timeline) %}
  {% set record, is_same = prata_names(prata_record_columns(entity), 'events'), prata_same_record('events', 'timeline') %}
  select {{ record }} from ({{ events }}) as events
  semi join (select * from {{ timeline }} where _has_moved and _home = 'shadow') as timeline on {{ is_same }}
  union all
  select {{ record }} from ({{ events }}) as events anti join {{ timeline }} as timeline on {{ is_same }} where {{ prata_is_gone(entity) }}
{% endmacro %}

{# Under `versioned_append`, a tombstone is a version like any other. #}
{% macro prata_is_gone(entity) %}{% do return('events._is_deleted' if entity.strategy == 'scd2' else 'false') %}{% endmacro %}
