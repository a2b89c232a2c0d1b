{% macro default__prata_stage(name, sql) %}
  {% do prata_execute('create or replace temporary table prata_' ~ name ~ ' as ' ~ sql) %}
  {% do return('prata_' ~ name) %}
{% endmacro %}

{% macro default__prata_shared_step(name, sql) %}{% do return(sql) %}{% endmacro %}

{% macro default__prata_drop_staged(entity) %}{% endmacro %}
