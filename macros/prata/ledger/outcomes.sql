{# The columns of control.batches that judging a batch fills. #}
{% macro prata_outcome_columns() %}
  {% do return([
    'outcome', 'reason', 'message', 'record_count_bronze', 'record_count_silver', 'record_count_duplicate', 'record_count_quarantine',
    'record_count_invalid', 'quality_score', 'broken_rules', 'record_count_erased',
  ]) %}
{% endmacro %}

{# Gives each pending batch its outcome and counts, from the `read` of its records. The others keep what they had. #}
{% macro prata_outcomes_sql(entity, read) %}
  {% set is_strict = entity.on_invalid_record == 'fail' %}
  {#- Erased records weigh as they did, so that erasure changes no outcome. #}
  {% set erased_invalid, erased_discarded = prata_erased_count('invalid'), prata_erased_count('discarded') %}
  {% set all_invalid, weighed = '(invalid + %s)' % erased_invalid, 'records + erased_records - discarded - ' ~ erased_discarded %}
  {% set too_many = prata_sentence(
    '{} of {} records are invalid, ' ~ ('and on_invalid_record is fail.' if is_strict else 'over max_reject_percent (' ~ entity.max_reject_percent ~ ').')
    ~ ' Correct them, accept the batch, or discard it.', [all_invalid, weighed]
  ) %}
  {% set has_holds = entity.get('hold_rules') %}
  {% set is_sound = 'hold is null and not is_over' ~ (' and rule_message is null' if has_holds else '') %}
  {% set is_let_in = is_sound ~ ' and not is_emptied' %}
  {% set has_given_rows = 'records > 0 and case when is_attempted then ' ~ is_sound ~ " else not is_pending and former_outcome = 'accepted' end" %}
  {% set emptied = prata_sentence('The extract is empty, and under load_type: full it would delete the rows that earlier ones brought.'
    ~ ' If the source is at fault, mend it, discard this batch and run again. If it was emptied on purpose, discard the batches that had rows.') %}
  {% set judged = {
    'outcome': 'case when ' ~ is_let_in ~ " then 'accepted'" ~ (" when hold is null and is_over then 'failed'" if is_strict else '') ~ " else 'held' end",
    'reason': "coalesce(hold, case when is_emptied then 'empty_snapshot' when is_over then 'reject_limit_exceeded'" ~ (" when rule_message is not null then 'broken_rule'" if has_holds else '') ~ ' end)',
    'message': 'case when hold is not null then hold_message when is_emptied then ' ~ emptied ~ ' when is_over then ' ~ too_many
      ~ (" else rule_message || ' Have the file sent again, accept the batch, or discard it.'" if has_holds else '') ~ ' end',
    'record_count_bronze': 'records + erased_records',
    'record_count_erased': 'erased_records',
    'record_count_silver': 'case when ' ~ is_let_in ~ ' then survivors else 0 end',
    'record_count_duplicate': 'case when ' ~ is_let_in ~ ' then duplicates else 0 end',
    'record_count_quarantine': 'case when ' ~ is_let_in ~ ' then invalid + discarded else records end',
    'record_count_invalid': 'case when hold is null and not is_emptied then ' ~ all_invalid ~ ' end',
    'quality_score': 'case when hold is null and not is_emptied then coalesce(100 * (survivors + duplicates + erased_records - %s - %s)'
      % (erased_invalid, erased_discarded) ~ ' / nullif(records + erased_records, 0), 100) end',
    'broken_rules': 'case when hold is null then failed_rules end' if has_holds else prata_literal(none),
  } %}
  {% set counts = ['survivors', 'duplicates', 'invalid', 'discarded'] %}
  select
    weighed.*
    {%- for name in prata_outcome_columns() %},
    case when is_attempted then {{ judged[name] }} when not is_pending then former_{{ name }}{{ " else 'withdrawn'" if name == 'outcome' }} end as {{ name }}
    {%- endfor %}
  from (
    select
      *, {{ prata_is_empty_extract('source_file', 'records') ~ ' and ' ~ prata_any_so_far(entity, has_given_rows) if entity.is_full else 'false' }} as is_emptied
    from (
      select
        *, {{ all_invalid }} > tolerated {% if not is_strict %}and 100 * {{ all_invalid }} / nullif({{ weighed }}, 0) > {{ entity.max_reject_percent }}{% endif %} as is_over
      from (
        select batches.*{% for name in counts %}, {{ 'coalesce(counts.' ~ name ~ ', 0)' if read else 0 }} as {{ name }}{% endfor %}
        from {{ '(' ~ prata_with_hold_rules_sql(entity, read, 'select * from ' ~ entity.ledger) ~ ')' if has_holds else entity.ledger }} as batches
        {% if read %}left join ({{ prata_record_counts_sql(read) }}) as counts on counts._origin = batches.origin{% endif %}
      ) as counted
    ) as limited
  ) as weighed
{% endmacro %}

{# Each duplicate is also among the valid records. #}
{% macro prata_record_counts_sql(read) %}
  select
    _origin, valid - coalesce(repeats + ties, 0) as survivors, coalesce(repeats, 0) as duplicates, faulty + coalesce(ties, 0) as invalid, discarded
  from (
    select
      _origin, count(*) - count(_errors) as valid,
      count(case when _errors <> 'discarded' then 1 end) as faulty, count(case when _errors = 'discarded' then 1 end) as discarded
    from {{ read.records }} group by _origin
  ) as records
  left join (
    select _origin, count(case when not _is_tie then 1 end) as repeats, count(case when _is_tie then 1 end) as ties
    from {{ read.duplicates }} group by _origin
  ) as duplicates using (_origin)
{% endmacro %}
