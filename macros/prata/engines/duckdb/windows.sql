{% macro default__prata_last_given(sql) %}last_value({{ sql }} ignore nulls){% endmacro %}

{% macro default__prata_repeated_rows_sql(rows, by) %}
  select * from ({{ rows }}) as records
  semi join (
    select {{ prata_names(by) }} from ({{ rows }}) as records group by {{ prata_names(by) }} having count(*) > 1
  ) as repeated on {{ prata_same(by, 'records', 'repeated') }}
{% endmacro %}
