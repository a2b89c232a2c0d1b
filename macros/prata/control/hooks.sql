{#- What dbt_project.yml calls before and after a run. #}

{% macro prata_on_run_start() %}
  {% if execute and flags.WHICH in ['build', 'run', 'test', 'retry'] %}
    {% do prata_ensure_own_tables() %}
    {% if not prata_is_trial() %}
      {% set models = graph.nodes.values() | selectattr('config.materialized', 'eq', 'prata_silver') | map(attribute='config.meta.prata') | list %}
      {% do prata_follow_renames(models, prata_stored_names()) if flags.WHICH != 'test' %}
      {% do prata_retire_entities(models) %}
    {% endif %}
  {% endif %}
  {% do return('') %}
{% endmacro %}

{# A SQL error ends a materialization on the spot, so it is recorded from here. #}
{% macro prata_on_run_end(results) %}
  {% for result in results if execute and not prata_is_trial() and result.status == 'error' and result.node.config.materialized == 'prata_silver' %}
    {% set entity = prata_entity(result.node.config.meta.prata) %}
    {% do prata_record_failure(entity, prata_plain_error(result.message)) %}
    {% do prata_abandon_lease(entity) %}
  {% endfor %}
  {% if execute and results and target.type in ['duckdb', 'spark'] %}
    {% do prata_ensure_own_tables() if flags.WHICH in ['seed', 'snapshot'] %}
    {% do prata_record_dbt_run(results) if flags.WHICH in ['build', 'run', 'test', 'retry', 'seed', 'snapshot'] %}
  {% endif %}
  {% do return('') %}
{% endmacro %}

{# dbt's message without its heading, its trail of macros and the engine's excerpt of the SQL. #}
{% macro prata_plain_error(message) %}
  {% set body = modules.re.sub('^\\w+ Error in model .*\\n', '', message or 'Unknown error') %}
  {% do return(modules.re.split('\\n\\s*(?:> in macro|> called by|LINE \\d+:|\\tat )', body)[0].split() | join(' ')) %}
{% endmacro %}
