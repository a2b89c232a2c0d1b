{# Measures on the table itself what control.promotion asks of it.
   After an increment to a table with no repeated key, only the keys written `since` are counted. #}
{% macro prata_audit(entity, warning, since=none) %}
  {% set stored = prata_table_columns(entity.domain, entity.name) %}
  {% set mistyped = [] %}
  {% for column in entity.columns if stored.get(column.name) != prata_sql_type(column) | lower %}
    {% do mistyped.append(column.name) %}
  {% endfor %}

  {% set metadata = ['_metadata_batch_id', '_metadata_ingestion_at', '_metadata_as_of', '_metadata_source_file', '_metadata_row_number',
                     '_metadata_source_record_hash', '_metadata_silver_row_hash'] %}
  {% set required = entity.columns | selectattr('required') | map(attribute='name') | select('in', stored) | list %}
  {% set key = prata_audited_key(entity) if not mistyped else [] %}
  {% set unless = '_metadata_is_deleted' if entity.strategy == 'versioned_append' else none %}
  {% set counted = 'counted' if since and key else entity.table %}
  {% set checksum = key and prata_key_checksum(key, entity.keeps_history) %}
  {% set is_current = '_metadata_is_current' if entity.keeps_history else 'true' %}
  {% set measures = {
    'duplicate_keys': key and (since or prata_has_repeated_keys(counted, key, is_current)) and prata_repeated_keys_sql(counted, key, is_current),
    'overlaps': checksum and entity.keeps_history and prata_overlaps_sql(counted, key),
    'rows_without_metadata': prata_rows_with_nulls_sql(entity.table, metadata),
    'rows_breaking_contract': required and prata_rows_with_nulls_sql(entity.table, required, unless, entity.get('has_blanks')),
  } %}
  {% set sql %}
    {% if since and key %}
    with counted as (
      select stored.* from {{ entity.table }} as stored
      semi join (select * from {{ entity.table }} where _metadata_processed_at >= {{ prata_timestamp(since) }}) as written
        on {{ prata_same(key, 'stored', 'written') }}
    )
    {% endif %}
    select
      {% for name, rows in measures.items() %}{{ '(select count(*) from (' ~ rows ~ ') as found)' if rows else 0 }} as {{ adapter.quote(name) }}, {% endfor %}
      {{ '(select ' ~ checksum ~ ' from ' ~ entity.table ~ ')' if checksum else 'null' }} as key_checksum
  {% endset %}
  {% set found = prata_fetch(sql)[0] %}
  {% set is_proved = not found.pop('overlaps') and not found.duplicate_keys %}
  {% do prata_update_entity(entity, dict(
    found, key_checksum=prata_literal(found.key_checksum if is_proved else none),
    mistyped_columns=mistyped | length, model_version=prata_literal(entity.version), min_quality_score=entity.min_quality_score,
    error_message='null', warning=prata_literal(warning),
  )) %}
  {#- With no checksum, an increment's audit takes the older keys on trust, and overlaps are not looked for. #}
  {% set is_whole = checksum or key and not since and not entity.keeps_history %}
  {% do prata_note_proof(this, key, entity.keeps_history) if is_proved and is_whole %}
{% endmacro %}

{% macro prata_rows_with_nulls_sql(table, columns, unless=none, may_be_blanked=false) %}
  select _metadata_batch_id, _metadata_row_number from {{ table }}
  where ({% for name in columns %}{{ adapter.quote(name) }} is null{{ ' or ' if not loop.last }}{% endfor %})
    {{ ' and not ' ~ unless if unless }}{{ ' and not ' ~ prata_is_blanked() if may_be_blanked }}
{% endmacro %}
