{# Counts the batches' rows, and holds those whose rows and manifest disagree. #}
{% macro prata_take_census(entity, batches) %}
  {% set files = batches | map(attribute='files') | sum(start=[]) %}
  {% set counted = {} %}
  {% for file in (prata_fetch(prata_census_sql(files)) if files else []) %}
    {% do counted.setdefault(file._file.replace('\\', '/').split('/')[-2], []).append(file) %}
  {% endfor %}

  {% for batch in batches %}
    {% set found = counted.get(batch.batch_id, []) %}
    {% do batch.update({'record_count_bronze': found | sum(attribute='records') | int}) %}
    {#- Without a manifest, the rows still say which file and snapshot they are of. #}
    {% for name in ['source_file', 'ingestion_at', 'as_of'] if found and found[0][name] and not batch[name] %}
      {% do batch.update({name: found[0][name] if name == 'source_file' else found[0][name].isoformat(' ', 'microseconds')}) %}
    {% endfor %}
    {% do batch.update({'hold': batch.hold or prata_rows_fault(entity, batch, found)}) %}
  {% endfor %}
{% endmacro %}

{% macro prata_census_sql(files) %}
  {% set metadata = {
    '_metadata_batch_id': 'string', '_metadata_ingestion_at': 'timestamp', '_metadata_as_of': 'timestamp',
    '_metadata_source_file': 'string', '_metadata_row_number': 'integer', '_metadata_source_record_hash': 'string'
  } %}
  select
    _file, _metadata_batch_id as batch_id, _metadata_source_file as source_file,
    _metadata_ingestion_at as ingestion_at, _metadata_as_of as as_of,
    count(*) as records, least(count(_metadata_row_number), count(_metadata_source_record_hash)) as traceable
  from ({{ prata_any_parquet(files, metadata) }}) as bronze
  group by 1, 2, 3, 4, 5
{% endmacro %}

{% macro prata_rows_fault(entity, batch, found) %}
  {% set remedy = ' Restore the batch from a backup and reprocess it, or discard it.' %}
  {% for rows in found %}
    {% if rows.batch_id != batch.batch_id %}
      {% do return(['missing_batch_id', "Rows lack the batch's _metadata_batch_id." ~ remedy]) %}
    {% elif rows.traceable != rows.records or not (rows.ingestion_at and rows.as_of and rows.source_file) %}
      {% do return(['missing_metadata', 'Rows lack some of their _metadata columns.' ~ remedy]) %}
    {% endif %}
  {% endfor %}
  {% if batch.record_count_bronze != batch.manifest.record_count %}
    {% do return(['record_count_mismatch', 'The manifest counts ' ~ batch.manifest.record_count ~ ' records, and the files hold '
      ~ batch.record_count_bronze ~ '.' ~ remedy]) %}
  {% elif batch.record_count_bronze == 0 and (entity.is_full or entity.strategy == 'overwrite') %}
    {% do return(['empty_snapshot', 'The batch is empty, and under ' ~ ('load_type: full' if entity.is_full else 'write_strategy: overwrite')
      ~ ' it would stand for the whole table. Have the file sent again, or discard the batch.']) %}
  {% endif %}
  {% do return(none) %}
{% endmacro %}
