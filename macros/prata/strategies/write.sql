{# Brings the table and its shadow in step with the ledger, of which these rows have `changed`. #}
{% macro prata_write_silver(entity, changed, stored_columns, mode) %}
  {% set shape = prata_shape(entity) %}
  {% set columns = shape.columns | list %}
  {#- Evolution adds columns at the end. Any other change of shape takes a new table. #}
  {% set is_new = mode == 'rebuild' or stored_columns | list != columns[:stored_columns | length] %}
  {% set targets = [{'table': entity.table, 'shape': shape, 'takes': 'rows', 'loses': 'removed'}] %}
  {% if entity.shadow %}
    {% do targets.append({'table': entity.shadow, 'shape': prata_shape(entity, true), 'takes': 'shadow_rows', 'loses': 'shadow_removed'}) %}
  {% endif %}

  {% for name in columns[stored_columns | length:] if not is_new %}
    {% for target in targets %}{% do prata_add_column(target.table, name, shape.columns[name]) %}{% endfor %}
  {% endfor %}
  {% set change = prata_change(entity, changed, is_new or mode == 'refill') %}
  {% if not change %}{% do return(none) %}{% endif %}
  {% set removed = {} %}
  {% for name in ['removed', 'shadow_removed'] if name in change %}
    {% do removed.update({name: prata_stage_removed(entity, name, change[name]) if change[name] and not change.from_nothing else none}) %}
  {% endfor %}

  {% do prata_bound_memory(entity.columns | length) %}
  {% for target in targets %}
    {% set rows = change[target.takes] and prata_shaped_sql(entity, target.shape, change[target.takes]) %}
    {% if is_new %}
      {% do prata_replace_table(target.table, target.shape.columns, rows, entity.key_columns) %}
    {% else %}
      {% do prata_change_rows(target.table, target.shape.columns, 'all' if change.from_nothing else removed.get(target.loses, removed.removed), rows) %}
    {% endif %}
  {% endfor %}
  {% if is_new and not entity.shadow %}
    {% do prata_execute('drop table if exists ' ~ prata_table('control', entity.shadow_name)) %}
  {% endif %}
{% endmacro %}

{% macro prata_stage_removed(entity, name, selects) %}
  {% set sql %}
    select distinct batch._metadata_batch_id as batch_id, removed._metadata_row_number
    from ({{ prata_union(selects) }}) as removed
    join {{ entity.batches }} as batch on batch._origin = removed._origin
  {% endset %}
  {% do return(prata_stage(name, sql)) %}
{% endmacro %}
