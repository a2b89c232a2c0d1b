{#- A rebuild aside, for `verify` and `plan`: the same macros as a build, writing only staged relations.
    `only_loaded` leaves out what has landed since the last build. #}
{% macro prata_rebuild_aside(rules, only_loaded=false) %}
  {% set all = prata_inspected(rules) %}
  {% set loaded = '(select * from ' ~ all.manifests ~ ' as landed semi join ' ~ all.known ~ ' as known using (batch_id))' %}
  {% set entity = prata_with_outcomes(prata_with_pending(dict(all, manifests=loaded) if only_loaded else all, 'all')) %}
  {% set batches = prata_batches(entity, 'true', '*') %}
  {% set change = prata_change(entity, batches, true) %}

  {% set tables = [prata_rebuilt_table(entity, 'table', entity.domain, entity.name, change.rows)] %}
  {% if entity.shadow and only_loaded %}
    {% do tables.append(prata_rebuilt_table(entity, 'shadow', 'control', entity.shadow_name, change.shadow_rows)) %}
  {% endif %}
  {% do return({
    'batches': batches, 'damaged': prata_damaged_after_loading(batches), 'loaded_version': entity.loaded.get('transformation_version'), 'tables': tables,
    'unmatched': prata_fetch('select batch_id, landed.kind is null as is_lost from ' ~ all.manifests ~ ' as landed full join ' ~ all.known
      ~ ' as known using (batch_id) where landed.kind is null or known.kind is null order by 1'),
    'quarantine': prata_quarantine_movements(entity, batches),
    'miscounts': prata_fetch(prata_miscounts_sql(entity.table, entity.own_rows, prata_stored_format() > 1))
      if only_loaded and entity.loaded and tables[0].stored_columns else [],
    'warned': prata_warning_counts(entity, tables[0].rebuilt),
    'warning': prata_unseen_columns_warning(entity),
  }) %}
{% endmacro %}

{% macro prata_rebuilt_table(entity, kind, schema, name, records) %}
  {% set shape = prata_shape(entity, kind == 'shadow') %}
  {% set rows = prata_shaped_sql(entity, shape, records) if records else prata_no_rows_sql(shape.columns) %}
  {% do return({
    'kind': kind, 'stored': prata_table(schema, name), 'stored_columns': prata_table_columns(schema, name),
    'rebuilt': prata_stage('rebuilt_' ~ kind, rows), 'rebuilt_columns': shape.columns,
  }) %}
{% endmacro %}

{# For each `warn` rule, its name and how many of a table's rows break it. #}
{% macro prata_warning_counts(entity, table) %}
  {% if not entity.warn_rules %}{% do return([]) %}{% endif %}
  {% set sql %}
    select {% for rule in entity.warn_rules -%}
      count(case when {{ prata_names_rule('_metadata_warnings', rule) }} then 1 end) as rule_{{ loop.index0 }}{{ ', ' if not loop.last }}
    {%- endfor %}
    from {{ table }}{{ ' where _metadata_is_current' if entity.keeps_history }}
  {% endset %}
  {% do return(zip(entity.warn_rules | map(attribute='name'), prata_fetch(sql)[0].values() | map('int')) | list) %}
{% endmacro %}

{# Counts, by column and reason, the quarantine rows that a rebuild would open (`enters`) and close. #}
{% macro prata_quarantine_movements(entity, batches) %}
  {% set open = prata_open_quarantine_sql(entity, batches) %}
  {% set rebuilt %}
    select quarantine_id, campo_com_erro, regra_violada, 1 as side
    from ({{ prata_quarantine_rows_sql(entity, open, "''", prata_now()) if open }}) as rebuilt
    where not {{ prata_is_of_batches(batches | selectattr('is_replaced') | list) }}
  {% endset %}
  {% set stored %}
    select quarantine_id, campo_com_erro, regra_violada, -1 as side from {{ prata_table('quarantine', 'records') }}
    where {{ entity.own_rows }} and status = 'SILVER_TECH_QUARANTINED'
  {% endset %}
  {% set both = prata_union([rebuilt if open, stored if entity.loaded]) %}
  {% set sql %}
    select balance > 0 as enters, campo_com_erro as field, regra_violada as reason, count(*) as records
    from (select campo_com_erro, regra_violada, sum(side) as balance from ({{ both }}) as sides group by quarantine_id, 1, 2) as moved
    where balance <> 0 group by 1, 2, 3 order by 1 desc, 4 desc, 2, 3
  {% endset %}
  {% do return(prata_fetch(sql) if both else []) %}
{% endmacro %}
