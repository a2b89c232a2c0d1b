{% macro default__prata_joined(sql, separator, order) %}string_agg({{ sql }}, {{ separator }}{{ ' order by ' ~ order if order }}){% endmacro %}

{% macro default__prata_chains_sql(links) %}
  with recursive links as ({{ links }}),
  chains as (
    select batch_id, parent_batch_id as first_batch_id from links where parent_batch_id not in (select batch_id from links)
    union all
    select links.batch_id, first_batch_id from links join chains on chains.batch_id = links.parent_batch_id
  )
  select * from chains
{% endmacro %}

{# One hash of several columns mixes them too little to be summed. #}
{% macro default__prata_checksum(names) -%}
  concat(count(*), '/', {{ names | length }}, '/', sum(hash(hash({{ prata_names(names) }}))))
{%- endmacro %}
