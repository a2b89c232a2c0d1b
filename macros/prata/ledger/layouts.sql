{# Each set of columns that the manifests list, by its id, as it meets the contract. There are few, however many the batches. #}
{% macro prata_layouts(entity) %}
  {% set layouts = [] %}
  {% for found in prata_fetch('select layout, min(column_list) as column_list from ' ~ entity.manifests ~ ' group by layout') %}
    {% set columns = fromjson(found.column_list or 'null', none) %}
    {#- To Jinja, text is a sequence too. #}
    {% if columns is sequence and not columns | rejectattr('name', 'string') | list and not columns | rejectattr('reduced', 'string') | list %}
      {% do layouts.append((found.layout, prata_layout(entity, columns))) %}
    {% endif %}
  {% endfor %}
  {% do return(dict(layouts)) %}
{% endmacro %}

{# `sources` maps a Silver column to the Bronze columns that fill it. `faults` are [column, sentence]. #}
{% macro prata_layout(entity, bronze_columns) %}
  {% set by_reduced = dict(bronze_columns | groupby('reduced')) %}
  {% set sources, claimed, faults = [], [], [] %}
  {% for column in entity.columns %}
    {% set claims = prata_claims(column, by_reduced) %}
    {% do claimed.extend(claims | map(attribute='name')) %}
    {% do sources.append((column.name, claims | map(attribute='name') | list)) if claims %}
    {% for reduced, rivals in claims | groupby('reduced')
      if rivals | length > 1 and not (prata_has_source_list(column) and rivals[0].header in column.source) %}
      {% set headers = rivals | map(attribute='header') | list %}
      {% set fix = 'Set columns.' ~ column.name ~ '.source to the exact text of one, or to a list of them.'
        if headers | unique(true) | list | length == headers | length
        else 'No text tells them apart. Give each of the ' ~ bronze_columns | length ~ ' columns a name of its own, in order, in file.columns,'
          ~ ' and set file.header_line to the line that those replace. In a query, give one an alias, and discard this batch.' %}
      {% do faults.append([column.name, 'The headers "' ~ headers | join('" and "') ~ '" claim the same column, ' ~ column.name ~ '. ' ~ fix]) %}
    {% endfor %}
  {% endfor %}
  {% set present = dict(sources) %}
  {% set missing = entity.columns | selectattr('required') | map(attribute='name') | reject('in', present) | list %}
  {% set has_one_claim_each = not faults %}
  {% if missing %}
    {% do faults.append([missing[0], 'Key or required columns are missing: ' ~ missing | join(', ')
      ~ '. If a header was renamed, list its old and new text in columns.<name>.source.']) %}
  {% endif %}

  {% set undeclared = bronze_columns | rejectattr('name', 'in', dict.fromkeys(claimed)) | rejectattr('reduced', 'in', entity.ignore_columns) | list %}
  {% set is_drift = undeclared and entity.on_schema_drift == 'block' %}
  {% if entity.columns and not present %}
    {#- What was taken for the header may be a record, and so is not quoted. #}
    {% do faults.append([none, 'No header matches a column of the contract. Check that it is the right file'
      ~ ' and has its header line, or set file.header_line or file.columns.']) %}
  {% elif is_drift and entity.get('has_personal_data') and sources | map(attribute=1) | map('first') | unique | list | length == 1 %}
    {#- One cell of a record may match a column by chance. #}
    {% do faults.append([none, 'Only one header matches a column of the contract, so the others may be personal data and are not quoted.'
      ~ ' If the file has no header line, set file.columns. Otherwise declare them, list them in ignore_columns, or change on_schema_drift.']) %}
  {% elif is_drift %}
    {% do faults.append([undeclared[0].name, 'New columns: "' ~ undeclared | map(attribute='header') | join('", "')
      ~ '". Declare them, list them in ignore_columns, or change on_schema_drift.']) %}
  {% endif %}
  {% set declared = entity.columns | map(attribute='name') | map('lower') | list %}
  {% set evolved = [] %}
  {% for column in undeclared if entity.on_schema_drift == 'evolve' %}
    {#- No reduced name has two underscores in a row, so the suffix is free. #}
    {% do evolved.append((column.name ~ '__source' if column.name in declared else column.name, [column.name])) %}
  {% endfor %}
  {% do return({
    'names': bronze_columns | map(attribute='name') | list, 'sources': dict(sources + evolved), 'present': present | list,
    'evolved': dict(evolved) | list, 'faults': faults,
    'fits_tombstones': has_one_claim_each and not is_drift and not entity.tombstone_columns | reject('in', present) | list,
  }) %}
{% endmacro %}

{# The Bronze columns whose header reduces to this column's name. Of several, `source` picks by exact text. #}
{% macro prata_claims(column, by_reduced) %}
  {% set claims = [] %}
  {% for name in column.match or [column.name] %}
    {% set alike = by_reduced.get(name, []) %}
    {% do claims.extend(alike | selectattr('header', 'in', column.source or []) | list or alike) %}
  {% endfor %}
  {% do return(claims) %}
{% endmacro %}

{# The `present` or `evolved` columns of the batches that meet a condition, in the order in which they first came. #}
{% macro prata_columns_of(entity, part, condition) %}
  {% set names = [] %}
  {% for found in prata_fetch('select layout from ' ~ entity.ledger ~ ' where has_layout and ' ~ condition
    ~ ' group by layout order by min(batch_id)') %}
    {% do names.extend(entity.layouts[found.layout][part]) %}
  {% endfor %}
  {% do return(dict.fromkeys(names) | list) %}
{% endmacro %}

{# The entity, with the columns that those batches carry beyond the contract. #}
{% macro prata_evolved(entity, condition) %}
  {% do return(dict(entity, evolved=prata_columns_of(entity, 'evolved', condition) if entity.on_schema_drift == 'evolve' else [])) %}
{% endmacro %}

{% macro prata_unseen_columns_warning(entity) %}
  {% set seen = prata_columns_of(entity, 'present', 'not is_withdrawn') if entity.expected_columns else [] %}
  {% set unseen = entity.expected_columns | reject('in', seen) | list %}
  {% do return('No batch has had these columns, so they are null: ' ~ unseen | join(', ')
    ~ '. If a header is spelled otherwise, set columns.<name>.source.' if seen and unseen else none) %}
{% endmacro %}
