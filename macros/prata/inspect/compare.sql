{#- Compares a stored table with its rebuild, record by record. Returns the `totals` and, if `named_by` lists
    columns to name them by, some `examples`. In both, `changed_i` is about `columns[i]`. #}
{% macro prata_compare(table, columns, named_by=[], most=20) %}
  {% set changes = [] %}
  {% for name in columns %}{% do changes.append('changed_' ~ loop.index0) %}{% endfor %}
  {% set sql %}
    select * from (
      select
        case
          when rebuilt._is_there is null then 'extra'
          when stored._is_there is null then 'missing'
          when _copy > 1 then 'extra'
          else 'changed'
        end as kind
        {%- for name in named_by %},
        case when rebuilt._is_there then cast(rebuilt.{{ adapter.quote(name) }} as string)
          else cast(stored.{{ adapter.quote(name) }} as string) end as name_{{ loop.index0 }}
        {%- endfor %}
        {%- for name in columns %},
        rebuilt._is_there is not null and stored._is_there is not null
          and {{ prata_values_differ(table, name) }} as changed_{{ loop.index0 }}
        {%- endfor %}
      from (select *, true as _is_there from {{ table.rebuilt }}) as rebuilt
      full join (
        select *, true as _is_there,
          row_number() over (partition by _metadata_batch_id, _metadata_row_number order by _metadata_row_number) as _copy
        from {{ table.stored }}
      ) as stored on stored._metadata_batch_id = rebuilt._metadata_batch_id and stored._metadata_row_number = rebuilt._metadata_row_number
    ) as compared
    where {{ (["kind <> 'changed'"] + changes) | join(' or ') }}
  {% endset %}
  {% set differences = prata_stage('differences', sql) %}
  {% set totals %}
    select
      {% for kind in ['extra', 'missing', 'changed'] %}count(case when kind = '{{ kind }}' then 1 end) as {{ kind }}, {% endfor %}
      {% for change in changes %}count(case when {{ change }} then 1 end) as {{ change }}, {% endfor %}
      count(*) as differences
    from {{ differences }}
  {% endset %}
  {% do return({
    'totals': prata_fetch(totals)[0],
    'examples': prata_fetch('select * from ' ~ differences ~ ' order by 2, 1 limit ' ~ most) if named_by else [],
  }) %}
{% endmacro %}

{# Where a column's type changes, numbers are compared as numbers, moments as moments, and the rest as text. #}
{% macro prata_values_differ(table, name) %}
  {% set types = [table.stored_columns[name], table.rebuilt_columns[name]] %}
  {% set families = [] %}
  {% for type in types %}
    {% do families.append(
      'number' if type.startswith(('bigint', 'decimal', 'double'))
      else 'moment' if type.startswith(('date', 'timestamp'))
      else type
    ) %}
  {% endfor %}
  {% set form = '%s' if families[0] == families[1] else 'cast(%s as string)' %}
  {% do return('(' ~ form % ('stored.' ~ adapter.quote(name)) ~ ' is distinct from ' ~ form % ('rebuilt.' ~ adapter.quote(name)) ~ ')') %}
{% endmacro %}
