{# The whole step from Bronze to Silver for one entity, for every write strategy. #}
{% materialization prata_silver, default %}
  {% do prata_configure_engine() %}
  {% do prata_prepare_warehouse() %}
  {% set entity = prata_entity(model.config.meta.prata) %}
  {% do prata_run_hooks(pre_hooks) %}
  {% do prata_stand_in(entity) if prata_is_trial() %}
  {% set loaded = 0 if prata_is_trial() else prata_load(entity) %}
  {% set built = prata_finish_model(entity.domain, entity.name, loaded ~ (' batch' if loaded == 1 else ' batches')) %}
  {% do prata_run_hooks(post_hooks) %}
  {% do return(built) %}
{% endmaterialization %}

{# Returns how many batches it took. #}
{% macro prata_load(entity) %}
  {% set is_in_doubt = prata_heal(entity, prata_take_lease(entity)) %}
  {% set entity = prata_with_manifests(entity) %}
  {% do prata_guard_against_other_entity(entity) %}
  {% set stored_columns = prata_table_columns(entity.domain, entity.name) %}
  {% set has_tables = stored_columns and (not entity.shadow or prata_table_columns('control', entity.shadow_name)) %}
  {% set work = prata_fetch(prata_work_sql(entity, entity.manifests, prata_table('control'), has_tables and entity.table, false))[0] %}
  {% set done = prata_take_batches(entity, work, stored_columns, has_tables, is_in_doubt)
    if work.has_work or is_in_doubt or should_full_refresh() else {'attempts': 0, 'warning': entity.loaded.warning} %}
  {% do log(entity.id ~ ': warning: ' ~ done.warning, info=true) if done.warning %}
  {% do prata_audit(entity, done.warning, done.get('since')) %}
  {% do prata_release_lease(entity) %}
  {% do prata_configure_engine() if 'prata_memory_limit' in graph %}
  {% do return(done.attempts) %}
{% endmacro %}

{% macro prata_take_batches(entity, work, stored_columns, has_tables, is_in_doubt) %}
  {% set asked = prata_requested_modes(entity) if work.requests else {} %}
  {% set lost = prata_guard_against_lost_batches(entity, asked) if work.lost_batches else [] %}
  {% do prata_guard_against_restored(entity, asked) %}
  {% set extent = prata_extent(entity, asked, has_tables, work.needs_refill and not is_in_doubt) %}
  {% set started = prata_now() %}

  {% set entity = prata_with_pending(entity, 'changed' if extent.mode == 'increment' else 'all', extent.get('reason'), work.requests) %}
  {% set attempts = prata_start_attempts(entity, work, stored_columns, started) %}

  {% set entity = prata_with_outcomes(entity) %}
  {% set changed = prata_batches(entity, 'has_moved or is_replaced <> former_is_replaced' ~ (' or is_resent' if is_in_doubt else '')) %}
  {% do prata_guard_against_damage(entity, changed) %}
  {% do prata_guard_against_rule_change(entity, changed, asked) %}
  {% set rewritten = prata_rewritten(entity) %}
  {% set was_sound = attempts and extent.mode == 'increment' and prata_has_proven_keys(entity, stored_columns) %}

  {% do prata_renew_lease(starts_writing=true) %}
  {% do prata_begin() %}
  {% do prata_follow_erasures(entity, rewritten) if rewritten %}
  {% do prata_write_silver(entity, changed, stored_columns, 'rebuild' if is_in_doubt else extent.mode) %}
  {% set now = prata_now() %}
  {% do prata_write_quarantine(entity, changed, now, is_in_doubt) %}
  {% do prata_store_ledger(entity, now, lost) %}
  {% if changed or rewritten or asked or is_in_doubt or extent.mode != 'increment' %}
    {% do prata_update_entity(entity, {
      'transformation_version': prata_literal(entity.version), 'loaded_at': prata_timestamp(now),
      'row_count': prata_fetch('select count(*) as row_count from ' ~ entity.table)[0].row_count,
    }) %}
  {% endif %}
  {% do prata_upsert_rows(prata_loads_name(), entity, 'silver_tech_load_id', prata_attempts_sql(entity, started, now)) if attempts %}
  {% do prata_close_requests(entity, now) if asked or is_in_doubt %}
  {% do prata_commit() %}

  {% do return({'attempts': attempts, 'warning': prata_unseen_columns_warning(entity), 'since': started if was_sound else none}) %}
{% endmacro %}

{# A load has transactions of its own, so every hook runs outside them, whichever kind it is. #}
{% macro prata_run_hooks(hooks) %}
  {% for hook in hooks if not prata_is_trial() %}
    {% set sql = render(hook.sql) | trim %}
    {% do prata_execute(sql) if sql %}
  {% endfor %}
{% endmacro %}

{# Where a project's own generate_schema_name puts the model elsewhere, a view there leads to the table. #}
{% macro prata_finish_model(schema, name, message) %}
  {% set is_elsewhere = (this.schema, this.identifier) != (schema, name) %}
  {% do prata_execute('create or replace view ' ~ this ~ ' as select * from ' ~ prata_table(schema, name)) if is_elsewhere %}
  {% do prata_describe_and_grant(this.incorporate(path={'schema': schema, 'identifier': name}, type='table')) %}
  {% do prata_describe_and_grant(this.incorporate(type='view')) if is_elsewhere %}
  {% do store_raw_result('main', message=message, code='OK', rows_affected=none) %}
  {% do return({'relations': [this.incorporate(type='view' if is_elsewhere else 'table')]}) %}
{% endmacro %}
