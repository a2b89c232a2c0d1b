{#- A rebuild aside, for `verify` and `plan`: the same macros as a build, writing only staged relations.
    `only_loaded` leaves out what has landed since the last build. #}
{% macro prata_rehearse(rules, only_loaded=false) %}
  {% do prata_configure_engine() %}
  {% set entity = prata_entity(rules) %}
  {% set memory = prata_recall(entity) %}
  {% set survey = prata_survey(entity, memory.batches if only_loaded else none) %}
  {% do prata_mark_pending(survey.batches, memory, {'mode': 'rebuild'}) %}
  {% set read = prata_assess(entity, survey.batches) %}
  {% set change = prata_change(entity, survey.batches, read, true) %}

  {% set tables = [prata_rehearse_table(entity, 'table', entity.domain, entity.name, change.rows)] %}
  {% if entity.shadow and only_loaded %}
    {% do tables.append(prata_rehearse_table(entity, 'shadow', 'control', entity.shadow_name, change.shadow_rows)) %}
  {% endif %}
  {% do return({
    'batches': survey.batches, 'memory': memory, 'tables': tables,
    'quarantine': prata_quarantine_movements(entity, survey.batches, read, memory),
    'miscounts': prata_fetch(prata_miscounts_sql(entity.table, entity.own_rows))
      if only_loaded and memory.entity and tables[0].stored_columns else [],
    'warning': prata_unseen_columns_warning(entity, survey.batches),
  }) %}
{% endmacro %}

{% macro prata_rehearse_table(entity, kind, schema, name, records) %}
  {% set shape = prata_shape(entity, kind == 'shadow') %}
  {% set rows = prata_shaped_sql(entity, shape, records) if records else prata_no_rows_sql(shape.columns) %}
  {% do return({
    'kind': kind, 'stored': prata_table(schema, name), 'stored_columns': prata_table_columns(schema, name),
    'rebuilt': prata_stage('rebuilt_' ~ kind, rows), 'rebuilt_columns': shape.columns,
  }) %}
{% endmacro %}

{% macro prata_no_rows_sql(columns) %}
  select {% for name, type in columns.items() %}cast(null as {{ type }}) as {{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor %}
  where false
{% endmacro %}

{# Counts, by column and reason, the quarantine rows that a rebuild would open (`enters`) and close. #}
{% macro prata_quarantine_movements(entity, batches, read, memory) %}
  {% set open = prata_open_quarantine_sql(entity, batches, read) %}
  {% set rebuilt %}
    select quarantine_id, campo_com_erro, regra_violada, 1 as side
    from ({{ prata_quarantine_rows_sql(entity, open, "''", prata_now()) if open }}) as rebuilt
    where not {{ prata_is_of_batches(batches | selectattr('is_replaced') | list) }}
  {% endset %}
  {% set stored %}
    select quarantine_id, campo_com_erro, regra_violada, -1 as side from {{ prata_table('quarantine', 'records') }}
    where {{ entity.own_rows }} and status = 'SILVER_TECH_QUARANTINED'
  {% endset %}
  {% set both = prata_union([rebuilt if open, stored if memory.entity]) %}
  {% set sql %}
    select balance > 0 as enters, campo_com_erro as field, regra_violada as reason, count(*) as records
    from (select campo_com_erro, regra_violada, sum(side) as balance from ({{ both }}) as sides group by quarantine_id, 1, 2) as moved
    where balance <> 0 group by 1, 2, 3 order by 1 desc, 4 desc, 2, 3
  {% endset %}
  {% do return(prata_fetch(sql) if both else []) %}
{% endmacro %}
