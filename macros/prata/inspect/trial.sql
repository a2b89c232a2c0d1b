{#- Rows are compared by batch and number. Stages the rebuilt table with each batch of a trial under the id that it `stands_for`. #}
{% macro prata_under_stored_ids(table, stands_for) %}
  {% set pairs = [] %}
  {% for new, old in stands_for.items() %}{% do pairs.append({'_new_id': new, '_old_id': old}) %}{% endfor %}
  {% set sql %}
    select
      {{ prata_names(table.rebuilt_columns | reject('eq', '_metadata_batch_id') | list) }},
      coalesce(_old_id, _metadata_batch_id) as _metadata_batch_id
    from {{ table.rebuilt }} as rebuilt
    left join ({{ prata_records(pairs, {'_new_id': 'string', '_old_id': 'string'}) }}) as ids on _new_id = _metadata_batch_id
  {% endset %}
  {% do return(prata_stage('under_stored_ids', sql)) %}
{% endmacro %}
