{# Decides on each batch, reading the rows of those that are sound on paper. Returns what was read, or none. #}
{% macro prata_judge(entity, batches) %}
  {% set readable = batches | rejectattr('withdrawn') | rejectattr('hold') | selectattr('record_count_bronze') | list %}
  {% set read = prata_read(entity, 'pending', readable) if readable else none %}
  {% set counts = {} %}
  {% for row in (prata_fetch(prata_counts_sql(read)) if read else []) %}{% do counts.update({row._origin | int: row}) %}{% endfor %}

  {% for batch in batches %}
    {% if batch.withdrawn %}
      {% do batch.update({'outcome': 'withdrawn'}) %}
    {% elif batch.hold %}
      {% do prata_hold(batch, 'held', batch.hold) %}
    {% else %}
      {% do prata_weigh(entity, batch, counts.get(batch.origin, {'survivors': 0, 'duplicates': 0, 'invalid': 0, 'discarded': 0})) %}
    {% endif %}
  {% endfor %}
  {% do return(read) %}
{% endmacro %}

{% macro prata_counts_sql(read) %}
  select
    records._origin,
    count(case when records._errors is null and fates._is_tie is null then 1 end) as survivors,
    count(case when not fates._is_tie then 1 end) as duplicates,
    count(case when records._errors <> 'discarded' or fates._is_tie then 1 end) as invalid,
    count(case when records._errors = 'discarded' then 1 end) as discarded
  from {{ read.records }} as records
  left join {{ read.fates }} as fates on {{ prata_same_record('records', 'fates') }}
  group by records._origin
{% endmacro %}

{% macro prata_weigh(entity, batch, counts) %}
  {% set invalid = counts.invalid | int %}
  {% set judged = batch.record_count_bronze - counts.discarded | int %}
  {% set valid = (counts.survivors + counts.duplicates) | int %}
  {% do batch.update({
    'outcome': 'accepted',
    'record_count_silver': counts.survivors | int,
    'record_count_duplicate': counts.duplicates | int,
    'record_count_quarantine': invalid + counts.discarded | int,
    'record_count_invalid': invalid,
    'quality_score': 100 * valid / batch.record_count_bronze if batch.record_count_bronze else 100,
  }) %}
  {% if invalid > batch.get('tolerated', 0) %}
    {% set found = invalid ~ ' of ' ~ judged ~ ' records are invalid' %}
    {% set remedy = ' Correct them, accept the batch, or discard it.' %}
    {% if entity.on_invalid_record == 'fail' %}
      {% do prata_hold(batch, 'failed', ['reject_limit_exceeded', found ~ ', and on_invalid_record is fail.' ~ remedy]) %}
    {% elif 100 * invalid / judged > entity.max_reject_percent %}
      {% do prata_hold(batch, 'held', ['reject_limit_exceeded',
        found ~ ', over max_reject_percent (' ~ entity.max_reject_percent ~ ').' ~ remedy]) %}
    {% endif %}
  {% endif %}
{% endmacro %}

{% macro prata_hold(batch, outcome, hold) %}
  {% do batch.update({
    'outcome': outcome, 'reason': hold[0], 'message': hold[1], 'column_at_fault': hold[2] | default(none),
    'record_count_silver': 0, 'record_count_duplicate': 0, 'record_count_quarantine': batch.record_count_bronze,
  }) %}
{% endmacro %}
