{# Before `over`: the last value in the window's frame that is not null. #}
{% macro prata_last_given(sql) %}{% do return(adapter.dispatch('prata_last_given')(sql)) %}{% endmacro %}

{# The rows that share the columns `by` with another, and very rarely one more. #}
{% macro prata_repeated_rows_sql(rows, by) %}{% do return(adapter.dispatch('prata_repeated_rows_sql')(rows, by)) %}{% endmacro %}
