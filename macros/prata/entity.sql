{# A generated model's rules, with the defaults and all that follows from them. #}
{% macro prata_entity(rules) %}
  {% set entity = {
    'key_columns': [], 'order_by': [], 'partition_by': [], 'ignore_columns': [], 'track_columns': none, 'delete_when': none,
    'reading': {}, 'evolved': [], 'null_values': none
  } %}
  {% do entity.update(rules) %}
  {% set is_full = entity.load_type == 'full' %}
  {% set keeps_history = entity.strategy in ['scd2', 'versioned_append'] %}
  {% set sweeps = is_full and entity.strategy in ['merge', 'scd2'] %}
  {% set ordering = entity.order_by | rejectattr(0, 'eq', '_metadata_row_number') | list %}
  {% set by_content = entity.strategy == 'append_dedup' and not entity.key_columns %}
  {% set ordered_columns = ordering | map(attribute=0) | select('in', entity.columns | map(attribute='name') | list) | unique | list %}

  {% do entity.update({
    'id': entity.domain ~ '.' ~ entity.name,
    'table': prata_table(entity.domain, entity.name),
    'own_rows': prata_rows_of(entity.domain, entity.name),
    'bronze_folder': prata_settings().bronze_root.rstrip('/') ~ '/' ~ entity.bronze_schema ~ '/' ~ entity.name,
    'is_full': is_full,
    'keeps_history': keeps_history,
    'sweeps': sweeps,
    'by_content': by_content,
    'identity': ['_metadata_silver_row_hash'] if by_content else [] if entity.strategy == 'append' else entity.key_columns,
    'ordering': ordering,
    'ordered_columns': ordered_columns,
    'line_order': entity.order_by | selectattr(0, 'eq', '_metadata_row_number') | map(attribute=1) | first | default(none),
    'dated_by': none if not keeps_history else '_metadata_as_of' if is_full or not ordering else ordering[0][0],
    'shadow_name': 'shadow__' ~ entity.domain ~ '__' ~ entity.name,
  }) %}
  {#- The shadow keeps what Silver does not show and a late row needs: tombstones and collapsed repeats.
      Snapshots need none, since a late one is replayed from Bronze. #}
  {% set has_shadow = not is_full if keeps_history else entity.delete_when and not sweeps %}
  {% do entity.update({'shadow': prata_table('control', entity.shadow_name) if has_shadow else none}) %}
  {% do return(entity) %}
{% endmacro %}

{# The contract's columns, then those carried by schema evolution. #}
{% macro prata_data_columns(entity) %}
  {% set columns = entity.columns | list %}
  {% for name in entity.evolved %}{% do columns.append({'name': name, 'type': 'string', 'null_values': entity.null_values}) %}{% endfor %}
  {% do return(columns) %}
{% endmacro %}

{# The condition for an entity's rows in the control and quarantine tables. #}
{% macro prata_rows_of(domain, entity) -%}
  domain = {{ prata_literal(domain) }} and entity = {{ prata_literal(entity) }}
{%- endmacro %}

{% macro prata_owns(node) %}
  {% do return(node is not none and node.config.materialized in ['prata_silver', 'prata_quarantine']) %}
{% endmacro %}

{# A generated model's body. It gives dbt the lineage; the materialization reads only the pending batches. #}
{% macro prata_silver_from(bronze) -%}
  -- Typed, deduplicated and written by the prata_silver materialization, under the rules in this model's config.
  select * from {{ bronze }}
{%- endmacro %}

{# UTC, as text. `PRATA_NOW` stops the clock. #}
{% macro prata_now() %}
  {% set fixed = env_var('PRATA_NOW', '') %}
  {% set moment = modules.datetime.datetime.fromisoformat(fixed) if fixed else modules.datetime.datetime.now(modules.pytz.utc) %}
  {% set in_utc = moment.astimezone(modules.pytz.utc).replace(tzinfo=none) if moment.tzinfo else moment %}
  {% do return(in_utc.isoformat(' ', 'microseconds')) %}
{% endmacro %}

{% macro prata_stop(message) %}
  {% do exceptions.raise_compiler_error(message) %}
{% endmacro %}
