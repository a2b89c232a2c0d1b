{# The product's own tables, each with its columns, which are text unless they say otherwise. docs/tables.md describes them.
   A new column takes a step in upgrades.sql. #}
{% macro prata_own_tables() %}
  {% set counts = 'record_count_bronze:integer record_count_silver:integer'
    ~ ' record_count_duplicate:integer record_count_quarantine:integer' %}
  {% set listed = {
    'control.control_silver_technical_loads':
      'silver_tech_load_id bronze_load_id batch_id parent_batch_id source_system domain entity bronze_table silver_table'
      ~ ' load_type write_strategy status ' ~ counts
      ~ ' schema_hash_input schema_hash_output transformation_version quality_score:double started_at:timestamp finished_at:timestamp'
      ~ ' duration_seconds:double is_reprocess:boolean reprocess_reason error_message source_file record_count_erased:integer',
    'control.batches':
      'domain entity batch_id kind source_file ingestion_at:timestamp as_of:timestamp'
      ~ ' outcome is_replaced:boolean is_blocking:boolean reason message ' ~ counts
      ~ ' record_count_invalid:integer quality_score:double role fingerprint processed_at:timestamp bronze_signature broken_rules'
      ~ ' record_count_erased:integer erasure',
    'control.reprocess_requests': 'domain entity silver_tech_load_id batch_id mode reason requested_at:timestamp',
    'quarantine.records':
      'quarantine_id batch_id source_system domain entity record_original record_normalizado_parcial'
      ~ ' erro_detectado campo_com_erro regra_violada errors'
      ~ ' data_processamento:timestamp status reprocess_flag:boolean source_file source_line:integer source_row_number:integer',
    'control.entities':
      'domain entity format_version:integer transformation_version model_version loaded_at:timestamp row_count:integer'
      ~ ' min_quality_score:double error_message warning'
      ~ ' mistyped_columns:integer duplicate_keys:integer rows_without_metadata:integer rows_breaking_contract:integer erased_at:timestamp'
      ~ ' first_name former_names scanned_as key_checksum',
  } %}
  {% set leases = {'control.leases': 'domain entity holder transformation_version is_writing:boolean started_at:timestamp expires_at:timestamp'} %}
  {% do return(listed if prata_has_transactions() else dict(listed, **leases)) %}
{% endmacro %}

{# A table's columns, with the engine's types. #}
{% macro prata_own_types(name) %}
  {% set engine = {'': prata_type('string'), 'integer': prata_type('integer'), 'timestamp': prata_type('timestamp')} %}
  {% set types = [] %}
  {% for column in prata_own_tables()[name].split() %}
    {% set column_name, _, type = column.partition(':') %}
    {% do types.append((column_name, engine.get(type, type))) %}
  {% endfor %}
  {% do return(dict(types)) %}
{% endmacro %}

{% macro prata_loads_name() %}{% do return('control.control_silver_technical_loads') %}{% endmacro %}
{% macro prata_loads() %}{% do return(prata_table(*prata_loads_name().split('.'))) %}{% endmacro %}

{# The select list of one of the tables. `values` maps columns to SQL, and the others are null. #}
{% macro prata_own_columns_sql(name, values) %}
  select {% for column, type in prata_own_types(name).items() -%}
    cast({{ values.get(column, 'null') }} as {{ type }}) as {{ column }}{{ ', ' if not loop.last }}
  {%- endfor %}
{% endmacro %}

{% macro prata_insert_sql(name, rows) %}
  insert into {{ prata_table(*name.split('.')) }} ({{ prata_names(prata_own_types(name)) }}) {{ rows }}
{% endmacro %}

{# The statement that appends dicts to one of the tables. `shared` holds the values that all of them have. #}
{% macro prata_insert_records_sql(name, records, shared={}) %}
  {% set own = prata_own_types(name) | list %}
  {% set values = prata_literals(shared) %}
  {% set rows = prata_records(records, dict.fromkeys(own, 'string')) %}
  {{ prata_insert_sql(name, prata_own_columns_sql(name, dict(zip(own, own), **values)) ~ ' from (' ~ rows ~ ') as given') }}
{% endmacro %}

{% macro prata_insert_records(name, records, shared={}) %}
  {% do prata_execute(prata_insert_records_sql(name, records, shared)) if records %}
{% endmacro %}
