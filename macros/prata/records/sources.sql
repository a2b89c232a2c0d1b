{#- With a list under `source`, a batch may have several of a column's headers. Each record takes the one that it has
    a value for, and `_conflicts_i` where two have different ones. #}

{% macro prata_has_source_list(column) %}
  {% do return(column.get('source', []) | length > 1) %}
{% endmacro %}

{# The relation, with `_candidate_i_n` and `_typed_i_n` for the nth of several sources: its text, cleaned, if it is a value. #}
{% macro prata_with_candidates_sql(columns, relation) %}
  {% set cleaned, candidates = [], [] %}
  {% for column in columns %}
    {% set i, sources = loop.index0, relation.layout.sources.get(column.name, []) %}
    {% for source in sources if sources | length > 1 %}
      {% set n = '%d_%d' % (i, loop.index0) %}
      {% do cleaned.append('%s as _clean_%s, %s as _typed_%s' % (prata_clean_text(adapter.quote(source)), n, prata_is_typed_cell(relation, source), n)) %}
      {% do candidates.append('case when not (%s) then _clean_%s end as _candidate_%s' % (prata_is_null_marker(column, '_clean_' ~ n, n), n, n)) %}
    {% endfor %}
  {% endfor %}
  {% if not candidates %}{% do return(relation.sql) %}{% endif %}
  select *, {{ candidates | join(', ') }} from (select *, {{ cleaned | join(', ') }} from ({{ relation.sql }}) as bronze) as cleaned
{% endmacro %}

{% macro prata_choice_of_sources(sources, i) %}
  {% set candidates = [] %}
  {% for source in sources %}{% do candidates.append('_candidate_%d_%d' % (i, loop.index0)) %}{% endfor %}
  {% set conflicts = 'least(%s) <> greatest(%s)' % (candidates | join(', '), candidates | join(', ')) %}
  case
    when {{ conflicts }} then null
    {% for source in sources %}when {{ candidates[loop.index0] }} is not null then {{ adapter.quote(source) }} {% endfor %}
    {#- An empty cell is not an absent one, in a change event. #}
    when coalesce({{ prata_names(sources) }}) is not null then ''
  end as raw_{{ i }},
  case {% for name in candidates %}when {{ name }} is not null then _typed_{{ i }}_{{ loop.index0 }} {% endfor %}else false end as typed_{{ i }},
  coalesce({{ conflicts }}, false) as _conflicts_{{ i }}
{% endmacro %}
