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
{% macro spark__prata_change_rows(table, names, removed, rows, is_removed) %}
  {% do prata_merge_on_read(table) %}
  {% set added = [] %}
  {% for name in names if rows %}{% do added.append('added_' ~ loop.index) %}{% endfor %}
  {% set sql %}
    merge into {{ table }} as stored
    using (
      select batch_id, _metadata_row_number{% for name in added %}, null as {{ name }}{% endfor %} from {{ removed }}
      {% if rows %}union all select null, _metadata_row_number, {{ prata_names(names) }} from ({{ rows }}) as shaped{% endif %}
    ) as removed on {{ is_removed }}
    when matched then delete
    {% if rows %}when not matched and removed.batch_id is null then insert ({{ prata_names(names) }}) values ({{ prata_names(added, 'removed') }}){% endif %}
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}

{#- Left to itself, Iceberg writes again each file in which a row changes: in effect, the table. A mode that is set stays. #}
{% macro prata_merge_on_read(table) %}
  {% if not prata_fetch('show tblproperties ' ~ table) | selectattr('key', 'eq', 'write.merge.mode') | list %}
    {% do prata_execute('alter table ' ~ table ~ " set tblproperties ('write.merge.mode' = 'merge-on-read')") %}
  {% endif %}
{% endmacro %}
