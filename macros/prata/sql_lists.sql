{# Quoted names, joined by commas. #}
{% macro prata_names(names, alias=none) -%}
  {%- for name in names %}{{ alias ~ '.' if alias }}{{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor -%}
{%- endmacro %}

{# A join condition under which nulls are equal. #}
{% macro prata_same(names, left, right) -%}
  {%- for name in names -%}
    {{ left }}.{{ adapter.quote(name) }} is not distinct from {{ right }}.{{ adapter.quote(name) }}{{ ' and ' if not loop.last }}
  {%- endfor -%}
{%- endmacro %}

{% macro prata_union(selects) -%}
  {%- for select in selects if select %}({{ select }}){{ ' union all ' if not loop.last }}{% endfor -%}
{%- endmacro %}

{% macro prata_from_batches(batches) -%}
  _origin in ({{ batches | map(attribute='origin') | join(', ') or 'null' }})
{%- endmacro %}

{# Batch ids are folder names, and so may be any text. #}
{% macro prata_is_of_batches(batches) -%}
  {{ prata_is_among('batch_id', batches | map(attribute='batch_id') | list) }}
{%- endmacro %}

{% macro prata_timestamp(moment) -%}
  cast('{{ moment }}' as {{ prata_type('timestamp') }})
{%- endmacro %}

{# A map's values as SQL. #}
{% macro prata_literals(values) %}
  {% set literals = [] %}
  {% for name, value in values.items() %}{% do literals.append((name, prata_literal(value))) %}{% endfor %}
  {% do return(dict(literals)) %}
{% endmacro %}

{% macro prata_no_rows_sql(types) %}
  select {% for name, type in types.items() -%}
    cast(null as {{ prata_type(type) if type in ['string', 'integer', 'timestamp'] else type }}) as {{ adapter.quote(name) }}{{ ', ' if not loop.last }}
  {%- endfor %} where false
{% endmacro %}
