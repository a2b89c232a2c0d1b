{# Last record wins: the order in which records with one key compete, best first, as [column, direction]. #}
{% macro prata_precedence(entity) %}
  {% do return(
    ([['_metadata_as_of', 'desc']] if entity.is_full else []) + entity.ordering
    + [['_origin', 'desc'], ['_metadata_row_number', entity.line_order or 'desc']]
  ) %}
{% endmacro %}

{% macro prata_best_first(entity) -%}
  {%- for name, direction in prata_precedence(entity) -%}
    {%- if name in entity.repeated_hours %}{{ prata_turn(entity, name) }} {{ direction }} nulls last, {% endif -%}
    {{ adapter.quote(name) }} {{ direction }} nulls last{{ ', ' if not loop.last }}
  {%- endfor -%}
{%- endmacro %}

{#- Sorting by this, and then by the timestamp, is sorting by its instant: the second pass of a repeated hour waits
    for the end of the first. Unlike UTC, it keeps a time that the clock skipped in its place. #}
{% macro prata_turn(entity, name) -%}
  coalesce({{ entity.repeated_hours[name] }}, {{ adapter.quote(name) }})
{%- endmacro %}

{# The columns, and those that tell apart the two passes of their repeated hours. #}
{% macro prata_with_repeated_hours(entity, names) %}
  {% do return(names + entity.repeated_hours.items() | selectattr(0, 'in', names) | map('last') | list) %}
{% endmacro %}

{# All that it takes to rank a record among those of its key. #}
{% macro prata_ranked_columns(entity) %}
  {% do return((entity.identity + prata_with_repeated_hours(entity, entity.ordered_columns) + ['_origin', '_metadata_row_number']) | unique | list) %}
{% endmacro %}

{# The records that share the columns `by` with another, with their batch's metadata. Only these need sorting. #}
{% macro prata_contested_sql(entity, records, by) %}
  select
    records.*, batch._delivery,
    batch._metadata_batch_id, batch._metadata_ingestion_at, batch._metadata_as_of, batch._metadata_source_file
  from ({{ prata_repeated_rows_sql(records, by) }}) as records
  join {{ entity.batches }} as batch on batch._origin = records._origin
{% endmacro %}

{% macro prata_stretches_sql(entity) %}
  select _grown_batch_id, _first_row, lead(_first_row) over (partition by _grown_batch_id order by _first_row) as _next_row
  from (
    select batch_id as _grown_batch_id, try_cast(added.first_row as {{ prata_type('integer') }}) as _first_row
    from (select batch_id, {{ prata_json_items('growth', ['first_row']) }} as added from {{ entity.manifests }} as manifests where growth <> '[]') as listed
  ) as stretches
{% endmacro %}

{# Those of the `valid` records that do not survive their own batch: duplicates, and ties that nothing resolves (`_is_tie`). #}
{% macro prata_duplicates_sql(entity, name, records, valid) %}
  {% if not entity.identity %}
    {% do return('select _origin, _metadata_row_number, false as _is_tie from ' ~ records ~ ' where false') %}
  {% endif %}
  {#- History keeps one record for each instant, not one for the batch. #}
  {% set rivals = entity.identity + prata_with_repeated_hours(entity, [entity.dated_by] if entity.dated_by in entity.ordered_columns else []) + ['_origin'] %}
  {% set tied = (rivals + prata_with_repeated_hours(entity, entity.ordered_columns) + ['_stretch']) | unique | list %}
  {% set contested %}
    {#- What was added to a growing file is newer than what it had, so the two never tie. #}
    select records.*, coalesce(_first_row, 1) as _stretch
    from ({{ prata_contested_sql(entity, valid, rivals) }}) as records
    left join ({{ prata_stretches_sql(entity) }}) as stretches
      on _grown_batch_id = records._metadata_batch_id and records._metadata_row_number >= _first_row
      and (_next_row is null or records._metadata_row_number < _next_row)
  {% endset %}
  with contested as ({{ prata_shared_step(name ~ '_contested', contested) }}),
  ties as (
    select {{ prata_names(tied) }}
    {% if entity.line_order or entity.by_content %}
    from contested where false
    {% else %}
    from (
      select records.*, level._stretch from {{ records }} as records
      join ({{ prata_repeated_rows_sql('select ' ~ prata_names(tied) ~ ', _metadata_row_number from contested', tied) }}) as level
        on {{ prata_same_record('records', 'level') }}
    ) as compared
    group by {{ prata_names(tied) }} having count(distinct {{ prata_row_hash(entity) }}
      {%- for name in prata_event_columns(entity) %} || coalesce({{ name }}, ''){% endfor %}) > 1
    {% endif %}
  ),
  ranked as (
    select
      _origin, _metadata_row_number,
      row_number() over (partition by {{ prata_names(rivals) }} order by {{ prata_best_first(entity) }}) as _place
    from contested anti join ties on {{ prata_same(tied, 'contested', 'ties') }}
  )
  select _origin, _metadata_row_number, false as _is_tie from ranked where _place > 1
  union all
  select _origin, _metadata_row_number, true from contested semi join ties on {{ prata_same(tied, 'contested', 'ties') }}
{% endmacro %}
