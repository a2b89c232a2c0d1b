{% macro default__prata_same_record(left, right) -%}
  {{ left }}._origin = {{ right }}._origin and {{ left }}._metadata_row_number = {{ right }}._metadata_row_number
{%- endmacro %}

{% macro default__prata_same_values(left, right, names) -%}
  {%- for ours, theirs in names.items() -%}
    {{ left }}.{{ ours }} is not distinct from {{ right }}.{{ theirs }}{{ ' and ' if not loop.last }}
  {%- endfor -%}
{%- endmacro %}
