{#- Selects each data batch that shares a slot with an earlier one, its `parent_batch_id`. It replaces that batch, unless it
    `is_repeat`: it landed only because the other was missing from Bronze, which has since been restored.
    A manifest names the last batch of its name, and the last one like it, that its landing saw. Any after those were missing. #}
{% macro prata_links_sql(entity) %}
  with sound as (
    select
      batch_id, parent_batch_id, joins_batch_id, source_file, source_file_hash, source_modified, as_of, path_values, known_by,
      coalesce(last_with_name, '') as last_with_name, coalesce(last_alike, '') as last_alike,
      lag(batch_id) over (partition by source_file order by batch_id) as before_with_name,
      {#- It spans a batch that was discarded and then deleted. #}
      lag(batch_id) over (partition by coalesce(first_batch_id, batch_id) order by batch_id) as before_in_slot
    from {{ entity.manifests }} as manifests where kind = 'data' and coalesce(stated_batch_id = batch_id, true)
  ),
  missed_alike as (
    select later.batch_id, max(earlier.batch_id) as original
    from sound as later
    join sound as earlier on earlier.source_file_hash = later.source_file_hash and earlier.path_values = later.path_values
    where later.known_by is not null and earlier.batch_id > later.last_alike and earlier.batch_id < later.batch_id
      and (earlier.source_file <> later.source_file or later.known_by = 'bytes_once')
      and case later.known_by
        when 'date' then earlier.as_of = later.as_of
        when 'name' then earlier.source_modified = later.source_modified
        else true
      end
    group by later.batch_id
  ),
  candidates as (
    select
      later.batch_id,
      coalesce(case when missed.source_file_hash = later.source_file_hash then missed.batch_id end, original) as original,
      coalesce(parent.batch_id, later.before_in_slot, case when missed.as_of = later.as_of then missed.batch_id end, extended) as replaced
    from sound as later
    left join sound as parent on parent.batch_id = later.parent_batch_id and parent.batch_id < later.batch_id
    left join sound as missed
      on missed.batch_id = later.before_with_name and later.known_by is not null and missed.batch_id > later.last_with_name
    left join missed_alike on missed_alike.batch_id = later.batch_id
    left join (
      select joining.joins_batch_id as joined, max(earlier.batch_id) as extended
      from sound as joining join sound as earlier on earlier.batch_id = joining.parent_batch_id and earlier.batch_id < joining.joins_batch_id
      group by joining.joins_batch_id
    ) as joins on joined = later.batch_id
  )
  select batch_id, coalesce(original, replaced) as parent_batch_id, original is not null as is_repeat
  from candidates where coalesce(original, replaced) is not null
{% endmacro %}
