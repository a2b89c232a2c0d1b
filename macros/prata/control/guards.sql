{# An unmounted or half-copied Bronze must not pass for an empty one. Returns the batches that the load goes on without. #}
{% macro prata_guard_against_lost_batches(entity, asked) %}
  {% set lost = prata_fetch('select batch_id, outcome, reason from ' ~ entity.known ~ ' as known anti join ' ~ entity.manifests ~ ' as landed using (batch_id) order by 1') %}
  {#- A withdrawn batch, or a stray copy of a folder, may be deleted. #}
  {% set needed = lost | rejectattr('outcome', 'eq', 'withdrawn') | rejectattr('reason', 'eq', 'missing_batch_id') | list %}
  {% if needed and 'rebuild' not in asked and not should_full_refresh() %}
    {% do prata_give_up(entity, entity.bronze_folder ~ ' lacks ' ~ needed | length
      ~ ' of the batches that ' ~ entity.id ~ ' was loaded from, such as '
      ~ needed[0].batch_id ~ '. Restore them, or run `prata reprocess ' ~ entity.id ~ ' --rebuild --reason TEXT` to go on without them.') %}
  {% endif %}
  {% do return(lost) %}
{% endmacro %}

{# The table may be the one good copy of such a batch. #}
{% macro prata_guard_against_damage(entity, batches) %}
  {% for batch in prata_damaged_after_loading(batches) %}
    {% do prata_give_up(entity, 'Batch ' ~ batch.batch_id ~ ' was damaged after it was loaded, so ' ~ entity.id ~ ' stays as it is. '
      ~ batch.reason ~ ': ' ~ batch.message) %}
  {% endfor %}
{% endmacro %}

{% macro prata_guard_against_rule_change(entity, batches, asked) %}
  {% if entity.loaded.get('transformation_version') == entity.version or 'rule_change' in asked %}
    {% do return(none) %}
  {% endif %}
  {% set newly_held = batches | selectattr('former_outcome', 'eq', 'accepted') | selectattr('reason') | rejectattr('is_replaced') | list %}
  {% if newly_held %}
    {% set first = newly_held[0] %}
    {% do prata_give_up(entity, 'The changed rules would hold ' ~ newly_held | length ~ (' batches' if newly_held[1:] else ' batch')
      ~ ' accepted before, so ' ~ entity.id ~ ' stays under the old ones. ' ~ first._metadata_source_file ~ ': ' ~ first.reason ~ ': ' ~ first.message
      ~ ' See what would change with `prata plan ' ~ entity.id
      ~ '`; then undo the edit, or run `prata reprocess ' ~ entity.id ~ ' --rule-change --reason TEXT`.') %}
  {% endif %}
{% endmacro %}

{% macro prata_give_up(entity, message) %}
  {% do prata_record_failure(entity, message) %}
  {% do prata_stop(message) %}
{% endmacro %}
