{# An entity's batches as the last build left them, ready to be read. Those that it has not judged have no outcome. #}
{% macro prata_recall_batches(entity) %}
  {% do prata_configure_engine() %}
  {% set memory = prata_recall(entity) %}
  {% set batches = prata_survey(entity).batches %}
  {% for batch in batches %}
    {% do batch.update(memory.batches.get(batch.batch_id, {})) %}
    {% if not batch.layout and prata_lists_columns(batch.manifest) %}
      {% do batch.update({'layout': prata_layout(entity, batch.manifest.columns)}) %}
    {% endif %}
  {% endfor %}
  {% do prata_stage_catalog(entity, batches) %}
  {% do return(batches) %}
{% endmacro %}

{# For each batch and correction, the Bronze column that fills each Silver column. #}
{% macro prata_column_sources(rules) %}
  {% set entity = prata_entity(rules) %}
  {% set sources = {} %}
  {% for folder in prata_batch_folders(entity) if prata_lists_columns(folder.manifest) %}
    {% do sources.update({folder.batch_id: prata_layout(entity, folder.manifest.columns).sources}) %}
  {% endfor %}
  {% do return(sources) %}
{% endmacro %}

{# The ids of the batches with a record whose `column` lies between two moments. #}
{% macro prata_batches_in_window(rules, column, start, end) %}
  {% set entity = prata_entity(rules) %}
  {% set batches = prata_recall_batches(entity) | rejectattr('withdrawn') | rejectattr('hold') | selectattr('files') | list %}
  {% if not batches %}{% do return([]) %}{% endif %}
  {% set sql %}
    select distinct _metadata_batch_id as batch_id
    from {{ prata_read(entity, 'window', batches).records }} as records
    join {{ entity.catalog }} as catalog on catalog._origin = records._origin
    where cast({{ adapter.quote(column) }} as {{ prata_type('timestamp') }})
      between {{ prata_timestamp(start) }} and {{ prata_timestamp(end) }}
  {% endset %}
  {% do return(prata_fetch(sql) | map(attribute='batch_id') | sort) %}
{% endmacro %}
