{% macro spark__prata_overwrite_rows(table, condition, rows) %}
  {% do prata_execute('insert into ' ~ table ~ ' replace where ' ~ condition ~ ' ' ~ rows if rows else 'delete from ' ~ table ~ ' where ' ~ condition) %}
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
