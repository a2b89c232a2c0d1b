{# What earlier builds left: the entity's row, its batches by id, the requests, and the ids of unfinished control rows. #}
{% macro prata_recall(entity) %}
  {% set memory = {'entity': {}, 'batches': {}, 'requests': [], 'waiting': [], 'running': []} %}
  {% if not prata_table_columns('control', 'entities') %}{% do return(memory) %}{% endif %}
  {% set own = ' where ' ~ entity.own_rows %}
  {% do memory.entity.update(prata_fetch('select * from ' ~ prata_table('control', 'entities') ~ own) | first | default({})) %}
  {% if memory.entity.get('format_version', 1) > 1 %}
    {% do prata_stop('A newer prata loaded ' ~ entity.id ~ '. Upgrade prata, then run `prata generate`.') %}
  {% endif %}
  {% for batch in prata_fetch('select * from ' ~ prata_table('control', 'batches') ~ own) %}
    {% for name in ['ingestion_at', 'as_of', 'processed_at'] if batch[name] %}
      {% do batch.update({name: batch[name].isoformat(' ', 'microseconds')}) %}
    {% endfor %}
    {% if batch.quality_score is not none %}{% do batch.update({'quality_score': batch.quality_score | float}) %}{% endif %}
    {% do memory.batches.update({batch.batch_id: batch}) %}
  {% endfor %}
  {% do memory.requests.extend(prata_fetch('select * from ' ~ prata_table('control', 'reprocess_requests') ~ own)) %}
  {% for load in prata_fetch('select silver_tech_load_id, status from ' ~ prata_loads() ~ own
    ~ " and status in ('SILVER_TECH_REPROCESS_REQUESTED', 'SILVER_TECH_RUNNING')") %}
    {% do memory['running' if load.status == 'SILVER_TECH_RUNNING' else 'waiting'].append(load.silver_tech_load_id) %}
  {% endfor %}
  {% do return(memory) %}
{% endmacro %}

{# How much of the table this build redoes (`rebuild`, `refill` in place, or `increment`), and why if not the least. #}
{% macro prata_extent(entity, memory, stored_columns) %}
  {% set asked = dict(memory.requests | groupby('mode')) %}
  {% set loaded = memory.entity.get('transformation_version') %}
  {% if 'rebuild' in asked %}
    {% do return({'mode': 'rebuild', 'reason': asked.rebuild[0].reason}) %}
  {% elif should_full_refresh() %}
    {% do return({'mode': 'rebuild', 'reason': 'dbt --full-refresh'}) %}
  {% elif loaded != entity.version %}
    {% do return({'mode': 'rebuild', 'reason': 'the rules changed, from ' ~ loaded ~ ' to ' ~ entity.version}) %}
  {% elif not stored_columns or entity.shadow and not prata_table_columns('control', entity.shadow_name) %}
    {% do return({'mode': 'rebuild', 'reason': 'the table was missing'}) %}
  {% endif %}
  {% do return({'mode': 'refill', 'reason': asked.all[0].reason} if 'all' in asked else {'mode': 'increment'}) %}
{% endmacro %}

{# Marks the batches that must be judged now. The others take their last verdict. #}
{% macro prata_mark_pending(batches, memory, extent) %}
  {% set requests = {} %}
  {% for request in memory.requests %}{% do requests.update({request.batch_id: request}) %}{% endfor %}
  {% for batch in batches %}
    {% set known = memory.batches.get(batch.batch_id, {}) %}
    {% set request = requests.get(batch.batch_id, {}) %}
    {% set is_pending = extent.mode != 'increment' or request != {} or known.get('fingerprint') != batch.fingerprint %}
    {% if not is_pending %}
      {% do batch.update(known) %}
    {% elif known or request %}
      {% set decision = batch.decisions | rejectattr('batch_id', 'in', memory.batches) | map(attribute='manifest.reason') | list | last %}
      {% set reason = request.reason or extent.reason or decision or 'its manifest or an earlier batch changed' %}
      {% do batch.update({'is_reprocess': true, 'reprocess_reason': reason, 'request_id': request.get('silver_tech_load_id')}) %}
      {% for name in ['source_file', 'ingestion_at', 'as_of'] if not batch[name] %}
        {% do batch.update({name: known.get(name)}) %}
      {% endfor %}
    {% endif %}
    {% do batch.update({'is_pending': is_pending, 'former_role': known.get('role'), 'former_outcome': known.get('outcome')}) %}
  {% endfor %}
{% endmacro %}

{% macro prata_remember_batches(entity, survey, now) %}
  {% set records = survey.batches | list %}
  {% for batch in records if batch.is_pending %}{% do batch.update({'processed_at': now}) %}{% endfor %}
  {% for decision in survey.decisions %}
    {% do records.append(dict(decision, outcome='applied', is_replaced=false, is_blocking=false)) %}
  {% endfor %}
  {% set rows = records and prata_own_rows_sql('control.batches', records, {'domain': entity.domain, 'entity': entity.name}) %}
  {% do prata_overwrite_rows(prata_table('control', 'batches'), entity.own_rows, rows) %}
{% endmacro %}

{# `assignments` maps columns of control.entities to SQL. #}
{% macro prata_remember_entity(entity, assignments) %}
  {% set sql %}
    update {{ prata_table('control', 'entities') }}
    set {% for name, value in assignments.items() %}{{ name }} = {{ value }}{{ ', ' if not loop.last }}{% endfor %}
    where {{ entity.own_rows }}
  {% endset %}
  {% do prata_execute(sql) %}
{% endmacro %}
