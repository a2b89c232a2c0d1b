{#- From the `outcomes` of all batches: which are replaced, which block, and what `role` each has in the table.
    The role is null for one that has no say, `rows`, or the name of the whole snapshot that it is part of. #}
{% macro prata_roles_sql(entity, outcomes) %}
  with slotted as (
    select
      *, max(case when outcome = 'accepted' then batch_id end) over (partition by slot) as slot_holder
    from ({{ outcomes }}) as outcomes
  ),
  {#- The same bytes under one date count once, even where a resend made one file the same as another. #}
  {% set of_content = "over (partition by coalesce(nullif(source_file_hash, ''), batch_id), _metadata_as_of, path_values" ~ prata_per_test(entity) ~ ')' %}
  copies as (
    select
      *, count(*) over (partition by slot) > 1 or count(*) {{ of_content }} > 1 as is_resent,
      slot_holder = batch_id and origin > min(case when slot_holder = batch_id then origin end) {{ of_content }} as is_copy
    from slotted
  ),
  standing as (
    select
      *, coalesce(slot_holder > batch_id or is_copy, false) as is_replaced,
      coalesce(slot_holder = batch_id and not is_copy, false) as is_part,
      coalesce(outcome in ('held', 'failed') and coalesce(slot_holder < batch_id, true), false) as is_held
    from copies
  ),
  deliveries as (
    select
      *,
      {% if entity.is_full %}
      {#- A held resend leaves the part that it would have replaced standing. #}
      bool_or(is_part) over delivered and not bool_or(is_held and slot_holder is null) over delivered as is_whole,
      coalesce(sum(case when is_part then record_count_quarantine end) over delivered, 0) = 0 as is_clean
    from standing window delivered as (partition by delivery)
      {% else %}is_part as is_whole, false as is_clean from standing{% endif %}
  ),
  newest as (
    select
      *{% for name, condition in [('last_whole', 'is_whole'), ('last_clean', 'is_whole and is_clean')] if entity.newer_supersedes %},
      coalesce(max(case when {{ condition }} then delivery end) over ({{ 'partition by bronze_load_id' if prata_per_test(entity) }}), 0) as {{ name }}{% endfor %}
    from deliveries
  ),
  placed as (
    select
      newest.*, is_held {{ 'and newest.delivery >= last_whole' if entity.newer_supersedes }} as is_blocking,
      case
        when not is_part then null
        {% if entity.strategy == 'overwrite' %}when newest.delivery <> last_whole then null
        {% elif entity.strategy == 'replace_partition' %}when not is_whole then null
        {#- A whole snapshot with nothing in quarantine settles every key. #}
        {% elif entity.deletes_absent and not entity.keeps_history %}when newest.delivery < last_clean then null
        {% endif %}
        {#- A snapshot acts as one, so a change in any part is a change in all. #}
        {% if entity.has_snapshots %}when is_whole then 'snapshot ' || parts_hash{% endif %}
        else 'rows'
      end as role
    from newest
    {% if entity.has_snapshots %}
    join (
      select delivery, md5({{ prata_joined('case when is_part then batch_id end', ' ', 'origin') }}) as parts_hash from standing group by delivery
    ) as snapshots on snapshots.delivery = newest.delivery
    {% endif %}
  )
  select *, is_pending or role is distinct from former_role as has_moved from placed
{% endmacro %}

{#- `prata test` judges many tests' batches in one ledger, each test being one load.
    Whatever compares a batch with others adds this to its `partition by` or `group by`. #}
{% macro prata_per_test(entity) %}
  {% do return(', bronze_load_id' if entity.get('is_under_test') else '') %}
{% endmacro %}
