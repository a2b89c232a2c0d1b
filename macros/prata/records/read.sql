{#- Types the batches' records and deduplicates them within each batch. Returns the staged relations:
    `records`, each with its `_errors`; `duplicates`, the valid ones that do not survive; and for a history, `repeated`,
    the valid ones that share their key with another.
    `only`, a staged relation with the entity's identity columns, narrows the work to those keys; `wanted`, to the records that it lists. #}
{% macro prata_read(entity, name, batches, only=none, wanted=none) %}
  {% set columns = prata_data_columns(entity) %}
  {% set decided = prata_stage_decided(entity, name, batches) %}
  {% set groups = prata_bronze_groups(entity, name, batches) %}
  {% set relations = prata_bronze_relations(entity, batches, groups, decided) %}
  {% set reading = dict(entity.reading, has_typed_cells=relations | selectattr('has_typed_cells') | list | length > 0) %}
  {% set evidence = prata_stage_evidence(entity, name, columns, reading, batches, groups) %}

  {% set raw = namespace(sql=prata_raw_sql(columns, relations)) %}
  {% set size = 0 if wanted else batches | sum(attribute='records') %}
  {% set reading = dict(reading, lookups=prata_stage_lookups(name, columns, reading, '(' ~ raw.sql ~ ')', evidence, size)) %}
  {% if only or wanted %}
    {% set of_keys %}
      {% if only %}
      select _origin, _metadata_row_number from ({{ prata_typed_sql(entity, reading, raw.sql, evidence) }}) as typed
      semi join {{ only }} as wanted on {{ prata_same(entity.identity or entity.key_columns, 'typed', 'wanted') }}
      {% endif %}
    {% endset %}
    {% set raw.sql %}
      select * from ({{ raw.sql }}) as raw
      semi join {{ wanted or prata_stage(name ~ '_wanted', of_keys) }} as wanted on {{ prata_same_record('raw', 'wanted') }}
    {% endset %}
  {% endif %}

  {% set records = prata_stage(name ~ '_records', prata_typed_sql(entity, reading, raw.sql, evidence)) %}
  {% set ranked_from = 'select ' ~ prata_names(prata_ranked_columns(entity)) ~ ' from ' %}
  {% set valid = ranked_from ~ records ~ ' where _errors is null' %}
  {% set repeated = prata_stage(name ~ '_repeated', prata_repeated_rows_sql(valid, entity.key_columns)) if entity.keeps_history else none %}
  {% do return({
    'batches': batches, 'columns': columns, 'relations': relations, 'records': records, 'evidence': evidence, 'repeated': repeated,
    'duplicates': prata_stage(name ~ '_duplicates', prata_duplicates_sql(entity, name, records, ranked_from ~ repeated if repeated else valid)),
  }) %}
{% endmacro %}

{# Evidence is the batch as it came: corrections add none, and a broken line's fields may be under the wrong header. #}
{% macro prata_stage_evidence(entity, name, columns, reading, batches, groups) %}
  {% set as_it_came = prata_raw_sql(columns, prata_bronze_relations(entity, batches, groups)) %}
  {% set rows = '(select * from (' ~ as_it_came ~ ') as raw where not _is_malformed)' %}
  {#- Mostly nothing is in doubt, and the votes take longer to plan than this takes to run. #}
  {% set doubted = prata_doubted_sql(columns, reading, rows) if not entity.has_erasures %}
  {% if doubted and not prata_fetch(doubted ~ ' limit 1') %}{% do return(none) %}{% endif %}
  {% set sql = prata_evidence_sql(columns, reading, rows) %}
  {% if not sql %}{% do return(none) %}{% endif %}
  {% do return(prata_stage(name ~ '_evidence', prata_with_kept_evidence_sql(entity, columns, reading, sql) if entity.has_erasures else sql)) %}
{% endmacro %}

{# `_errors` is null for a valid record; else a word for the whole record, or each column's reason, then each rule's, joined by commas. #}
{% macro prata_typed_sql(entity, reading, raw, evidence) %}
  {% set columns = prata_data_columns(entity) %}
  {% set carried = ['_origin', '_correction', '_metadata_row_number', '_metadata_source_record_hash'] %}
  {% set keep = carried + ['_is_discarded', '_is_malformed'] %}
  {% set errors, cells = [], [] %}
  {% for column in columns %}
    {% do cells.append('_conflicts_' ~ loop.index0) if prata_has_source_list(column) %}
    {#- A cell that was blanked is no fault of its record. #}
    {% do cells.append('raw_' ~ loop.index0) if entity.has_blanks %}
    {#- A tombstone needs only its key and its order. #}
    {% set is_needed = not entity.delete_when or column.key or column.name in entity.ordered_columns %}
    {% do errors.append('_error_' ~ loop.index0 if is_needed else 'case when not _is_deleted then _error_' ~ loop.index0 ~ ' end') %}
  {% endfor %}
  {% do errors.extend(prata_rule_errors(entity)) %}
  select
    {{ prata_names(prata_with_repeated_hours(entity, columns | map(attribute='name') | list)) }}, {{ (carried + prata_event_columns(entity)) | join(', ') }}, _is_deleted,
    {% if entity.warn_rules %}{{ prata_warnings(entity) }} as _metadata_warnings,{% endif %}
    {% if entity.by_content %}{{ prata_row_hash(entity) }} as _metadata_silver_row_hash,{% endif %}
    case
      when _is_discarded then 'discarded'
      when _is_malformed then 'malformed'
      when _is_deleted is null then 'delete_when'
      when {{ errors | join(' is not null or ') }} is not null
        then concat_ws(',', coalesce({{ errors | join(", ''), coalesce(") }}, ''))
    end as _errors
  {% set marked %}
    select *, {{ prata_try('coalesce(' ~ prata_user_sql(entity, 'delete_when') ~ ', false)') if entity.delete_when else 'false' }} as _is_deleted
    from (
      select
        {%- for column in columns %}
        value_{{ loop.index0 }} as {{ adapter.quote(column.name) }},
        {% if entity.has_blanks and not column.key %}case when not ({{ prata_is_blanked() }} and raw_{{ loop.index0 }} is null) then{% endif %}
        {% if prata_has_source_list(column) %}case when _conflicts_{{ loop.index0 }} then 'conflicting_values' else {{ prata_column_error(column, loop.index0) }} end
        {%- else %}{{ prata_column_error(column, loop.index0) }}{% endif %}{{ ' end' if entity.has_blanks and not column.key }} as _error_{{ loop.index0 }},
        {%- if column.repeated_hour %} repeated_hour_{{ loop.index0 }} as {{ column.repeated_hour }},{% endif %}
        {%- endfor %}
        {{ (keep + prata_event_columns(entity)) | join(', ') }}
      from ({{ prata_event_values_sql(entity, reading, '(' ~ raw ~ ')', evidence, keep + cells) }}) as valued
    ) as named
    {% if '_metadata_' in (entity.delete_when or '') | lower or prata_reads_metadata(prata_row_rules(entity)) %}
    join {{ entity.batches }} as batch using (_origin)
    {% endif %}
  {% endset %}
  from ({{ prata_with_row_rules_sql(entity, marked) }}) as marked
{% endmacro %}

{# A transform's failure also says, after a colon, which of its calls of error() it was. #}
{% macro prata_column_error(column, i) -%}
  {%- if column.transform_errors -%}
  case when error_{{ i }} = 'transformation_error'
    then concat_ws(':', error_{{ i }}, cast({{ prata_transform_error(column, '_input_' ~ i) }} as string)) else error_{{ i }} end
  {%- else %}error_{{ i }}{% endif -%}
{%- endmacro %}

{# The columns that a valid record carries from reading to writing. #}
{% macro prata_record_columns(entity) %}
  {% do return(
    prata_with_repeated_hours(entity, prata_data_columns(entity) | map(attribute='name') | list)
    + ['_origin', '_correction', '_metadata_row_number', '_metadata_source_record_hash', '_is_deleted']
    + (['_metadata_warnings'] if entity.warn_rules else [])
    + (entity.identity if entity.by_content else []) + prata_event_columns(entity)
  ) %}
{% endmacro %}

{# The valid records of some of the batches read, less their duplicates. #}
{% macro prata_survivors_sql(entity, read, batches) %}
  select {{ prata_names(prata_record_columns(entity), 'records') }}
  from {{ read.records }} as records
  anti join {{ read.duplicates }} as duplicates on {{ prata_same_record('records', 'duplicates') }}
  where records._errors is null and records.{{ prata_from_batches(batches) }}
{% endmacro %}
