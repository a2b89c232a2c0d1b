{#- Spark joins on one number some three times as fast as on anything else. So the key is a number, and `between`,
    which Spark never takes for a key, makes the match exact. #}

{% macro spark__prata_same_record(left, right) -%}
  {%- for side in [left, right] %}shiftleft(cast({{ side }}._origin as bigint), 36) + {{ side }}._metadata_row_number{{ ' = ' if loop.first }}{% endfor %}
  and {{ left }}._origin between {{ right }}._origin and {{ right }}._origin
{%- endmacro %}

{% macro spark__prata_same_values(left, right, names) -%}
  xxhash64({{ prata_names(names | list, left) }}) = xxhash64({{ prata_names(names.values() | list, right) }})
  {%- for ours, theirs in names.items() %}
  {%- set ours, theirs = left ~ '.' ~ ours, right ~ '.' ~ theirs %}
  and coalesce({{ ours }} between {{ theirs }} and {{ theirs }}, {{ ours }} is null and {{ theirs }} is null)
  {%- endfor -%}
{%- endmacro %}
