{% macro prata_hash_column_names() %}
  {% do return([
    '_metadata_source_record_hash', '_metadata_silver_row_hash', '_metadata_business_key_hash',
    '_metadata_hash_diff', '_metadata_surrogate_key'
  ]) %}
{% endmacro %}

{% macro prata_fields(entity, names) %}
  {% set by_name = {} %}
  {% for column in prata_data_columns(entity) %}{% do by_name.update({column.name: column}) %}{% endfor %}
  {% set fields = [] %}
  {% for name in names %}{% do fields.append({'sql': adapter.quote(name), 'column': by_name[name]}) %}{% endfor %}
  {% do return(fields) %}
{% endmacro %}

{% macro prata_row_hash(entity) %}
  {% do return(prata_hash(prata_fields(entity, entity.columns | map(attribute='name')), prata_fields(entity, entity.evolved))) %}
{% endmacro %}

{# The hash of the columns whose change makes a version. #}
{% macro prata_hash_diff(entity) %}
  {% if entity.strategy == 'versioned_append' %}{% do return(prata_row_hash(entity)) %}{% endif %}
  {% if entity.track_columns is not none %}{% do return(prata_hash(prata_fields(entity, entity.track_columns))) %}{% endif %}
  {% set tracked = entity.columns | map(attribute='name') | reject('in', entity.key_columns + entity.ordered_columns) | list %}
  {% set constant = [{'sql': "''", 'column': {'name': '', 'type': 'string'}}] %}
  {% do return(prata_hash(prata_fields(entity, tracked) or constant, prata_fields(entity, entity.evolved))) %}
{% endmacro %}

{# A table's metadata columns, as [name, type, expression over a record joined to its batch]. #}
{% macro prata_metadata_columns(entity, for_shadow=false) %}
  {% set key = prata_fields(entity, entity.key_columns) %}
  {% set columns = [
    ['_metadata_batch_id', 'string', 'coalesce(_correction, _metadata_batch_id)'],
    ['_metadata_ingestion_at', 'timestamp', '_metadata_ingestion_at'],
    ['_metadata_as_of', 'timestamp', '_metadata_as_of'],
    ['_metadata_source_file', 'string', '_metadata_source_file'],
    ['_metadata_row_number', 'integer', '_metadata_row_number'],
    ['_metadata_source_record_hash', 'string', '_metadata_source_record_hash'],
    ['_metadata_parent_batch_id', 'string', 'case when _correction is not null then batch._metadata_batch_id end'],
  ] %}
  {% do columns.append(['_metadata_warnings', 'string', '_metadata_warnings']) if entity.warn_rules %}
  {% set instant = prata_instant(entity) if entity.keeps_history else none %}
  {% set hours = [] %}
  {% for name in entity.repeated_hours.values() | sort %}{% do hours.append([name, 'timestamp', name]) %}{% endfor %}
  {% if for_shadow %}
    {% for name in prata_event_columns(entity) %}{% do columns.append([name, 'string', name]) %}{% endfor %}
    {% do return(columns + ([['_metadata_valid_from', 'timestamp', instant]] if instant else [])
      + [['_metadata_is_deleted', 'boolean', '_is_deleted']] + hours) %}
  {% endif %}

  {% do columns.extend([
    ['_metadata_silver_row_hash', 'string', '_metadata_silver_row_hash' if entity.by_content else prata_row_hash(entity)],
    ['_metadata_transformation_version', 'string', prata_literal(entity.version)],
    ['_metadata_is_reprocess', 'boolean', '_metadata_is_reprocess'],
    ['_metadata_processed_at', 'timestamp', prata_timestamp(prata_now())],
  ]) %}
  {% if key %}{% do columns.append(['_metadata_business_key_hash', 'string', prata_hash(key)]) %}{% endif %}
  {% if instant %}
    {% set start = '_from' if prata_dating_hour(entity) else instant %}
    {% do columns.extend([
      ['_metadata_hash_diff', 'string', prata_hash_diff(entity)],
      ['_metadata_surrogate_key', 'string', prata_hash(key + [{'sql': start, 'column': {'name': '', 'type': 'timestamp'}}])],
      ['_metadata_valid_from', 'timestamp', start],
      ['_metadata_valid_to', 'timestamp', '_until'],
      ['_metadata_is_current', 'boolean', '_until is null'],
    ]) %}
  {% endif %}
  {% if entity.strategy == 'versioned_append' %}
    {% do columns.extend([['_metadata_version', 'integer', '_version'], ['_metadata_is_deleted', 'boolean', '_is_deleted']]) %}
  {% endif %}
  {% do return(columns + hours) %}
{% endmacro %}

{% macro prata_instant(entity) -%}
  cast({{ adapter.quote(entity.dated_by) }} as {{ prata_type('timestamp') }})
{%- endmacro %}

{# The column that marks a repeated hour in what dates the history, if there can be one. #}
{% macro prata_dating_hour(entity) %}
  {% do return(entity.repeated_hours.get(entity.dated_by)) %}
{% endmacro %}

{# The table's or the shadow's `columns`, names to the engine's types, and the `select` list that fills them. #}
{% macro prata_shape(entity, for_shadow=false) %}
  {% set columns = {} %}
  {% set select = [prata_names(entity.columns | map(attribute='name'))] %}
  {% for column in entity.columns %}{% do columns.update({column.name: prata_sql_type(column) | lower}) %}{% endfor %}
  {% for name, type, expression in prata_metadata_columns(entity, for_shadow) %}
    {% do columns.update({name: prata_type(type) | lower}) %}
    {% do select.append(expression ~ ' as ' ~ name) %}
  {% endfor %}
  {% for name in entity.evolved %}
    {% do columns.update({name: prata_type('string') | lower}) %}
    {% do select.append(adapter.quote(name)) %}
  {% endfor %}
  {% do return({'columns': columns, 'select': select | join(',\n')}) %}
{% endmacro %}

{% macro prata_shaped_sql(entity, shape, records) %}
  select {{ shape.select }}
  from ({{ records }}) as records
  join {{ entity.batches }} as batch on batch._origin = records._origin
{% endmacro %}

{# The rows of the table or of its shadow, as records again. #}
{% macro prata_stored_sql(entity, table) %}
  {% set has_tombstones = table == entity.shadow or entity.strategy == 'versioned_append' %}
  select
    stored.*, batch._origin, {{ 'stored._metadata_is_deleted' if has_tombstones else 'false' }} as _is_deleted,
    case when stored._metadata_parent_batch_id is not null then stored._metadata_batch_id end as _correction
  from {{ table }} as stored
  join {{ entity.batches }} as batch on batch._metadata_batch_id = coalesce(stored._metadata_parent_batch_id, stored._metadata_batch_id)
{% endmacro %}

{# Some columns of all that is stored, table and shadow. #}
{% macro prata_all_stored_sql(entity, names) %}
  {% for table in [entity.table, entity.shadow] if table %}
    select {{ prata_names(names) }} from ({{ prata_stored_sql(entity, table) }}) as stored
    {{ 'union all' if not loop.last }}
  {% endfor %}
{% endmacro %}
