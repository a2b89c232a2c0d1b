{# The generated dbt tests. None selects a data column, so that stored failures hold no personal values. #}

{% test prata_unique_key(model, key) %}
  {{ prata_repeated_keys_sql(prata_unproven(model, key), key) }}
{% endtest %}

{% test prata_required_values(model, columns, unless=none, may_be_blanked=false) %}
  {{ prata_rows_with_nulls_sql(model, columns, unless, may_be_blanked) }}
{% endtest %}

{% test prata_one_current_row(model, key) %}
  {{ prata_repeated_keys_sql(prata_unproven(model, key, true), key, '_metadata_is_current') }}
  union all
  select 1 from {{ model }} where _metadata_is_current is distinct from (_metadata_valid_to is null)
{% endtest %}

{% test prata_no_overlap(model, key) %}
  {{ prata_overlaps_sql(prata_unproven(model, key, true), key) }}
  union all
  select 'has no length' from {{ model }} where _metadata_valid_from is null or _metadata_valid_to <= _metadata_valid_from
{% endtest %}

{% test prata_no_held_batch(model, domain, entity) %}
  select batch_id, source_file, reason from {{ prata_table('control', 'batches') }}
  where {{ prata_rows_of(domain, entity) }} and is_blocking
{% endtest %}

{% test prata_counts_reconcile(model, domain, entity) %}
  {{ prata_miscounts_sql(prata_table(domain, entity), prata_rows_of(domain, entity)) }}
{% endtest %}

{% macro prata_miscounts_sql(table, own_rows, has_erased=true) %}
  select batch_id, 'Bronze is not Silver + duplicates + quarantine + erased' as fault
  from {{ prata_loads() }} where {{ own_rows }} and {{ prata_counts_disagree(has_erased) }}
  union all
  select batch_id, 'quarantine.records does not hold the rows that were counted'
  from {{ prata_table('control', 'batches') }} as batches
  left join (
    select batch_id, count(*) as kept from {{ prata_table('quarantine', 'records') }}
    where {{ own_rows }} and source_row_number > 0 and status <> 'SILVER_TECH_REPROCESSED' group by batch_id
  ) as quarantined using (batch_id)
  where {{ own_rows }} and outcome = 'accepted' and coalesce(kept, 0) <> record_count_quarantine
  union all
  select null, 'the table does not hold the rows that the last load left'
  from {{ prata_table('control', 'entities') }} cross join (select count(*) as found from {{ table }}) as counted
  where {{ own_rows }} and row_count <> found
{% endmacro %}
