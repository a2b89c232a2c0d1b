{% macro prata_inspected(rules) %}
  {% do prata_configure_engine() %}
  {% do return(prata_with_manifests(prata_where_stored(prata_entity(rules), rules), prata_stored_format() < prata_format())) %}
{% endmacro %}

{# The entity with its ledger as the last build left it. Batches that it has not judged have no outcome. #}
{% macro prata_as_loaded(rules) %}
  {% do return(prata_with_outcomes(prata_with_pending(prata_inspected(rules), 'none'))) %}
{% endmacro %}

{# For each batch and correction, the Bronze columns that fill each Silver column. #}
{% macro prata_column_sources(rules) %}
  {% set entity = prata_inspected(rules) %}
  {% set layouts = prata_layouts(entity) %}
  {% set sources = [] %}
  {% for batch_id, layout in prata_fetch_map('select batch_id, layout from ' ~ entity.manifests).items() if layout in layouts %}
    {% do sources.append((batch_id, layouts[layout].sources)) %}
  {% endfor %}
  {% do return(dict(sources)) %}
{% endmacro %}

{# The ids of the batches with a record whose `column` lies between two moments. #}
{% macro prata_batches_in_window(rules, column, start, end) %}
  {% set entity = prata_as_loaded(rules) %}
  {% set batches = prata_batches(entity, 'not is_withdrawn and hold is null and files is not null') %}
  {% if not batches %}{% do return([]) %}{% endif %}
  {% set sql %}
    select distinct _metadata_batch_id as batch_id
    from {{ prata_read(entity, 'window', batches).records }} as records
    join {{ entity.batches }} as batch on batch._origin = records._origin
    where cast({{ adapter.quote(column) }} as {{ prata_type('timestamp') }})
      between {{ prata_timestamp(start) }} and {{ prata_timestamp(end) }}
  {% endset %}
  {% do return(prata_fetch(sql) | map(attribute='batch_id') | sort) %}
{% endmacro %}
