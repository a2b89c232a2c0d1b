{#- The contract's `rules`: `quarantine_rules` and `warn_rules` judge a record, `hold_rules` a batch. #}

{% macro prata_row_rules(entity) %}{% do return(entity.get('quarantine_rules', []) + entity.get('warn_rules', [])) %}{% endmacro %}

{# The `records`, with `_meets_i` for the ith rule on a record: null where it raises. Exempt records meet it. #}
{% macro prata_with_row_rules_sql(entity, records) %}
  {% set rules = prata_row_rules(entity) %}
  {% if not rules %}{% do return(records) %}{% endif %}
  select *
    {%- for rule in rules %},
    {#- A column that could not be read has its own error, and its null must not cause another. #}
    case when _is_deleted{% for i in rule.reads %} or _error_{{ i }} is not null
      {%- if entity.has_blanks %} or {{ prata_is_blanked() }} and {{ adapter.quote(entity.columns[i].name) }} is null{% endif %}{% endfor %} then true
      else {{ prata_try_rule(rule) }} end as _meets_{{ loop.index0 }}
    {%- endfor %}
  from ({{ records }}) as unjudged
{% endmacro %}

{# What each rule adds to a record's `_errors`. #}
{% macro prata_rule_errors(entity) %}
  {% set errors = [] %}
  {% for rule in entity.quarantine_rules %}
    {% do errors.append("case when _meets_%d is null then 'raised' when not _meets_%d then 'broken' end" % (loop.index0, loop.index0)) %}
  {% endfor %}
  {% do return(errors) %}
{% endmacro %}

{# The faults that those stand for, as in `prata_fault_expressions`. They follow those of the `columns`. #}
{% macro prata_rule_faults(entity, columns) %}
  {% set faults = [] %}
  {% for rule in entity.quarantine_rules %}
    {% set word = "split_part(_errors, ',', %d)" % (columns | length + loop.index) %}
    {% do faults.append({
      'rule': "case when %s <> '' then 'broken_rule' end" % word, 'column': prata_literal(rule.name),
      'message': "case %s when 'broken' then %s else %s end"
        % (word, prata_literal(rule.sentence), prata_literal('The rule ' ~ rule.name ~ ' raised an error on this record.')),
    }) %}
  {% endfor %}
  {% do return(faults) %}
{% endmacro %}

{% macro prata_warnings(entity) %}
  {% set broken = [] %}
  {% for rule in entity.warn_rules %}
    {% do broken.append([rule, '_meets_%d is not true' % (entity.get('quarantine_rules', []) | length + loop.index0)]) %}
  {% endfor %}
  {% do return(prata_rule_names(broken)) %}
{% endmacro %}

{# Of a list of [rule, condition], the names of those whose condition is met, as a JSON list; null if there are none. #}
{% macro prata_rule_names(conditions) %}
  {% set names = [] %}
  {% for rule, condition in conditions %}
    {% do names.append('case when %s then %s end' % (condition, prata_literal('"' ~ rule.name ~ '"'))) %}
  {% endfor %}
  {% do return('case when %s then %s end' % (conditions | map('last') | join(' or '), prata_json_array(names))) %}
{% endmacro %}

{% macro prata_names_rule(list_sql, rule) %}
  {% do return('coalesce(instr(%s, %s) > 0, false)' % (list_sql, prata_literal('"' ~ rule.name ~ '"'))) %}
{% endmacro %}

{# The ledger's `batches`, with the hold rules that each breaks (`failed_rules`), and the `rule_message` on those that no acceptance lifts. #}
{% macro prata_with_hold_rules_sql(entity, read, batches) %}
  {% set broken, sentences, types = [], [], {} %}
  {% for rule in entity.hold_rules %}
    {% set is_broken = ('not coalesce(totals._meets_%d, nothing._meets_%d)' % (loop.index0, loop.index0)) if read
      else 'not nothing._meets_%d' % loop.index0 %}
    {% set is_broken = prata_breaks_when_whole(rule, is_broken) if entity.has_erasures else is_broken %}
    {% do broken.append([rule, is_broken]) %}
    {% do sentences.append('case when %s and not %s then %s end'
      % (is_broken, prata_names_rule('lifted_rules', rule), prata_literal(rule.sentence))) %}
  {% endfor %}
  {% set tests %}
    {% for rule in entity.hold_rules %}coalesce({{ prata_user_sql(rule, 'expect') }}, false) as _meets_{{ loop.index0 }}{{ ', ' if not loop.last }}{% endfor %}
  {% endset %}
  {% for column in entity.columns %}{% do types.update({column.name: prata_sql_type(column)}) %}{% endfor %}
  {% set no_records = prata_no_rows_sql(dict(types, _origin='integer', _metadata_row_number='integer')) %}
  {% set with_batch = 'join ' ~ entity.batches ~ ' as batch using (_origin)' if prata_reads_metadata(entity.hold_rules) else '' %}
  select batches.*, {{ prata_rule_names(broken) }} as failed_rules, nullif(concat_ws(' ', {{ sentences | join(', ') }}), '') as rule_message
  from ({{ batches }}) as batches
  {#- An empty batch is judged too: it may be a file that was cut after its header. #}
  cross join (select {{ tests }} from ({{ no_records }}) as records {{ with_batch }}) as nothing
  {% if read %}
  left join (select _origin, {{ tests }} from {{ read.records }} as records {{ with_batch }} group by _origin) as totals
    on totals._origin = batches.origin
  {% endif %}
{% endmacro %}

{% macro prata_reads_metadata(rules) %}
  {% do return('_metadata_' in rules | map(attribute='expect') | join(' ') | lower) %}
{% endmacro %}
