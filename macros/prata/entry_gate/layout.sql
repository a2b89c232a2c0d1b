{# How one set of Bronze columns meets the contract. `sources` maps a Silver column to the Bronze column that fills it. #}
{% macro prata_layout(entity, bronze_columns) %}
  {% set layout = {'names': bronze_columns | map(attribute='name') | list, 'sources': {}, 'present': [], 'faults': [], 'evolved': []} %}
  {% set by_reduced = {} %}
  {% for column in bronze_columns %}{% do by_reduced.setdefault(column.reduced, []).append(column) %}{% endfor %}

  {% set claimed = [] %}
  {% set missing = [] %}
  {% for column in entity.columns %}
    {% set claims = prata_claims(column, by_reduced) %}
    {% do claimed.extend(claims | map(attribute='name')) %}
    {% if claims %}
      {% do layout.present.append(column.name) %}
      {% do layout.sources.update({column.name: claims[0].name}) %}
    {% elif column.required %}
      {% do missing.append(column.name) %}
    {% endif %}
    {% if claims | length > 1 %}
      {% do layout.faults.append([column.name, 'The headers "' ~ claims | map(attribute='header') | join('" and "') ~ '" claim the same column, '
        ~ column.name ~ '. Set columns.' ~ column.name ~ '.source to the exact text of one.']) %}
    {% endif %}
  {% endfor %}
  {% if missing %}
    {% do layout.faults.append([missing[0], 'Key or required columns are missing: ' ~ missing | join(', ')
      ~ '. If a header was renamed, set columns.<name>.source.']) %}
  {% endif %}

  {% set undeclared = bronze_columns | rejectattr('name', 'in', claimed) | rejectattr('reduced', 'in', entity.ignore_columns) | list %}
  {% do layout.update({'undeclared': undeclared}) %}
  {% if entity.on_schema_drift == 'evolve' %}{% do prata_evolve_layout(entity, layout) %}{% endif %}
  {% do return(layout) %}
{% endmacro %}

{# The Bronze columns whose header reduces to this column's name. Of several, `source` picks by exact text. #}
{% macro prata_claims(column, by_reduced) %}
  {% set claims = [] %}
  {% for name in column.match or [column.name] %}{% do claims.extend(by_reduced.get(name, [])) %}{% endfor %}
  {% set exact = claims | selectattr('header', 'in', column.source or []) | list %}
  {% do return(exact if exact | length == 1 else claims) %}
{% endmacro %}

{% macro prata_evolve_layout(entity, layout) %}
  {% set declared = entity.columns | map(attribute='name') | map('lower') | list %}
  {% for column in layout.undeclared %}
    {#- No reduced name has two underscores in a row, so the suffix is free. #}
    {% set name = column.name ~ '__source' if column.name in declared else column.name %}
    {% do layout.evolved.append(name) %}
    {% do layout.sources.update({name: column.name}) %}
  {% endfor %}
{% endmacro %}

{# The columns that these batches carry beyond the contract, in the order in which they first came. #}
{% macro prata_evolved_columns(batches) %}
  {% set names = {} %}
  {% for batch in batches %}{% do names.update(dict.fromkeys(batch.layout.evolved)) %}{% endfor %}
  {% do return(names | list) %}
{% endmacro %}

{% macro prata_unseen_columns_warning(entity, batches) %}
  {% set seen = {} %}
  {% for batch in batches if batch.layout %}{% do seen.update(dict.fromkeys(batch.layout.present)) %}{% endfor %}
  {% set unseen = entity.columns | rejectattr('required') | rejectattr('may_be_absent')
    | map(attribute='name') | reject('in', seen) | list %}
  {% do return('No batch has had these columns, so they are null: ' ~ unseen | join(', ')
    ~ '. If a header is spelled otherwise, set columns.<name>.source.' if seen and unseen else none) %}
{% endmacro %}
