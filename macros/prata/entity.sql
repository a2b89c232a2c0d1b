{# A generated model's rules, with the names that depend on the target. `plan` may give a `trial_bronze`. #}
{% macro prata_entity(rules) %}
  {% do return(dict(
    rules, evolved=[], table=prata_table(rules.domain, rules.name), own_rows=prata_rows_of(rules.domain, rules.name),
    shadow=prata_table('control', rules.shadow_name) if rules.has_shadow else none,
    bronze_folder=(rules.get('trial_bronze') or prata_settings().bronze_root).rstrip('/') ~ '/' ~ rules.get('first_folder', rules.bronze_schema ~ '/' ~ rules.name),
    first_name=rules.get('first_name', rules.domain ~ '.' ~ rules.name), first_source=rules.get('first_source', rules.source_system),
  )) %}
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
