{# Files and not a cache, which Spark would work out again as soon as a table that it was read from changes. #}
{% macro spark__prata_stage(name, sql) %}
  {% set table = prata_vacant_staging_table(name) %}
  {% do prata_execute('create table ' ~ table ~ ' using parquet as ' ~ sql) %}
  {% do return(table) %}
{% endmacro %}

{% macro spark__prata_stage_picked(name, sql, tables, columns) %}{% do return(spark__prata_stage(name, sql)) %}{% endmacro %}

{% macro spark__prata_shared_step(name, sql) %}{% do return('select * from ' ~ spark__prata_stage(name, sql)) %}{% endmacro %}

{% macro spark__prata_drop_staged(entity) %}
  {#- A catalog that is kept in memory has forgotten a dead run's schema, but its folder is still there. #}
  {% do prata_execute('create schema if not exists ' ~ prata_staging_schema(entity)) %}
  {% do prata_execute('drop schema ' ~ prata_staging_schema(entity) ~ ' cascade') %}
{% endmacro %}
