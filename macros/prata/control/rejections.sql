{% macro prata_rejection_fields() %}
  {% do return(['record_original', 'record_normalizado_parcial', 'erro_detectado', 'campo_com_erro', 'regra_violada', 'errors']) %}
{% endmacro %}

{# Faults of a whole record, by their word in `_errors`: [reason, column, sentence]. #}
{% macro prata_record_faults(entity) %}
  {% do return({
    'malformed': ['malformed_record', none,
      'The record does not fit the header: it has too many or too few fields, an unclosed quote, or is the header again, a note or a row of totals.'
      ~ ' file.skip_lines passes over lines that are no records.'],
    'tie': ['unresolvable_duplicate', entity.key_columns | first | default(none),
      'Another record of the batch has the same key and order, and other content. Correct or discard one, or add a column, '
      ~ 'or `_metadata_row_number desc`, to deduplication.order_by.'],
    'delete_when': ['transformation_error', none, 'delete_when raised an error on this record.'],
  }) %}
{% endmacro %}

{# Selects each rejected record of a read: where it is from, and the rejection fields. #}
{% macro prata_rejections_sql(entity, read, name='pending') %}
  {% set names = read.columns | map(attribute='name') | list %}
  {% set record = prata_names(names + ['_origin', '_metadata_row_number'], 'records') %}
  {% set rejected_sql %}
    select {{ record }}, _errors from {{ read.records }} as records where _errors <> 'discarded'
    union all
    select {{ record }}, 'tie' from {{ read.records }} as records
    semi join (select * from {{ read.duplicates }} where _is_tie) as ties on {{ prata_same_record('records', 'ties') }}
  {% endset %}
  {% set rejected = prata_stage(name ~ '_rejected', rejected_sql) %}

  {% set typed = [] %}
  {% for column in read.columns %}{% do typed.append([column.name, prata_as_text(adapter.quote(column.name), column)]) %}{% endfor %}
  {% set faults = prata_fault_expressions(entity, read.columns) %}
  select
    _origin, _metadata_row_number, _metadata_source_line,
    _original as record_original, _typed as record_normalizado_parcial,
    {%- for field, part in [('erro_detectado', 'message'), ('campo_com_erro', 'column'), ('regra_violada', 'rule')] %}
    case {% for fault in faults %}when _rule_{{ loop.index0 }} is not null then _{{ part }}_{{ loop.index0 }} {% endfor %}end as {{ field }},
    {%- endfor %}
    {{ prata_errors_json(faults | length) }} as errors
  from (
    select
      _origin, _metadata_row_number, _metadata_source_line, _original, {{ prata_json_object(typed) }} as _typed
      {%- for fault in faults %},
      {{ fault.rule }} as _rule_{{ loop.index0 }},
      {{ fault.column }} as _column_{{ loop.index0 }},
      {{ fault.message }} as _message_{{ loop.index0 }}
      {%- endfor %}
    from ({{ prata_with_column_errors_sql(entity, read.columns, prata_originals_sql(read.relations, rejected, names + ['_errors'])) }}) as parted
  ) as explained
{% endmacro %}

{# Parts `_errors` into each column's `_error_i` once. A `case` over it would part it again for each sentence. #}
{% macro prata_with_column_errors_sql(entity, columns, records) %}
  select *{% for column in columns %}, nullif(split_part(_column_errors, ',', {{ loop.index }}), '') as _error_{{ loop.index0 }}{% endfor %}
  from (
    select *, case when _errors not in ('{{ prata_record_faults(entity) | join("', '") }}') then _errors end as _column_errors
    from ({{ records }}) as records
  ) as records
{% endmacro %}

{# SQL over those errors for the rule, column and message of each fault that a record may have: its own, each column's, each rule's. #}
{% macro prata_fault_expressions(entity, columns) %}
  {% set whole = prata_record_faults(entity) %}
  {% set own = {} %}
  {% for part in ['rule', 'column', 'message'] %}
    {% set position = loop.index0 %}
    {% set sql %}
      case _errors {% for word, fault in whole.items() %}when '{{ word }}' then {{ prata_literal(fault[position]) }} {% endfor %}end
    {% endset %}
    {% do own.update({part: sql}) %}
  {% endfor %}
  {% set faults, inheriting = [own], prata_inheriting_columns(entity) %}
  {% for column in columns %}
    {% set rule = '_error_' ~ loop.index0 %}
    {% set reason = "split_part(%s, ':', 1)" % rule if column.transform_errors else rule %}
    {#- Where Debezium's placeholder inherits, it is never the fault. #}
    {% set reading = dict(entity.reading, is_debezium=false) if column.name in inheriting else entity.reading %}
    {% do faults.append({
      'rule': reason, 'column': prata_literal(column.name),
      'message': prata_with_transform_errors(column, rule, prata_error_sentence(column, reading, reason)),
    }) %}
  {% endfor %}
  {% do return(faults + prata_rule_faults(entity, columns)) %}
{% endmacro %}

{% macro prata_with_transform_errors(column, error_sql, sentence) %}
  {% if not column.transform_errors %}{% do return(sentence) %}{% endif %}
  case {{ error_sql }}
    {% for text in column.transform_errors %}when 'transformation_error:{{ loop.index }}' then {{ prata_literal(column.name ~ ': ' ~ text) }}
    {% endfor %}else {{ sentence }}
  end
{% endmacro %}

{% macro prata_errors_json(count) %}
  {% set errors = [] %}
  {% for n in range(count) %}
    {% set error = prata_json_object([['column', '_column_' ~ n], ['rule', '_rule_' ~ n], ['message', '_message_' ~ n]]) %}
    {% do errors.append('case when _rule_' ~ n ~ ' is not null then ' ~ error ~ ' end') %}
  {% endfor %}
  {% do return(prata_json_array(errors)) %}
{% endmacro %}

{# The own row of each batch that has just been held, in the same form. #}
{% macro prata_held_batches_sql(entity) %}
  {% set no_text = prata_literal(none) %}
  select
    origin as _origin, cast(0 as {{ prata_type('integer') }}) as _metadata_row_number,
    cast(null as {{ prata_type('integer') }}) as _metadata_source_line,
    {{ no_text }} as record_original, {{ no_text }} as record_normalizado_parcial,
    message as erro_detectado, column_at_fault as campo_com_erro, reason as regra_violada,
    {{ prata_json_array([prata_json_object([['column', 'column_at_fault'], ['rule', 'reason'], ['message', 'message']])]) }} as errors
  from {{ entity.ledger }} where is_pending and reason is not null
{% endmacro %}
