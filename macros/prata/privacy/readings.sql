{#- A person's value as each subject column reads it, and its hash. `subjects` maps a column to whom it identifies. #}

{# A value that breaks a column's own rules still says whose the record is. #}
{% macro prata_lenient(column) %}
  {% do return(dict(column, key=false, required=false, valid_values=none, pattern=none, min=none, max=none)) %}
{% endmacro %}

{# The columns `names` as they are read now, and then as each earlier contract that people were erased under read them. #}
{% macro prata_readings(entity, names) %}
  {% set columns = prata_fields(entity, names) | map(attribute='column') | list %}
  {% for former in entity.former_columns %}{% for name in names if name in former and former[name] not in columns %}
    {% do columns.append(former[name]) %}
  {% endfor %}{% endfor %}
  {% do return(columns) %}
{% endmacro %}

{# The hash of the value at index i as the column reads it, or else of its cleaned text. #}
{% macro prata_sealed_value(secret, subject, column, i) %}
  {% do return(prata_sealed(secret, subject, 'case when error_%d is null then %s else %s end'
    % (i, prata_as_text('value_' ~ i, column), prata_clean_text('raw_' ~ i)))) %}
{% endmacro %}

{# Selects `_cause`, `_is_read` and the columns `keep`, for each `text` of `rows` as each subject column would read it. #}
{% macro prata_sealed_texts_sql(entity, subjects, secret, rows, keep, as_shown=false) %}
  {% set selects = [] %}
  {% for reading in prata_readings(entity, subjects) %}
    {% set column, subject = prata_lenient(reading), subjects[reading.name] %}
    {% set column = dict(column, formats=[], transform=none, transform_errors=none, implied_decimals=none, percent=false) if as_shown else column %}
    {% set raw = '(select *, text as raw_0, false as typed_0 from ' ~ rows ~ ' as texts)' %}
    {% do selects.append('select %s, %s as _cause, error_0 is null as _is_read from (%s) as valued' % (
      keep | join(', '), prata_sealed_value(secret, subject, column, 0),
      prata_values_sql([column], dict(entity.reading, has_typed_cells=false), raw, none, keep + ['raw_0']),
    )) %}
  {% endfor %}
  {% do return(prata_union(selects)) %}
{% endmacro %}

{# The hashes of each `text`, as a source would write it and as Silver shows it, with its `place`. #}
{% macro prata_seal_values(rules, subjects, secret, texts) %}
  {% set entity, rows = dict(rules, evolved=[]), prata_stage('texts', prata_records(texts, {'place': 'integer', 'text': 'string'})) %}
  {% do return(prata_fetch('select distinct * from (' ~ prata_union([
    prata_sealed_texts_sql(entity, subjects, secret, rows, ['place']),
    'select * from (' ~ prata_sealed_texts_sql(entity, subjects, secret, rows, ['place'], true) ~ ') as shown where _is_read',
  ]) ~ ') as sealed where _cause is not null')) %}
{% endmacro %}
