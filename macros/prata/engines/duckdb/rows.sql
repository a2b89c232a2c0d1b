{% macro default__prata_overwrite_rows(table, condition, rows) %}
  {% do prata_execute('delete from ' ~ table ~ ' where ' ~ condition) %}
  {% if rows %}{% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}{% endif %}
{% endmacro %}

{% macro default__prata_upsert_rows(table, entity, key, rows) %}
  {% set staged = prata_stage('upserted', rows) %}
  {% do prata_execute('delete from ' ~ table ~ ' as stored using ' ~ staged ~ ' as given where stored.' ~ key ~ ' = given.' ~ key) %}
  {% do prata_execute('insert into ' ~ table ~ ' select * from ' ~ staged) %}
{% endmacro %}

{% macro default__prata_change_rows(table, names, doomed, rows, is_doomed) %}
  {% do prata_execute('delete from ' ~ table ~ ' as stored using ' ~ doomed ~ ' as doomed where ' ~ is_doomed) %}
  {% if rows %}{% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}{% endif %}
{% endmacro %}
