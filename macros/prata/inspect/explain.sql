{# Every Bronze record of a key, best first, with its errors and its place in the table. `key` is text, a part for each column. #}
{% macro prata_explain(rules, key, with_withdrawn=true) %}
  {% set entity = prata_evolved(prata_as_loaded(rules), "outcome = 'accepted'") %}
  {% set batches = prata_batches(entity, 'true', '*') %}
  {% set readable = batches | selectattr('has_layout') | selectattr('files')
    | rejectattr('reason', 'in', ['missing_batch_id', 'missing_metadata'])
    | selectattr('is_withdrawn', 'in', [false, with_withdrawn]) | list %}
  {% set read = prata_read(entity, 'explained', readable, prata_stage('key', prata_typed_key_sql(entity, key))) if readable %}
  {% do return({
    'batches': batches, 'decisions': prata_decisions(entity, batches), 'precedence': prata_precedence(entity),
    'givers': prata_givers(entity, read) if readable and entity.partial_updates else [],
    'records': prata_fetch(prata_story_sql(entity, read, prata_precedence(entity))) if readable else [],
  }) %}
{% endmacro %}

{# The key as a source would write it, and as Silver shows it. #}
{% macro prata_typed_key_sql(entity, key) %}
  {% set as_written = prata_fields(entity, entity.key_columns) | map(attribute='column') | list %}
  {% set as_shown = [] %}
  {% for column in as_written %}{% do as_shown.append(dict(column, formats=[], transform=none, implied_decimals=none, percent=false)) %}{% endfor %}
  {% set readings = [] %}
  {% for columns in [as_written, as_shown] %}
    {% set raw %}
      (select 0 as _origin
        {% for part in key %}, {{ prata_literal(part) }} as raw_{{ loop.index0 }}, false as typed_{{ loop.index0 }}{% endfor %})
    {% endset %}
    {% set reading %}
      select {% for column in columns %}value_{{ loop.index0 }} as {{ adapter.quote(column.name) }}{{ ', ' if not loop.last }}{% endfor %}
      from ({{ prata_values_sql(columns, dict(entity.reading, has_typed_cells=false), raw, none, ['_origin']) }}) as valued
      where {% for column in columns %}value_{{ loop.index0 }} is not null{{ ' and ' if not loop.last }}{% endfor %}
    {% endset %}
    {% do readings.append(reading) %}
  {% endfor %}
  {% do return(prata_union(readings)) %}
{% endmacro %}

{# A timestamp as text that tells the two passes of a repeated hour apart; none for a column that has no such hour. #}
{% macro prata_with_its_pass(entity, name) %}
  {% do return("cast(%s as string) || case when %s is null then '' else ' after the clocks went back' end"
    % (adapter.quote(name), entity.repeated_hours[name]) if name in entity.repeated_hours else none) %}
{% endmacro %}

{% macro prata_story_sql(entity, read, precedence) %}
  {#- The table may still be under another strategy. #}
  {% set stored_columns = prata_table_columns(entity.domain, entity.name) %}
  {% set is_loaded = '_metadata_row_number' in stored_columns %}
  {% set decided = prata_stage_decided(entity, 'story', read.batches) %}
  with ranked as (
    select
      _origin, _metadata_row_number, _correction, _is_deleted, _errors,{{ ' _metadata_warnings as warnings,' if entity.warn_rules }}
      {% for name, direction in precedence %}{{ prata_with_its_pass(entity, name) or adapter.quote(name) }} as order_{{ loop.index0 }}, {% endfor %}
      {{ prata_with_its_pass(entity, entity.dated_by) or prata_instant(entity) if entity.keeps_history else 'cast(null as string)' }} as instant,
      row_number() over (order by {{ prata_best_first(entity) }}) as place
    from {{ read.records }} join {{ entity.batches }} as batch using (_origin)
  )
  select
    ranked.*, originals._metadata_source_line as line, originals._original as record, rejections.errors as faults,
    {{ 'decided._decision' if decided else 'cast(null as string)' }} as decision,
    {{ 'decided._quarantine_errors' if decided else 'cast(null as string)' }} as former_faults,
    {{ 'stored._origin is not null' if is_loaded else 'false' }} as is_in_table,
    {{ 'stored._metadata_valid_from' if '_metadata_valid_from' in stored_columns else 'cast(null as string)' }} as valid_from,
    {{ 'stored._metadata_valid_to' if '_metadata_valid_to' in stored_columns else 'cast(null as string)' }} as valid_to
  from ranked
  join ({{ prata_originals_sql(read.relations, read.records) }}) as originals on {{ prata_same_record('ranked', 'originals') }}
  left join ({{ prata_rejections_sql(entity, read, 'explained') }}) as rejections on {{ prata_same_record('ranked', 'rejections') }}
  {% if decided %}left join {{ decided }} as decided on {{ prata_same_record('ranked', 'decided') }}{% endif %}
  {% if is_loaded %}
  left join ({{ prata_stored_sql(dict(entity, strategy='merge'), entity.table) }}) as stored
    on {{ prata_same_record('ranked', 'stored') }}
  {% endif %}
  order by place
{% endmacro %}
