{#- The one answer to "is there work?". prata's Python renders this file too, without dbt, so it calls nothing outside itself. #}

{# Over a folder's files, by `name`, `size` and `modified`. Empty ones are left out, since Spark does not list them. #}
{% macro prata_signature_sql() -%}
  concat_ws(' ', count(nullif(size, 0)), sum(nullif(size, 0)), sum(case when size > 0 then modified end), max(case when size > 0 then name end))
{%- endmacro %}

{#- One row. `landed` has each folder's `batch_id` and `bronze_signature`; `control` is that schema's name;
    `table` is the entity's, or none if it or its shadow is missing. #}
{% macro prata_work_sql(entity, landed, control, table, has_leases) %}
  with folders as (
    select
      count(case when known.batch_id is null then 1 end) as new_batches,
      count(case when landed.batch_id is null then 1 end) as lost_batches,
      count(case when landed.bronze_signature is distinct from known.bronze_signature or is_blocking then 1 end) as unsettled
    from {{ landed }} as landed
    full join (select * from {{ control }}.batches where {{ entity.own_rows }}) as known on known.batch_id = landed.batch_id
  ),
  unfinished as (
    select count(*) as running from {{ control }}.control_silver_technical_loads
    where {{ entity.own_rows }} and status = 'SILVER_TECH_RUNNING'
  ),
  asked as (select count(*) as requests from {{ control }}.reprocess_requests where {{ entity.own_rows }}),
  loaded as (
    select
      count(case when row_count <> found then 1 end) as miscounted,
      count(case when error_message is null and row_count is not null and min_quality_score = {{ entity.min_quality_score }}
        and transformation_version = '{{ entity.version }}' and model_version = transformation_version then 1 end) as as_loaded
    from {{ control }}.entities cross join (select {{ 'count(*) as found from ' ~ table if table else '-1 as found' }}) as counted
    where {{ entity.own_rows }}
  ),
  summed as (
    select *, unsettled + running + requests > 0 or as_loaded = 0 as has_load
    from folders cross join unfinished cross join asked cross join loaded
  )
  select
    new_batches, lost_batches, running, requests,
    {#- With nothing to load, such a table is left for the tests to report. #}
    miscounted > 0 and has_load as needs_refill,
    miscounted > 0 or has_load
      {% if has_leases %}or exists (select 1 from {{ control }}.leases where {{ entity.own_rows }}){% endif %} as has_work
  from summed
{% endmacro %}
