{# The product's own tables, as {schema.name: {column: type}}. docs/tables.md describes them. #}
{% macro prata_own_tables() %}
  {% set counts = 'record_count_bronze:integer record_count_silver:integer'
    ~ ' record_count_duplicate:integer record_count_quarantine:integer' %}
  {% set listed = {
    'control.control_silver_technical_loads':
      'silver_tech_load_id bronze_load_id batch_id parent_batch_id source_system domain entity bronze_table silver_table'
      ~ ' load_type write_strategy status ' ~ counts
      ~ ' schema_hash_input schema_hash_output transformation_version quality_score:double started_at:timestamp finished_at:timestamp'
      ~ ' duration_seconds:double is_reprocess:boolean reprocess_reason error_message source_file',
    'control.batches':
      'domain entity batch_id kind source_file ingestion_at:timestamp as_of:timestamp'
      ~ ' outcome is_replaced:boolean is_blocking:boolean reason message ' ~ counts
      ~ ' record_count_invalid:integer quality_score:double role fingerprint processed_at:timestamp',
    'control.reprocess_requests': 'domain entity silver_tech_load_id batch_id mode reason',
    'quarantine.records':
      'quarantine_id batch_id source_system domain entity record_original record_normalizado_parcial'
      ~ ' erro_detectado campo_com_erro regra_violada errors'
      ~ ' data_processamento:timestamp status reprocess_flag:boolean source_file source_line:integer source_row_number:integer',
    'control.entities':
      'domain entity format_version:integer transformation_version model_version loaded_at:timestamp row_count:integer'
      ~ ' min_quality_score:double error_message warning'
      ~ ' mistyped_columns:integer duplicate_keys:integer rows_without_metadata:integer rows_breaking_contract:integer',
  } %}
  {% if not prata_has_transactions() %}
    {% do listed.update({
      'control.leases': 'domain entity holder transformation_version is_writing:boolean started_at:timestamp expires_at:timestamp'
    }) %}
  {% endif %}
  {% set tables = {} %}
  {% for table, columns in listed.items() %}
    {% set types = tables.setdefault(table, {}) %}
    {% for column in columns.split() %}{% do types.update({column.partition(':')[0]: column.partition(':')[2] or 'string'}) %}{% endfor %}
  {% endfor %}
  {% do return(tables) %}
{% endmacro %}

{% macro prata_loads() %}{% do return(prata_table('control', 'control_silver_technical_loads')) %}{% endmacro %}

{% macro prata_ensure_own_tables() %}
  {% if prata_table_columns('control', 'promotion') %}{% do return(none) %}{% endif %}
  {% do prata_begin() %}
  {% for schema in ['control', 'quarantine'] %}{% do prata_create_schema(schema) %}{% endfor %}
  {% for name, types in prata_own_tables().items() %}
    {% set columns = {} %}
    {% for column, type in types.items() %}{% do columns.update({column: prata_type(type)}) %}{% endfor %}
    {% do prata_create_table(prata_table(*name.split('.')), columns, ['domain', 'entity']) %}
  {% endfor %}
  {% do prata_execute('create or replace view ' ~ prata_table('control', 'promotion') ~ ' as ' ~ prata_promotion_sql()) %}
  {% do prata_commit() %}
{% endmacro %}

{# Appends dicts to one of the product's tables. `shared` holds the values that all of them have. #}
{% macro prata_insert_records(name, records, shared={}) %}
  {% do prata_execute('insert into ' ~ prata_table(*name.split('.')) ~ ' ' ~ prata_own_rows_sql(name, records, shared)) if records %}
{% endmacro %}

{% macro prata_own_rows_sql(name, records, shared={}) %}
  {% set types = prata_own_tables()[name] %}
  {% set whole = [] %}
  {% for record in records %}{% do whole.append(dict(record, **shared)) %}{% endfor %}
  {% do return(prata_records(prata_pluck(whole, types), types)) %}
{% endmacro %}
