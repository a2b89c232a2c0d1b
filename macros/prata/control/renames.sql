{#- An entity is known by its first name, which never changes. A build starts by moving each one that this target has under
    another name than its model's. The old name's table stays, for its readers, until `prata drop`. #}

{% macro prata_follow_renames(models, stored) %}
  {% set wanted = {} %}
  {% for rules in models %}{% do wanted.update({rules.get('first_name', rules.id): rules.id}) %}{% endfor %}
  {% set moves = {} %}
  {% for first, id in stored.items() if wanted.get(first, id) != id %}{% do moves.update({id: wanted[first]}) %}{% endfor %}
  {% set taken = stored.values() | list %}
  {#- A name that its holder does not leave stops the move, and then the entity's load says why. #}
  {% for _ in moves | list %}
    {% for old, new in moves.items() | list if new in taken and new not in moves %}{% do moves.pop(old) %}{% endfor %}
  {% endfor %}

  {#- Always in the same order, so that the run after a killed one repeats the step that was cut short. #}
  {% for _ in range(2 * moves | length) if moves %}
    {% set ready = moves | dictsort | rejectattr(1, 'in', taken) | list %}
    {% set old, new = ready[0] if ready else (moves | min, prata_name_in_transit(moves | min)) %}
    {% do prata_move_entity(old, new) %}
    {% do taken.remove(old) %}{% do taken.append(new) %}
    {% set destination = moves.pop(old) %}
    {% do moves.update({new: destination}) if new != destination %}
  {% endfor %}

  {#- A new entity under an old name must not show the old one's rows. #}
  {% for rules in models if rules.first_name and rules.id not in taken and rules.first_name not in stored %}
    {% do prata_execute('drop table if exists ' ~ prata_table(rules.domain, rules.name)) if prata_table_columns(rules.domain, rules.name) %}
  {% endfor %}
{% endmacro %}

{# Each entity's name on this target, by its first name. #}
{% macro prata_stored_names() %}
  {% set names = {} %}
  {% for row in prata_fetch('select * from ' ~ prata_table('control', 'entities')) %}
    {% do names.update({row.first_name or row.domain ~ '.' ~ row.entity: row.domain ~ '.' ~ row.entity}) %}
  {% endfor %}
  {% do return(names) %}
{% endmacro %}

{# Where one of two that swap names waits for the other. #}
{% macro prata_name_in_transit(id) %}{% do return('control.renaming__' ~ local_md5(id)[:12]) %}{% endmacro %}

{% macro prata_named(id) %}
  {% set domain, name = id.split('.') %}
  {% do return({'id': id, 'domain': domain, 'name': name, 'shadow_name': 'shadow__' ~ domain ~ '__' ~ name, 'own_rows': prata_rows_of(domain, name)}) %}
{% endmacro %}

{# Each write is safe to repeat, and the one to control.entities makes the move count. #}
{% macro prata_move_entity(old_id, new_id) %}
  {% set old, new = prata_named(old_id), prata_named(new_id) %}
  {% do prata_take_lease(dict(old, version=none)) %}
  {% set first_names = prata_stored_names() %}
  {#- Or the run that was waited for has done it. #}
  {% if old_id in first_names.values() and new_id not in first_names.values() %}
    {% do log(old_id ~ ': renamed to ' ~ new_id, info=true) %}
    {% set name = {'domain': prata_literal(new.domain), 'entity': prata_literal(new.name)} %}
    {% do prata_begin() %}
    {% do prata_create_schema(new.domain) %}
    {% do prata_copy_table(old.domain, old.name, prata_table(new.domain, new.name)) %}
    {% do prata_copy_table('control', old.shadow_name, prata_table('control', new.shadow_name)) %}
    {% for table, columns in prata_own_tables().items() if table != 'control.entities' and 'entity' in columns.split() %}
      {% do prata_execute('update ' ~ prata_table(*table.split('.')) ~ ' set domain = ' ~ name.domain ~ ', entity = ' ~ name.entity
        ~ ' where ' ~ old.own_rows ~ (' and is_writing' if table == 'control.leases' else '')) %}
    {% endfor %}
    {% do prata_update_entity(old, dict(
      name, first_name='coalesce(first_name, ' ~ prata_literal(old_id) ~ ')', scanned_as='coalesce(scanned_as, ' ~ prata_literal(old_id) ~ ')',
      former_names="concat_ws(' ', former_names, " ~ prata_literal(old_id) ~ ')',
    )) %}
    {% do prata_execute('drop table if exists ' ~ prata_table('control', old.shadow_name)) %}
    {% do prata_execute('drop table if exists ' ~ prata_table(old.domain, old.name)) if old.domain == 'control' %}
    {% do prata_commit() %}
  {% endif %}
  {% do prata_release_lease(old) %}
{% endmacro %}

{% macro prata_copy_table(schema, name, copy) %}
  {% set columns = prata_table_columns(schema, name) %}
  {% do prata_replace_table(copy, columns, 'select * from ' ~ prata_table(schema, name)) if columns else prata_execute('drop table if exists ' ~ copy) %}
{% endmacro %}

{# No load may mix two entities, or start again beside the one that it should go on from. #}
{% macro prata_guard_against_other_entity(entity) %}
  {% set holder = entity.loaded and (entity.loaded.first_name or entity.id) %}
  {% if holder and holder != entity.first_name %}
    {% do prata_give_up(entity, 'On this target, ' ~ entity.id ~ ' is the entity that was first called ' ~ holder ~ ', and in the contract it is the one first called '
      ~ entity.first_name ~ '. Restore contracts/renames.lock, or correct `renamed_from`. If the contract is right, `prata drop '
      ~ entity.id ~ ' --reason TEXT` removes the other, and keeps its Bronze.') %}
  {% elif not holder and entity.first_name != entity.id and entity.first_name in prata_stored_names() %}
    {% do prata_stop(entity.id ~ ' is renamed, which takes a hook that dbt_project.yml lacks. Add: on-run-start: "{{ prata_on_run_start() }}"') %}
  {% endif %}
{% endmacro %}

{# For what only inspects: the entity where it is, if this target has yet to meet its rename. #}
{% macro prata_where_stored(entity, rules) %}
  {% if 'first_name' not in rules or not prata_table_columns('control', 'entities') %}{% do return(entity) %}{% endif %}
  {% set stored = prata_named(prata_stored_names().get(entity.first_name) or prata_name_in_transit(entity.first_name)) %}
  {% do return(dict(
    entity, table=prata_table(stored.domain, stored.name), shadow=entity.shadow and prata_table('control', stored.shadow_name), **dict(stored, id=entity.id)
  )) %}
{% endmacro %}
