{#- What holds a batch before its records are typed: its manifest, its columns, or the count of its rows. #}

{# Of a list of [condition, reason, sentence], the first that is met, as the columns `<name>` and `<name>_message`. #}
{% macro prata_first_fault(faults, name) %}
  case {% for condition, reason, _ in faults %}when {{ condition }} then '{{ reason }}' {% endfor %}end as {{ name }},
  case {% for condition, _, sentence in faults %}when {{ condition }} then {{ sentence }} {% endfor %}end as {{ name }}_message
{% endmacro %}

{# SQL for a sentence, with each `{}` filled by an expression. #}
{% macro prata_sentence(text, values=[]) -%}
  concat({% for piece in text.split('{}') %}{{ prata_literal(piece) }}
    {%- if not loop.last %}, coalesce(cast({{ values[loop.index0] }} as string), 'None'), {% endif %}{% endfor %})
{%- endmacro %}

{# Over a row of `prata_compared_sql`. #}
{% macro prata_manifest_faults(entity) %}
  {% set remedy = ' Restore it from a backup, or discard the batch.' %}
  {% set source, name = prata_literal(entity.first_source), prata_literal(entity.first_name.split('.')[1]) %}
  {% do return([
    ['not has_manifest', 'missing_manifest', prata_sentence('The batch has no readable manifest.json.' ~ remedy)],
    ['stated_batch_id is distinct from batch_id', 'missing_batch_id',
      prata_sentence("The manifest's batch_id is missing, or is not its folder's name." ~ remedy)],
    ["status is distinct from 'BRONZE_PROCESSED'", 'missing_metadata',
      prata_sentence("The manifest's status is not BRONZE_PROCESSED." ~ remedy)],
    ["coalesce(schema_hash, '') = '' or record_count is null or not has_layout or as_of is null or ingestion_at is null", 'missing_metadata',
      prata_sentence('The manifest lacks its schema_hash, record_count, columns, as_of or ingestion_at.' ~ remedy)],
    ['lower(source_system) is distinct from lower(' ~ source ~ ') or entity is distinct from ' ~ name, 'unknown_origin',
      prata_sentence('The manifest is of {} {}, and the contract of {} {}.' ~ remedy, ['source_system', 'entity', source, name])],
    ['damage is not null', 'damaged_file', 'damage'],
  ] + ([
    ['truncated_at_line is not null', 'truncate_event', prata_sentence(
      'Line {} is a truncate event: the source emptied its table. To do the same, discard this batch and all earlier ones,'
      ~ ' and deliver the events after that line as a new file. To keep the rows, discard this batch and deliver it without that line.',
      ['truncated_at_line'])],
  ] if entity.reading.is_debezium else []) + [
    ["coalesce(layout_faults, gone) is not null and (record_count > 0 or column_list <> '[]')", 'incompatible_schema',
      "concat_ws(' ', layout_faults, case when gone is not null then "
      ~ prata_sentence('Columns that earlier batches had are gone: {}. If one was renamed, list its old and new headers in'
        ~ ' columns.<name>.source. Otherwise set columns.<name>.may_be_absent, or change on_schema_drift.', ['gone'])
      ~ ' end)'],
  ]) %}
{% endmacro %}

{# The `landed` batches, each with the faults of its own columns, and those of earlier batches that it lacks (`gone`). #}
{% macro prata_compared_sql(entity, landed) %}
  {% set layouts, expected, varying = [], [], [] %}
  {% set present = entity.layouts.values() | map(attribute='present') | sum(start=[]) %}
  {% for name in entity.expected_columns if entity.on_schema_drift == 'block' and not entity.partial_updates %}
    {% do varying.append(name) if 0 < present.count(name) < entity.layouts | length %}
  {% endfor %}
  {% for id, layout in entity.layouts.items() %}
    {% do layouts.append({
      'layout': id, 'layout_faults': layout.faults | map(attribute=1) | join(' ') or none,
      'layout_column': layout.faults[0][0] if layout.faults else none, 'fits_tombstones': layout.fits_tombstones,
    }) %}
    {% for name in varying %}
      {% do expected.append({'layout': id, 'name': name, 'place': loop.index, 'is_present': name in layout.sources}) %}
    {% endfor %}
  {% endfor %}
  {% set expected_sql = prata_records(expected, {'layout': 'string', 'name': 'string', 'place': 'integer', 'is_present': 'boolean'}) %}
  select
    landed.*, layouts.layout is not null as has_layout, layout_faults, gone, fits_tombstones,
    case when layout_faults is not null then layout_column else first_gone end as column_at_fault
  from {{ landed }} as landed
  left join ({{ prata_records(layouts, {'layout': 'string', 'layout_faults': 'string', 'layout_column': 'string', 'fits_tombstones': 'boolean'}) }}) as layouts
    on layouts.layout = landed.layout
  left join (
    {% if varying %}
    with expected as ({{ expected_sql }}),
    first_seen as (
      select name{{ prata_per_test(entity) }}, min(arrival) as since from {{ landed }} as landed join expected using (layout)
      where is_present and not is_withdrawn group by name{{ prata_per_test(entity) }}
    )
    select batch_id, {{ prata_joined('name', ', ', 'place') }} as gone, min_by(name, place) as first_gone
    from {{ landed }} as landed join expected using (layout) join first_seen using (name{{ prata_per_test(entity) }})
    where not is_present and since < arrival group by batch_id
    {% else %}{{ prata_no_rows_sql(dict.fromkeys(['batch_id', 'gone', 'first_gone'], 'string')) }}{% endif %}
  ) as lost on lost.batch_id = landed.batch_id
{% endmacro %}

{# Selects, for each batch of these files, the count of its rows and what they say of it. #}
{% macro prata_row_counts_sql(files) %}
  {% set metadata = {
    '_metadata_batch_id': 'string', '_metadata_ingestion_at': 'timestamp', '_metadata_as_of': 'timestamp',
    '_metadata_source_file': 'string', '_metadata_row_number': 'integer', '_metadata_source_record_hash': 'string'
  } %}
  select
    {#- Were this the group's own column, Spark would test it for null on every row, which takes five times as long. #}
    min({{ prata_path_part(prata_file_path(), -2) }}) as counted_batch_id, cast(sum(records) as {{ prata_type('integer') }}) as records,
    min(_metadata_source_file) as rows_source_file, min(_metadata_ingestion_at) as rows_ingestion_at, min(_metadata_as_of) as rows_as_of,
    bool_or(_metadata_batch_id is distinct from {{ prata_path_part(prata_file_path(), -2) }}) as has_foreign_rows,
    bool_or(traceable <> records or _metadata_ingestion_at is null or _metadata_as_of is null
      or coalesce(_metadata_source_file, '') = '') as has_untraceable_rows
  from (
    select
      _file, _metadata_batch_id, _metadata_source_file, _metadata_ingestion_at, _metadata_as_of,
      count(*) as records, least(count(_metadata_row_number), count(_metadata_source_record_hash)) as traceable
    from ({{ prata_any_parquet(files, metadata) if files else prata_records([], dict(metadata, _file='string')) }}) as bronze
    group by 1, 2, 3, 4, 5
  ) as grouped
  group by {{ prata_path_part(prata_file_path(), -2) }}
{% endmacro %}

{# A file may have been cut after its header, but an extract that is cut lands nothing. So an empty one is judged by the batches before it. #}
{% macro prata_is_empty_extract(source_file, records) -%}
  coalesce({{ records }} = 0 and {{ source_file }} like 'query:%', false)
{%- endmacro %}

{# Over a batch joined to its row of `prata_row_counts_sql`. #}
{% macro prata_row_faults(entity) %}
  {% set remedy = ' Restore the batch from a backup and reprocess it, or discard it.' %}
  {% set is_empty = 'record_count = 0' ~ (' and not ' ~ prata_is_empty_extract('source_file', 'record_count') if entity.is_full else '') %}
  {% do return([
    ['has_foreign_rows', 'missing_batch_id', prata_sentence("Rows lack the batch's _metadata_batch_id." ~ remedy)],
    ['has_untraceable_rows', 'missing_metadata', prata_sentence('Rows lack some of their _metadata columns.' ~ remedy)],
    ['coalesce(records, 0) + erased_records <> record_count', 'record_count_mismatch',
      prata_sentence('The manifest counts {} records, and the files hold {}.' ~ remedy, ['record_count - erased_records', 'coalesce(records, 0)'])],
    [is_empty if entity.is_full or entity.strategy == 'overwrite' else 'false', 'empty_snapshot',
      prata_sentence('The batch is empty, and under ' ~ ('load_type: full' if entity.is_full else 'write_strategy: overwrite')
        ~ ' it would stand for the whole table. Have the file sent again, or discard the batch.')],
  ]) %}
{% endmacro %}

{# A batch of nothing but tombstones needs few columns. Returns the entity with such batches no longer held for the others. #}
{% macro prata_spare_tombstones(entity, pending) %}
  {% set lacking = prata_batches(entity, "is_attempted and fault = 'incompatible_schema' and fits_tombstones and row_fault is null and record_count > 0 and "
    ~ prata_erased_count('not_tombstones') ~ ' = 0') %}
  {% if not lacking %}{% do return(entity) %}{% endif %}
  {% set sql %}
    select _origin from {{ prata_read(entity, 'lacking', lacking).records }}
    group by _origin having not bool_and(coalesce(_is_deleted and _errors is distinct from 'malformed', false) or _errors is not distinct from 'discarded')
  {% endset %}
  {% set spared = lacking | map(attribute='origin') | reject('in', prata_fetch(sql) | map(attribute='_origin') | list) | join(', ') %}
  {% do return(dict(entity, ledger=prata_stage('spared', prata_counted_sql(dict(entity, ledger=pending), 'origin in (' ~ spared ~ ')'))) if spared else entity) %}
{% endmacro %}
