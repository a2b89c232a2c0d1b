{#- For `prata test`. Each test is one load in a throwaway Bronze. The batches of all are listed, typed and judged in one pass,
    which is most of the work; the table is then worked out for each test from its own batches alone.
    `wanted` maps a load's id to the columns to select, or to none. Returns, by that id, the `rows` as text and the `faults`. #}
{% macro prata_run_tests(rules, wanted) %}
  {% set all = prata_inspected(rules) %}
  {#- `known_by` finds what was missing from Bronze at a landing. Here, that would be the other tests' batches. #}
  {% set manifests = prata_stage('tested_manifests', 'select * replace (cast(null as varchar) as known_by) from ' ~ all.manifests) %}
  {% set judged = prata_with_outcomes(prata_with_pending(dict(all, manifests=manifests, is_under_test=true), 'all')) %}
  {% set batches = prata_batches(judged, 'true', '*') %}
  {% set faults = prata_test_faults(judged, batches) %}
  {% set lookup = prata_stage('tested_batches', 'select * from ' ~ judged.batches ~ ' as batch') %}

  {% set results, shapes = {}, {} %}
  {% for load_id, names in wanted.items() %}
    {% set own = batches | selectattr('bronze_load_id', 'eq', load_id) | list %}
    {% set result = {'faults': faults | selectattr('load_id', 'eq', load_id) | list} %}
    {% if names is not none %}
      {% set entity = prata_evolved(dict(
        judged, ledger='(select * from ' ~ judged.ledger ~ ' where bronze_load_id = ' ~ prata_literal(load_id) ~ ') as ledger',
        batches='(select * from ' ~ lookup ~ ' where ' ~ prata_from_batches(own) ~ ')',
      ), 'is_part') %}
      {% set evolved = entity.evolved | join(' ') %}
      {% do shapes.update({evolved: prata_shape(entity)}) if evolved not in shapes %}
      {% do result.update(prata_test_rows(entity, own, shapes[evolved], names)) %}
    {% endif %}
    {% do results.update({load_id: result}) %}
  {% endfor %}
  {% do return(results) %}
{% endmacro %}

{# The table's `types`, and as `rows` a JSON list for each row, of those of `names` that the table has. #}
{% macro prata_test_rows(entity, batches, shape, names) %}
  {% set records = prata_change(entity, batches, true).get('rows') %}
  {% set sql %}
    select cast(to_json([{% for name in names if name in shape.columns %}cast({{ adapter.quote(name) }} as varchar), {% endfor %}]) as varchar) as cells
    from ({{ prata_shaped_sql(entity, shape, records) if records }}) as silver
  {% endset %}
  {% do return({'types': shape.columns, 'rows': prata_fetch(sql) | map(attribute='cells') | list if records else []}) %}
{% endmacro %}

{# What would be open in quarantine: each rejected record, and each held batch. #}
{% macro prata_test_faults(entity, batches) %}
  {% set open = prata_open_quarantine_sql(entity, batches) %}
  {% set sql %}
    select
      bronze_load_id as load_id, _metadata_row_number = 0 as is_batch, outcome = 'accepted' as is_in_accepted_batch,
      regra_violada as reason, erro_detectado as sentence, _metadata_source_file as file, _metadata_source_line as line
    from ({{ open }}) as faults join {{ entity.ledger }} as batches on batches.origin = faults._origin
    where not is_replaced order by batch_id, _metadata_row_number
  {% endset %}
  {% do return(prata_fetch(sql) if open else []) %}
{% endmacro %}
