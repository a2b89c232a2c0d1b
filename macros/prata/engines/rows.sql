{#- Ways to change a table's rows. Each is a single write on an engine that has no transactions. #}

{# Puts the `rows`, a select or none, in the place of all that meet a condition on the table's `parted_by`. #}
{% macro prata_overwrite_rows(table, condition, rows) %}{% do adapter.dispatch('prata_overwrite_rows')(table, condition, rows) %}{% endmacro %}
{% macro default__prata_overwrite_rows(table, condition, rows) %}
  {% do prata_execute('delete from ' ~ table ~ ' where ' ~ condition) %}
  {% if rows %}{% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}{% endif %}
{% endmacro %}
{% macro spark__prata_overwrite_rows(table, condition, rows) %}
  {% do prata_execute('insert into ' ~ table ~ ' replace where ' ~ condition ~ ' ' ~ rows if rows else 'delete from ' ~ table ~ ' where ' ~ condition) %}
{% endmacro %}

{# Adds an entity's rows to one of the product's tables, each in the place of the one that has its `key`. #}
{% macro prata_upsert_rows(table, entity, key, rows) %}{% do adapter.dispatch('prata_upsert_rows')(table, entity, key, rows) %}{% endmacro %}
{% macro default__prata_upsert_rows(table, entity, key, rows) %}
  {% set staged = prata_stage('upserted', rows) %}
  {% do prata_execute('delete from ' ~ table ~ ' as stored using ' ~ staged ~ ' as given where stored.' ~ key ~ ' = given.' ~ key) %}
  {% do prata_execute('insert into ' ~ table ~ ' select * from ' ~ staged) %}
{% endmacro %}
{% macro spark__prata_upsert_rows(table, entity, key, rows) %}
  {% set sql %}
    merge into {{ table }} as stored using ({{ rows }}) as given
    on stored.domain = {{ prata_literal(entity.domain) }} and stored.entity = {{ prata_literal(entity.name) }} and stored.{{ key }} = given.{{ key }}
    when matched then update set *
    when not matched then insert *
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}

{# Removes the doomed records from Silver or its shadow (a staged relation, 'all' or none) and adds the rows. #}
{% macro prata_change_rows(table, names, doomed, rows) %}
  {% if doomed == 'all' %}
    {% do prata_overwrite_rows(table, 'true', rows) %}
  {% elif doomed %}
    {% do adapter.dispatch('prata_change_rows')(table, names, doomed, rows, 'stored._metadata_row_number = doomed._metadata_row_number'
      ~ ' and coalesce(stored._metadata_parent_batch_id, stored._metadata_batch_id) = doomed.batch_id') %}
  {% elif rows %}
    {% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}
  {% endif %}
{% endmacro %}
{% macro default__prata_change_rows(table, names, doomed, rows, is_doomed) %}
  {% do prata_execute('delete from ' ~ table ~ ' as stored using ' ~ doomed ~ ' as doomed where ' ~ is_doomed) %}
  {% if rows %}{% do prata_execute('insert into ' ~ table ~ ' ' ~ rows) %}{% endif %}
{% endmacro %}
{#- A new row's `batch_id` is null, so it meets no stored one. #}
{% macro spark__prata_change_rows(table, names, doomed, rows, is_doomed) %}
  {% set added = [] %}
  {% for name in names if rows %}{% do added.append('added_' ~ loop.index) %}{% endfor %}
  {% set sql %}
    merge into {{ table }} as stored
    using (
      select batch_id, _metadata_row_number{% for name in added %}, null as {{ name }}{% endfor %} from {{ doomed }}
      {% if rows %}union all select null, _metadata_row_number, {{ prata_names(names) }} from ({{ rows }}) as shaped{% endif %}
    ) as doomed on {{ is_doomed }}
    when matched then delete
    {% if rows %}when not matched and doomed.batch_id is null then insert ({{ prata_names(names) }}) values ({{ prata_names(added, 'doomed') }}){% endif %}
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}
