{# Runs a query once and keeps its rows until the load or the operation ends. Returns the name to select from. #}
{% macro prata_stage(name, sql) %}{% do return(adapter.dispatch('prata_stage')(name, sql)) %}{% endmacro %}

{# The same, for a query that picks a few rows, with these data `columns`, from all over large `tables`. #}
{% macro prata_stage_picked(name, sql, tables, columns) %}{% do return(adapter.dispatch('prata_stage_picked')(name, sql, tables, columns)) %}{% endmacro %}

{# The body of a named step that its statement reads several times. Spark would work it out for each. #}
{% macro prata_shared_step(name, sql) %}{% do return(adapter.dispatch('prata_shared_step')(name, sql)) %}{% endmacro %}

{# Removes what was staged for an entity, by a dead run too; with no entity, for the model or operation at hand. #}
{% macro prata_drop_staged(entity=none) %}{% do adapter.dispatch('prata_drop_staged')(entity) %}{% endmacro %}

{# In the session's own catalog, so that it never shows among Silver's schemas. #}
{% macro prata_staging_schema(entity=none) %}
  {% set rules = entity or model.get('config', {}).get('meta', {}).get('prata') %}
  {% do return('spark_catalog.prata_staging__' ~ (rules.domain ~ '__' ~ rules.name if rules else invocation_id[:8])) %}
{% endmacro %}

{% macro prata_vacant_staging_table(name) %}
  {% set table = prata_staging_schema() ~ '.' ~ name ~ '_' ~ invocation_id[:8] %}
  {% do prata_execute('create schema if not exists ' ~ prata_staging_schema()) %}
  {% do prata_execute('drop table if exists ' ~ table) %}
  {% do return(table) %}
{% endmacro %}
