{#- Records travel under `_origin` (their batch's number in the ledger) and `_metadata_row_number`.
    A corrected record has its original's, and its correction's batch id in `_correction`. #}

{# Groups batches, or corrections, that can be read by one select. #}
{% macro prata_group_by_layout(entity, folders) %}
  {% set groups = [] %}
  {% for layout, alike in folders | groupby('layout') %}
    {% for has_typed_cells, group in alike | groupby('has_typed_cells') %}
      {% do groups.append({'layout': entity.layouts[layout], 'has_typed_cells': has_typed_cells, 'files': prata_files(group), 'folders': group}) %}
    {% endfor %}
  {% endfor %}
  {% do return(groups) %}
{% endmacro %}

{#- The batches' groups, each with the `source` that selects its records. A load goes over them up to four times, and opening
    a small file costs more than its rows do, so many small ones are copied into one table first. #}
{% macro prata_bronze_groups(entity, name, batches) %}
  {% set groups = [] %}
  {% for group in prata_group_by_layout(entity, batches) %}
    {% set cells = group.folders | sum(attribute='records') * (group.layout.names | length + 5) %}
    {% set source = prata_with_origin_sql(entity, group) %}
    {% set is_many_small = group.files | length >= 50 and cells <= [20000 * group.files | length, 20000000] | min %}
    {% if is_many_small and prata_is_staging_cheap() %}
      {% set metadata = ['batch_id', 'row_number', 'source_line', 'source_record_hash', 'malformed'] + (['typed'] if group.has_typed_cells else []) %}
      {% set names = group.layout.names | list %}
      {% for part in metadata %}{% do names.append('_metadata_' ~ part) %}{% endfor %}
      {% set copied = 'select ' ~ prata_names(names + ['_origin']) ~ ' from (' ~ source ~ ') as bronze' %}
      {% set source = 'select * from ' ~ prata_stage(name ~ '_bronze_' ~ loop.index, copied) %}
    {% endif %}
    {% do groups.append(dict(group, source=source)) %}
  {% endfor %}
  {% do return(groups) %}
{% endmacro %}

{# Each relation that holds the batches' records, with its layout: as they came, or with corrections in their place. #}
{% macro prata_bronze_relations(entity, batches, groups, decided=none) %}
  {% set relations = [] %}
  {% for group in groups %}
    {% set sql %}
      select
        bronze.*, cast(null as {{ prata_type('string') }}) as _correction,
        {{ "coalesce(decided._kind = 'discard', false)" if decided else 'false' }} as _is_discarded
      from ({{ group.source }}) as bronze
      {% if decided %}
      left join {{ decided }} as decided on {{ prata_same_record('decided', 'bronze') }}
      where decided._kind is distinct from 'correction'
      {% endif %}
    {% endset %}
    {% do relations.append(dict(group, sql=sql)) %}
  {% endfor %}

  {% set corrections = prata_decisions(entity, batches) | selectattr('kind', 'eq', 'correction') | list if decided else [] %}
  {% for group in prata_group_by_layout(entity, corrections) %}
    {% set sql %}
      select bronze.*, decided._origin, decided._decision as _correction, false as _is_discarded
      from {{ prata_parquet(group.files) }} as bronze
      join {{ decided }} as decided
        on decided._decision = bronze._metadata_batch_id and decided._metadata_row_number = bronze._metadata_row_number
    {% endset %}
    {% do relations.append(dict(group, sql=sql)) %}
  {% endfor %}
  {% do return(relations) %}
{% endmacro %}

{# Every pass over the records would pay for a join, which a lone batch does not need. #}
{% macro prata_with_origin_sql(entity, group) %}
  {% if group.folders | length == 1 %}
    select *, cast({{ group.folders[0].origin }} as {{ prata_type('integer') }}) as _origin
    from {{ prata_parquet(group.files) }} as bronze where _metadata_batch_id = {{ prata_literal(group.folders[0].batch_id) }}
  {% else %}
    select bronze.*, batch._origin
    from {{ prata_parquet(group.files) }} as bronze join {{ entity.batches }} as batch on batch._metadata_batch_id = bronze._metadata_batch_id
  {% endif %}
{% endmacro %}

{# The relations as one, with each Silver column's text as `raw_i`. #}
{% macro prata_raw_sql(columns, relations) %}
  {% set no_text = 'cast(null as ' ~ prata_type('string') ~ ')' %}
  {% for relation in relations %}
    select
      {%- for column in columns %}
      {%- set sources = relation.layout.sources.get(column.name, []) %}
      {% if sources | length > 1 %}{{ prata_choice_of_sources(sources, loop.index0) }},
      {%- else -%}
      {{ adapter.quote(sources[0]) if sources else no_text }} as raw_{{ loop.index0 }},
      {{ prata_is_typed_cell(relation, sources[0]) if sources else 'false' }} as typed_{{ loop.index0 }},
      {%- if prata_has_source_list(column) %} false as _conflicts_{{ loop.index0 }},{% endif %}
      {%- endif %}
      {%- endfor %}
      _origin, _correction, _metadata_row_number, _metadata_source_record_hash,
      _is_discarded, _metadata_malformed is not null as _is_malformed
    from ({{ prata_with_candidates_sql(columns, relation) }}) as bronze
    {{ 'union all' if not loop.last }}
  {% endfor %}
{% endmacro %}

{% macro prata_is_typed_cell(relation, name) %}
  {% do return('coalesce(instr(_metadata_typed, %s) > 0, false)' % prata_literal('|' ~ name ~ '|') if relation.has_typed_cells else 'false') %}
{% endmacro %}

{# The line and the JSON of the records that a staged relation lists, beside its columns in `keep`. #}
{% macro prata_originals_sql(relations, listed, keep=[]) %}
  {% for relation in relations %}
    {% set pairs = [] %}
    {% for name in relation.layout.names %}{% do pairs.append([name, 'bronze.' ~ adapter.quote(name)]) %}{% endfor %}
    select
      {{ prata_names(['_origin', '_metadata_row_number'] + keep, 'listed') }}, _metadata_source_line,
      case
        when _metadata_malformed is null then {{ prata_json_object(pairs) }}
        else {{ prata_json_object(pairs + [['_malformed', '_metadata_malformed']]) }}
      end as _original
    from ({{ relation.sql }}) as bronze
    {#- A join on one column reaches into the scan, which then decodes no other rows. #}
    semi join {{ listed }} as numbered on numbered._metadata_row_number = bronze._metadata_row_number
    join {{ listed }} as listed on {{ prata_same_record('bronze', 'listed') }}
    {{ 'union all' if not loop.last }}
  {% endfor %}
{% endmacro %}
