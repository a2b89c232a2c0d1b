{# Gives each batch its `layout`, and a `hold` of [reason, message, column] if its manifest or its columns are at fault. #}
{% macro prata_check_papers(entity, batches) %}
  {% set layouts = {} %}
  {% set seen = [] %}
  {% for batch in batches %}
    {% do batch.update({'hold': none if batch.withdrawn else prata_manifest_fault(entity, batch)}) %}
    {% if not batch.withdrawn and prata_lists_columns(batch.manifest) %}
      {% set shape = tojson(batch.manifest.columns) %}
      {% if shape not in layouts %}{% do layouts.update({shape: prata_layout(entity, batch.manifest.columns)}) %}{% endif %}
      {% set layout = layouts[shape] %}
      {% set lost = seen | reject('in', layout.present) | list %}
      {% do batch.update({'layout': layout, 'hold': batch.hold or prata_schema_fault(entity, layout, lost)}) %}
      {% do seen.extend(layout.present | reject('in', seen) | list) %}
    {% endif %}
  {% endfor %}
{% endmacro %}

{# To Jinja, text and the undefined are sequences too. #}
{% macro prata_lists_columns(manifest) %}
  {% set columns = manifest.get('columns') %}
  {% do return(columns is sequence
    and not columns | rejectattr('name', 'string') | list
    and not columns | rejectattr('reduced', 'string') | list) %}
{% endmacro %}

{% macro prata_manifest_fault(entity, batch) %}
  {% set manifest = batch.manifest %}
  {% set remedy = ' Restore it from a backup, or discard the batch.' %}
  {% if not manifest %}
    {% do return(['missing_manifest', 'The batch has no readable manifest.json.' ~ remedy]) %}
  {% elif manifest.batch_id != batch.batch_id %}
    {% do return(['missing_batch_id', "The manifest's batch_id is missing, or is not its folder's name." ~ remedy]) %}
  {% elif manifest.status != 'BRONZE_PROCESSED' %}
    {% do return(['missing_metadata', "The manifest's status is not BRONZE_PROCESSED." ~ remedy]) %}
  {% elif not (manifest.schema_hash and manifest.record_count is integer and prata_lists_columns(manifest)
    and batch.as_of and batch.ingestion_at) %}
    {% do return(['missing_metadata', 'The manifest lacks its schema_hash, record_count, columns, as_of or ingestion_at.' ~ remedy]) %}
  {% elif (manifest.source_system | string | lower, manifest.entity) != (entity.source_system | lower, entity.name) %}
    {% do return(['unknown_origin', 'The manifest is of ' ~ manifest.source_system ~ ' ' ~ manifest.entity
      ~ ', and the contract of ' ~ entity.source_system ~ ' ' ~ entity.name ~ '.' ~ remedy]) %}
  {% endif %}
  {% do return(none) %}
{% endmacro %}

{% macro prata_schema_fault(entity, layout, lost) %}
  {% set faults = layout.faults | list %}
  {% if entity.on_schema_drift == 'block' %}
    {% if layout.undeclared and not layout.present %}
      {#- What was taken for the header may be a record, and so is not quoted. #}
      {% do faults.append([none, 'No header matches a column of the contract (on_schema_drift is block). Check that it is the right file'
        ~ ' and has its header line, or set file.header_line.']) %}
    {% elif layout.undeclared %}
      {% do faults.append([layout.undeclared[0].name, 'New columns: "' ~ layout.undeclared | map(attribute='header') | join('", "')
        ~ '". Declare them, list them in ignore_columns, or change on_schema_drift.']) %}
    {% endif %}
    {% set gone = entity.columns | selectattr('name', 'in', lost) | rejectattr('may_be_absent') | rejectattr('required')
      | map(attribute='name') | list if lost else [] %}
    {% if gone %}
      {% do faults.append([gone[0], 'Columns that earlier batches had are gone: ' ~ gone | join(', ')
        ~ '. Set their `source` or `may_be_absent`, or change on_schema_drift.']) %}
    {% endif %}
  {% endif %}
  {% do return(['incompatible_schema', faults | map(attribute=1) | join(' '), faults[0][0]] if faults else none) %}
{% endmacro %}
