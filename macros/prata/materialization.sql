{# The whole step from Bronze to Silver for one entity, for every write strategy. #}
{% materialization prata_silver, default %}
  {% do prata_configure_engine() %}
  {% do prata_prepare_warehouse() %}
  {% set entity = prata_entity(model.config.meta.prata) %}
  {% do prata_run_hooks(pre_hooks) %}
  {% set loaded = prata_load(entity) %}
  {% set built = prata_finish_model(entity.domain, entity.name, loaded ~ (' batch' if loaded == 1 else ' batches')) %}
  {% do prata_run_hooks(post_hooks) %}
  {% do return(built) %}
{% endmaterialization %}

{# A load has transactions of its own, so every hook runs outside them, whichever kind it is. #}
{% macro prata_run_hooks(hooks) %}
  {% for hook in hooks %}
    {% set sql = render(hook.sql) | trim %}
    {% do prata_execute(sql) if sql %}
  {% endfor %}
{% endmacro %}

{% macro prata_load(entity) %}
  {% set abandoned = prata_take_lease(entity) %}
  {% set survey = prata_survey(entity) %}
  {% set memory = prata_recall(entity) %}
  {% set stored_columns = prata_table_columns(entity.domain, entity.name) %}
  {% do prata_guard_against_lost_batches(entity, survey, memory) %}
  {% set is_in_doubt = prata_heal_memory(entity, memory, abandoned) %}
  {% set extent = prata_extent(entity, memory, stored_columns) %}
  {% do prata_mark_pending(survey.batches, memory, extent) %}
  {% set pending = survey.batches | selectattr('is_pending') | list %}
  {% set attempted = pending | rejectattr('withdrawn') | list %}
  {% do prata_start_attempts(entity, attempted, memory, stored_columns) %}

  {% if pending or memory.requests or is_in_doubt or extent.mode != 'increment' %}
    {% set read = prata_assess(entity, survey.batches) %}
    {% do prata_guard_against_rule_change(entity, survey.batches, memory) %}

    {% do prata_renew_lease(starts_writing=true) %}
    {% do prata_begin() %}
    {% do prata_write_silver(entity, survey.batches, read, stored_columns, 'rebuild' if is_in_doubt else extent.mode) %}
    {% set now = prata_now() %}
    {% do prata_write_quarantine(entity, survey.batches, read, now, is_in_doubt) %}
    {% do prata_remember_batches(entity, survey, now) %}
    {% do prata_remember_entity(entity, {
      'transformation_version': prata_literal(entity.version), 'loaded_at': prata_timestamp(now),
      'row_count': prata_fetch('select count(*) as row_count from ' ~ entity.table)[0].row_count,
    }) %}
    {% do prata_write_attempts(entity, attempted, now) %}
    {% do prata_close_requests(entity, now) if memory.requests or is_in_doubt %}
    {% do prata_commit() %}
  {% endif %}

  {% set warning = prata_unseen_columns_warning(entity, survey.batches) %}
  {% do log(entity.id ~ ': warning: ' ~ warning, info=true) if warning %}
  {% set was_sound = extent.mode == 'increment' and memory.entity.get('duplicate_keys') == 0 %}
  {% do prata_audit(entity, warning, attempted[0].started_at if attempted and was_sound else none) %}
  {% do prata_release_lease(entity) %}
  {% do return(attempted | length) %}
{% endmacro %}

{# Judges the pending batches and settles the standing of all. Writes nothing; returns what was read. #}
{% macro prata_assess(entity, batches) %}
  {% set pending = batches | selectattr('is_pending') | list %}
  {% do prata_take_census(entity, pending | rejectattr('withdrawn') | list) %}
  {% do prata_stage_catalog(entity, batches) %}
  {% do entity.update({'evolved': prata_evolved_columns(batches | rejectattr('withdrawn') | rejectattr('hold'))}) %}
  {% set read = prata_judge(entity, pending) %}
  {% do prata_settle_standing(entity, batches) %}
  {% do entity.update({'evolved': prata_evolved_columns(batches | selectattr('outcome', 'eq', 'accepted') | rejectattr('is_replaced'))}) %}
  {% do return(read) %}
{% endmacro %}

{# Where a project's own generate_schema_name puts the model elsewhere, a view there leads to the table. #}
{% macro prata_finish_model(schema, name, message) %}
  {% set is_elsewhere = (this.schema, this.identifier) != (schema, name) %}
  {% do prata_execute('create or replace view ' ~ this ~ ' as select * from ' ~ prata_table(schema, name)) if is_elsewhere %}
  {% do store_raw_result('main', message=message, code='OK', rows_affected=none) %}
  {% do return({'relations': [this.incorporate(type='view' if is_elsewhere else 'table')]}) %}
{% endmacro %}
