{% macro default__prata_overwrite_rows(table, condition, rows) %}
  {% do prata_execute('delete from ' ~ table ~ ' where ' ~ condition) %}
  {% if rows %}{% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}{% endif %}
{% endmacro %}

{% macro default__prata_upsert_rows(table, entity, key, rows) %}
  {% set staged = prata_stage('upserted', rows) %}
  {% do prata_execute('delete from ' ~ table ~ ' where ' ~ entity.own_rows ~ ' and ' ~ key ~ ' in (select ' ~ key ~ ' from ' ~ staged ~ ')') %}
  {% do prata_execute('insert into ' ~ table ~ ' by name select * from ' ~ staged) %}
{% endmacro %}

{% macro default__prata_change_rows(table, names, removed, rows, is_removed) %}
  {% do prata_execute('delete from ' ~ table ~ ' as stored using ' ~ removed ~ ' as removed where ' ~ is_removed) %}
  {% if rows %}{% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}{% endif %}
{% endmacro %}
