{#- A large load reads each text of a repetitive column once, and its records look the answer up.
    Returns, by the column's index, the staged `table` of answers and the columns that it is found `by`. #}
{% macro prata_stage_lookups(name, columns, reading, rows, evidence, records) %}
  {% set lookups = {} %}
  {% if records < (200000 if prata_is_staging_cheap() else 2000000) %}{% do return(lookups) %}{% endif %}
  {% for i in prata_repetitive_columns(columns, rows) %}
    {% set by = {'raw_%d' % i: 'raw_0'} %}
    {% do by.update({'typed_%d' % i: 'typed_0'}) if reading.has_typed_cells %}
    {% do by.update({'_origin': '_origin'}) if evidence and prata_conventions(columns[i], reading) %}
    {% set texts %}
      (select distinct {{ prata_exactly('raw_' ~ i) }} as raw_0, typed_{{ i }} as typed_0{{ ', _origin' if '_origin' in by }} from {{ rows }} as raw)
    {% endset %}
    {% set own_evidence = '(select _origin, convention_%d as convention_0 from %s)' % (i, evidence) if '_origin' in by %}
    {% set sql = prata_values_sql([columns[i]], reading, texts, own_evidence or none, by.values() | list) %}
    {% do lookups.update({i: {'table': prata_stage('%s_lookup_%d' % (name, i), sql), 'by': by}}) %}
  {% endfor %}
  {% do return(lookups) %}
{% endmacro %}

{# The indexes of the columns whose first texts each stand five times or more. A wrong guess costs only time.
   Each is one more join to plan, so a wide table gets only the first 64. #}
{% macro prata_repetitive_columns(columns, rows) %}
  {% set sql %}
    select {% for column in columns %}approx_count_distinct(raw_{{ loop.index0 }}) as texts_{{ loop.index0 }}{{ ', ' if not loop.last }}{% endfor %}
    from (select * from {{ rows }} as raw limit 50000) as first_rows
  {% endset %}
  {% set found = [] %}
  {% for texts in prata_fetch(sql)[0].values() %}{% do found.append(loop.index0) if texts <= 10000 %}{% endfor %}
  {% do return(found[:64]) %}
{% endmacro %}
