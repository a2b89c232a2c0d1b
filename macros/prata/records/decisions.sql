{# Stages the latest decision on each record of these batches. None if there are no decisions. #}
{% macro prata_stage_decided(name, batches) %}
  {% set decisions = [] %}
  {% set files = [] %}
  {% for batch in batches %}
    {% for decision in batch.decisions if decision.manifest.record_count %}
      {% do decisions.append({'_decision': decision.batch_id, '_kind': decision.kind, '_origin': batch.origin}) %}
      {% do files.extend(decision.files) %}
    {% endfor %}
  {% endfor %}
  {% if not files %}{% do return(none) %}{% endif %}

  {% set kept = {'_metadata_row_number': 'integer', '_metadata_source_line': 'integer'} %}
  {% for field in prata_rejection_fields() %}{% do kept.update({'_quarantine_' ~ field: 'string'}) %}{% endfor %}
  {% set sql %}
    select _origin, _decision, _kind, {{ kept | join(', ') }}
    from (
      select
        decisions.*, {{ prata_names(kept, 'bronze') }},
        row_number() over (partition by decisions._origin, bronze._metadata_row_number order by decisions._decision desc) as _place
      from ({{ prata_any_parquet(files, dict(kept, _metadata_batch_id='string')) }}) as bronze
      join ({{ prata_records(decisions, {'_decision': 'string', '_kind': 'string', '_origin': 'integer'}) }}) as decisions
        on decisions._decision = bronze._metadata_batch_id
    ) as ranked
    where _place = 1
  {% endset %}
  {% do return(prata_stage(name ~ '_decided', sql)) %}
{% endmacro %}
