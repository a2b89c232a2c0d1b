{% macro spark__prata_last_given(sql) %}last_value({{ sql }}, true){% endmacro %}

{# One shuffle, where grouping and joining take three. A lone number sorts faster than the columns do. #}
{% macro spark__prata_repeated_rows_sql(rows, by) %}
  select * from (select *, count(*) over (partition by xxhash64({{ prata_names(by) }})) as _copies from ({{ rows }}) as records) as counted
  where _copies > 1
{% endmacro %}
